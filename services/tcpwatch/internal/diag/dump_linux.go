package diag

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/hone/hone/services/internal/pool"
)

// MaxPacket is the most that the kernel returns from one read.
const MaxPacket = 32 << 10

// MinPacket is the least read buffer that the kernel's replies fit in.
var MinPacket = min(os.Getpagesize(), 8<<10)

// A Packet is what one read returned.
type Packet struct{ Data []byte }

// A Receiver makes several reads from a datagram socket.
type Receiver interface {
	// Receive reads what is waiting on fd, one datagram to a buffer, and never waits for more.
	// It sets sizes[i] to the bytes that bufs[i] received, which may be 0.
	Receive(fd int, bufs [][]byte, sizes []int) error
}

// PlainReads is the Receiver that makes a system call for each read.
type PlainReads struct{}

// Receive implements [Receiver].
func (PlainReads) Receive(fd int, bufs [][]byte, sizes []int) error {
	clear(sizes)
	for i, buf := range bufs {
		// A read never blocks, but the kernel works long enough that the runtime would take it for blocked, and wake
		// other threads to stand in. A raw call does not tell the runtime.
		n, _, errno := unix.RawSyscall(unix.SYS_READ, uintptr(fd), uintptr(unsafe.Pointer(unsafe.SliceData(buf))), uintptr(len(buf)))
		if errno == unix.EAGAIN || errno == unix.EINTR {
			return nil
		}
		if errno != 0 {
			return errno
		}
		sizes[i] = int(n)
	}
	return nil
}

// Socket opens a netlink socket. It reads the calling thread's network namespace, wherever it is used later.
func Socket() (int, error) {
	fd, err := unix.Socket(unix.AF_NETLINK, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK, unix.NETLINK_SOCK_DIAG)
	return fd, os.NewSyscallError("netlink socket", err)
}

// DumpConfig says how a [Dumper] reads.
type DumpConfig struct {
	Want     Attributes
	Receiver Receiver
	Reads    int                // reads asked of the Receiver at a time
	Packets  *pool.Pool[Packet] // the source of read buffers
	Timeout  time.Duration      // how long the kernel may be silent
}

// A Dumper runs one dump at a time.
type Dumper struct {
	DumpConfig
	slots  []*Packet // the owners of bufs
	bufs   [][]byte
	sizes  []int
	filled []*Packet
}

// NewDumper returns a Dumper that reads as cfg says.
func NewDumper(cfg DumpConfig) *Dumper {
	d := &Dumper{DumpConfig: cfg, slots: make([]*Packet, cfg.Reads), bufs: make([][]byte, cfg.Reads), sizes: make([]int, cfg.Reads)}
	for i := range d.slots {
		d.refill(i)
	}
	return d
}

func (d *Dumper) refill(i int) {
	p := d.Packets.Get()
	d.slots[i], d.bufs[i] = p, p.Data[:cap(p.Data)]
}

// Dump asks fd for every TCP socket of a family, and passes the reply to emit, some packets at a time.
// The packets become emit's, to put back in the pool; the slice does not. After an error, fd is fit only to be closed.
func (d *Dumper) Dump(ctx context.Context, fd int, family uint8, emit func([]*Packet)) error {
	req := Request(family, d.Want)
	if _, err := unix.Write(fd, req[:]); err != nil {
		return os.NewSyscallError("netlink write", err)
	}
	for ctx.Err() == nil {
		if err := d.Receiver.Receive(fd, d.bufs, d.sizes); err != nil {
			return os.NewSyscallError("netlink read", err)
		}
		ended, err := d.takeFilled()
		if len(d.filled) > 0 {
			emit(d.filled)
		} else {
			err = d.wait(fd)
		}
		if ended || err != nil {
			return err
		}
	}
	return ctx.Err()
}

// takeFilled moves the packets that were just read to d.filled, and reports whether the dump's last is among them.
func (d *Dumper) takeFilled() (ended bool, err error) {
	d.filled = d.filled[:0]
	for i, size := range d.sizes {
		if size == 0 {
			continue
		}
		p := d.slots[i]
		p.Data = d.bufs[i][:size]
		d.filled = append(d.filled, p)
		d.refill(i)
		if !ended {
			ended, err = Ends(p.Data)
		}
	}
	return ended, err
}

// wait is rarely reached: Linux makes the next packet during each read.
func (d *Dumper) wait(fd int) error {
	timeout := unix.NsecToTimespec(int64(d.Timeout))
	n, err := unix.Ppoll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, &timeout, nil)
	switch {
	case errors.Is(err, unix.EINTR):
		return nil
	case err == nil && n == 0:
		return fmt.Errorf("no netlink reply in %v", d.Timeout)
	}
	return os.NewSyscallError("netlink poll", err)
}
