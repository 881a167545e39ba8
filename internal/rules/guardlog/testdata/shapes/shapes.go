package shapes

import (
	"fmt"
	"io"
	"strings"
)

type level int

const (
	debug level = iota
	info
)

type Server struct {
	Log   io.Writer
	Level level
	Quiet bool
}

type Request struct{ Method, Path string }

func (s *Server) logf(format string, args ...any) {
	if s.Log != nil {
		fmt.Fprintf(s.Log, format, args...)
	}
}

func (s *Server) at(l level, format string, args ...any) {
	if l < s.Level {
		return
	}
	s.logf(format, args...)
}

func (s *Server) debugf(format string, args ...any) { s.at(debug, format, args...) }

func (s Server) say(text string) {
	if s.Quiet || s.Log == nil {
		return
	}
	io.WriteString(s.Log, text)
}

func Listed(s *Server, n int, names []string) {
	s.logf("%d of %v", n, names) // all of them
}

func Leveled(s *Server, n int) { s.at(info, "%d", n) }

func Wrapped(s *Server, name string) { s.debugf("%s", strings.ToUpper(name)) }

func Joined(s Server, name string) { s.say("hello " + name) }

func Followed(s *Server, r *Request) bool {
	if r.Method == "" {
		return false
	}
	s.logf("%s %s", r.Method, r.Path)
	return true
}

var verbose bool

func trace(w io.Writer, args ...any) {
	if !verbose {
		return
	}
	fmt.Fprintln(w, args...)
}

func Traced(w io.Writer, on bool, n int) {
	verbose = on
	trace(w, "n", n)
}

func enabled(l level) bool { return l > debug }

func count(n *int, l level, args ...any) {
	if enabled(l) {
		*n += len(args)
	}
}

// The guard is not added again once it has moved above the loop.
func Repeated(names []string, l level) (n int) {
	for _, name := range names {
		count(&n, l, name)
	}
	return n
}
