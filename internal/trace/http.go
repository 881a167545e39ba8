package trace

import (
	"slices"
	"strings"

	xtrace "golang.org/x/exp/trace"
)

// A phase is how far net/http's server has got with a request. The stack of each system call and wait shows it,
// and every request has at least a read and a write.
type phase uint8

const (
	notHTTP  phase = iota
	accepted       // the goroutine of an HTTP/1 connection starts
	stream         // the goroutine of an HTTP/2 request starts
	reading        // waiting for a request, or reading its header
	handling
	replying // sending what the handler left in the buffers
	replied  // the client has it all
)

// finishing gives the phase for each call that ends a request. A goroutine that is preempted between them shows none.
var finishing = map[string]phase{
	"bufio.(*Writer).Flush":                   replying,
	"net/http.(*chunkWriter).close":           replying,
	"net/http.(*connReader).abortPendingRead": replied,
	"net/http.(*body).Close":                  replied,
	"mime/multipart.(*Form).RemoveAll":        replied,
}

func phaseOf(frames []*frame) phase {
	if len(frames) == 1 && strings.HasSuffix(frames[0].Func, "serverConn).runHandler") {
		return stream
	}
	i := slices.IndexFunc(frames, func(f *frame) bool { return f.Func == "net/http.(*conn).serve" })
	if i < 0 {
		return notHTTP
	} else if i == 0 {
		return accepted
	}
	switch frames[i-1].Func {
	case "net/http.(*conn).readRequest", "bufio.(*Reader).Peek", "crypto/tls.(*Conn).HandshakeContext", "net/http.(*conn).maybeServeUnencryptedHTTP2":
		return reading
	case "net/http.serverHandler.ServeHTTP":
		return handling
	case "net/http.(*response).finishRequest":
		if i > 1 {
			return finishing[frames[i-2].Func]
		}
	case "net/http.(*conn).serve.func1", "net/http.(*conn).closeWriteAndWait":
		return replied
	}
	return notHTTP
}

// A connection is the state of a goroutine that serves HTTP.
type connection struct {
	request *request // the current one, or the one that the next bytes will start
	phase   phase    // the latest that was seen
	watched bool     // the request has started its one goroutine that watches for the client to leave
	hidden  bool     // the request is for a profile
}

// followHTTP moves a goroutine's request on, once its new span has begun at a stack.
func (s *scheduler) followHTTP(g *goroutine, from, to xtrace.GoState, at *stack) {
	c, now := &g.conn, notHTTP
	if at != nil {
		now, c.hidden = at.phase, c.hidden || at.profiling
	}
	served := c.served()
	switch {
	case from == xtrace.GoNotExist && (now == accepted || now == stream):
		*c = connection{request: s.begin(g, source{}), phase: now}
	case to == xtrace.GoNotExist && c.phase == stream:
		s.endHTTP(g, true)
	case from == xtrace.GoWaiting && c.phase == reading:
		s.endHTTP(g, false) // the time until now was the client's
		c.request = s.begin(g, source{})
	case now == reading && (c.request == nil || served), now == handling && c.phase >= replying, now == replying && c.phase == replied:
		s.endHTTP(g, served)
		c.request, c.phase = s.begin(g, source{}), now
	case now == replied:
		s.endHTTP(g, served)
		c.phase = now
	case now >= reading:
		c.phase = now
	}
}

func (c *connection) served() bool { return c.phase == handling || c.phase == replying }

// watchHTTP notes that g has started a watcher. That is the only sign of a new request whose bytes were already
// buffered, as they are when a quick client sends over TLS, or pipelines.
func (s *scheduler) watchHTTP(g *goroutine) {
	c := &g.conn
	if c.watched || c.phase == replied {
		s.endHTTP(g, c.served())
		c.request = s.begin(g, source{})
	}
	c.watched, c.phase = true, handling
}

func (s *scheduler) endHTTP(g *goroutine, served bool) {
	switch c := &g.conn; {
	case c.request == nil:
	case served && !c.hidden:
		s.finish(c.request)
	default:
		c.request.drop()
	}
	g.conn.request, g.conn.watched, g.conn.hidden = nil, false, false
}
