// Package stock counts what is on the shelves.
package stock

import "sync"

// A Shelf may be used by many goroutines.
type Shelf struct {
	mu     sync.Mutex
	levels map[int]int
}

// NewShelf returns an empty shelf.
func NewShelf() *Shelf { return &Shelf{levels: map[int]int{}} }

// Set records how many there are of an article.
func (s *Shelf) Set(article, n int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.levels[article] = n
}

// Level returns how many there are of an article.
func (s *Shelf) Level(article int) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.levels[article]
}
