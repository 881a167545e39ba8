package shapes

type stateFn func() stateFn

type Parser struct {
	text  string
	words int
}

func Words(text string) int { return (&Parser{text: text}).run() }

func (p *Parser) run() int {
	for state := p.space; state != nil; state = state() {
	}
	return p.words
}

func (p *Parser) space() stateFn {
	if p.text == "" {
		return nil
	}
	if p.text[0] != ' ' {
		p.words++
		return p.word
	}
	p.text = p.text[1:]
	return p.space
}

func (p *Parser) word() stateFn {
	if p.text == "" || p.text[0] == ' ' {
		return p.space()
	}
	p.text = p.text[1:]
	return p.word
}

type step func(c byte) (step, bool)

type scanner struct {
	next   step
	digits int
}

func (s *scanner) digit(c byte) (step, bool) {
	if c < '0' || c > '9' {
		return s.other, false
	}
	s.digits++
	return s.digit, true
}

func (s *scanner) other(byte) (step, bool) { return s.digit, true }

func Digits(data []byte) int {
	var s scanner
	s.next = s.digit
	for _, c := range data {
		s.next, _ = s.next(c)
	}
	return s.digits
}

type turn func() turn

type player struct {
	rival *player
	left  int
}

func (p *player) play() turn {
	if p.left--; p.left < 0 {
		return nil
	}
	rival := p.rival
	return rival.play
}

func Rally(a, b uint8) int {
	x := &player{left: int(a)}
	x.rival = &player{x, int(b)}
	for t := x.play; t != nil; t = t() {
	}
	return x.left
}

func (p *Parser) count() { p.words++ }

func Callbacks(n int) int {
	p := new(Parser)
	var callbacks []func()
	for range n {
		callbacks = append(callbacks, p.count)
	}
	for _, f := range callbacks {
		f()
	}
	return p.words
}
