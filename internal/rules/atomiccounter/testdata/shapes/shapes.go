package shapes

import "sync"

var visitors struct {
	sync.Mutex
	n int
}

func Visit() int {
	visitors.Lock()
	visitors.n++
	number := visitors.n
	visitors.Unlock()
	return number
}

var (
	idMu   sync.Mutex // guards nextID
	nextID uint32
)

func ID(skip uint32) uint32 {
	idMu.Lock()
	nextID -= skip
	idMu.Unlock()

	idMu.Lock()
	defer idMu.Unlock()
	id := nextID
	nextID++
	return id
}

type Gauge struct {
	Name string
	// mu guards level.
	mu    sync.RWMutex
	level int64 // guarded by mu
}

func (g *Gauge) add(delta int64) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.level += delta
}

func (g *Gauge) get() float64 {
	g.mu.RLock()
	defer g.mu.RUnlock()
	return float64(g.level)
}

func (g *Gauge) reset() int64 {
	g.mu.Lock()
	old := g.level
	g.level = 0
	g.mu.Unlock()
	return old
}

func Level(deltas []int64) (float64, int64, float64) {
	g := &Gauge{Name: "depth"}
	for _, delta := range deltas {
		g.add(delta)
	}
	return g.get(), g.reset(), g.get()
}

type pair struct {
	mu           sync.Mutex
	count, bytes int64
}

func (p *pair) record(n int64) {
	p.mu.Lock()
	p.count++
	p.bytes += n
	p.mu.Unlock()
}

type limit struct {
	mu   sync.Mutex
	used int
}

func (l *limit) take() {
	l.mu.Lock()
	l.used++
	l.mu.Unlock()
}

func (l *limit) hold() sync.Locker { return &l.mu }

type Open struct {
	sync.Mutex
	n int
}

func (o *Open) bump() {
	o.Lock()
	o.n++
	o.Unlock()
}
