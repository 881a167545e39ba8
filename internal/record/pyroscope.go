package record

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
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

// A querier asks a Pyroscope server about one range of time. It speaks Connect, which for these two calls is a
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
	var columns []*profile.Profile
	for _, id := range ids {
		p, err := q.selectMergeProfile(ctx, id)
		if err != nil || p == nil {
			return nil, err
		}
		columns = append(columns, p)
	}
	p := profile.Join(columns...)
	// The server only guesses the period. The Go runtime's own lets the number of samples be estimated.
	p.Kind, p.Period, p.Time, p.Duration = kind, profile.NewHeader(kind).Period, q.start, q.end.Sub(q.start)
	return p, nil
}

// selectMergeProfile sends a protocol buffer, as the reply then is one too: a pprof profile. It sets no limit of
// nodes and asks for no aggregation, either of which would spoil the profile for PGO.
func (q *querier) selectMergeProfile(ctx context.Context, typeID string) (*profile.Profile, error) {
	var body []byte
	body = protowire.AppendString(protowire.AppendTag(body, 1, protowire.BytesType), typeID)
	body = protowire.AppendString(protowire.AppendTag(body, 2, protowire.BytesType), q.selector)
	body = protowire.AppendVarint(protowire.AppendTag(body, 3, protowire.VarintType), uint64(q.start.UnixMilli()))
	body = protowire.AppendVarint(protowire.AppendTag(body, 4, protowire.VarintType), uint64(q.end.UnixMilli()))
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
	body, _ := json.Marshal(map[string]any{"name": "service_name", "start": q.start.UnixMilli(), "end": q.end.UnixMilli()}) // cannot fail
	var answer struct{ Names []string }
	err := q.call(ctx, "LabelValues", "application/json", body, func(reply io.Reader) error {
		return json.NewDecoder(io.LimitReader(reply, 1<<20)).Decode(&answer)
	})
	if err != nil || len(answer.Names) == 0 {
		return ""
	}
	if len(answer.Names) > shown {
		answer.Names = append(answer.Names[:shown], "...")
	}
	return "; its services are " + strings.Join(answer.Names, ", ")
}

func (q *querier) call(ctx context.Context, method, contentType string, body []byte, read func(io.Reader) error) error {
	u := q.base.JoinPath("querier.v1.QuerierService", method)
	err := q.client.do(ctx, request{url: u, contentType: contentType, body: bytes.NewReader(body)}, read)
	if hasStatus(err, http.StatusNotFound) {
		return report.Errorf("endpoint-not-found", "%s answered 404 Not Found: give -pyroscope the server's base URL, such as http://localhost:4040", display(q.base))
	}
	return err
}
