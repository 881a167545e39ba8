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
		Summary: "%s runs a regular expression", Advice: "Go's regular expressions are slow beside a loop. If most inputs do not match, rule them out with a cheap test first. Otherwise scan the usual input with a loop over its bytes."},
	{Names: "sort.Slice* sort.Sort sort.Stable",
		Summary: "%s sorts through an interface", Advice: "If the items are in one slice, use slices.SortFunc, which needs no interface. If they are sorted again, keep the result; if only the first few are needed, select them with a heap."},
	{Names: "time.Now time.Since",
		Summary: "%s reads the clock each time", Advice: "If a time that is a little old will do, keep one in an atomic that a ticker updates, or read the clock once for a batch."},
	{Names: "github.com/prometheus/client_golang/prometheus.(*CounterVec).With* github.com/prometheus/client_golang/prometheus.(*GaugeVec).With* github.com/prometheus/client_golang/prometheus.(*HistogramVec).With* github.com/prometheus/client_golang/prometheus.(*SummaryVec).With*",
		Summary: "%s hashes its labels to find the metric each time", Advice: "If the labels are known ahead, look the metric up once, outside the hot path, and keep it."},
	{Depth: 2, Names: "crypto/tls.(*Conn).Handshake* crypto/tls.(*Conn).handshakeContext",
		Summary: "%s makes a TLS handshake", Advice: "Make fewer connections: keep them alive, and let sessions resume. An ECDSA certificate is far cheaper to serve than an RSA one."},
	{Depth: 1, Names: "crypto/rsa.Sign* crypto/rsa.(*PrivateKey).Sign crypto/rsa.Decrypt* crypto/rsa.GenerateKey",
		Summary: "%s uses an RSA private key, which takes about a millisecond each time", Advice: "If the same thing is signed again, keep the signature. If the key is yours to choose, ECDSA or Ed25519 signs tens of times faster."},
	{Depth: 1, Names: "crypto/internal/fips140/nistec.(*P521Point).* crypto/internal/fips140/nistec.(*P384Point).*",
		Summary: "%s computes on the curve P-384 or P-521", Advice: "If the key is yours to choose, P-256 or Ed25519 is many times faster. If one signed message can serve several uses, make or check it only once."},
	{Names: "hash/maphash.* hash/crc32.*",
		Summary: "the time is in hashing, by %s", Advice: "If the same input is hashed again, keep its digest. If it comes in many small pieces, join them first."},
	{Names: "crypto/sha* crypto/md5.* hash/*",
		Summary: "the time is in hashing, by %s", Advice: "If the same input is hashed again, keep its digest. If it need not resist an attacker, nor match a digest made elsewhere, hash/maphash is several times faster."},
	{Names: "compress/*",
		Summary: "the time is in %s", Advice: "Try github.com/klauspost/compress, which has the same API. To compress, use a lower level, or keep the result if the input repeats."},
	{Depth: 1, Names: "runtime.Caller runtime.Callers runtime.(*Frames).Next runtime.Stack runtime/debug.Stack",
		Summary: "%s reads the call stack each time", Advice: "If the result is seldom read, skip this unless it will be. If names are looked up here, take only the program counters, with runtime.Callers; name them when they are printed, and keep the names by counter."},
	{Names: "net/http.(*Request).WithContext",
		Summary: "%s copies the whole request", Advice: "If a request is copied more than once, put all that must be added in one context, and make one copy. If what is added is sometimes not read further on, skip the copy then."},
	{Names: "iter.Pull iter.Pull2",
		Summary: "%s starts a coroutine", Advice: "If only one sequence is read at a time, range over it instead. If it is short, collect it into a slice."},
	{Names: "math/big.(*Int).Exp",
		Summary: "%s multiplies its way to a power", Advice: "If the base is fixed, keep its powers in a table, as far as they are often needed."},
	{Names: "crypto/rand.Read crypto/rand.(*reader).Read crypto/internal/sysrand.Read", Depth: 1,
		Summary: "%s asks the system for random bytes each time", Advice: "If random bytes may wait in memory, read a few kilobytes at once, and hand out parts of that. If they need not be secret, math/rand/v2 is faster."},
	{Names: "runtime.newproc",
		Summary: "starts a goroutine each time", Advice: "If each does little, give it a batch of work, or feed a fixed set of workers."},
}}

var (
	inOwnCode = &cost.Pattern{Summary: "the time is in this function's own code", Advice: report.NoRemedy}
	inLibrary = &cost.Pattern{Summary: "the time is in %s", Advice: report.NoRemedy}
	inC       = &cost.Pattern{Depth: 3, Names: "runtime.cgocall",
		Summary: "the time is in C, under %s", Advice: "A Go profile cannot see inside C; perf can. If each call does little, most of this is the crossing itself: pass more work in each call, or write that part in Go."}
	inMap = &cost.Pattern{Names: "runtime.mapaccess* runtime.mapassign* runtime.mapdelete* runtime.mapiter* runtime.mapIter* internal/runtime/maps.*",
		Summary: "the time is in map operations", Advice: "If the keys are small integers, use a slice; if they are few and fixed, a switch."}
	parsesTime = &cost.Pattern{Names: "time.Parse time.ParseInLocation",
		Summary: "%s interprets its layout on each call", Advice: "If it is known where the digits are, for one common layout or from an earlier scan, read them there, check their ranges, and call time.Date; keep this call for the rest."}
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
			Advice:  fmt.Sprintf("If %s can be long, keep a map by key beside it or, if its order does not matter, keep it sorted and use slices.BinarySearchFunc.", searched),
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
		return Explanation{Advice: "If the key is known ahead, put it in canonical form once, with http.CanonicalHeaderKey, and index the header as the map that it is."}, true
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
