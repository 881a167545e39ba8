package uring

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/hone/hone/services/internal/testpeer"
)

func newRing(t *testing.T, batch, cqeBatch int) *Ring {
	r, err := New(batch, cqeBatch)
	if errors.Is(err, unix.ENOSYS) || errors.Is(err, unix.EPERM) || errors.Is(err, unix.ENOMEM) {
		testpeer.Absent(t, fmt.Sprintf("io_uring (%v)", err))
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { r.Close() })
	return r
}

func socketPair(t *testing.T, kind int) [2]int {
	fds, err := unix.Socketpair(unix.AF_UNIX, kind|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { unix.Close(fds[0]); unix.Close(fds[1]) })
	return fds
}

func TestDatagramsArriveInOrder(t *testing.T) {
	for _, size := range [][2]int{{1, 1}, {3, 1}, {3, MaxBatch}, {64, 128}, {MaxBatch, 7}} {
		r, fds := newRing(t, size[0], size[1]), socketPair(t, unix.SOCK_DGRAM)
		bufs, sizes := make([][]byte, size[0]), make([]int, size[0])
		for i := range bufs {
			bufs[i] = make([]byte, 16)
		}
		for round := range 10 { // enough to wrap around the queues
			waiting := min(round%6, len(bufs))
			for i := range waiting {
				if _, err := r.Send(fds[0], fmt.Append(nil, round, i)); err != nil {
					t.Fatal(err)
				}
			}
			if err := r.Receive(fds[1], bufs, sizes); err != nil {
				t.Fatal(err)
			}
			for i, n := range sizes {
				want := ""
				if i < waiting {
					want = fmt.Sprint(round, i)
				}
				if got := string(bufs[i][:n]); got != want {
					t.Fatalf("batches of %v: buffer %d has %q, want %q", size, i, got, want)
				}
			}
		}
	}
}

func TestErrorsOfOperations(t *testing.T) {
	r, fds := newRing(t, 1, 1), socketPair(t, unix.SOCK_STREAM)
	var err error
	for data := make([]byte, 1<<20); err == nil; {
		_, err = r.Send(fds[0], data)
	}
	if !errors.Is(err, unix.EAGAIN) {
		t.Errorf("sending to a full socket: %v", err)
	}
	if err := r.Receive(-1, [][]byte{{0}}, []int{0}); !errors.Is(err, unix.EBADF) {
		t.Errorf("reading no socket: %v", err)
	}
}

func TestRefusalsNameTheCause(t *testing.T) {
	for errno, want := range map[unix.Errno]string{unix.ENOMEM: "RLIMIT_MEMLOCK", unix.EPERM: "io_uring_disabled", unix.ENOSYS: "Linux 5.7"} {
		if err := refusal(errno); !strings.Contains(err.Error(), want) {
			t.Errorf("%v does not mention %s", err, want)
		}
	}
}
