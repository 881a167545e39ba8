package record

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hone/hone/internal/profile"
)

// parcaServer answers as the gateway of Parca's query service does, for a scraped job "api" and a process "web".
func parcaServer(t *testing.T) http.Handler {
	mux := http.NewServeMux()
	within := func(r *http.Request, prefix string) bool {
		start, startErr := time.Parse(time.RFC3339Nano, r.FormValue(prefix+"start"))
		end, endErr := time.Parse(time.RFC3339Nano, r.FormValue(prefix+"end"))
		return startErr == nil && endErr == nil && end.Sub(start) == time.Hour
	}
	known := []string{`process_cpu:cpu:nanoseconds:cpu:nanoseconds:delta{job="api"}`, `parca_agent:samples:count:cpu:nanoseconds:delta{comm="web"}`}
	mux.HandleFunc("GET /api/profiles/query", func(w http.ResponseWriter, r *http.Request) {
		query := r.FormValue("merge.query")
		if r.FormValue("mode") != "MODE_MERGE" || r.FormValue("report_type") != "REPORT_TYPE_PPROF" || !within(r, "merge.") || !strings.Contains(query, ":delta{") {
			t.Errorf("got the request %s", r.URL)
		}
		b := profile.NewBuilder(profile.Header{Types: []profile.ValueType{{Type: "cpu", Unit: "nanoseconds"}}})
		if slices.Contains(known, query) {
			b.Add([]profile.LocationID{b.Line("main.work", "f.go", 1)}, 30e9)
		}
		must(0, json.NewEncoder(w).Encode(map[string]any{"pprof": encoded(b.Profile()), "total": "0"}))
	})
	mux.HandleFunc("GET /api/profiles/query_range", func(w http.ResponseWriter, r *http.Request) {
		if !slices.Contains(known, r.FormValue("query")) || r.FormValue("step") != "15s" || !within(r, "") {
			http.Error(w, `{"code":5,"message":"No data found for the query"}`, http.StatusNotFound)
			return
		}
		w.Write([]byte(`{"series":[{"samples":[{"timestamp":"2026-01-01T10:00:00Z","value":"15"},{"timestamp":"2026-01-01T10:00:15Z","value":"15"}]}]}`))
	})
	mux.HandleFunc("GET /api/profiles/labels/{name}/values", func(w http.ResponseWriter, r *http.Request) {
		must(0, json.NewEncoder(w).Encode(map[string]any{"labelValues": map[string][]string{"job": {"api"}, "comm": {"web"}}[r.PathValue("name")]}))
	})
	return mux
}

func TestParca(t *testing.T) {
	t.Parallel()
	base := serve(t, parcaServer(t))
	for _, service := range []string{"api", "web", `{job="api"}`} {
		w := must(take(t, Options{Fleet: Fleet{URL: base, Parca: true, Service: service}})).Workloads[0]
		if cpu := w.Profile(profile.CPU); w.Origin != FromParca || len(w.Profiles) != 1 || valueIn(cpu, "work", profile.CPUTime) != 30e9 || cpu.Duration != 30*time.Second {
			t.Errorf("%s: got %+v, over %v", service, w, cpu.Duration)
		}
	}
	_, err := take(t, Options{Fleet: Fleet{URL: base, Parca: true, Service: "apo"}})
	checkError(t, err, "no-samples", "its services are api, web")
	_, err = take(t, Options{Fleet: Fleet{URL: base + "/ui", Parca: true, Service: "api"}})
	checkError(t, err, "endpoint-not-found", "base URL")
}
