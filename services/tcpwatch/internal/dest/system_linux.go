package dest

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// lock waits for other processes that append to the file. Where there are no locks it does nothing.
func lock(f *os.File) (unlock func()) {
	fd := int(f.Fd())
	_ = unix.Flock(fd, unix.LOCK_EX)
	return func() { _ = unix.Flock(fd, unix.LOCK_UN) }
}

// writeUnnamed writes a file that a crash would leave no trace of, and then names it.
func writeUnnamed(path string, data []byte) error {
	file, err := os.OpenFile(filepath.Dir(path), os.O_WRONLY|unix.O_TMPFILE, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := writeAndSync(file, data); err != nil {
		return err
	}
	return unix.Linkat(unix.AT_FDCWD, fmt.Sprint("/proc/self/fd/", file.Fd()), unix.AT_FDCWD, path, unix.AT_SYMLINK_FOLLOW)
}

// inFlight returns the bytes that a TCP peer has not acknowledged, and an error if it never will.
func inFlight(conn *net.TCPConn) (n int, err error) {
	raw, err := conn.SyscallConn()
	if err != nil {
		return 0, err
	}
	var info *unix.TCPInfo
	closed := raw.Control(func(fd uintptr) {
		if info, err = unix.GetsockoptTCPInfo(int(fd), unix.IPPROTO_TCP, unix.TCP_INFO); err == nil {
			n, err = unix.IoctlGetInt(int(fd), unix.SIOCOUTQ)
		}
	})
	switch {
	case closed != nil:
		return 0, closed
	case err == nil && n > 0 && info.State == unix.BPF_TCP_CLOSE:
		return n, unix.ECONNRESET
	}
	return n, err
}

// dropsAt returns how many datagrams this host's sockets on a UDP port have had no room for.
func dropsAt(port int) (drops int) {
	suffix := fmt.Sprintf(":%04X", port)
	for _, table := range []string{"/proc/net/udp", "/proc/net/udp6"} {
		text, _ := os.ReadFile(table) // without it, nothing is known to be lost
		for line := range strings.Lines(string(text)) {
			if fields := strings.Fields(line); len(fields) > 1 && strings.HasSuffix(fields[1], suffix) {
				n, _ := strconv.Atoi(fields[len(fields)-1])
				drops += n
			}
		}
	}
	return drops
}
