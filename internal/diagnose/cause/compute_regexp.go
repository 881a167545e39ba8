package cause

import (
	"fmt"
	"go/ast"
	"go/constant"
	resyntax "regexp/syntax"
	"slices"
	"strings"

	"github.com/hone/hone/internal/diagnose/syntax"
	"github.com/hone/hone/internal/source"
)

// explainMatch names a regular expression, and reads its pattern if that is at hand.
func explainMatch(l Line) Explanation {
	e := Explanation{Summary: syntax.Text(l.Call.Fun) + " runs a regular expression", Advice: matchAdvice(l.Callee.Name)}
	values := l.AssignedTo(l.ReceiverOf(l.Call))
	if len(values) != 1 {
		return e
	}
	compile, ok := values[0].(*ast.CallExpr)
	if !ok || l.PackageOf(compile) != "regexp" || len(compile.Args) != 1 {
		return e
	}
	if syntax.Is[*ast.BasicLit](compile.Args[0]) {
		e.Summary = fmt.Sprintf("%s runs the regular expression %s", syntax.Text(l.Call.Fun), syntax.Text(compile.Args[0]))
	}
	e.Notes = []syntax.Note{{Position: l.Position(compile.Pos()), Text: "its pattern"}}
	pattern, known := constantText(l.Func, compile.Args[0])
	re, err := resyntax.Parse(pattern, resyntax.Perl)
	if !known || err != nil {
		return e
	}
	if isOneSet(re) {
		e.Advice = "The pattern is only a set of characters or a fixed text, which a plain loop or package strings (Map, FieldsFunc, Index) finds many times faster."
	} else if needed := neededText(re); needed != "" {
		e.Advice = fmt.Sprintf("Every match contains %q: if many inputs do not, look for that with Contains first, and skip the call. If the usual input has a simple form, read that with a loop over its bytes.", needed)
	}
	return e
}

// matchAdvice suits the advice to a method of regexp.Regexp. It returns "" if that adds nothing.
func matchAdvice(method string) string {
	switch {
	case strings.HasSuffix(method, "Func"):
		return "If the text is a template, parse it once into its parts, and only join those here. Otherwise scan it with strings.Cut and a loop, which is many times faster."
	case strings.HasPrefix(method, "Replace"):
		return "It copies the text even when nothing matches. If that is common, skip it when the text has no character that a match needs. Otherwise make the changes in one loop over the bytes."
	case strings.Contains(method, "Submatch"):
		return "If most input has one simple form, cut that into its parts with a loop over the bytes, and keep the expression for the rest. If a group is not read, write it as (?:…), so that it is not tracked."
	case strings.HasPrefix(method, "FindAll"):
		return "It starts a new search after each match. If the parts have a simple form, split the text in one pass, with a loop over its bytes."
	}
	return ""
}

// constantText returns the value of a constant string, or of a Sprintf of such.
func constantText(fn *syntax.Func, e ast.Expr) (string, bool) {
	if value := fn.Info.Types[e].Value; value != nil && value.Kind() == constant.String {
		return constant.StringVal(value), true
	}
	call, ok := e.(*ast.CallExpr)
	if !ok || fn.PackageOf(call) != "fmt" || source.CalledName(call) != "Sprintf" {
		return "", false
	}
	var operands []any
	for _, arg := range call.Args {
		text, ok := constantText(fn, arg)
		if !ok {
			return "", false
		}
		operands = append(operands, text)
	}
	return fmt.Sprintf(operands[0].(string), operands[1:]...), true
}

// isOneSet reports whether an expression is one text or class of characters, repeated or anchored at most.
func isOneSet(re *resyntax.Regexp) bool {
	switch re.Op {
	case resyntax.OpPlus, resyntax.OpStar, resyntax.OpRepeat, resyntax.OpCapture:
		return isOneSet(re.Sub[0])
	case resyntax.OpConcat:
		parts := slices.DeleteFunc(slices.Clone(re.Sub), func(part *resyntax.Regexp) bool {
			return part.Op == resyntax.OpBeginText || part.Op == resyntax.OpEndText
		})
		return len(parts) == 1 && isOneSet(parts[0])
	}
	return re.Op == resyntax.OpCharClass || isExactText(re)
}

func isExactText(re *resyntax.Regexp) bool {
	return re.Op == resyntax.OpLiteral && re.Flags&resyntax.FoldCase == 0
}

// neededText returns the longest text that every match of an expression contains.
func neededText(re *resyntax.Regexp) (longest string) {
	switch {
	case isExactText(re):
		return string(re.Rune)
	case re.Op == resyntax.OpConcat, re.Op == resyntax.OpCapture, re.Op == resyntax.OpPlus:
		for _, part := range re.Sub {
			if text := neededText(part); len(text) > len(longest) {
				longest = text
			}
		}
	}
	return longest
}
