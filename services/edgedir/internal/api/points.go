package api

import (
	"sync"

	"github.com/hone/hone/services/edgedir/internal/transport"
)

const maxPoints = 1 << 16

// pointCache remembers keys that are on the curve. Finding that out takes a square root, which costs as much as a cached read.
type pointCache struct {
	mu    sync.RWMutex
	valid map[transport.Key]struct{}
}

func (p *pointCache) onCurve(key transport.Key) bool {
	p.mu.RLock()
	_, known := p.valid[key]
	p.mu.RUnlock()
	if known || !key.OnCurve() {
		return known
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.valid == nil || len(p.valid) == maxPoints {
		p.valid = map[transport.Key]struct{}{}
	}
	p.valid[key] = struct{}{}
	return true
}

func (a *api) parseKey(text string) (transport.Key, error) {
	key, err := transport.ParseKey(text)
	if err != nil || !a.points.onCurve(key) {
		return transport.Key{}, errKey
	}
	return key, nil
}

var errKey = badRequest(transport.ErrKey)
