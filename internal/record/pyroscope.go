package record

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"iter"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/hone/hone/internal/profile"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/workload"
)

// Pyroscope selects a fleet's profiles from a Grafana Pyroscope server.
type Pyroscope struct {
	URL     string
	Service string        // a service_name, or a whole selector such as {service_name="api",region="eu"}
	Since   time.Duration // zero means an hour
}

// pyroscopeTypes lists, for each kind, the profile types among which Pyroscope divides its columns.
var pyroscopeTypes = []struct {
	kind profile.Kind
	ids  []string
}{
	{profile.CPU, []string{"process_cpu:cpu:nanoseconds:cpu:nanoseconds"}},
	{profile.Heap, []string{"memory:alloc_objects:count:space:bytes", "memory:alloc_space:bytes:space:bytes"}},
	{profile.Mutex, []string{"mutex:contentions:count:contentions:count", "mutex:delay:nanoseconds:contentions:count"}},
	{profile.Block, []string{"block:contentions:count:contentions:count", "block:delay:nanoseconds:contentions:count"}},
}

// A querier asks a Pyroscope server about one range of time. It speaks Connect, which for these calls is a
// plain POST.
type querier struct {
	client     *client
	base       *url.URL
	selector   string
	start, end time.Time
}

func (s *session) fleet(ctx context.Context) error {
	if s.Pyroscope.URL == "" {
		return nil
	}
	q, err := s.newQuerier()
	if err != nil {
		return err
	}
	if s.Pyroscope.Service == "" {
		return report.Errorf("usage", "-pyroscope needs -service NAME%s", q.knownServices(ctx))
	}
	span := q.end.Sub(q.start)
	s.Progress.Notef("Requesting from %s: the profiles of %s over the last %v.", display(q.base), q.selector, span)
	w := &Workload{Origin: FromPyroscope, Name: s.Pyroscope.Service}
	for _, t := range pyroscopeTypes {
		if s.CPUOnly && t.kind != profile.CPU {
			break
		}
		p, err := q.profile(ctx, t.kind, t.ids)
		switch {
		case err != nil && (t.kind == profile.CPU || ctx.Err() != nil):
			return err
		case err != nil:
			s.warnf("profile-missing", "no %s profile: %v", t.kind, err)
		case p == nil:
			w.Off = append(w.Off, t.kind)
		default:
			w.Profiles = append(w.Profiles, p)
		}
	}
	if w.Profiles == nil {
		return report.Errorf("no-samples", "%s has no profiles of %s in the last %v: check the name, or raise -since%s",
			display(q.base), q.selector, span, q.knownServices(ctx))
	}
	if slices.ContainsFunc(w.Profiles[0].Functions, func(f profile.Function) bool { return f.Name == "other" }) {
		s.warnf("truncated", "Pyroscope cut the profile to its limit of nodes, so rare stacks are lumped together as \"other\": lower -since, or raise the server's limit")
	}
	s.add(w)
	return nil
}

func (s *session) newQuerier() (*querier, error) {
	base, err := parseURL(s.Pyroscope.URL)
	if err != nil {
		return nil, err
	}
	c, err := s.newClient(workload.DefaultTimeout)
	q := &querier{client: c, base: base, selector: s.Pyroscope.Service, end: time.Now()}
	q.start = q.end.Add(-cmp.Or(s.Pyroscope.Since, time.Hour))
	if !strings.HasPrefix(q.selector, "{") {
		q.selector = "{service_name=" + strconv.Quote(q.selector) + "}"
	}
	return q, err
}

// profile returns nil if the server has no samples of that kind.
func (q *querier) profile(ctx context.Context, kind profile.Kind, ids []string) (*profile.Profile, error) {
	var parts []*profile.Profile
	for _, id := range ids {
		for start, end := range q.days() {
			p, err := q.selectMergeProfile(ctx, id, start, end)
			if err != nil {
				return nil, err
			} else if p != nil {
				parts = append(parts, p)
			}
		}
	}
	if parts == nil {
		return nil, nil
	}
	p := profile.Join(parts...)
	// The server only guesses the period. The Go runtime's own lets the number of samples be estimated.
	p.Kind, p.Period, p.Time, p.Duration = kind, profile.NewHeader(kind).Period, q.start, q.covered(ctx, ids[0])
	return p, nil
}

// days cuts the range into parts, in Unix milliseconds with both ends included. By default a server refuses more than a day.
func (q *querier) days() iter.Seq2[int64, int64] {
	return func(yield func(start, end int64) bool) {
		const day = 24 * 60 * 60 * 1000
		first := q.start.UnixMilli()
		for end := q.end.UnixMilli(); end > first && yield(max(end-day+1, first), end); end -= day {
		}
	}
}

// covered returns for how much of the range there are uploads, or zero if the server does not say. A merged profile
// claims the whole range, however briefly the service ran.
func (q *querier) covered(ctx context.Context, typeID string) (total time.Duration) {
	// Uploads come every 15 s by default. After a longer silence than any setting explains, the service was down.
	const step, longestSilence = 15 * time.Second, 2 * time.Minute
	for start, end := range q.days() {
		var answer struct {
			Series []struct {
				Points []struct{ Timestamp json.Number }
			}
		}
		question := map[string]any{"profileTypeID": typeID, "labelSelector": q.selector, "start": start, "end": end, "step": step.Seconds()}
		if q.ask(ctx, "SelectSeries", question, &answer) != nil {
			return 0
		}
		for _, series := range answer.Series { // one, as nothing is grouped
			var previous int64
			for _, point := range series.Points {
				at, _ := point.Timestamp.Int64()
				gap := time.Duration(at-previous) * time.Millisecond
				if gap > longestSilence {
					gap = step
				}
				total, previous = total+gap, at
			}
		}
	}
	return min(total, q.end.Sub(q.start))
}

// selectMergeProfile sends a protocol buffer, as the reply then is one too: a pprof profile. It sets no limit of
// nodes and asks for no aggregation, either of which would spoil the profile for PGO.
func (q *querier) selectMergeProfile(ctx context.Context, typeID string, start, end int64) (*profile.Profile, error) {
	var body []byte
	body = protowire.AppendString(protowire.AppendTag(body, 1, protowire.BytesType), typeID)
	body = protowire.AppendString(protowire.AppendTag(body, 2, protowire.BytesType), q.selector)
	body = protowire.AppendVarint(protowire.AppendTag(body, 3, protowire.VarintType), uint64(start))
	body = protowire.AppendVarint(protowire.AppendTag(body, 4, protowire.VarintType), uint64(end))
	var p *profile.Profile
	err := q.call(ctx, "SelectMergeProfile", "application/proto", body, func(reply io.Reader) (err error) {
		p, err = Decoder(profile.Decode).read("the reply of "+display(q.base), reply)
		return err
	})
	if errors.Is(err, profile.ErrEmpty) || err == nil && p.Len() == 0 {
		return nil, nil
	}
	return p, err
}

// knownServices returns a hint to end a message with, or nothing if the server gives none.
func (q *querier) knownServices(ctx context.Context) string {
	const shown = 20
	var answer struct{ Names []string }
	start := max(q.start.UnixMilli(), q.end.Add(-24*time.Hour).UnixMilli())
	err := q.ask(ctx, "LabelValues", map[string]any{"name": "service_name", "start": start, "end": q.end.UnixMilli()}, &answer)
	if err != nil || len(answer.Names) == 0 {
		return ""
	}
	if len(answer.Names) > shown {
		answer.Names = append(answer.Names[:shown], "...")
	}
	return "; its services are " + strings.Join(answer.Names, ", ")
}

// ask makes a call in JSON.
func (q *querier) ask(ctx context.Context, method string, question map[string]any, answer any) error {
	body, _ := json.Marshal(question) // cannot fail
	return q.call(ctx, method, "application/json", body, func(reply io.Reader) error {
		return json.NewDecoder(io.LimitReader(reply, 16<<20)).Decode(answer)
	})
}

func (q *querier) call(ctx context.Context, method, contentType string, body []byte, read func(io.Reader) error) error {
	u := q.base.JoinPath("querier.v1.QuerierService", method)
	err := q.client.do(ctx, request{url: u, contentType: contentType, body: bytes.NewReader(body)}, read)
	if hasStatus(err, http.StatusNotFound) {
		return report.Errorf("endpoint-not-found", "%s answered 404 Not Found: give -pyroscope the server's base URL, such as http://localhost:4040", display(q.base))
	}
	return err
}
