package record

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/hone/hone/internal/gocmd"
	"github.com/hone/hone/internal/profile"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/workload"
)

const (
	defaultWindow = 30 * time.Second
	// longestTrace sees the slowest 1% of a hundred requests a second several times over.
	longestTrace = 5 * time.Second
)

// live records running instances of one service, all over the same window.
func (s *session) live(ctx context.Context, urls []string) error {
	if urls == nil {
		return nil
	}
	instances, err := s.instances(urls)
	if err != nil {
		return err
	}
	p := s.plan(instances)
	s.Progress.Notef("%s", p.describe(instances))
	s.Progress.Step(fmt.Sprintf("recording for %v", p.window), 0, 0)
	err = s.underLoad(ctx, p.window, func(ctx context.Context) {
		var wg sync.WaitGroup
		for i, in := range instances {
			own := p
			if i > 0 {
				own.trace = 0
			}
			wg.Go(func() { in.err = in.record(ctx, own) })
		}
		wg.Wait()
	})
	if err != nil {
		return err
	}
	answered := slices.DeleteFunc(slices.Clone(instances), func(in *instance) bool { return in.err != nil })
	if len(answered) == 0 {
		return instances[0].err
	}
	for _, in := range instances {
		if in.err != nil {
			s.warnf("instance-failed", "an instance is left out: %v", in.err)
		} else {
			s.checkReplies(in, p.window)
		}
	}
	return s.combine(ctx, answered)
}

// checkReplies warns of replies that do not cover one process over the whole window, and drops those that would mislead.
func (s *session) checkReplies(in *instance, window time.Duration) {
	if cpu := in.cpu; in.index != nil && cpu != nil && cpu.Duration > 0 && cpu.Duration < window*9/10 {
		s.warnf("short-profile", "%s sent a CPU profile of %v, not the %v that were asked for, so it shows only that part of the window: "+
			"a WriteTimeout, a proxy or the handler limits it", display(in.given), cpu.Duration.Round(10*time.Millisecond), window)
	}
	if in.mixed {
		s.warnf("several-processes", "the replies of %s came from more than one process, as behind a load balancer or across a restart, "+
			"so only its CPU profile is used: give the address of each instance", display(in.given))
		clear(in.series)
	}
}

func (s *session) instances(urls []string) ([]*instance, error) {
	c, err := s.newClient(patience)
	if err != nil {
		return nil, err
	}
	var instances []*instance
	seen := map[string]bool{}
	for _, text := range urls {
		u, err := parseURL(text)
		if err != nil {
			return nil, err
		}
		// Two spellings of one instance would compete for its one CPU profiler.
		query := u.Query()
		maps.DeleteFunc(query, func(name string, _ []string) bool { return slices.Contains(pprofParams, name) })
		if key := u.Host + indexCandidates(u.Path)[0] + query.Encode(); !seen[key] {
			seen[key] = true
			instances = append(instances, &instance{client: c, given: u})
		}
	}
	return instances, nil
}

func (s *session) plan(instances []*instance) plan {
	inURL, _ := strconv.Atoi(instances[0].given.Query().Get("seconds")) // zero if there is none
	window := cmp.Or(s.Duration, time.Duration(max(inURL, 0))*time.Second, defaultWindow)
	// The server takes whole seconds, and reads anything else as 30.
	p := plan{window: (window + time.Second - 1).Truncate(time.Second), cpuOnly: s.CPUOnly, gc: s.GC}
	p.leaks = path.Base(instances[0].given.Path) == string(profile.Leaked)
	if !s.CPUOnly && !s.NoTrace {
		p.trace = min(p.window, longestTrace)
	}
	return p
}

// describe says what will be requested, before it is.
func (p plan) describe(instances []*instance) string {
	text := fmt.Sprintf("Requesting from %s: a CPU profile of %v", report.Some(addresses(instances)), p.window)
	if p.cpuOnly {
		return text + "."
	}
	text += fmt.Sprintf("; meanwhile the heap and goroutine profiles %d times, the mutex and block profiles twice", readings)
	if p.trace > 0 {
		text += fmt.Sprintf(", and one execution trace of %v (-trace=false omits it)", p.trace)
	}
	if p.leaks {
		return text + ", and at the end the goroutineleak profile, which forces a garbage collection."
	}
	if p.gc {
		return text + ". Each heap profile forces a garbage collection."
	}
	return text + ". No garbage collection is forced."
}

func addresses(instances []*instance) []string {
	var names []string
	for _, in := range instances {
		names = append(names, display(in.given))
	}
	return names
}

// underLoad calls record while the load command runs, and then stops the command.
func (s *session) underLoad(ctx context.Context, window time.Duration, record func(context.Context)) error {
	if s.Load == "" || s.Args != nil {
		record(ctx)
		return ctx.Err()
	}
	running, stop := context.WithCancel(ctx)
	defer stop()
	var failure error
	var took time.Duration
	var load sync.WaitGroup
	load.Go(func() {
		start := time.Now()
		_, err := workload.Process{Name: "the load command", Argv: gocmd.ShellArgs(s.Load), Dir: s.variant.Dir(), Env: s.variant.Env()}.Run(running)
		if took = time.Since(start); err != nil && running.Err() == nil {
			failure = err
			stop()
		}
	})
	record(running)
	early := running.Err() == nil
	stop()
	load.Wait()
	if failure != nil {
		return report.Errorf("load-failed", "%w", failure)
	}
	if early && took < window/2 {
		s.warnf("short-load", "the load ended after %v of a window of %v: run it for longer, or lower -seconds", took.Round(time.Millisecond), window)
	}
	return ctx.Err()
}

// combine adds the instances up into one workload.
func (s *session) combine(ctx context.Context, instances []*instance) error {
	w := &Workload{Origin: FromLive, Name: report.Some(addresses(instances)), Instances: len(instances), encoded: instances[0].raw.encoded}
	var profiles []*profile.Profile
	var snapshots [readings][]*profile.Profile
	for _, in := range instances {
		changes, err := s.changes(in)
		if err != nil {
			return err
		}
		profiles = append(profiles, changes...)
		for _, kind := range []profile.Kind{profile.Heap, profile.Goroutine} {
			for i, p := range in.series[kind] {
				snapshots[i] = append(snapshots[i], withoutHarness(p, FromLive))
			}
		}
		w.Off = append(w.Off, in.off...)
	}
	slices.Sort(w.Off)
	w.Off = slices.Compact(w.Off)
	var err error
	if w.Profiles, err = mergeByKind(profiles); err != nil {
		return err
	}
	for _, reading := range snapshots {
		merged, err := mergeByKind(reading)
		if err != nil {
			return err
		}
		w.Snapshots = append(w.Snapshots, merged...)
	}
	if trace := instances[0].trace; trace != nil {
		summary := summarize(ctx, bytes.NewReader(trace))
		if summary.Tail == nil { // so few requests may all be hone's own
			summary.Latency = nil
		}
		w.addTrace(summary)
	}
	s.add(w)
	return nil
}

// changes returns what happened in one instance during the window.
func (s *session) changes(in *instance) ([]*profile.Profile, error) {
	var profiles []*profile.Profile
	if in.cpu != nil {
		profiles = append(profiles, in.cpu)
	}
	profiles = append(profiles, in.series[profile.Leaked]...)
	for _, kind := range []profile.Kind{profile.Heap, profile.Mutex, profile.Block, profile.Goroutine} {
		series := in.series[kind]
		if series == nil || slices.Contains(in.off, kind) {
			continue
		}
		last := series[len(series)-1]
		change, err := profile.Since(series[0], last)
		switch {
		case err != nil:
			return nil, err
		case kind == profile.Goroutine:
			change = last
		case kind == profile.Heap && !s.GC && change.Total(change.Column(profile.AllocObjects)) == 0:
			s.warnf("no-gc", "the heap profile of %s advances only at a garbage collection, and the window saw none, "+
				"so allocations are those since the process began: force collections with -gc, or raise -seconds", display(in.given))
			change = last
		}
		profiles = append(profiles, withoutHarness(change, FromLive))
	}
	if hasStatus(in.failed[profile.Leaked], http.StatusNotFound) {
		delete(in.failed, profile.Leaked)
		s.warnf("profile-missing", "no goroutineleak profile: in Go 1.26, build the service with GOEXPERIMENT=goroutineleakprofile")
	}
	if len(in.failed) > 0 {
		var kinds []string
		failed := slices.Sorted(maps.Keys(in.failed))
		for _, kind := range failed {
			kinds = append(kinds, string(kind))
		}
		s.warnf("profile-missing", "no %s profile: %v", strings.Join(kinds, " or "), in.failed[failed[0]])
	}
	return profiles, nil
}

func mergeByKind(profiles []*profile.Profile) ([]*profile.Profile, error) {
	var all []*profile.Profile
	for _, group := range byKind(profiles) {
		merged, err := profile.Merge(group...)
		if err != nil {
			return nil, report.Errorf("bad-profile", "%w", err)
		}
		all = append(all, merged)
	}
	return all, nil
}
