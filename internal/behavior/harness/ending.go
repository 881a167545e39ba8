//go:build go1.21

package harness

import (
	"context"
	"sync/atomic"
)

// fuseLength is the number of probes after which an ending context ends: enough for a call to be under way.
const fuseLength = 40

// A fuse cancels a context from within the call that has it. Counting probes makes that the same moment on every run.
type fuse struct {
	cancel context.CancelFunc
	hits   atomic.Int64
}

var (
	laid *fuse // until the last step
	lit  atomic.Pointer[fuse]
)

// EndingContext returns a context that is canceled during the last step of its case.
func EndingContext() context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	laid = &fuse{cancel: cancel}
	return ctx
}

func (f *fuse) burn() {
	if f.hits.Add(1) == fuseLength {
		f.cancel()
	}
}

// light starts the fuse, if one was laid. The func that it returns tells how many probes ran after its end.
func light() (overtime func() int) {
	f := laid
	laid = nil
	lit.Store(f)
	return func() int {
		if lit.Store(nil); f == nil {
			return 0
		}
		return int(max(f.hits.Load()-fuseLength+1, 0))
	}
}
