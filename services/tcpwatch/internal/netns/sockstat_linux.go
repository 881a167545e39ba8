package netns

import (
	"bytes"
	"fmt"
	"sync"

	"golang.org/x/sys/unix"
)

// MayHaveTCP reports, for each family, whether the calling thread's namespace may have TCP sockets. The caller
// must be locked to its thread. Namespaces share one hash table and every dump walks all of it, so on a busy
// host these two counters cost far less than a dump that finds nothing.
func MayHaveTCP() (ipv4, ipv6 bool) {
	if !countersFollowThread() {
		return true, true
	}
	var buf [512]byte
	stats := read("/proc/thread-self/net/sockstat", buf[:])
	// TIME_WAIT sockets of both families are counted together.
	if !isZero(stats, "TCP:", " tw ") {
		return true, true
	}
	ipv4 = !isZero(stats, "TCP:", " inuse ")
	return ipv4, !isZero(read("/proc/thread-self/net/sockstat6", buf[:]), "TCP6:", " inuse ")
}

// Before Linux 5.11, /proc/thread-self/net could go on showing a namespace that the thread had left.
var countersFollowThread = sync.OnceValue(func() bool {
	var name unix.Utsname
	if unix.Uname(&name) != nil {
		return false
	}
	var major, minor int
	_, err := fmt.Sscanf(unix.ByteSliceToString(name.Release[:]), "%d.%d", &major, &minor)
	return err == nil && (major > 5 || major == 5 && minor >= 11)
})

// read returns the start of a file, or nothing.
func read(path string, buf []byte) []byte {
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	defer unix.Close(fd)
	n, _ := unix.Read(fd, buf)
	return buf[:max(n, 0)]
}

// isZero reports whether a protocol's line has the counter, at 0.
func isZero(stats []byte, protocol, counter string) bool {
	for line := range bytes.Lines(stats) {
		if bytes.HasPrefix(line, []byte(protocol)) {
			_, value, _ := bytes.Cut(line, []byte(counter))
			return bytes.HasPrefix(value, []byte("0 ")) || bytes.HasPrefix(value, []byte("0\n"))
		}
	}
	return false
}
