package behavior

import (
	"fmt"
	"os"

	"github.com/hone/hone/internal/behavior/harness"
)

// passFor makes p take the other program's file for its own executable.
//
// Code may depend on which binary it is in. The protobuf module hashes its executable to decide on
// spaces in errors, text and JSON, so any two builds may disagree. So p's file is deleted while it has
// the other's name, which the kernel remembers, and is then started through an open descriptor.
func (p *program) passFor(other *program) error {
	image, err := os.Open(p.path)
	if err != nil {
		return err
	}
	if !sameFile(fmt.Sprint("/proc/self/fd/", image.Fd()), p.path) {
		return image.Close() // without /proc, no program can find its executable
	}
	aside := other.path + ".aside"
	for _, step := range []func() error{
		func() error { return os.Rename(other.path, aside) },
		func() error { return os.Rename(p.path, other.path) },
		func() error { return os.Remove(other.path) },
		func() error { return os.Rename(aside, other.path) },
	} {
		if err := step(); err != nil {
			image.Close()
			return err
		}
	}
	p.image, p.path, p.name = image, fmt.Sprint("/proc/self/fd/", harness.ImageFD), other.name
	return nil
}

func sameFile(a, b string) bool {
	x, errX := os.Stat(a)
	y, errY := os.Stat(b)
	return errX == nil && errY == nil && os.SameFile(x, y)
}

// close ends the processes, and lets go of the programs.
func (s *session) close() {
	s.stop()
	if p := s.programs[newSide]; p != nil && p.image != nil {
		p.image.Close()
	}
}
