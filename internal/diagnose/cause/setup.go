package cause

import (
	"fmt"

	"github.com/hone/hone/internal/diagnose/cost"
	"github.com/hone/hone/internal/diagnose/syntax"
	"github.com/hone/hone/internal/report"
)

var repeatedSetup = &Cause{Name: report.RepeatedSetup, Explain: explainSetup, Describe: describeIndirect, Patterns: []*cost.Pattern{
	{Depth: 9, Names: "regexp.compile regexp.Compile* regexp.MustCompile*",
		Summary: "%s compiles a regular expression on every call", Advice: "If the pattern is constant, compile it once, in a package-level variable. If the same patterns come again, keep the compiled ones in a map."},
	{Depth: 9, Names: "strings.NewReplacer strings.(*Replacer).build*",
		Summary: "%s builds a strings.Replacer's tables on every call", Advice: "If its pairs are constant, make the Replacer once, in a package-level variable: it is safe for concurrent use."},
	{Depth: 9, Names: "text/template.(*Template).Parse* html/template.(*Template).Parse* text/template.New html/template.New text/template.Parse* html/template.Parse* html/template.escapeTemplate",
		Summary: "%s prepares a template on every call", Advice: "If its text is fixed, parse the template once, at start-up, and only execute it here."},
	{Depth: 9, Names: "compress/flate.NewWriter* compress/flate.NewReader* github.com/klauspost/compress/flate.NewWriter* github.com/klauspost/compress/zstd.NewWriter github.com/klauspost/compress/zstd.NewReader",
		Summary: "%s sets up a new compressor, with its large tables, on every call", Advice: "Keep compressors in a sync.Pool, and Reset one for each stream."},
	{Depth: 9, Names: "time.LoadLocation hash/crc32.MakeTable hash/crc64.MakeTable crypto/x509.SystemCertPool crypto/tls.LoadX509KeyPair crypto/tls.X509KeyPair",
		Summary: "%s loads or builds its result anew on every call", Advice: "If its arguments repeat, do it once, at start-up or with sync.OnceValue, and keep the result."},
	{Names: "math/rand.NewSource math/rand.(*Rand).Seed math/rand.Seed",
		Summary: "%s seeds a generator on every call", Advice: "If the sequence need not start again, keep one generator, or use the functions of math/rand/v2."},
	{Names: "crypto/aes.NewCipher crypto/cipher.NewGCM* crypto/hmac.New",
		Summary: "%s expands a key on every call", Advice: "If the key repeats, keep the result for it. A hash is not safe for concurrent use: keep those in a sync.Pool, and Reset each."},
}}

func explainSetup(l Line) (Explanation, bool) {
	if !l.calls(report.RepeatedSetup) || l.PackageOf(l.Call) != "regexp" || l.ReceiverOf(l.Call) != nil {
		return Explanation{}, false
	}
	pattern := l.Call.Args[0]
	if !l.IsConstant(pattern) {
		return Explanation{Advice: fmt.Sprintf("The pattern %s is not constant. If the same ones come again, compile each where it is first known and keep the *regexp.Regexp, or cache them by pattern.", syntax.Text(pattern))}, true
	}
	return Explanation{Advice: fmt.Sprintf("Compile it once, at package level: var re = regexp.MustCompile(%s).", syntax.Text(pattern))}, true
}
