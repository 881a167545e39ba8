package profile

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	runtimepprof "runtime/pprof"
	"slices"
	"strings"
	"testing"
	"time"
)

const sigquit = `2026/12/30 10:00:00 serving
SIGQUIT: quit
PC=0x47c3a1 m=0 sigcode=0

goroutine 0 gp=0x5a0 m=0 mp=0x5a1 [idle]:
runtime.futex(0x5a2, 0x80)
	/go/src/runtime/sys_linux_amd64.s:569 +0x21 fp=0x7ffc sp=0x7ff8 pc=0x47c3a1

goroutine 1 gp=0xc01 m=nil [sleep, 5 minutes, locked to thread]:
time.Sleep(0xdf8475800)
	/go/src/runtime/time.go:363 +0x165 fp=0xc0 sp=0xc1 pc=0x47
main.main()
	C:/My Code/main.go:23 +0x1d

goroutine 18 [chan send labels:{"tenant": "a]b"}]:
main.(*queue[...]).push(...)
	/app/queue.go:10
...3 frames elided...
main.fill({0x4a, 0x2}, 0x0?)
	/app/main.go:31 +0x1d
created by main.main in goroutine 1
	/app/main.go:14 +0x30
[originating from goroutine 1]:
main.main(...)
	/app/main.go:15 +0x30

rax    0xca
`

func stacksOf(p *Profile) (stacks []string) {
	for i := range p.Len() {
		text := fmt.Sprint(p.Value(i, 0), p.Labels(i))
		for f, line := range p.Frames(i) {
			text += fmt.Sprintf(" %s:%d", f.Name, line)
		}
		stacks = append(stacks, text)
	}
	return stacks
}

func TestDump(t *testing.T) {
	want := []string{
		"1 time.Sleep:363 main.main:23",
		`1"tenant":"a]b" runtime.gopark:0 runtime.chansend:0 main.(*queue[...]).push:10 main.fill:31 (go):0 main.main:14`,
	}
	for name, text := range map[string]string{
		"plain":          sigquit,
		"from Windows":   "\ufeff" + strings.ReplaceAll(sigquit, "\n", "\r\n"),
		"pasted":         strings.ReplaceAll(sigquit, "\t", "    "),
		"from a journal": strings.ReplaceAll("\n"+sigquit, "\n", "\nDec 30 10:00:01 host app[77]: "),
		"after a log":    strings.Repeat("\x1b[32mINFO\x1b[0m package main\n", 5000) + sigquit,
	} {
		if p, err := Decode(strings.NewReader(text)); err != nil || p.Kind != Goroutine || !slices.Equal(stacksOf(p), want) {
			t.Errorf("%s: got %v", name, err)
		}
	}
	leaked := must(Decode(strings.NewReader(strings.Replace(sigquit, "chan send", "chan send (leaked)", 1))))
	if leaked.Kind != Leaked || !slices.Equal(stacksOf(leaked), want[1:]) {
		t.Errorf("got a %s profile of %q", leaked.Kind, stacksOf(leaked))
	}
}

func TestBadDumps(t *testing.T) {
	last := strings.Index(sigquit, "main.(*queue")
	for end := last; end < strings.Index(sigquit, "main.go:14"); end++ {
		if _, err := Decode(strings.NewReader(sigquit[:end])); err == nil || !strings.Contains(err.Error(), "cut short") {
			t.Errorf("cut after %q: got %v", sigquit[last:end], err)
		}
	}
	for want, text := range map[string]string{
		"several profiles": sigquit + sigquit,
		"too deep":         "goroutine 1 [running]:\n" + strings.Repeat("f()\n\tf.go:1\n", MaxDepth+2),
		"too long":         sigquit + strings.Repeat("x", maxField+1),
	} {
		if _, err := Decode(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func FuzzDump(f *testing.F) {
	f.Add(sigquit)
	f.Add("goroutine 1 [running]:\nmain.main()\n\tmain.go:1\n")
	f.Fuzz(func(t *testing.T, text string) {
		p, err := decodeDump(strings.NewReader(text))
		if err != nil {
			return
		}
		if n := p.Total(0); n > int64(strings.Count(text, "goroutine ")) {
			t.Errorf("found %d goroutines", n)
		}
		if err := p.toPprof().CheckValid(); err != nil {
			t.Error(err)
		}
	})
}

//go:noinline
func park(release chan int) { <-release }

// The runtime writes the same goroutines in three forms, and the labels of two survive merging and saving.
func TestGoroutinesInEveryForm(t *testing.T) {
	release := make(chan int)
	defer close(release)
	for _, tenant := range []string{"a", "a", `"b": é`} {
		runtimepprof.Do(context.Background(), runtimepprof.Labels("tenant", tenant, "route", "/"), func(context.Context) { go park(release) })
	}
	parked := func(debug int) *Profile {
		var data bytes.Buffer
		must(0, runtimepprof.Lookup("goroutine").WriteTo(&data, debug))
		p := must(Decode(&data))
		return p.Filter(func(i int) bool { return strings.Contains(stacksOf(p)[i], "profile.park:") })
	}
	for parked(2).Total(0) != 3 {
		time.Sleep(time.Millisecond)
	}
	want := map[Labels]int64{NewLabels("route", "/", "tenant", "a"): 4, NewLabels("tenant", `"b": é`, "route", "/"): 2}
	var saved bytes.Buffer
	must(0, must(Merge(parked(0), parked(1))).Encode(&saved))
	if got := must(Decode(&saved)).ByLabels(0); !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
