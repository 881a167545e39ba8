//go:build unix

package transport

import (
	"cmp"
	"errors"
	"net"
	"syscall"

	"golang.org/x/sys/unix"
)

func reuseAddress(_, _ string, raw syscall.RawConn) error {
	var optionErr error
	err := raw.Control(func(fd uintptr) {
		optionErr = unix.SetsockoptInt(int(fd), unix.SOL_SOCKET, unix.SO_REUSEADDR, 1)
	})
	return cmp.Or(err, optionErr)
}

// awaitDatagram returns when a read would not block. That read reports any error.
func awaitDatagram(conn *net.UDPConn) {
	if raw, err := conn.SyscallConn(); err == nil {
		_ = raw.Read(func(fd uintptr) bool {
			var first [1]byte
			_, _, err := unix.Recvfrom(int(fd), first[:], unix.MSG_PEEK)
			return !errors.Is(err, unix.EAGAIN)
		})
	}
}
