package record

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"connectrpc.com/connect"
	googlev1 "github.com/grafana/pyroscope/api/gen/proto/go/google/v1"
	querierv1 "github.com/grafana/pyroscope/api/gen/proto/go/querier/v1"
	"github.com/grafana/pyroscope/api/gen/proto/go/querier/v1/querierv1connect"
	typesv1 "github.com/grafana/pyroscope/api/gen/proto/go/types/v1"

	"github.com/hone/hone/internal/profile"
)

// A fleet stands behind Pyroscope's own generated handler, which decides what is valid on the wire.
type fleet struct {
	querierv1connect.UnimplementedQuerierServiceHandler
}

func (fleet) SelectMergeProfile(_ context.Context, r *connect.Request[querierv1.SelectMergeProfileRequest]) (*connect.Response[googlev1.Profile], error) {
	span := time.UnixMilli(r.Msg.End).Sub(time.UnixMilli(r.Msg.Start))
	if r.Header().Get("X-Scope-OrgID") != "team" {
		return nil, connect.NewError(connect.CodeUnauthenticated, errors.New("no org id"))
	}
	if span > 24*time.Hour || r.Msg.MaxNodes != nil || r.Msg.StackTraceSelector != nil {
		return nil, connect.NewError(connect.CodeInvalidArgument, errors.New("the query time range exceeds the limit"))
	}
	reply := new(googlev1.Profile)
	id := strings.Split(r.Msg.ProfileTypeID, ":")
	value := map[string]int64{"cpu": int64(span), "alloc_objects": 5, "alloc_space": 80}[id[1]]
	if value == 0 || r.Msg.LabelSelector != `{service_name="api"}` {
		return connect.NewResponse(reply), nil
	}
	b := profile.NewBuilder(profile.Header{Types: []profile.ValueType{{Type: id[1], Unit: id[2]}}, Period: 1e9})
	b.Add([]profile.LocationID{b.Line("main.work", "f.go", 1)}, value)
	var data bytes.Buffer
	must(0, b.Profile().Encode(&data))
	return connect.NewResponse(reply), reply.UnmarshalVT(must(io.ReadAll(must(gzip.NewReader(&data)))))
}

// SelectSeries shows a job that runs twice a day, for 30 seconds.
func (fleet) SelectSeries(_ context.Context, r *connect.Request[querierv1.SelectSeriesRequest]) (*connect.Response[querierv1.SelectSeriesResponse], error) {
	series := new(typesv1.Series)
	for _, second := range []int64{15, 30, 3615, 3630} {
		series.Points = append(series.Points, &typesv1.Point{Value: 15e9, Timestamp: r.Msg.Start + 1000*second})
	}
	if r.Msg.Step != 15 || r.Msg.ProfileTypeID == "" || r.Msg.LabelSelector == "" {
		return nil, connect.NewError(connect.CodeInvalidArgument, errors.New("a field is missing"))
	}
	return connect.NewResponse(&querierv1.SelectSeriesResponse{Series: []*typesv1.Series{series}}), nil
}

func (fleet) LabelValues(_ context.Context, r *connect.Request[typesv1.LabelValuesRequest]) (*connect.Response[typesv1.LabelValuesResponse], error) {
	return connect.NewResponse(&typesv1.LabelValuesResponse{Names: map[string][]string{"service_name": {"api", "web"}}[r.Msg.Name]}), nil
}

func TestPyroscope(t *testing.T) {
	t.Parallel()
	_, handler := querierv1connect.NewQuerierServiceHandler(fleet{})
	base := serve(t, http.StripPrefix("/proxy", handler))
	tenant := Access{Header: http.Header{"X-Scope-Orgid": {"team"}}}

	w := must(take(t, Options{Access: tenant, Fleet: Fleet{URL: base + "/proxy/", Service: "api", Since: 7 * 24 * time.Hour}})).Workloads[0]
	cpu, heap := w.Profile(profile.CPU), w.Profile(profile.Heap)
	got := []int64{valueIn(cpu, "work", profile.CPUTime), cpu.Period, valueIn(heap, "work", profile.AllocObjects), valueIn(heap, "work", profile.AllocSpace), int64(cpu.Duration)}
	if want := []int64{int64(7 * (24*time.Hour - time.Millisecond)), 10e6, 7 * 5, 7 * 80, int64(7 * time.Minute)}; !slices.Equal(got, want) || !slices.Equal(w.Off, []profile.Kind{profile.Mutex, profile.Block}) {
		t.Errorf("got %v with %v off, want %v", got, w.Off, want)
	}

	for _, test := range []struct {
		options    Options
		code, text string
	}{
		{Options{Access: tenant, Fleet: Fleet{URL: base + "/proxy", Service: "apo", Since: 0}}, "no-samples", "its services are api, web"},
		{Options{Access: tenant, Fleet: Fleet{URL: base + "/proxy", Service: "", Since: 0}}, "usage", "its services are api, web"},
		{Options{Fleet: Fleet{URL: base + "/proxy", Service: "api", Since: 0}}, "endpoint-unauthorized", "-header"},
		{Options{Access: tenant, Fleet: Fleet{URL: base, Service: "api", Since: 0}}, "endpoint-not-found", "base URL"},
	} {
		_, err := take(t, test.options)
		checkError(t, err, test.code, test.text)
	}
}
