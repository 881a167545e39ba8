package cloned

import (
	"slices"
)

type stateFn func() stateFn

type lexer struct {
	n     int
	state stateFn
}

func (l *lexer) count() stateFn { l.n++; return l.count }
func (l *lexer) start()         { l.state = l.count }
func (l *lexer) step()          { l.state = l.state() }

func CopiedWithItsSlice() (int, int) {
	lexers := make([]lexer, 1)
	lexers[0].start()
	copies := slices.Clone(lexers)
	copies[0].step()
	return lexers[0].n, copies[0].n
}
