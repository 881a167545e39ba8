package record

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hone/hone/internal/profile"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/workload"
)

// A Fleet selects a service's profiles from a continuous profiler.
type Fleet struct {
	URL     string
	Parca   bool          // the server is Parca, and not Grafana Pyroscope
	Service string        // a name, or a whole selector such as {service_name="api",region="eu"}
	Since   time.Duration // zero means an hour
}

// A profiler is a server that stores a fleet's profiles, asked about one service and one range of time.
type profiler interface {
	// columns returns the parts into which the server has split the merged profile of a kind. An empty one is nil.
	columns(context.Context, profile.Kind) ([]*profile.Profile, error)
	// uploads returns the times for which it has CPU profiles, to the nearest uploadInterval.
	uploads(context.Context) ([]time.Time, error)
	services(context.Context) ([]string, error)
}

// A query is what is asked of a profiler.
type query struct {
	client     *client
	base       *url.URL
	service    string
	start, end time.Time
}

// selector returns the user's own, or one that gives the service's name to a label.
func (q *query) selector(label string) string {
	if strings.HasPrefix(q.service, "{") {
		return q.service
	}
	return "{" + label + "=" + strconv.Quote(q.service) + "}"
}

// decode returns nil for a profile with no samples.
func (q *query) decode(reply io.Reader) (*profile.Profile, error) {
	p, err := Decoder(profile.Decode).read("the reply of "+display(q.base), reply)
	if errors.Is(err, profile.ErrEmpty) || err == nil && p.Len() == 0 {
		return nil, nil
	}
	return p, err
}

func intoJSON(answer any) func(io.Reader) error {
	return func(reply io.Reader) error {
		if err := json.NewDecoder(io.LimitReader(reply, profile.MaxSize)).Decode(answer); err != nil {
			return report.Errorf("bad-profile", "the server's reply is not the JSON of its API (%w): check the URL, and the credentials if a login page is in the way", err)
		}
		return nil
	}
}

func (s *session) fleet(ctx context.Context) (err error) {
	if s.Fleet.URL == "" {
		return nil
	}
	span := cmp.Or(s.Fleet.Since, time.Hour)
	q := query{service: s.Fleet.Service, end: time.Now()}
	q.start = q.end.Add(-span)
	if q.base, err = parseURL(s.Fleet.URL); err != nil {
		return err
	}
	if q.client, err = s.newClient(workload.DefaultTimeout); err != nil {
		return err
	}
	w, server := &Workload{Origin: FromPyroscope, Name: q.service}, profiler(&pyroscope{q})
	if s.Fleet.Parca {
		w.Origin, server = FromParca, &parca{query: q}
	}
	if q.service == "" {
		return report.Errorf("usage", "-%s needs -service NAME%s", w.Origin, knownServices(ctx, server))
	}
	s.Progress.Notef("Requesting from %s: the profiles of %s over the last %v.", display(q.base), q.service, span)
	if err := s.merged(ctx, server, w); err != nil {
		return err
	}
	if w.Profiles == nil {
		return report.Errorf("no-samples", "%s has no profiles of %s in the last %v: check the name, or raise -since%s", display(q.base), q.service, span, knownServices(ctx, server))
	}
	// A merged profile claims the whole range, however briefly the service ran.
	uploads, _ := server.uploads(ctx) // with none, the duration is unknown
	for _, p := range w.Profiles {
		// The server only guesses the period. The Go runtime's own lets the number of samples be estimated.
		p.Period, p.Time, p.Duration = profile.NewHeader(p.Kind).Period, q.start, min(covered(uploads), span)
	}
	if slices.ContainsFunc(w.Profiles[0].Functions, func(f profile.Function) bool { return f.Name == "other" }) {
		s.warnf("truncated", "the server cut the profile to its limit of nodes, so rare stacks are lumped together as \"other\": lower -since, or raise that limit")
	}
	s.add(w)
	return nil
}

// merged gives w each kind of profile that the server has.
func (s *session) merged(ctx context.Context, server profiler, w *Workload) error {
	for _, kind := range []profile.Kind{profile.CPU, profile.Heap, profile.Mutex, profile.Block} {
		if s.CPUOnly && kind != profile.CPU {
			break
		}
		parts, err := server.columns(ctx, kind)
		parts = slices.DeleteFunc(parts, func(p *profile.Profile) bool { return p == nil })
		switch {
		case err != nil && (kind == profile.CPU || ctx.Err() != nil):
			return err
		case err != nil:
			s.warnf("profile-missing", "no %s profile: %v", kind, err)
		case len(parts) > 0:
			p := profile.Join(parts...)
			p.Kind, w.Profiles = kind, append(w.Profiles, p)
		case w.Origin == FromPyroscope: // Parca may well have running totals, which are not asked for
			w.Off = append(w.Off, kind)
		}
	}
	return nil
}

// uploadInterval is about how often a service sends its profiles.
const uploadInterval = 15 * time.Second

// covered returns for how long a service ran, given when it sent profiles.
func covered(uploads []time.Time) (total time.Duration) {
	const longestSilence = 2 * time.Minute // after more than any setting explains, it was down
	var previous time.Time
	for _, at := range slices.SortedFunc(slices.Values(uploads), time.Time.Compare) {
		gap := at.Sub(previous)
		if gap > longestSilence {
			gap = uploadInterval
		}
		total, previous = total+gap, at
	}
	return total
}

// knownServices returns a hint to end a message with, or nothing if the server gives none.
func knownServices(ctx context.Context, server profiler) string {
	const shown = 20
	names, err := server.services(ctx)
	if err != nil || len(names) == 0 {
		return ""
	}
	if len(names) > shown {
		names = append(names[:shown], "...")
	}
	return "; its services are " + strings.Join(names, ", ")
}
