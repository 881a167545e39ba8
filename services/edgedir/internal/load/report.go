package load

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"
	"text/tabwriter"
	"time"
)

// maxSamples bounds the memory of a long run. Past it, the times kept are a uniform sample.
const maxSamples = 1 << 16

// Report is the outcome of a run.
type Report struct {
	Visors, Transports, Busiest int
	Elapsed                     time.Duration
	Rows                        []Row
}

// Row counts the requests of one kind.
type Row struct {
	Name string
	// Sent includes the others. NotFound is no failure: a deletion may meet a transport that is already deleted.
	Sent, NotFound, Failed int
	FirstFailure           string

	mu    sync.Mutex
	times []time.Duration
}

func newReport(cfg Config, visors int, operations []operation) *Report {
	report := &Report{Visors: visors, Transports: cfg.Transports, Busiest: cfg.Busiest, Rows: make([]Row, len(operations))}
	for i, op := range operations {
		report.Rows[i].Name = op.name
	}
	return report
}

func (r *Row) add(status int, err error, took time.Duration) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.Sent++; len(r.times) < maxSamples {
		r.times = append(r.times, took)
	} else if i := rand.IntN(r.Sent); i < maxSamples {
		r.times[i] = took
	}
	switch {
	case err != nil:
		r.fail(err.Error())
	case status == http.StatusNotFound:
		r.NotFound++
	case status != http.StatusOK && status != http.StatusCreated:
		r.fail(fmt.Sprint("status ", status))
	}
}

func (r *Row) fail(why string) {
	if r.Failed++; r.Failed == 1 {
		r.FirstFailure = why
	}
}

func (r *Row) percentile(p int) string {
	if len(r.times) == 0 {
		return "-"
	}
	slices.Sort(r.times)
	return fmt.Sprintf("%.1f ms", r.times[len(r.times)*p/100].Seconds()*1000)
}

// Err describes the requests that failed, or is nil if none did.
func (r *Report) Err() error {
	var failures []error
	for i := range r.Rows {
		if row := &r.Rows[i]; row.Failed > 0 {
			failures = append(failures, fmt.Errorf("%s: %d failed, the first with %s", row.Name, row.Failed, row.FirstFailure))
		}
	}
	return errors.Join(failures...)
}

// Print writes the report as a table.
func (r *Report) Print(w io.Writer) error {
	fmt.Fprintf(w, "%d visors, %d transports, %d on the busiest edge, %.1f s\n\n", r.Visors, r.Transports, r.Busiest, r.Elapsed.Seconds())
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "request\tsent\ta second\tnot found\tfailed\tmedian\tp99")
	for i := range r.Rows {
		row := &r.Rows[i]
		fmt.Fprintf(table, "%s\t%d\t%.1f\t%d\t%d\t%s\t%s\n",
			row.Name, row.Sent, float64(row.Sent)/r.Elapsed.Seconds(), row.NotFound, row.Failed, row.percentile(50), row.percentile(99))
	}
	return table.Flush()
}
