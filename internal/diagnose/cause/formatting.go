package cause

import (
	"fmt"
	"go/ast"
	"go/constant"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"github.com/hone/hone/internal/diagnose/cost"
	"github.com/hone/hone/internal/diagnose/syntax"
	"github.com/hone/hone/internal/profile"
	"github.com/hone/hone/internal/report"
)

var formatting = &Cause{Name: report.Formatting, Explain: explainFormat, Patterns: []*cost.Pattern{
	logging,
	{Names: "fmt.Errorf", Boxes: true,
		Summary: "%s formats a message for every error", Advice: "If callers only test the error, return one that is declared once, or a type that formats itself in its Error method."},
	{Names: "fmt.Sscan* fmt.Fscan*", Boxes: true,
		Summary: "%s boxes its operands, and reads its input a rune at a time", Advice: "Parse each part directly: with strconv for a plain number, or with its type's own method, such as SetString."},
	{Names: "fmt.*", Boxes: true,
		Summary: "%s boxes its operands and formats them by their dynamic type", Advice: "If the format and the operands' types are known, append the parts to one buffer with strconv's Append functions, or join strings with +."},
	{Names: "encoding/hex.EncodeToString encoding/base64.(*Encoding).EncodeToString",
		Summary: "%s encodes into a new string each time", Advice: "If the text goes on into a buffer or a longer text, append it there with AppendEncode. If the same value comes again, keep its string."},
	returnsText,
}}

var logging = &cost.Pattern{Names: "log.* log/slog.* go.uber.org/zap.* github.com/sirupsen/logrus.*", Boxes: true,
	Summary: "%s prepares a log entry each time", Advice: "If most entries are dropped, check the level before building the arguments. Otherwise log less on this path, or sample."}

var returnsText = &cost.Pattern{Names: "strconv.Itoa strconv.Format* strconv.Quote* time.Time.Format time.Time.String net.IP.String net/netip.Addr.String net/netip.AddrPort.String",
	Summary: "%s returns its text as a string of its own", Advice: "If the same value comes again, keep its text."}

// appendFormOf names the function that appends what one of [returnsText] returns, or is "" if there is none.
func appendFormOf(fn profile.Symbol) string {
	switch {
	case fn.Name == "Itoa":
		return "strconv.AppendInt"
	case fn.Package == "strconv" && fn.Name != "FormatComplex":
		return "strconv.Append" + strings.TrimPrefix(fn.Name, "Format")
	case fn.Package == "time":
		return "AppendFormat"
	case fn.Package == "net/netip":
		return "AppendTo"
	}
	return ""
}

var formatVerb = regexp.MustCompile(`%[^a-zA-Z%]*[a-zA-Z%]`)

// appenders holds the function that appends what a verb formats.
var appenders = map[byte]string{'d': "strconv.AppendInt", 'f': "strconv.AppendFloat", 'g': "strconv.AppendFloat", 'x': "hex.AppendEncode (strconv.AppendUint for a number)", 'q': "strconv.AppendQuote"}

func explainFormat(l Line) (Explanation, bool) {
	if form := appendFormOf(l.Callee); l.Pattern == returnsText && form != "" {
		return Explanation{Advice: fmt.Sprintf("If the text goes on into a buffer or a longer text, append it there with %s. If the same value comes again, keep its text.", form)}, true
	}
	if !l.calls(report.Formatting) || l.Callee.Package != "fmt" || !strings.Contains(strings.ToLower(l.Callee.Name), "print") {
		return Explanation{}, false
	}
	at := slices.IndexFunc(l.Call.Args, func(arg ast.Expr) bool { return l.IsConstant(arg) && syntax.IsText(l.TypeOf(arg)) })
	if at < 0 || !strings.HasSuffix(l.Callee.Name, "printf") {
		return Explanation{Summary: fmt.Sprintf("fmt.%s formats its operands by their dynamic type", l.Callee.Name)}, true
	}
	var needs []string
	format, last := constant.StringVal(l.Info.Types[l.Call.Args[at]].Value), l.Call.Args[len(l.Call.Args)-1]
	for _, verb := range formatVerb.FindAllString(format, -1) {
		if need := appenders[verb[len(verb)-1]]; need != "" && !slices.Contains(needs, need) {
			needs = append(needs, need)
		}
	}
	e := Explanation{Summary: fmt.Sprintf("fmt.%s parses %s on every call", l.Callee.Name, syntax.Text(l.Call.Args[at]))}
	isBoxed := func(arg ast.Expr) bool { return !l.IsConstant(arg) && !types.IsInterface(l.Info.TypeOf(arg)) }
	if !l.Call.Ellipsis.IsValid() && slices.ContainsFunc(l.Call.Args[at+1:], isBoxed) {
		e.Summary += ", and boxes its operands"
	}
	switch {
	case len(format) == 2 && format[0] == '%' && types.IsInterface(l.Info.TypeOf(last)):
		e.Advice = fmt.Sprintf("It only turns %s into text. If that is mostly of a few types, such as string and int, convert those in a type switch, and keep fmt for the rest.", syntax.Text(last))
	case len(needs) > 0:
		e.Advice = fmt.Sprintf("Append the parts to one []byte, with %s, and convert or write it once.", strings.Join(needs, " and "))
	case l.Callee.Name == "Sprintf" && !slices.ContainsFunc(l.Call.Args, func(arg ast.Expr) bool { return l.Info.TypeOf(arg) != types.Typ[types.String] }):
		e.Advice = "Join the parts with +, which allocates once and boxes nothing."
	}
	return e, true
}
