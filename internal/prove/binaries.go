package prove

import (
	"context"
	"os"
	"strconv"
	"sync"

	"github.com/hone/hone/internal/gocmd"
	"github.com/hone/hone/internal/variant"
	"github.com/hone/hone/internal/workload"
)

// binaries remembers what has been linked: a link costs more than a block of runs.
type binaries struct {
	mu    sync.Mutex
	built map[binaryKey]*workload.TestBinary
}

type binaryKey struct {
	variant *variant.Variant
	pkg     string
	how     build
}

// A build says how to make a binary.
type build struct {
	layout  int // zero is the linker's own order
	race    bool
	vet     bool // as go test does, which leaves the binary as it is
	program bool // the main package itself, not its tests
}

func (b *binaries) get(ctx context.Context, v *variant.Variant, pkg *gocmd.Package, how build) (*workload.TestBinary, error) {
	key := binaryKey{v, pkg.ImportPath, how}
	b.mu.Lock()
	binary, ok := b.built[key]
	b.mu.Unlock()
	if ok {
		return binary, nil
	}
	binary, err := how.make(ctx, v, pkg)
	if err != nil {
		return nil, err
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.built[key] = binary
	key.how.vet = false
	b.built[key] = binary
	return binary, nil
}

func (how build) make(ctx context.Context, v *variant.Variant, pkg *gocmd.Package) (*workload.TestBinary, error) {
	var flags []string
	if how.layout != 0 {
		flags = append(flags, workload.LinkerFlags(v, "-randlayout="+strconv.Itoa(how.layout)))
	}
	if how.race {
		flags = append(flags, "-race")
	}
	if how.vet {
		return workload.BuildVettedTests(ctx, v, pkg, flags...)
	}
	if !how.program {
		return workload.BuildTests(ctx, v, pkg, flags...)
	}
	path, err := workload.BuildProgram(ctx, v, pkg, flags...)
	return &workload.TestBinary{Package: pkg, Path: path}, err
}

func (b *binaries) forget(v *variant.Variant) {
	b.remove(func(key binaryKey) bool { return key.variant == v })
}

// discard removes the binaries of one run of tests, so that a large tree's do not fill the disk.
func (b *binaries) discard(pkg *gocmd.Package, race bool) {
	b.remove(func(key binaryKey) bool {
		return key.pkg == pkg.ImportPath && key.how.race == race && key.how.layout == 0
	})
}

func (b *binaries) remove(match func(binaryKey) bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for key, binary := range b.built {
		if match(key) {
			os.Remove(binary.Path)
			delete(b.built, key)
		}
	}
}
