package diagnose

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hone/hone/internal/profile"
	"github.com/hone/hone/internal/record"
	"github.com/hone/hone/internal/report"
)

// These tests have no source: all that they find comes from the stacks.

const (
	serve     = " app.serve@/src/app/app.go:10"
	work      = " app.work@/src/app/app.go:20"
	collector = " runtime.scanobject runtime.gcBgMarkWorker"
)

func TestVerdict(t *testing.T) {
	cpu := func(samples ...string) []*profile.Profile { return []*profile.Profile{build(profile.CPU, samples...)} }
	for name, test := range map[string]struct {
		profiles []*profile.Profile
		want     report.Bound
	}{
		"own code":        {cpu("900"+work, "100"+collector), report.BoundCPU},
		"collector":       {cpu("250"+work, "750"+collector), report.BoundGC},
		"allocator":       {cpu("500"+work, "500 runtime.mallocgc runtime.newobject"+work), report.BoundGC},
		"system calls":    {cpu("540"+work, "460 syscall.Syscall6 syscall.Recvfrom"+work), report.BoundKernel},
		"spinning":        {cpu("500"+work, "500 sync.(*Mutex).lockSlow sync.(*Mutex).Lock"+work), report.BoundContention},
		"a lock alone":    {cpu("100"+work, "900 sync.(*Mutex).Lock"+work), report.BoundCPU},
		"a channel alone": {cpu("100"+work, "900 runtime.lock2 runtime.chansend1"+work), report.BoundCPU},
		"handing over":    {cpu("600 runtime.chansend1"+work, "300 runtime.send runtime.chansend1"+work), report.BoundContention},
		"one reader":      {cpu("100"+work, "900 sync.(*RWMutex).RLock"+work), report.BoundCPU},
		"many readers":    {cpu("400"+work, "3600 sync.(*RWMutex).RLock"+work), report.BoundContention},
		"shards":          {cpu("400"+work, "3600 sync.(*Mutex).Lock"+work), report.BoundCPU},
		"waiting":         {append(cpu("500"+work), build(profile.Block, "2000 sync.(*Mutex).Lock"+work)), report.BoundContention},
		"a quiet server":  {append(cpu("40"+work), build(profile.Block, "50 sync.(*Mutex).Lock"+work)), report.BoundIdle},
		"quiet channels":  {cpu("20"+work, "30 runtime.send runtime.chansend1"+work), report.BoundIdle},
		"a long queue":    {append(cpu("40"+work), build(profile.Block, "5000 sync.(*Mutex).Lock"+work)), report.BoundContention},
		"idle workers":    {append(cpu("500"+work), build(profile.Block, "90000 runtime.chanrecv1"+serve)), report.BoundCPU},
		"replies":         {append(cpu("50"+work), build(profile.SyncWait, "900 runtime.selectgo net/http.(*Client).Do"+work)), report.BoundIdle},
		"open sockets":    {append(cpu("50"+work), build(profile.NetWait, "9000 net.(*conn).Read"+serve)), report.BoundCPU},
		"waking":          {cpu("10"+work, "40 runtime.futex runtime.schedule"), report.BoundIdle},
		"no samples":      {cpu(), report.BoundIdle},
		"two samples":     {cpu("1"+work, "1"+serve), report.BoundUnknown},
		"no CPU profile":  {[]*profile.Profile{build(profile.Heap, "9000"+work)}, report.BoundUnknown},
	} {
		t.Run(name, func(t *testing.T) {
			if got := diagnoseOrFail(t, nil, recordingOf(record.FromFiles, test.profiles...), Options{}).Verdict; got.Bound != test.want {
				t.Errorf("got %s (%s), want %s", got.Bound, got.Summary, test.want)
			}
		})
	}
}

func TestTooFewSamplesAreNotRanked(t *testing.T) {
	result := diagnoseOrFail(t, nil, recordingOf(record.FromFiles, build(profile.CPU, "10"+work, "10"+serve)), Options{})
	if result.Findings == nil || len(result.Findings) > 0 || !hasWarning(result, "few-samples") {
		t.Errorf("findings %v, warnings %v", result.Findings, result.Warnings)
	}
	wantText(t, result.Verdict.Summary, "20 samples", "record for 3m20s")
}

func TestCauseFromTheCallee(t *testing.T) {
	for callees, want := range map[string]report.Cause{
		"regexp/syntax.Parse regexp.compile regexp.MatchString":       report.RepeatedSetup,
		"regexp.(*Regexp).doExecute regexp.(*Regexp).MatchString":     report.Compute,
		"runtime.mallocgc fmt.Sprintf":                                report.Formatting,
		"syscall.Syscall os.(*File).Write fmt.Fprintf":                report.Syscalls,
		"runtime.memmove runtime.concatstring2":                       report.StringBuilding,
		"runtime.slicebytetostring":                                   report.Conversion,
		"strings.genSplit strings.Split":                              report.Splitting,
		"runtime.memmove runtime.growslice":                           report.Growth,
		"internal/runtime/maps.(*table).rehash runtime.mapassign":     report.Growth,
		"internal/runtime/maps.(*table).rehash example.org/lib.Parse": report.Compute,
		"fmt.Sprintf example.org/lib.Parse":                           report.Compute,
		"bytes.growSlice bytes.(*Buffer).grow bytes.(*Buffer).Write":  report.Growth,
		"runtime.memmove bytes.(*Buffer).Write":                       report.Compute,
		"strings.(*Builder).grow strings.(*Builder).Grow":             report.Allocation,
		"runtime.mallocgc runtime.convT64":                            report.Escape,
		"runtime.mallocgc runtime.newobject":                          report.Allocation,
		"runtime.duffcopy":                                            report.Copying,
		"reflect.Value.Field encoding/json.Marshal":                   report.Reflection,
		"sync.(*Mutex).lockSlow sync.(*Mutex).Lock log.Printf":        report.Contention,
		"sync.(*Mutex).Lock log.Printf":                               report.Formatting,
		"runtime.asyncPreempt":                                        report.Compute,
	} {
		f := diagnoseOrFail(t, nil, recordingOf(record.FromFiles, build(profile.CPU, "100 "+callees+work+serve)), Options{}).Findings[0]
		if f.Cause != want || f.Function != "app.work" || f.Line != 20 || f.Share != 1 || f.Advice == "" || strings.Contains(f.Summary, "%s") {
			t.Errorf("%s: got %+v, want %s", callees, f, want)
		}
	}
}

func TestAPoolsNewFunctionIsNotToldToUseAPool(t *testing.T) {
	heap := build(profile.Heap, "90000"+work+" sync.(*Pool).Get"+serve)
	f := diagnoseOrFail(t, nil, recordingOf(record.FromFiles, heap), Options{}).Findings[0]
	wantText(t, f.Summary+f.Advice, "sync.Pool was empty", "puts the object back")
}

func TestInstructionsWithoutAPositionBelongToTheirFunction(t *testing.T) {
	cpu := build(profile.CPU, "100 app.work@/src/app/work.go:1")
	cpu.Functions[len(cpu.Functions)-1].StartLine = 17
	if f := diagnoseOrFail(t, nil, recordingOf(record.FromFiles, cpu), Options{}).Findings[0]; f.Line != 17 {
		t.Errorf("got line %d, want the function's first, 17", f.Line)
	}
}

// The CPU profile of a service that the collector limits can show none of its code.
func TestCollectorIsChargedToTheLinesThatAllocate(t *testing.T) {
	heap := []string{
		"15840 encoding/hex.EncodeToString app.Key.Hex@/src/app/key.go:5" + work,
		"160 encoding/hex.EncodeToString app.Key.Hex@/src/app/key.go:5" + serve,
		"74000 example.org/lib.pump",
	}
	for _, name := range strings.Fields("a b c d e") {
		builder := " app." + name + "Key@/src/app/" + name + ".go:3" + work
		heap = append(heap, "1000 fmt.Sprintf"+builder, "1000"+builder)
	}
	cpu := build(profile.CPU, "750"+collector, "250 example.org/lib.pump")
	result := diagnoseOrFail(t, nil, recordingOf(record.FromLive, cpu, build(profile.Heap, heap...)), Options{})
	if got, want := outline(result.Findings), []string{"formatting app.Key.Hex", "formatting app.aKey"}; result.Verdict.Bound != report.BoundGC || !slices.Equal(got, want) {
		t.Fatalf("%s: got %q, want %q", result.Verdict.Bound, got, want)
	}
	hex, keys := result.Findings[0], result.Findings[1]
	if hex.Metric != report.AllocObjects || hex.Share != 0.16 || hex.Callers[0] != (report.Caller{Function: "app.work", Share: 0.99}) {
		t.Errorf("got %+v", hex)
	}
	wantText(t, hex.Summary, "about 12% of the CPU")
	if math.Abs(keys.Share-0.1) > 1e-9 || len(keys.Related) != 4 {
		t.Errorf("the five key builders are not one finding: %+v", keys)
	}
}

func TestShareError(t *testing.T) {
	f := diagnoseOrFail(t, nil, recordingOf(record.FromFiles, build(profile.CPU, "200"+work, "200"+collector)), Options{}).Findings[0]
	if want := 1.96 * math.Sqrt(0.5*0.5/400); f.Share != 0.5 || math.Abs(f.ShareError-want) > 1e-9 {
		t.Errorf("got %v ± %v, want 0.5 ± %v", f.Share, f.ShareError, want)
	}
}

func TestProfilingThatIsOffIsSaidToBe(t *testing.T) {
	recording := recordingOf(record.FromLive, build(profile.CPU, "500"+work))
	recording.Workloads[0].Off = []profile.Kind{profile.Mutex}
	if result := diagnoseOrFail(t, nil, recording, Options{}); !hasWarning(result, "mutex-off") || hasWarning(result, "block-off") {
		t.Errorf("got %v", result.Warnings)
	}
}

// snapshots returns a profile for each count of one stack, a second apart.
func snapshots(kind profile.Kind, stack string, counts ...string) (all []*profile.Profile) {
	for i, count := range counts {
		p := build(kind, count+stack, "7"+serve)
		p.Time = time.Unix(int64(i+1), 0)
		all = append(all, p)
	}
	return all
}

func TestLeaks(t *testing.T) {
	for name, test := range map[string]struct {
		kind   profile.Kind
		counts string
		leaks  bool
	}{
		"goroutines grow":   {profile.Goroutine, "10 60 110 160 210", true},
		"a pool fills":      {profile.Goroutine, "10 200 200 200 200", false},
		"a late burst":      {profile.Goroutine, "10 10 10 10 200", false},
		"load comes & goes": {profile.Goroutine, "10 150 90 120 200", false},
		"a handful":         {profile.Goroutine, "1 2 3 4 5", false},
		"two snapshots":     {profile.Goroutine, "10 200", false},
		"heap grows":        {profile.Heap, "10000 20000 20000 30000 40000", true},
		"heap noise":        {profile.Heap, "10000 10500 11000 11500 12000", false},
		"one collection":    {profile.Heap, "10000 10000 40000 40000 40000", false},
	} {
		t.Run(name, func(t *testing.T) {
			recording := recordingOf(record.FromLive)
			recording.Workloads[0].Snapshots = snapshots(test.kind, work, strings.Fields(test.counts)...)
			got := outline(diagnoseOrFail(t, nil, recording, Options{}).Findings)
			if leaks := slices.Equal(got, []string{"leak app.work"}); leaks != test.leaks || !leaks && len(got) > 0 {
				t.Errorf("got %q", got)
			}
		})
	}
}

func TestALeakIsListedOnce(t *testing.T) {
	recording := recordingOf(record.FromLive, build(profile.Heap, "30000"+work, "20000"+serve))
	recording.Workloads[0].Snapshots = snapshots(profile.Heap, work, "10000", "20000", "30000", "40000")
	got := outline(diagnoseOrFail(t, nil, recording, Options{}).Findings)
	if want := []string{"leak app.work", "allocation app.serve"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAPoolMustGrowMoreToLeak(t *testing.T) {
	for _, test := range []struct {
		stack, counts string
		leaks         bool
	}{
		{work, "6000 8000 11000", true},
		{work + " sync.(*Pool).Get" + serve, "6000 8000 11000", false},
		{work + " sync.(*Pool).Get" + serve, "6000 20000 40000", true},
	} {
		recording := recordingOf(record.FromLive)
		recording.Workloads[0].Snapshots = snapshots(profile.Heap, test.stack, strings.Fields(test.counts)...)
		got := outline(diagnoseOrFail(t, nil, recording, Options{}).Findings)
		if slices.Contains(got, "leak app.work") != test.leaks {
			t.Errorf("%s with %s KiB: got %q", test.stack, test.counts, got)
		}
	}
}

func TestFlameIsPrunedAndMarksOwnCode(t *testing.T) {
	cpu := build(profile.CPU, "600 fmt.Sprintf"+work+serve, "399"+serve, "1 strconv.Itoa"+serve)
	root := diagnoseOrFail(t, nil, recordingOf(record.FromFiles, cpu), Options{Page: true}).Flames[0].Root
	top := root.Children[0]
	if math.Abs(root.Value-10) > 1e-9 || top.Function != "app.serve" || !top.Own || len(top.Children) != 1 {
		t.Fatalf("root %+v, top %+v", root, top)
	}
	if leaf := top.Children[0].Children[0]; leaf.Function != "fmt.Sprintf" || leaf.Own || math.Abs(leaf.Value-6) > 1e-9 {
		t.Errorf("got %+v", leaf)
	}
}

func TestAttributeAccountsForEverySample(t *testing.T) {
	cpu := build(profile.CPU, "500 fmt.Sprintf"+work+serve, "100 fmt.Sprintf"+work, "250"+work, "150"+collector)
	accounts, err := Attribute(t.Context(), nil, recordingOf(record.FromFiles, cpu))
	if err != nil {
		t.Fatal(err)
	}
	var samples []float64
	for _, l := range accounts[0].Lines {
		samples = append(samples, l.Samples)
	}
	if first := accounts[0].Lines[0]; !slices.Equal(samples, []float64{600, 250, 150}) || first.Cause != report.Formatting || first.Callee != "fmt.Sprintf" {
		t.Errorf("got %+v", accounts[0].Lines)
	}
}

func TestRealProfiles(t *testing.T) {
	shared := os.Getenv("HONE_SHARED")
	if shared == "" {
		t.Skip("HONE_SHARED is not set")
	}
	for name, want := range map[string]struct {
		bound report.Bound
		first string
		share float64
	}{
		"xtcp2-first.pgo":         {report.BoundCPU, "reflection xtcp.(*XTCP).processInetDiagRecord", 0.40},
		"xtcp2-last.pgo":          {report.BoundKernel, "syscalls xtcp.(*XTCP).recvOneFromKernel", 0.32},
		"xtcp2-2024-cpu.pprof":    {report.BoundKernel, "syscalls xtcp.(*XTCP).Netlinker", 0.29},
		"redwood-2023.pgo":        {report.BoundCPU, "compute main.imitateCertificate", 0.26},
		"parca-alloc-delta.pb.gz": {report.BoundUnknown, "allocation arcticdb.(*TableBlock).splitRowsByGranule.func1", 0.55},
	} {
		p, err := record.ReadFile(filepath.Join(shared, "profiles"), name, nil, profile.Decode)
		if err != nil {
			t.Fatal(err)
		}
		result := diagnoseOrFail(t, nil, recordingOf(record.FromFiles, p), Options{})
		if first := outline(result.Findings)[0]; result.Verdict.Bound != want.bound || first != want.first || math.Abs(result.Findings[0].Share-want.share) > 0.02 {
			t.Errorf("%s: got %s, %s at %.2f; want %+v", name, result.Verdict.Bound, first, result.Findings[0].Share, want)
		}
	}
}

func TestStacksThatWereCut(t *testing.T) {
	const render, audit = " encoding/json.Marshal app.render@/src/app/app.go:30", " encoding/json.Marshal app.audit@/src/app/app.go:40"
	cut := "900" + strings.Repeat(" encoding/json.arrayEncoder.encode", 64)
	for name, test := range map[string]struct {
		heap    []string
		first   string
		warning string
	}{
		"one line calls the library": {[]string{"10" + render + serve}, "reflection app.render", "charged to the only line"},
		"two do":                     {[]string{"10" + render, "10" + audit}, "compute app.work", "in no finding"},
		"none is seen to":            {nil, "compute app.work", "in no finding"},
	} {
		recording := recordingOf(record.FromFiles, build(profile.CPU, cut, "100"+work), build(profile.Heap, test.heap...))
		result := diagnoseOrFail(t, nil, recording, Options{})
		if got := outline(result.Findings)[0]; got != test.first {
			t.Errorf("%s: got %s, want %s", name, got, test.first)
		}
		wantText(t, result.Warnings[0].Message, "90%", test.warning)
	}
}

func TestALeakRanksByItsSize(t *testing.T) {
	for counts, first := range map[string]string{"6000 8000 11000": "compute app.serve", "6000 60000 120000": "leak app.work"} {
		recording := recordingOf(record.FromLive, build(profile.CPU, "900"+serve))
		recording.Workloads[0].Snapshots = snapshots(profile.Heap, work, strings.Fields(counts)...)
		if got := outline(diagnoseOrFail(t, nil, recording, Options{}).Findings); len(got) != 2 || got[0] != first {
			t.Errorf("with %s KiB: got %q, want %s first", counts, got, first)
		}
	}
}
