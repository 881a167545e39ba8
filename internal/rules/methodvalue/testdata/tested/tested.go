package tested

type looked func() looked

func (l *lexer) look() looked {
	if l.left--; l.left < 0 {
		return nil
	}
	return l.look
}

type called func() called

func (l *lexer) call() called {
	if l.left--; l.left < 0 {
		return nil
	}
	return l.call
}

type lexer struct{ left int }

func Run(n int) int {
	l := &lexer{n}
	for state := l.look; state != nil; state = state() {
	}
	for state := l.call; state != nil; state = state() {
	}
	return l.left
}
