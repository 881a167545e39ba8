package engine

import "github.com/hone/hone/services/internal/pool"

// Copies of sent messages are pooled by size, so that a short one never holds a long
// buffer for the length of a call. The last class takes all that are longer.
const (
	classSize  = 64
	numClasses = 24
)

var copies = func() (pools [numClasses]*pool.Pool[[]byte]) {
	for class := range pools {
		pools[class] = pool.New(func() *[]byte {
			buf := make([]byte, 0, (class+1)*classSize)
			return &buf
		})
	}
	return pools
}()

// kept is a copy of a message that may have to be sent again. The zero kept is empty.
type kept struct{ buf *[]byte }

func poolFor(size int) *pool.Pool[[]byte] { return copies[min(max(0, size-1)/classSize, numClasses-1)] }

func (k *kept) set(data []byte) {
	k.drop()
	k.buf = poolFor(len(data)).Get()
	*k.buf = append((*k.buf)[:0], data...)
}

func (k *kept) drop() {
	if k.buf != nil {
		poolFor(len(*k.buf)).Put(k.buf)
		k.buf = nil
	}
}

func (k *kept) isEmpty() bool { return k.buf == nil }

func (k *kept) bytes() []byte { return *k.buf }
