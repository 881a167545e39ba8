package record

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"net/url"
	"time"

	"github.com/hone/hone/internal/profile"
	"github.com/hone/hone/internal/report"
)

// parcaCPU lists the ways in which Parca gets CPU profiles, each with the label that names a service: it scrapes
// net/http/pprof, or its agent samples a whole machine. It turns the agent's samples into nanoseconds.
var parcaCPU = []struct{ id, label string }{
	{"process_cpu:cpu:nanoseconds:cpu:nanoseconds:delta", "job"},
	{"process_cpu:samples:count:cpu:nanoseconds:delta", "job"},
	{"parca_agent:samples:count:cpu:nanoseconds:delta", "comm"},
}

// A parca is a Parca server, through the JSON gateway of its query service.
type parca struct {
	query
	cpu string // the query that found CPU profiles
}

func (q *parca) columns(ctx context.Context, kind profile.Kind) (parts []*profile.Profile, err error) {
	if kind == profile.CPU {
		for _, source := range parcaCPU {
			q.cpu = source.id + q.selector(source.label)
			if p, err := q.merge(ctx, q.cpu); p != nil || err != nil {
				return []*profile.Profile{p}, err
			}
		}
		return nil, nil
	}
	// The types are Pyroscope's. By default Parca stores them as totals since each process began, and a merge
	// would count the first minute once for each scrape. Only those that were scraped as differences add up.
	for _, id := range pyroscopeTypes[kind] {
		p, err := q.merge(ctx, id+":delta"+q.selector("job"))
		if err != nil {
			return nil, err
		}
		parts = append(parts, p)
	}
	return parts, nil
}

func (q *parca) merge(ctx context.Context, query string) (*profile.Profile, error) {
	var answer struct{ Pprof []byte }
	params := q.within("merge.", url.Values{"mode": {"MODE_MERGE"}, "report_type": {"REPORT_TYPE_PPROF"}, "merge.query": {query}})
	if err := q.get(ctx, "query", params, &answer); err != nil {
		return nil, err
	}
	return q.decode(bytes.NewReader(answer.Pprof))
}

func (q *parca) uploads(ctx context.Context) (times []time.Time, err error) {
	var answer struct {
		Series []struct {
			Samples []struct{ Timestamp time.Time }
		}
	}
	err = q.get(ctx, "query_range", q.within("", url.Values{"query": {q.cpu}, "step": {uploadInterval.String()}}), &answer)
	for _, series := range answer.Series {
		for _, sample := range series.Samples {
			times = append(times, sample.Timestamp)
		}
	}
	return times, err
}

func (q *parca) services(ctx context.Context) (names []string, err error) {
	for _, label := range []string{"job", "comm"} {
		var answer struct{ LabelValues []string }
		err = errors.Join(err, q.get(ctx, "labels/"+label+"/values", q.within("", url.Values{}), &answer))
		names = append(names, answer.LabelValues...)
	}
	return names, err
}

// within adds the range of time to a request's parameters.
func (q *parca) within(prefix string, params url.Values) url.Values {
	params.Set(prefix+"start", q.start.UTC().Format(time.RFC3339Nano))
	params.Set(prefix+"end", q.end.UTC().Format(time.RFC3339Nano))
	return params
}

// get leaves the answer alone if there is no data.
func (q *parca) get(ctx context.Context, method string, params url.Values, answer any) error {
	u := q.base.JoinPath("api/profiles", method)
	err := q.client.do(ctx, request{url: u, params: params}, intoJSON(answer))
	refusal, refused := errors.AsType[*statusError](err)
	switch {
	case !refused || refusal.status != http.StatusNotFound:
		return err
	case refusal.structured:
		return nil
	}
	return report.Errorf("endpoint-not-found", "%s answered 404 Not Found: give -parca the server's base URL, such as http://localhost:7070", display(q.base))
}
