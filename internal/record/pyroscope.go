package record

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"iter"
	"net/http"
	"time"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/hone/hone/internal/profile"
	"github.com/hone/hone/internal/report"
)

// pyroscopeTypes lists, for each kind, the profile types among which Pyroscope divides its columns.
var pyroscopeTypes = map[profile.Kind][]string{
	profile.CPU:   {"process_cpu:cpu:nanoseconds:cpu:nanoseconds"},
	profile.Heap:  {"memory:alloc_objects:count:space:bytes", "memory:alloc_space:bytes:space:bytes"},
	profile.Mutex: {"mutex:contentions:count:contentions:count", "mutex:delay:nanoseconds:contentions:count"},
	profile.Block: {"block:contentions:count:contentions:count", "block:delay:nanoseconds:contentions:count"},
}

// A pyroscope is a Grafana Pyroscope server. It speaks Connect, which for these calls is a plain POST.
type pyroscope struct{ query }

func (q *pyroscope) columns(ctx context.Context, kind profile.Kind) (parts []*profile.Profile, err error) {
	for _, id := range pyroscopeTypes[kind] {
		for start, end := range q.days() {
			p, err := q.selectMergeProfile(ctx, id, start, end)
			if err != nil {
				return nil, err
			}
			parts = append(parts, p)
		}
	}
	return parts, nil
}

// days cuts the range into parts, in Unix milliseconds with both ends included. By default a server refuses more than a day.
func (q *pyroscope) days() iter.Seq2[int64, int64] {
	return func(yield func(start, end int64) bool) {
		const day = 24 * 60 * 60 * 1000
		first := q.start.UnixMilli()
		for end := q.end.UnixMilli(); end > first && yield(max(end-day+1, first), end); end -= day {
		}
	}
}

func (q *pyroscope) uploads(ctx context.Context) (times []time.Time, err error) {
	for start, end := range q.days() {
		var answer struct {
			Series []struct {
				Points []struct{ Timestamp json.Number }
			}
		}
		question := map[string]any{
			"profileTypeID": pyroscopeTypes[profile.CPU][0], "labelSelector": q.selector("service_name"),
			"start": start, "end": end, "step": uploadInterval.Seconds(),
		}
		if err := q.ask(ctx, "SelectSeries", question, &answer); err != nil {
			return nil, err
		}
		for _, series := range answer.Series {
			for _, point := range series.Points {
				at, _ := point.Timestamp.Int64() // a bad one counts as a lone upload
				times = append(times, time.UnixMilli(at))
			}
		}
	}
	return times, nil
}

// selectMergeProfile sends a protocol buffer, as the reply then is one too: a pprof profile. It sets no limit of
// nodes and asks for no aggregation, either of which would spoil the profile for PGO.
func (q *pyroscope) selectMergeProfile(ctx context.Context, typeID string, start, end int64) (*profile.Profile, error) {
	var body []byte
	body = protowire.AppendString(protowire.AppendTag(body, 1, protowire.BytesType), typeID)
	body = protowire.AppendString(protowire.AppendTag(body, 2, protowire.BytesType), q.selector("service_name"))
	body = protowire.AppendVarint(protowire.AppendTag(body, 3, protowire.VarintType), uint64(start))
	body = protowire.AppendVarint(protowire.AppendTag(body, 4, protowire.VarintType), uint64(end))
	var p *profile.Profile
	err := q.call(ctx, "SelectMergeProfile", "application/proto", body, func(reply io.Reader) (err error) {
		p, err = q.decode(reply)
		return err
	})
	return p, err
}

func (q *pyroscope) services(ctx context.Context) ([]string, error) {
	var answer struct{ Names []string }
	start := max(q.start.UnixMilli(), q.end.Add(-24*time.Hour).UnixMilli())
	err := q.ask(ctx, "LabelValues", map[string]any{"name": "service_name", "start": start, "end": q.end.UnixMilli()}, &answer)
	return answer.Names, err
}

// ask makes a call in JSON.
func (q *pyroscope) ask(ctx context.Context, method string, question map[string]any, answer any) error {
	body, _ := json.Marshal(question) // cannot fail
	return q.call(ctx, method, "application/json", body, intoJSON(answer))
}

func (q *pyroscope) call(ctx context.Context, method, contentType string, body []byte, read func(io.Reader) error) error {
	u := q.base.JoinPath("querier.v1.QuerierService", method)
	err := q.client.do(ctx, request{url: u, contentType: contentType, body: bytes.NewReader(body)}, read)
	if hasStatus(err, http.StatusNotFound) {
		return report.Errorf("endpoint-not-found", "%s answered 404 Not Found: give -pyroscope the server's base URL, such as http://localhost:4040", display(q.base))
	}
	return err
}
