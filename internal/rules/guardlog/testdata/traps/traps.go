package traps

import (
	"fmt"
	"io"
)

type Logger struct {
	Out   io.Writer
	Calls int
	Share float64
}

type Request struct{ Path string }

func (l *Logger) logf(format string, args ...any) {
	if l.Out != nil {
		fmt.Fprintf(l.Out, format, args...)
	}
}

func (l *Logger) next() int { l.Calls++; return l.Calls }

func Counts(l *Logger)              { l.logf("%d", l.next()) }
func Indexes(l *Logger, all []int)  { l.logf("%d", all[0]) }
func Follows(l *Logger, r *Request) { l.logf("%s", r.Path) }

func FollowedSometimes(l *Logger, r *Request, early bool) (path string) {
	if early {
		path = r.Path
	}
	l.logf("%s", r.Path)
	return path
}

func (l *Logger) sampled(args ...any) {
	if l.next()%2 == 0 {
		l.logf("%v", args)
	}
}

func (l *Logger) counted(args ...any) {
	if l.Out != nil {
		l.logf("%v", args)
	}
	l.Calls++
}

func (l *Logger) otherwise(args ...any) {
	if l.Out != nil {
		l.logf("%v", args)
	} else {
		l.Calls++
	}
}

func Sampled(l *Logger, n int)   { l.sampled(n) }
func Counted(l *Logger, n int)   { l.counted(n) }
func Otherwise(l *Logger, n int) { l.otherwise(n) }

// The opposite of < is not >= for NaN.
func (l *Logger) rarely(args ...any) {
	if l.Share < 0.5 {
		return
	}
	l.Calls += len(args)
}

func Rarely(l *Logger, n int) { l.rarely(n) }

var on = true

func note(l *Logger, args ...any) {
	if on {
		l.Calls += len(args)
	}
}

func Shadowed(l *Logger, on bool) { note(l, on) }

func ifSet(l *Logger, v any, args ...any) {
	if v != nil {
		l.Calls += len(args)
	}
}

// A nil pointer in an interface is not nil.
func Boxed(l *Logger, r *Request) { ifSet(l, r, 1) }

func (l Logger) byValue(args ...any) {
	if !on {
		fmt.Fprint(l.Out, args...)
	}
}

// The call follows the pointer even when it does nothing else.
func ByValue(l *Logger, n int) { l.byValue(n) }

func down(l *Logger, n, m int, args ...any) {
	if n > 0 && n < 5 {
		l.Calls++
		down(l, n-1, m, m)
	}
}

func Recursive(l *Logger, n int) { down(l, n%5, n, "x") }

type level uint8

const lowest level = 0

func below(l *Logger, at level, args ...any) {
	if at-1 > 3 {
		l.Calls += len(args)
	}
}

// As a constant, lowest-1 does not compile.
func Wraps(l *Logger, n int) { below(l, lowest, n) }

func Guarded(l *Logger, n int) {
	if n > 0 && l.Out != nil {
		l.logf("%d", n)
	}
}
