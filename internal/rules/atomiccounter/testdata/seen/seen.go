package seen

import (
	"fmt"
	"sync"
)

type converted struct {
	mu sync.Mutex
	n  int
}

type twin struct {
	mu sync.Mutex
	n  int
}

func (c *converted) add() {
	c.mu.Lock()
	c.n++
	c.mu.Unlock()
}

func convert(t *twin) *converted { return (*converted)(t) }

type printed struct {
	mu sync.Mutex
	n  int
}

func (p *printed) add() {
	p.mu.Lock()
	p.n++
	p.mu.Unlock()
}

func show(p *printed) string { return fmt.Sprintf("%+v", p) }
