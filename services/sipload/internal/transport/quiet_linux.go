//go:build !386 && !s390x

package transport

import (
	"io"
	"net"
	"os"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// quietConn reads and writes without telling the scheduler, which is sound because the
// socket never blocks. An announced system call wakes the runtime's monitor thread,
// and in a program that sleeps every millisecond those wake-ups cost more than the SIP.
type quietConn struct {
	net.Conn
	raw         syscall.RawConn
	read, write transfer
}

// transfer is one direction. Its function is made once, so that no call allocates.
type transfer struct {
	trap  uintptr
	data  []byte
	n     int
	errno syscall.Errno
	try   func(fd uintptr) (done bool)
}

func quiet(conn net.Conn) net.Conn {
	raw, err := conn.(syscall.Conn).SyscallConn()
	if err != nil {
		return conn
	}
	c := &quietConn{Conn: conn, raw: raw, read: transfer{trap: unix.SYS_READ}, write: transfer{trap: unix.SYS_WRITE}}
	c.read.try, c.write.try = c.read.attempt, c.write.attempt
	return c
}

func (t *transfer) attempt(fd uintptr) bool {
	for {
		n, _, errno := unix.RawSyscall(t.trap, fd, uintptr(unsafe.Pointer(unsafe.SliceData(t.data))), uintptr(len(t.data)))
		if errno != unix.EINTR {
			t.n, t.errno = int(n), errno
			return errno != unix.EAGAIN
		}
	}
}

func (c *quietConn) Read(p []byte) (int, error) {
	c.read.data = p
	switch err := c.raw.Read(c.read.try); {
	case err != nil:
		return 0, err
	case c.read.errno != 0:
		return 0, os.NewSyscallError("read", c.read.errno)
	case c.read.n == 0 && len(p) > 0:
		return 0, io.EOF
	}
	return c.read.n, nil
}

func (c *quietConn) Write(p []byte) (written int, err error) {
	for written < len(p) {
		c.write.data = p[written:]
		if err := c.raw.Write(c.write.try); err != nil {
			return written, err
		}
		if c.write.errno != 0 {
			return written, os.NewSyscallError("write", c.write.errno)
		}
		written += c.write.n
	}
	return written, nil
}
