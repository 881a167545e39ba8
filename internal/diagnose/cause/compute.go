package cause

import (
	"fmt"
	"go/ast"
	"go/constant"
	"go/types"
	resyntax "regexp/syntax"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"

	"github.com/hone/hone/internal/diagnose/cause/quadratic"
	"github.com/hone/hone/internal/diagnose/cost"
	"github.com/hone/hone/internal/diagnose/syntax"
	"github.com/hone/hone/internal/profile"
	"github.com/hone/hone/internal/report"
)

var compute = &Cause{Name: report.Compute, Explain: explainCompute, Describe: describeCompute, Patterns: []*cost.Pattern{
	inOwnCode, inLibrary, inC, inMap, standIn,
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
	{Names: "time.Parse time.ParseInLocation",
		Summary: "%s reads its layout and its text, and builds an error for a text that does not fit", Advice: "Where several layouts are tried, choose one by the text's length or separators first. For one fixed layout, read the digits directly and call time.Date."},
	{Names: "net/http.Header.Get net/http.Header.Set net/http.Header.Add net/http.Header.Values net/http.Header.Del",
		Summary: "%s checks the spelling of its key before it uses the map", Advice: "For a constant key that is in canonical form, index the header as the map that it is."},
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
	inLibrary = &cost.Pattern{Summary: "the time is in %s", Advice: "Call it less often, or on less input. If its result depends on its arguments alone, and they repeat, keep it."}
	inC       = &cost.Pattern{Depth: 3, Names: "runtime.cgocall",
		Summary: "the time is in C, under %s", Advice: "A Go profile cannot see inside C; perf can. If each call does little, most of this is the crossing itself: pass more work in each call, or write that part in Go."}
	inMap = &cost.Pattern{Names: "runtime.mapaccess* runtime.mapassign* runtime.mapdelete* runtime.mapiter* runtime.mapIter* internal/runtime/maps.*",
		Summary: "the time is in map operations", Advice: "For small integer keys use a slice, and for a few fixed ones a switch."}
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
	}
	if f.main.Kind == profile.Heap {
		f.Cause = report.Allocation
	}
}

// explainMatch names a regular expression, and reads its pattern if that is at hand.
func explainMatch(l Line) Explanation {
	e := Explanation{Summary: syntax.Text(l.Call.Fun) + " runs a regular expression"}
	if strings.HasSuffix(l.Callee.Name, "Func") {
		e.Advice = "If the text is a template, parse it once into its parts, and only join those here. Otherwise scan it with strings.Cut and a loop, which is many times faster."
	}
	compile, ok := l.InitialValue(l.VarOf(l.ReceiverOf(l.Call))).(*ast.CallExpr)
	if !ok || len(compile.Args) != 1 || l.Info.Types[compile.Args[0]].Value == nil {
		return e
	}
	e.Summary = fmt.Sprintf("%s runs the regular expression %s", syntax.Text(l.Call.Fun), syntax.Text(compile.Args[0]))
	re, err := resyntax.Parse(constant.StringVal(l.Info.Types[compile.Args[0]].Value), resyntax.Perl)
	if err != nil {
		return e
	}
	if re.Op == resyntax.OpPlus {
		re = re.Sub[0]
	}
	if re.Op == resyntax.OpCharClass || re.Op == resyntax.OpLiteral && re.Flags&resyntax.FoldCase == 0 {
		e.Advice = "The pattern is only a set of characters or a fixed text, which a plain loop or package strings (Map, FieldsFunc, Index) finds many times faster."
	}
	return e
}

// explainMapUse names the map that a line uses, and suits the advice to its keys.
func explainMapUse(l Line) (Explanation, bool) {
	for c, m := range syntax.On[ast.Expr](l.Frame) {
		t, isMap := l.TypeOf(m).(*types.Map)
		kind, name := c.ParentEdgeKind(), syntax.Text(m)
		call, _ := c.Parent().Node().(*ast.CallExpr)
		deletes := call != nil && l.Builtin(call, "delete") != nil
		if !isMap || kind != edge.IndexExpr_X && kind != edge.RangeStmt_X && !deletes {
			continue
		}
		e := Explanation{Summary: "the time is in map operations, as on " + name}
		key, _ := t.Key().Underlying().(*types.Basic)
		entry, _ := c.Parent().Node().(*ast.IndexExpr)
		switch {
		case kind == edge.RangeStmt_X:
			e.Advice = fmt.Sprintf("Ranging over a map is several times slower than over a slice. Keep what is in %s in a slice too, or look up only the keys that are needed.", name)
		case entry != nil && readsAgain(l.Func, entry):
			e.Advice = fmt.Sprintf("%s is looked up more than once in this function: keep the result in a variable, or store a pointer and change what it points to.", syntax.Text(entry))
		case key != nil && key.Info()&types.IsInteger != 0:
			e.Advice = fmt.Sprintf("The keys of %s are integers. If most are small, as ASCII is, index an array by those, and keep the map for the rest.", name)
		case entry != nil && l.IsConstant(entry.Index):
			e.Advice = "The key is constant, yet it is hashed each time. Where the map is yours, keep that entry in a field of its own."
		default:
			e.Advice = fmt.Sprintf("Each use of %s hashes a key. Carry the entry along from where it is first found, or use a shorter key; for a few fixed keys a switch is faster.", name)
		}
		return e, true
	}
	return Explanation{}, false
}

// readsAgain reports whether a function reads one entry m[k] in several places.
func readsAgain(fn *syntax.Func, entry *ast.IndexExpr) bool {
	reads := 0
	for c, other := range syntax.Within[*ast.IndexExpr](fn.Cursor) {
		same := syntax.Text(other) == syntax.Text(entry) && slices.Equal(fn.VarsIn(other), fn.VarsIn(entry))
		if same && c.ParentEdgeKind() != edge.AssignStmt_Lhs {
			reads++
		}
	}
	return reads > 1
}
