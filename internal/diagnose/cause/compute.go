package cause

import (
	"cmp"
	"fmt"
	"go/ast"

	"github.com/hone/hone/internal/diagnose/cause/quadratic"
	"github.com/hone/hone/internal/diagnose/cost"
	"github.com/hone/hone/internal/diagnose/syntax"
	"github.com/hone/hone/internal/profile"
	"github.com/hone/hone/internal/report"
)

var compute = &Cause{Name: report.Compute, Explain: explainCompute, Describe: describeCompute, Patterns: []*cost.Pattern{
	inOwnCode, inLibrary, standIn,
	{Names: "time.Sleep", Wait: cost.ForTime,
		Summary: "%s puts the goroutine to sleep", Advice: "Faster code will not help. Sleep less often, or wait for the event itself, on a channel."},
	{Names: "regexp.(*Regexp).*",
		Summary: "%s runs a regular expression", Advice: "Go's regular expressions are slow beside a loop. Scan with strings.Index, Cut or a loop over the bytes; if the text is a template, parse it once into its parts."},
	{Names: "sort.Slice* sort.Sort sort.Stable",
		Summary: "%s sorts through an interface", Advice: "slices.SortFunc is faster, and allocates nothing. If only the first few are needed, select them with a heap."},
	{Names: "time.Now time.Since",
		Summary: "%s reads the clock each time", Advice: "Read the clock once for a batch, or time only a sample of the calls."},
	{Names: "github.com/prometheus/client_golang/prometheus.(*CounterVec).With* github.com/prometheus/client_golang/prometheus.(*GaugeVec).With* github.com/prometheus/client_golang/prometheus.(*HistogramVec).With* github.com/prometheus/client_golang/prometheus.(*SummaryVec).With*",
		Summary: "%s hashes its labels to find the metric each time", Advice: "Look the metric up once, outside the hot path, and keep it."},
	{Depth: 2, Names: "crypto/tls.(*Conn).Handshake* crypto/tls.(*Conn).handshakeContext",
		Summary: "%s makes a TLS handshake", Advice: "Make fewer connections: keep them alive, and let sessions resume. An ECDSA certificate is far cheaper to serve than an RSA one."},
	{Depth: 1, Names: "crypto/rsa.Sign* crypto/rsa.(*PrivateKey).Sign crypto/rsa.Decrypt* crypto/rsa.GenerateKey",
		Summary: "%s uses an RSA private key, which takes about a millisecond each time", Advice: "Keep and reuse what was signed, or change to an ECDSA or Ed25519 key, which signs tens of times faster."},
	{Names: "crypto/sha* crypto/md5.* hash/*",
		Summary: "%s hashes its input", Advice: "Keep the digest for as long as the input is unchanged. Where it need not resist an attacker, hash/maphash or CRC-32C is several times faster."},
	{Names: "compress/*",
		Summary: "the time is in %s", Advice: "Use a lower level, compress once and keep the result, or try github.com/klauspost/compress, which has the same API."},
	{Names: "runtime.cgocall",
		Summary: "calls C", Advice: "Each call into C has a fixed cost, and hone cannot see inside it: pass more work in each call."},
	{Names: "runtime.newproc",
		Summary: "starts a goroutine each time", Advice: "Give each goroutine a batch of work, or feed a fixed set of workers."},
	{Names: "runtime.mapaccess* runtime.mapassign* runtime.mapdelete* runtime.mapiter* runtime.mapIter* internal/runtime/maps.*",
		Summary: "the time is in map operations", Advice: "Look each key up once and keep the result. For small integer keys a slice is faster, and for a few fixed ones a switch."},
}}

var (
	inOwnCode = &cost.Pattern{Summary: "the time is in this function's own code", Advice: "No known pattern wastes time here. Look for a way to do less: a better algorithm, a cache, or fewer calls from its callers."}
	inLibrary = &cost.Pattern{Summary: "the time is in %s", Advice: "Call it less often: keep its result, or skip it when its input has not changed."}
	standIn   = &cost.Pattern{Wait: cost.ForTime,
		Summary: "this line waits for %s, in a test file", Advice: "Faster code will not help. Make fewer of these calls, or make independent ones at the same time."}
)

func explainCompute(l Line) (Explanation, bool) {
	if l.calls(report.Compute) && l.Callee.Package == "regexp" {
		return explainMatch(l), true
	}
	searched := quadratic.Searched(l.Frame)
	if l.Pattern.Cause != report.Compute || !searched.Valid() {
		return Explanation{}, false
	}
	return Explanation{
		Summary: fmt.Sprintf("searches %s from the start on every call", searched),
		Advice:  fmt.Sprintf("If %s can be long, keep a map by key beside it, or keep it sorted and use slices.BinarySearchFunc.", searched),
	}, true
}

// explainMatch names a regular expression that was compiled once, and quotes its pattern if that is at hand.
func explainMatch(l Line) Explanation {
	if compile, ok := l.InitialValue(l.VarOf(l.ReceiverOf(l.Call))).(*ast.CallExpr); ok && len(compile.Args) == 1 {
		return Explanation{Summary: fmt.Sprintf("%s runs the regular expression %s", syntax.Text(l.Call.Fun), syntax.Text(compile.Args[0]))}
	}
	return Explanation{Summary: syntax.Text(l.Call.Fun) + " runs a regular expression"}
}

func describeCompute(f *Finding) {
	lead := f.parts[0]
	named := cmp.Or(lead.charge().Callee, lead.line.Func)
	if f.main.Kind == profile.Heap {
		f.Cause = report.Allocation
	}
	switch {
	case f.main.Kind == profile.Heap && lead.Pattern == inLibrary:
		f.Summary = named.Short() + " allocates" + mostlyIn(f.main, named)
		f.Advice = "Look for a form of it that appends to a buffer or reuses an object, or keep its result and call it less often."
	case lead.Explanation.Summary == "" && (lead.Pattern == inLibrary || lead.Pattern == inOwnCode):
		f.Summary += mostlyIn(f.main, named)
	}
}

// mostlyIn names the innermost function that has a large part of a cost, unless it is the one already named.
func mostlyIn(s cost.Selection, named *cost.Func) string {
	const large = 0.4
	leaves := s.Leaves()
	for _, fn := range leaves.Heaviest() {
		if leaves.Of(fn) >= large && !fn.Own && (fn != named || fn.Package == "runtime") {
			return fmt.Sprintf(" (%s of that in %s)", report.Percent(leaves.Of(fn)), fn.Short())
		}
	}
	return ""
}
