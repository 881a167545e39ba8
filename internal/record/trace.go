package record

import (
	"context"
	"io"
	"os"

	"github.com/hone/hone/internal/profile"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/trace"
)

// maxTrace bounds a trace that is downloaded. It is read afterwards, as a slow reader would make the service buffer it.
const maxTrace = 64 << 20

// readTrace adds a trace that the user gave as file. The reader in has all its bytes.
func readTrace(ctx context.Context, a *trace.Analysis, name string, file, in io.Reader) (err error) {
	if f, ok := file.(*os.File); ok {
		err = trace.Check(f)
	}
	if err == nil {
		err = a.Read(ctx, in)
	}
	if err != nil && ctx.Err() == nil {
		return report.Errorf("bad-profile", "%s %w", name, err)
	}
	return ctx.Err()
}

// summarize reads a trace that hone took. That only adds detail, so of one that was cut off it uses what is whole.
func summarize(ctx context.Context, r io.Reader) trace.Summary {
	a := trace.NewAnalysis()
	_ = a.Read(ctx, r)
	return a.Summary()
}

func (f folder) trace(ctx context.Context) trace.Summary {
	file, err := os.Open(f.file("trace"))
	if err != nil {
		return trace.NewAnalysis().Summary()
	}
	defer file.Close()
	return summarize(ctx, file)
}

// addTrace gives w what an execution trace shows.
func (w *Workload) addTrace(s trace.Summary) {
	for _, p := range s.Waits {
		if w.Profile(p.Kind) == nil {
			w.addWaits(s.Duration, withoutHarness(p, w.Origin))
		}
	}
	for _, p := range []*profile.Profile{s.Tail, s.Origins} {
		if p != nil && w.Profile(p.Kind) == nil {
			w.Profiles = append(w.Profiles, withoutHarness(p, w.Origin))
		}
	}
	w.Latency = s.Latency
}
