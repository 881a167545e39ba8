package record

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/hone/hone/internal/profile"
)

// readings is how many times in a window the heap and the goroutines are read, its two ends included.
const readings = 5

// An instance is one process that serves net/http/pprof.
type instance struct {
	client *client
	given  *url.URL
	index  *url.URL // nil if the URL serves just one profile
	raw    Workload // remembers the bytes of the CPU profile

	cpu    *profile.Profile
	series map[profile.Kind][]*profile.Profile // readings of the other kinds, oldest first
	failed map[profile.Kind]error
	off    []profile.Kind
	mixed  bool // the readings are not all of one process
	trace  []byte
	err    error
}

var pprofPages = []string{"profile", "heap", "allocs", "mutex", "block", "goroutine", "threadcreate", "trace", "cmdline", "symbol", "goroutineleak"}

// pprofParams are the parameters that net/http/pprof itself reads.
var pprofParams = []string{"seconds", "debug", "gc"}

// indexCandidates returns the paths at which the index of profiles may be, given any URL near it.
func indexCandidates(urlPath string) []string {
	clean := path.Clean("/" + urlPath)
	switch {
	case slices.Contains(pprofPages, path.Base(clean)):
		return []string{path.Dir(clean)}
	case path.Base(clean) == "pprof":
		return []string{clean}
	case clean == "/" || clean == "/debug":
		return []string{"/debug/pprof"}
	}
	return []string{path.Join(clean, "debug/pprof"), clean}
}

// locate finds the index. It asks the server only if the URL leaves a doubt.
func (in *instance) locate(ctx context.Context) {
	candidates := indexCandidates(in.given.Path)
	for _, candidate := range candidates {
		index := *in.given
		index.Path, index.RawPath = candidate, ""
		in.index = &index
		if len(candidates) == 1 {
			return
		}
		if p, err := in.fetch(ctx, in.page("goroutine"), 0, profile.Decode); err == nil && p.Kind == profile.Goroutine {
			return
		}
	}
	in.index = nil
}

// page returns the URL of a profile. It keeps the user's own parameters, which may be a proxy's token.
func (in *instance) page(name string, params ...string) *url.URL {
	u := *in.index
	u.Path = path.Join(u.Path, name)
	query := u.Query()
	for _, own := range pprofParams {
		query.Del(own)
	}
	for pair := range slices.Chunk(params, 2) {
		query.Set(pair[0], pair[1])
	}
	u.RawQuery = query.Encode()
	return &u
}

func (in *instance) fetch(ctx context.Context, u *url.URL, takes time.Duration, decode Decoder) (p *profile.Profile, err error) {
	err = in.client.do(ctx, request{url: u, takes: takes}, func(body io.Reader) error {
		p, err = decode.read("the reply of "+display(u), body)
		return err
	})
	return p, err
}

// A plan is what to ask of each instance.
type plan struct {
	window, trace time.Duration
	cpuOnly, gc   bool
	leaks         bool // the goroutineleak profile was named
}

func (in *instance) record(ctx context.Context, p plan) (err error) {
	if in.locate(ctx); in.index == nil {
		return in.recordOne(ctx, p)
	}
	in.series, in.failed = map[profile.Kind][]*profile.Profile{}, map[profile.Kind]error{}
	group, groupCtx := errgroup.WithContext(ctx)
	var missing error
	group.Go(func() error {
		if missing = in.recordCPU(groupCtx, p.window); hasStatus(missing, http.StatusNotFound) && !p.cpuOnly {
			return nil // the other kinds may be there
		}
		return missing
	})
	if !p.cpuOnly {
		group.Go(func() error { return in.watch(groupCtx, p) })
	}
	if p.trace > 0 {
		group.Go(func() error {
			in.recordTrace(groupCtx, p.trace)
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	if missing != nil && len(in.series) == 0 {
		return missing
	}
	if missing != nil {
		in.failed[profile.CPU] = missing
	}
	return nil
}

// recordOne reads a URL that serves a single profile, such as a stored file or fgprof's handler.
func (in *instance) recordOne(ctx context.Context, p plan) (err error) {
	u := *in.given
	if query := u.Query(); path.Base(u.Path) == "fgprof" || query.Has("seconds") {
		query.Set("seconds", seconds(p.window))
		u.RawQuery = query.Encode()
	}
	in.cpu, err = in.fetch(ctx, &u, p.window, in.raw.decode)
	return err
}

func (in *instance) recordCPU(ctx context.Context, window time.Duration) (err error) {
	for {
		in.cpu, err = in.fetch(ctx, in.page("profile", "seconds", seconds(window)), window, in.raw.decode)
		// Before Go 1.23 a server refuses a profile that would outlast its WriteTimeout.
		refusal, ok := errors.AsType[*statusError](err)
		if !ok || !strings.Contains(refusal.reason, "WriteTimeout") || window <= time.Second {
			return err
		}
		window = max((window / 2).Truncate(time.Second), time.Second)
	}
}

// watch reads the other kinds through the window.
func (in *instance) watch(ctx context.Context, p plan) error {
	start := time.Now()
	for i := range readings {
		if err := sleep(ctx, time.Until(start.Add(p.window*time.Duration(i)/(readings-1)))); err != nil {
			return err
		}
		in.read(ctx, profile.Heap, p.gc)
		in.read(ctx, profile.Goroutine, false)
		if i == 0 || i == readings-1 {
			in.read(ctx, profile.Mutex, false)
			in.read(ctx, profile.Block, false)
		}
		if len(in.series) == 0 {
			return nil // nothing but the CPU profile is served, if that
		}
	}
	// Only a program that was built for it has this profile, which forces a collection.
	if p.leaks || p.gc {
		in.read(ctx, profile.Leaked, false)
	}
	if !p.leaks {
		delete(in.failed, profile.Leaked)
	}
	in.findOff(ctx)
	return ctx.Err()
}

// read takes one reading. A kind that fails once is given up.
func (in *instance) read(ctx context.Context, kind profile.Kind, gc bool) {
	if in.failed[kind] != nil {
		return
	}
	u := in.page(string(kind))
	if gc {
		u = in.page(string(kind), "gc", "1")
	}
	p, err := in.fetch(ctx, u, 0, profile.Decode)
	if err == nil && !slices.Equal(p.Types, profile.NewHeader(kind).Types) {
		err = errors.New(display(u) + " serves a " + string(p.Kind) + " profile")
	}
	if err != nil {
		in.failed[kind] = err
		delete(in.series, kind)
		return
	}
	p.Kind = kind
	if series := in.series[kind]; kind != profile.Goroutine && series != nil && !oneProcess(series[len(series)-1], p) {
		in.mixed = true
	}
	in.series[kind] = append(in.series[kind], p)
}

// recordTrace ignores a failure: a trace only adds detail, and many services do not offer it.
func (in *instance) recordTrace(ctx context.Context, length time.Duration) {
	_ = in.client.do(ctx, request{url: in.page("trace", "seconds", seconds(length)), takes: length}, func(body io.Reader) (err error) {
		in.trace, err = io.ReadAll(io.LimitReader(body, maxTrace))
		return err
	})
}

// findOff tells a profile that is switched off from one that is empty. For the block profile nothing can.
func (in *instance) findOff(ctx context.Context) {
	for _, kind := range []profile.Kind{profile.Mutex, profile.Block} {
		series := in.series[kind]
		if series != nil && series[len(series)-1].Len() > 0 {
			continue
		}
		var text []byte
		if series != nil && kind == profile.Mutex {
			// If this fails, the profile may be off, which is all that Off says.
			_ = in.client.do(ctx, request{url: in.page("mutex", "debug", "1")}, func(body io.Reader) (err error) {
				text, err = io.ReadAll(io.LimitReader(body, 1<<10))
				return err
			})
		}
		if !bytes.Contains(text, []byte("sampling period=")) || bytes.Contains(text, []byte("sampling period=0")) {
			in.off = append(in.off, kind)
		}
	}
}

func seconds(d time.Duration) string { return strconv.FormatFloat(d.Seconds(), 'f', -1, 64) }
