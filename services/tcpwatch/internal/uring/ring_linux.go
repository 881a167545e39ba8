// Package uring is just enough io_uring to read and write sockets.
//
// Every operation is submitted with MSG_DONTWAIT and reaped before the call returns,
// so the kernel never holds on to Go memory, and starts no worker threads.
package uring

import (
	"errors"
	"fmt"
	"runtime"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"
)

// MaxBatch is the largest batch of either kind.
const MaxBatch = 4096

// From linux/io_uring.h.
const (
	opSend = 26
	opRecv = 27

	featFastPoll   = 1 << 5 // Linux 5.7, which also has both operations and maps both queues at once
	enterGetEvents = 1
	offsetQueues   = 0
	offsetEntries  = 0x10000000
)

type params struct {
	sqEntries, cqEntries uint32
	_                    [3]uint32
	features             uint32
	_                    [4]uint32
	sq                   struct {
		head, tail, mask, _, _, _, array uint32
		_                                [3]uint32
	}
	cq struct {
		head, tail, mask, _, _, entries uint32
		_                               [4]uint32
	}
}

type submission struct {
	opcode   uint8
	_        [3]uint8
	fd       int32
	_        uint64
	addr     uint64
	len      uint32
	msgFlags uint32
	userData uint64
	_        [3]uint64
}

type completion struct {
	userData uint64
	result   int32
	_        uint32
}

// A Ring is one io_uring instance. It is not safe for concurrent use.
type Ring struct {
	fd       int
	mappings [][]byte
	cqeBatch int
	failed   error // once set, the queues are in an unknown state

	sqHead, sqTail, cqHead, cqTail *atomic.Uint32
	submissions                    []submission
	completions                    []completion
}

// New returns a ring that submits up to batch operations at once, and reaps up to cqeBatch at once.
func New(batch, cqeBatch int) (*Ring, error) {
	if min(batch, cqeBatch) < 1 || max(batch, cqeBatch) > MaxBatch {
		return nil, fmt.Errorf("io_uring: batches of %d and %d are not both from 1 to %d", batch, cqeBatch, MaxBatch)
	}
	var p params
	fd, _, errno := unix.Syscall(unix.SYS_IO_URING_SETUP, uintptr(batch), uintptr(unsafe.Pointer(&p)), 0)
	if errno != 0 {
		return nil, refusal(errno)
	}
	r := &Ring{fd: int(fd), cqeBatch: cqeBatch}
	if err := r.mapQueues(&p); err != nil {
		r.Close()
		return nil, refusal(err)
	}
	return r, nil
}

// refusal says what the operator can do about a failed setup.
func refusal(err error) error {
	switch {
	case errors.Is(err, unix.ENOSYS):
		return fmt.Errorf("io_uring needs Linux 5.7 or later, built with it: %w", err)
	case errors.Is(err, unix.EPERM), errors.Is(err, unix.EACCES):
		return fmt.Errorf("io_uring is forbidden here, by the sysctl kernel.io_uring_disabled or a security policy such as seccomp: %w", err)
	case errors.Is(err, unix.ENOMEM):
		return fmt.Errorf("io_uring could not lock its queues in memory: raise RLIMIT_MEMLOCK (ulimit -l) or use a smaller batch: %w", err)
	}
	return fmt.Errorf("io_uring: %w", err)
}

func (r *Ring) mapQueues(p *params) error {
	if p.features&featFastPoll == 0 {
		return unix.ENOSYS
	}
	queues, err := r.mmap(offsetQueues, max(p.sq.array+4*p.sqEntries, p.cq.entries+p.cqEntries*uint32(unsafe.Sizeof(completion{}))))
	if err != nil {
		return err
	}
	entries, err := r.mmap(offsetEntries, p.sqEntries*uint32(unsafe.Sizeof(submission{})))
	if err != nil {
		return err
	}
	r.sqHead, r.sqTail = at[atomic.Uint32](queues, p.sq.head), at[atomic.Uint32](queues, p.sq.tail)
	r.cqHead, r.cqTail = at[atomic.Uint32](queues, p.cq.head), at[atomic.Uint32](queues, p.cq.tail)
	r.submissions = unsafe.Slice(at[submission](entries, 0), p.sqEntries)
	r.completions = unsafe.Slice(at[completion](queues, p.cq.entries), p.cqEntries)
	order := unsafe.Slice(at[uint32](queues, p.sq.array), p.sqEntries)
	for i := range order {
		order[i] = uint32(i)
	}
	return nil
}

func at[T any](mapping []byte, offset uint32) *T { return (*T)(unsafe.Pointer(&mapping[offset])) }

func (r *Ring) mmap(offset int64, size uint32) ([]byte, error) {
	m, err := unix.Mmap(r.fd, offset, int(size), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED|unix.MAP_POPULATE)
	if err == nil {
		r.mappings = append(r.mappings, m)
	}
	return m, err
}

// Close releases the ring.
func (r *Ring) Close() error {
	var err error
	for _, m := range r.mappings {
		err = errors.Join(err, unix.Munmap(m))
	}
	r.mappings, r.failed = nil, unix.EBADF
	return errors.Join(err, unix.Close(r.fd))
}

// Receive reads what is waiting on fd, one datagram to a buffer, and never waits for more.
// It sets sizes[i] to the bytes that bufs[i] received, which may be 0.
func (r *Ring) Receive(fd int, bufs [][]byte, sizes []int) error {
	if err := r.run(opRecv, fd, bufs, sizes); err != nil {
		return err
	}
	for i, result := range sizes {
		if result < 0 && unix.Errno(-result) != unix.EAGAIN {
			return unix.Errno(-result)
		}
		sizes[i] = max(result, 0)
	}
	return nil
}

// Send writes as much of data to fd as fits without waiting. If nothing does, the error is EAGAIN.
func (r *Ring) Send(fd int, data []byte) (int, error) {
	var result [1]int
	if err := r.run(opSend, fd, [][]byte{data}, result[:]); err != nil {
		return 0, err
	}
	if result[0] < 0 {
		return 0, unix.Errno(-result[0])
	}
	return result[0], nil
}

// run does one operation on each buffer. A result is a byte count, or a negated errno.
func (r *Ring) run(opcode uint8, fd int, bufs [][]byte, results []int) error {
	if r.failed != nil {
		return r.failed
	}
	if len(bufs) > len(r.submissions) {
		return fmt.Errorf("io_uring: %d operations do not fit a ring of %d", len(bufs), len(r.submissions))
	}
	var pinner runtime.Pinner
	defer pinner.Unpin()
	flags := uint32(unix.MSG_DONTWAIT)
	if opcode == opSend {
		flags |= unix.MSG_NOSIGNAL
	}
	tail := r.sqTail.Load()
	for i, buf := range bufs {
		data := unsafe.SliceData(buf)
		pinner.Pin(data)
		r.submissions[tail&uint32(len(r.submissions)-1)] = submission{
			opcode: opcode, fd: int32(fd), addr: uint64(uintptr(unsafe.Pointer(data))), len: uint32(len(buf)), msgFlags: flags, userData: uint64(i),
		}
		tail++
	}
	r.sqTail.Store(tail)
	for left := len(bufs); left > 0; left -= r.reap(results) {
		unsubmitted, want := tail-r.sqHead.Load(), min(left, r.cqeBatch)
		if unsubmitted == 0 && r.ready() >= want {
			continue
		}
		_, _, errno := unix.Syscall6(unix.SYS_IO_URING_ENTER, uintptr(r.fd), uintptr(unsubmitted), uintptr(want), enterGetEvents, 0, 0)
		if errno != 0 && errno != unix.EINTR && errno != unix.EAGAIN {
			r.failed = fmt.Errorf("io_uring_enter: %w", errno)
			return r.failed
		}
	}
	return nil
}

func (r *Ring) ready() int { return int(r.cqTail.Load() - r.cqHead.Load()) }

func (r *Ring) reap(results []int) int {
	head, n := r.cqHead.Load(), min(r.ready(), r.cqeBatch)
	for range n {
		c := r.completions[head&uint32(len(r.completions)-1)]
		results[c.userData] = int(c.result)
		head++
	}
	r.cqHead.Store(head)
	return n
}
