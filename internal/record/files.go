package record

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"io"
	"os"
	"runtime"
	"slices"

	"github.com/hone/hone/internal/gocmd"
	"github.com/hone/hone/internal/profile"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/trace"
)

// A Decoder is [profile.Decode], or something like it.
type Decoder func(io.Reader) (*profile.Profile, error)

// ReadFile reads one profile, whose name starts from dir. The name "-" stands for stdin.
func ReadFile(dir, name string, stdin io.Reader, decode Decoder) (p *profile.Profile, err error) {
	err = withFile(dir, name, stdin, func(name string, r io.Reader) error {
		p, err = decode.read(name, r)
		return err
	})
	return p, err
}

// withFile hands use a file, and what to call it.
func withFile(dir, name string, stdin io.Reader, use func(name string, r io.Reader) error) error {
	if name == "-" && stdin != nil {
		return use("standard input", stdin)
	}
	f, err := os.Open(gocmd.Resolve(dir, name))
	if err != nil {
		return report.Errorf("no-file", "cannot open the profile: %w", err)
	}
	defer f.Close()
	return use(name, f)
}

func (decode Decoder) read(name string, r io.Reader) (*profile.Profile, error) {
	p, err := decode(r)
	if err != nil {
		return nil, report.Errorf("bad-profile", "%s %w", name, err)
	}
	return p, nil
}

// decode is a Decoder that remembers a profile's bytes, in case it is saved unchanged.
func (w *Workload) decode(r io.Reader) (*profile.Profile, error) {
	var original prefix
	p, err := profile.Decode(io.TeeReader(r, &original))
	if err == nil && p.Portable() && !original.overflowed {
		if w.encoded == nil {
			w.encoded = map[*profile.Profile][]byte{}
		}
		w.encoded[p] = original.Bytes()
	}
	return p, err
}

// A prefix keeps what is written to it, unless that is a lot.
type prefix struct {
	bytes.Buffer
	overflowed bool
}

func (p *prefix) Write(b []byte) (int, error) {
	const limit = 4 << 20
	if p.overflowed || p.Len()+len(b) > limit {
		*p = prefix{overflowed: true}
		return len(b), nil
	}
	return p.Buffer.Write(b)
}

// largeProfile is a number of samples whose memory is worth a thought.
const largeProfile = 100_000

func (s *session) files(ctx context.Context, names []string) error {
	if names == nil {
		return nil
	}
	w := &Workload{Origin: FromFiles, Name: report.Some(names)}
	var profiles []*profile.Profile
	var traces *trace.Analysis
	for _, name := range names {
		err := withFile(s.variant.Dir(), name, s.Stdin, func(name string, r io.Reader) error {
			in := bufio.NewReader(r)
			if trace.Sniff(in) {
				s.Progress.Step("reading "+name, 0, 0)
				traces = cmp.Or(traces, trace.NewAnalysis())
				return readTrace(ctx, traces, name, r, in)
			}
			p, err := Decoder(w.decode).read(name, in)
			if profiles = append(profiles, p); err == nil && p.Len() >= largeProfile {
				// The samples hold no pointers, so this costs next to nothing. Left to itself, the collector would
				// let the decoder's garbage lie until the heap had doubled.
				runtime.GC()
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	for _, group := range byKind(profiles) {
		if series := asSeries(group); series != nil {
			w.Snapshots = series
			change, err := profile.Since(series[0], series[len(series)-1])
			if err != nil {
				return err
			}
			group = []*profile.Profile{change}
		}
		merged, err := profile.Merge(group...)
		if err != nil {
			return report.Errorf("bad-profile", "%s: %w: give them to separate runs", w.Name, err)
		}
		w.Profiles = append(w.Profiles, merged)
	}
	if traces != nil {
		w.addTrace(traces.Summary())
	}
	s.add(w)
	return nil
}

// asSeries returns heap profiles oldest first if they are readings of one process, whose totals can only grow.
// Adding those up would count the same allocations twice.
func asSeries(profiles []*profile.Profile) []*profile.Profile {
	if len(profiles) < 2 || profiles[0].Kind != profile.Heap {
		return nil
	}
	series := slices.SortedFunc(slices.Values(profiles), func(a, b *profile.Profile) int { return a.Time.Compare(b.Time) })
	for i, later := range series[1:] {
		earlier := series[i]
		if !earlier.Time.Before(later.Time) || earlier.Duration != 0 || later.Duration != 0 || !oneProcess(earlier, later) {
			return nil
		}
	}
	return series
}

// oneProcess reports whether two readings can be of one process: its count of allocations, or of waits, at a stack never falls.
func oneProcess(earlier, later *profile.Profile) bool {
	fall, err := profile.Since(later, earlier)
	counts := []string{profile.AllocObjects, profile.Contentions}
	return err == nil && fall.Column(counts...) >= 0 && fall.Total(fall.Column(counts...)) == 0
}

// byKind groups profiles by kind, in order of first appearance.
func byKind(profiles []*profile.Profile) [][]*profile.Profile {
	var groups [][]*profile.Profile
	for _, p := range profiles {
		i := slices.IndexFunc(groups, func(g []*profile.Profile) bool { return g[0].Kind == p.Kind })
		if i < 0 {
			i, groups = len(groups), append(groups, nil)
		}
		groups[i] = append(groups[i], p)
	}
	return groups
}
