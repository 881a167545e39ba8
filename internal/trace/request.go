package trace

import (
	"slices"
	"strings"

	xtrace "golang.org/x/exp/trace"
)

// Bounds on what is followed at once, for programs that begin tasks and never end them.
const (
	maxTasks   = 100_000
	maxOpen    = 8 // requests for which one goroutine's time counts
	maxSpare   = 1000
	maxSources = 256 // types of task and region
)

// A source is a kind of request.
type source struct {
	form form
	name string
}

// A form is the way in which a trace shows a request. The first that a program has enough of is the one reported.
type form int

const (
	httpRequest form = iota
	task
	outerRegion
)

// A request is one that has not ended yet.
type request struct {
	source
	start  xtrace.Time
	owner  *goroutine
	pieces []piece
}

func (r *request) add(s span, region string) {
	const most = 256
	if s.end <= r.start {
		return
	}
	if s.pieces == nil { // spares the commonest case an allocation
		r.pieces = append(r.pieces, piece{s.start, s.end, cause{state: s.state, at: s.at, region: region}})
	}
	for _, p := range s.pieces {
		p.region = region
		r.pieces = append(r.pieces, p)
	}
	if len(r.pieces) > most {
		r.pieces = thin(r.pieces, most/2)
	}
}

// begin starts a request, for which g's time counts from its current span on.
func (s *scheduler) begin(g *goroutine, from source) *request {
	r := &request{source: from, start: g.current.start, owner: g}
	if n := len(s.spare) - 1; n >= 0 {
		r.pieces, s.spare = s.spare[n][:0], s.spare[:n]
	}
	g.open = append(g.open[max(0, len(g.open)+1-maxOpen):], r)
	return r
}

func (r *request) drop() {
	r.owner.open = slices.DeleteFunc(r.owner.open, func(open *request) bool { return open == r })
}

func (s *scheduler) finish(r *request) {
	r.drop()
	d := s.requests[r.source]
	if d == nil && len(s.requests) < maxSources {
		d = new(distribution)
		s.requests[r.source] = d
	}
	if d != nil {
		d.add(r, s.now)
	}
	s.spare = append(s.spare[:min(len(s.spare), maxSpare)], r.pieces)
}

func (s *scheduler) taskEvent(e *xtrace.Event, g *goroutine) {
	t := e.Task()
	if e.Kind() == xtrace.EventTaskBegin {
		if isRoot := t.Parent == xtrace.NoTask || t.Parent == xtrace.BackgroundTask; isRoot && len(s.tasks) < maxTasks {
			s.endSpan(e, g, nil, nil)
			s.tasks[t.ID] = s.begin(g, source{task, t.Type})
		}
		return
	}
	r := s.tasks[t.ID]
	if r == nil {
		return
	}
	delete(s.tasks, t.ID)
	if r.owner != g {
		// It was handed over, so it waited for whatever g did meanwhile.
		wait := span{start: r.start, end: s.now, state: Receive}
		wait.pieces, r.pieces = s.explain(wait, e.Proc(), g, s.stacks.of(e.Stack())), nil
		r.add(wait, "")
	} else {
		s.endSpan(e, g, nil, nil)
	}
	s.finish(r)
}

// A region is one that a goroutine is in. Only the outermost is a request.
type region struct {
	name    string
	request *request
}

func (g *goroutine) region() string {
	if len(g.regions) == 0 {
		return ""
	}
	return g.regions[len(g.regions)-1].name
}

func (s *scheduler) regionEvent(e *xtrace.Event, g *goroutine) {
	const maxDepth = 1000
	s.endSpan(e, g, nil, nil)
	switch name, depth := e.Region().Type, len(g.regions); {
	case e.Kind() == xtrace.EventRegionBegin && depth == 0:
		g.regions = append(g.regions, region{name, s.begin(g, source{outerRegion, name})})
	case e.Kind() == xtrace.EventRegionBegin && depth < maxDepth:
		g.regions = append(g.regions, region{name: name})
	case e.Kind() == xtrace.EventRegionEnd && depth > 0:
		if r := g.regions[depth-1].request; r != nil {
			s.finish(r)
		}
		g.regions = g.regions[:depth-1]
	}
}

// chooseRequests returns the requests to report, and what to call them. Kinds that are rare beside the commonest,
// such as a task that reloads a file, are left out.
func (a *Analysis) chooseRequests() (*distribution, string) {
	const rare = 10
	most := 0
	for _, d := range a.requests {
		most = max(most, d.count)
	}
	for form, noun := range []string{httpRequest: "HTTP requests", task: "tasks", outerRegion: "regions"} {
		all := new(distribution)
		var names []string
		for from, d := range a.requests {
			if int(from.form) == form && d.count*rare >= most {
				all.merge(d)
				names = append(names, from.name)
			}
		}
		if len(names) == 1 && names[0] != "" {
			noun = `"` + strings.ToValidUTF8(names[0], "?") + `" ` + noun
		}
		if names != nil {
			return all, noun
		}
	}
	return nil, ""
}
