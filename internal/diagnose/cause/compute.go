package cause

import (
	"fmt"
	"go/constant"
	"net/textproto"

	"github.com/hone/hone/internal/diagnose/cause/quadratic"
	"github.com/hone/hone/internal/diagnose/cost"
	"github.com/hone/hone/internal/diagnose/syntax"
	"github.com/hone/hone/internal/profile"
	"github.com/hone/hone/internal/report"
)

var compute = &Cause{Name: report.Compute, Explain: explainCompute, Describe: describeCompute, Patterns: []*cost.Pattern{
	inOwnCode, inLibrary, inC, inMap, standIn, parsesTime, usesHeader,
	{Names: "time.Sleep", Wait: cost.ForTime,
		Summary: "%s puts the goroutine to sleep", Advice: "Faster code will not help. Sleep less often, or wait for the event itself, on a channel."},
	{Names: "regexp.(*Regexp).*",
		Summary: "%s runs a regular expression", Advice: "Go's regular expressions are slow beside a loop. Rule most inputs out with a cheap test first, or scan with strings.Cut and a loop over the bytes."},
	{Names: "sort.Slice* sort.Sort sort.Stable",
		Summary: "%s sorts through an interface", Advice: "Use slices.SortFunc, which needs no interface. Keep the result sorted if it is asked for again; if only the first few are needed, select them with a heap."},
	{Names: "time.Now time.Since",
		Summary: "%s reads the clock each time", Advice: "Read the clock once for a batch, or keep a coarse time in an atomic that a ticker updates."},
	{Names: "github.com/prometheus/client_golang/prometheus.(*CounterVec).With* github.com/prometheus/client_golang/prometheus.(*GaugeVec).With* github.com/prometheus/client_golang/prometheus.(*HistogramVec).With* github.com/prometheus/client_golang/prometheus.(*SummaryVec).With*",
		Summary: "%s hashes its labels to find the metric each time", Advice: "Look the metric up once, outside the hot path, and keep it."},
	{Depth: 2, Names: "crypto/tls.(*Conn).Handshake* crypto/tls.(*Conn).handshakeContext",
		Summary: "%s makes a TLS handshake", Advice: "Make fewer connections: keep them alive, and let sessions resume. An ECDSA certificate is far cheaper to serve than an RSA one."},
	{Depth: 1, Names: "crypto/rsa.Sign* crypto/rsa.(*PrivateKey).Sign crypto/rsa.Decrypt* crypto/rsa.GenerateKey",
		Summary: "%s uses an RSA private key, which takes about a millisecond each time", Advice: "Keep and reuse what was signed, or change to an ECDSA or Ed25519 key, which signs tens of times faster."},
	{Names: "crypto/sha* crypto/md5.* hash/*",
		Summary: "the time is in hashing, by %s", Advice: "Keep the digest for as long as the input is unchanged. Where it need not resist an attacker, hash/maphash or CRC-32C is several times faster."},
	{Names: "compress/*",
		Summary: "the time is in %s", Advice: "Try github.com/klauspost/compress, which has the same API. To compress, use a lower level, or keep the result if the input repeats."},
	{Names: "runtime.Caller runtime.Callers runtime.(*Frames).Next runtime.Stack runtime/debug.Stack",
		Summary: "%s reads the call stack each time", Advice: "Take only the program counters here, with runtime.Callers and as few as are needed. Turn them into names when they are printed, and keep those by counter."},
	{Names: "net/http.(*Request).WithContext",
		Summary: "%s copies the whole request", Advice: "Put all that must be added in one context, and call it once for each request; skip it when there is nothing to add."},
	{Names: "iter.Pull iter.Pull2",
		Summary: "%s starts a coroutine", Advice: "Range over the sequence instead, or collect a short one into a slice."},
	{Names: "math/big.(*Int).Exp",
		Summary: "%s multiplies its way to a power", Advice: "If the base is fixed, keep its small powers in a table."},
	{Names: "crypto/rand.Read crypto/rand.(*reader).Read crypto/internal/sysrand.Read", Depth: 1,
		Summary: "%s asks the system for random bytes each time", Advice: "Read a few kilobytes at once, and hand out parts of that. Where they need not be secret, math/rand/v2 is faster."},
	{Names: "runtime.newproc",
		Summary: "starts a goroutine each time", Advice: "Give each goroutine a batch of work, or feed a fixed set of workers."},
}}

var (
	inOwnCode = &cost.Pattern{Summary: "the time is in this function's own code", Advice: "No known pattern wastes time here, so it must be called less, or do less for its commonest input."}
	inLibrary = &cost.Pattern{Summary: "the time is in %s", Advice: "Call it less often, or on less input."}
	inC       = &cost.Pattern{Depth: 3, Names: "runtime.cgocall",
		Summary: "the time is in C, under %s", Advice: "A Go profile cannot see inside C; perf can. If each call does little, most of this is the crossing itself: pass more work in each call, or write that part in Go."}
	inMap = &cost.Pattern{Names: "runtime.mapaccess* runtime.mapassign* runtime.mapdelete* runtime.mapiter* runtime.mapIter* internal/runtime/maps.*",
		Summary: "the time is in map operations", Advice: "For small integer keys use a slice, and for a few fixed ones a switch."}
	parsesTime = &cost.Pattern{Names: "time.Parse time.ParseInLocation",
		Summary: "%s interprets its layout on each call", Advice: "For the commonest layout, read the digits at their known places and call time.Date."}
	usesHeader = &cost.Pattern{Names: "net/http.Header.Get net/http.Header.Set net/http.Header.Add net/http.Header.Values net/http.Header.Del",
		Summary: "%s checks the spelling of its key before it uses the map", Advice: "For a constant key that is in canonical form, index the header as the map that it is."}
	standIn = &cost.Pattern{Wait: cost.ForTime,
		Summary: "this line waits for %s, in a test file", Advice: "Faster code will not help. Make fewer of these calls, or make independent ones at the same time."}
)

func explainCompute(l Line) (Explanation, bool) {
	if l.Pattern.Cause != report.Compute {
		return Explanation{}, false
	}
	if l.Call != nil && l.Callee.Package == "regexp" {
		return explainMatch(l), true
	}
	if l.Call != nil && l.Pattern == usesHeader && l.PackageOf(l.Call) == "net/http" {
		return explainHeader(l)
	}
	if searched := quadratic.Searched(l.Frame); searched.Valid() {
		return Explanation{
			Summary: fmt.Sprintf("searches %s from the start on every call", searched),
			Advice:  fmt.Sprintf("If %s can be long, keep a map by key beside it, or keep it sorted and use slices.BinarySearchFunc.", searched),
		}, true
	}
	if l.Pattern == inMap {
		return explainMapUse(l)
	}
	return Explanation{}, false
}

func describeCompute(f *Finding) {
	switch lead := f.parts[0]; {
	case lead.Explanation.Summary != "":
	case lead.Pattern == inC:
		describeC(f)
	case lead.Pattern == inLibrary:
		describeLibrary(f)
	case lead.Pattern == inOwnCode:
		describeOwnCode(f)
	case lead.Pattern == parsesTime:
		describeTimeParsing(f)
	}
	if f.main.Kind == profile.Heap {
		f.Cause = report.Allocation
	}
}

// explainHeader spells out the index that reads or sets a header with a constant key.
func explainHeader(l Line) (e Explanation, ok bool) {
	if l.ReceiverOf(l.Call) == nil || len(l.Call.Args) == 0 || l.Info.Types[l.Call.Args[0]].Value == nil {
		return Explanation{Advice: "Put the key in canonical form once, with http.CanonicalHeaderKey, and index the header as the map that it is."}, true
	}
	key := textproto.CanonicalMIMEHeaderKey(constant.StringVal(l.Info.Types[l.Call.Args[0]].Value))
	e.Advice = fmt.Sprintf("The key is constant, so use the header as the map that it is, with the key %q.", key)
	if l.Callee.Name == "Get" {
		e.Advice = fmt.Sprintf("The key is constant, so take the first item of %s[%q], if it has any.", syntax.Text(l.ReceiverOf(l.Call)), key)
	}
	return e, true
}

// describeTimeParsing tells a search among layouts from the reading of one, by the errors that were sampled.
func describeTimeParsing(f *Finding) {
	const some = 0.05
	isError := func(fn *cost.Func) bool { return fn.FullName == "time.newParseError" }
	if failing := 1 - f.main.Innermost(isError).Of(nil); failing >= some {
		f.Summary += fmt.Sprintf(", and %s of that goes into errors for texts that do not fit it", report.Percent(failing))
		f.Advice = "Call it only with a layout that can fit: check the text's length, and its first separator or digit, before each try."
		f.addLoop(f.stack())
	}
}
