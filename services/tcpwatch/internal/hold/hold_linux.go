// Package hold keeps many established loopback TCP sockets open, as a load for tcpwatch.
//
// Child processes hold them, since one may not have enough descriptors. A program that uses the
// package must call [ServeIfChild] first.
package hold

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"

	"golang.org/x/sys/unix"
)

const (
	childEnv    = "TCPWATCH_HOLD"
	spareFDs    = 64
	perListener = 2000 // connections to one port, so that ephemeral ports never run short
	maxSockets  = 1 << 20
)

// A Load is a number of sockets. Both ends of a connection count, and no listener is left open.
type Load struct {
	Sockets int
	IPv6    bool // use ::1
	// Distinct gives each IPv4 client its own 127.x address, starting from number First.
	Distinct bool
	First    int
}

// Start opens the load in the calling thread's network namespace. The sockets last until release is
// called or the process ends, and are then reset, which leaves nothing in TIME_WAIT.
func Start(load Load) (release func(), err error) {
	if load.Sockets < 2 || load.Sockets > maxSockets || load.Sockets%2 != 0 {
		return nil, fmt.Errorf("%d sockets: want an even number from 2 to %d", load.Sockets, maxSockets)
	}
	var limit unix.Rlimit
	if err := unix.Getrlimit(unix.RLIMIT_NOFILE, &limit); err != nil {
		return nil, err
	}
	room := (int(min(limit.Max, maxSockets)) - spareFDs) &^ 1
	if room*256 < load.Sockets {
		return nil, fmt.Errorf("a limit of %d descriptors is too low for %d sockets", limit.Max, load.Sockets)
	}
	var children []func()
	release = func() {
		for _, stop := range children {
			stop()
		}
	}
	for left := load.Sockets; left > 0; left -= room {
		load.Sockets = min(left, room)
		stop, err := spawn(load)
		if err != nil {
			release()
			return nil, err
		}
		children = append(children, stop)
		load.First += load.Sockets / 2
	}
	return release, nil
}

func spawn(load Load) (stop func(), err error) {
	request, err := json.Marshal(load)
	if err != nil {
		return nil, err
	}
	cmd := exec.Command("/proc/self/exe")
	cmd.Env = append(os.Environ(), childEnv+"="+string(request))
	cmd.Stderr = os.Stderr
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	stop = func() {
		in.Close()
		_ = cmd.Wait() // a child that failed has said why
	}
	if line, _ := bufio.NewReader(out).ReadString('\n'); line != "ready\n" {
		stop()
		return nil, errors.New("a child process could not open its sockets")
	}
	return stop, nil
}

// ServeIfChild holds sockets and then exits, if this process was started to do so.
func ServeIfChild() {
	request := os.Getenv(childEnv)
	if request == "" {
		return
	}
	var load Load
	err := json.Unmarshal([]byte(request), &load)
	for done := 0; err == nil && done < load.Sockets/2; done += perListener {
		err = load.connect(load.First+done, min(load.Sockets/2-done, perListener))
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "holding sockets (is the loopback interface up?):", err)
		os.Exit(1)
	}
	fmt.Println("ready")
	_, _ = io.Copy(io.Discard, os.Stdin) // ends when the parent lets go
	os.Exit(0)
}

// connect makes count connections to a new listener.
func (l Load) connect(first, count int) error {
	var server unix.Sockaddr = &unix.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}}
	if l.IPv6 {
		server = &unix.SockaddrInet6{Addr: [16]byte{15: 1}}
	}
	listener, err := l.socket(server)
	if err != nil {
		return err
	}
	defer unix.Close(listener)
	if err := unix.Listen(listener, 16); err != nil {
		return os.NewSyscallError("listen", err)
	}
	if server, err = unix.Getsockname(listener); err != nil {
		return os.NewSyscallError("getsockname", err)
	}
	for n := first; n < first+count; n++ {
		var source unix.Sockaddr
		if l.Distinct && !l.IPv6 {
			source = &unix.SockaddrInet4{Addr: [4]byte{127, byte(1 + n>>16), byte(n >> 8), byte(n)}}
		}
		client, err := l.socket(source)
		if err != nil {
			return err
		}
		if err := establish(client, listener, server); err != nil {
			return err
		}
	}
	return nil
}

// socket returns a socket that is reset when closed, as are those that it accepts.
func (l Load) socket(bind unix.Sockaddr) (int, error) {
	family := unix.AF_INET
	if l.IPv6 {
		family = unix.AF_INET6
	}
	fd, err := unix.Socket(family, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return -1, os.NewSyscallError("socket", err)
	}
	if err := unix.SetsockoptLinger(fd, unix.SOL_SOCKET, unix.SO_LINGER, &unix.Linger{Onoff: 1}); err != nil || bind == nil {
		return fd, os.NewSyscallError("setsockopt", err)
	}
	return fd, os.NewSyscallError("bind", unix.Bind(fd, bind))
}

// establish sends one byte each way, so that the counters of bytes and segments are not zero.
func establish(client, listener int, server unix.Sockaddr) error {
	if err := unix.Connect(client, server); err != nil {
		return os.NewSyscallError("connect", err)
	}
	accepted, _, err := unix.Accept4(listener, unix.SOCK_CLOEXEC)
	if err != nil {
		return os.NewSyscallError("accept", err)
	}
	b := []byte{'x'}
	for _, ends := range [][2]int{{client, accepted}, {accepted, client}} {
		if _, err := unix.Write(ends[0], b); err != nil {
			return os.NewSyscallError("write", err)
		}
		if _, err := unix.Read(ends[1], b); err != nil {
			return os.NewSyscallError("read", err)
		}
	}
	return nil
}
