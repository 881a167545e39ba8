package plainmatch

import (
	"fmt"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"

	"github.com/hone/hone/internal/rules/charset"
	"github.com/hone/hone/internal/rules/rule"
)

// maxSteps keeps the code short enough to review.
const maxSteps = 5

// A step is a literal, or from least to most characters of a class.
type step struct {
	literal     string
	class       charset.Set // of a literal, its first character
	least, most int         // most is -1 if there is no limit
}

// stepOf returns re as a step, if it is one.
func stepOf(re *syntax.Regexp) (st step, ok bool) {
	re, st.least, st.most = bare(re), 1, 1
	switch re.Op {
	case syntax.OpLiteral:
		st.literal = string(re.Rune)
		_, ascii := charset.Of(st.literal) // U+FFFD would match any byte that is not valid
		st.class, _ = charset.Of(st.literal[:1])
		return st, ascii && re.Flags&syntax.FoldCase == 0
	case syntax.OpStar:
		re, st.least, st.most = re.Sub[0], 0, -1
	case syntax.OpPlus:
		re, st.most = re.Sub[0], -1
	case syntax.OpQuest:
		re, st.least = re.Sub[0], 0
	case syntax.OpRepeat:
		re, st.least, st.most = re.Sub[0], re.Min, re.Max
	}
	st.class, ok = classOf(bare(re))
	return st, ok && st.most != 0 && st.class.Readable()
}

// bare returns re without the groups around it.
func bare(re *syntax.Regexp) *syntax.Regexp {
	for re.Op == syntax.OpCapture {
		re = re.Sub[0]
	}
	return re
}

// classOf returns the characters that re matches, if it matches just one.
func classOf(re *syntax.Regexp) (charset.Set, bool) {
	switch {
	case re.Op == syntax.OpCharClass:
		return charset.OfRanges(re.Rune) // the parser has folded the case, as in k and the Kelvin sign
	case re.Op == syntax.OpAnyCharNotNL:
		return charset.OfRanges([]rune{0, '\n' - 1, '\n' + 1, unicode.MaxRune})
	case re.Op == syntax.OpLiteral && len(re.Rune) == 1 && re.Flags&syntax.FoldCase == 0:
		return charset.Of(string(re.Rune))
	}
	return charset.Set{}, false
}

// countsBytes reports whether the step means the same for bytes as for characters.
func (st step) countsBytes() bool { return !st.class.Wide || st.least <= 1 && st.most < 0 }

// isGreedy reports whether the first step loses no match by taking all that it can: it could not
// leave to the next ones anything that they need.
func isGreedy(steps []step) bool {
	if steps[0].least == steps[0].most {
		return true
	}
	for _, next := range steps[1:] {
		if steps[0].class.Overlaps(next.class) {
			return false
		}
		if next.least > 0 {
			break
		}
	}
	return true
}

// match writes the code that reports whether s matches.
func (s site) match(re *syntax.Regexp) (f function, ok bool) {
	var body string
	if re = bare(re); re.Op == syntax.OpConcat && re.Sub[0].Op == syntax.OpBeginText {
		body, ok = s.anchored(re.Sub)
	} else {
		body, ok = s.anywhere(re)
	}
	return function{"match", "reports whether s matches %s", "(s string) bool {\n" + body + "\n}"}, ok
}

const anySource = `for i := 0; i < len(s); i++ {
	if c := s[i]; %s {
		return true
	}
}
return false`

// anywhere returns the statements that look for a literal, or for one character of a class.
func (s site) anywhere(re *syntax.Regexp) (body string, ok bool) {
	st, ok := stepOf(re)
	if !ok || st.least != 1 {
		return "", false
	}
	if chars := st.class.Chars(); st.literal == "" && len(chars) == 1 && !st.class.Wide {
		st.literal = chars // the library is faster for one
	}
	if st.literal != "" {
		return "return " + s.strings() + ".Contains(s, " + rule.Quote(st.literal) + ")", true
	}
	return fmt.Sprintf(anySource, st.class.Test("c")), true
}

// anchored returns the statements for ^steps or ^steps$. With the flag m, those are other operators.
func (s site) anchored(parts []*syntax.Regexp) (body string, ok bool) {
	whole := parts[len(parts)-1].Op == syntax.OpEndText
	if parts = parts[1:]; whole {
		parts = parts[:len(parts)-1]
	}
	steps := make([]step, len(parts))
	for i := len(parts) - 1; i >= 0; i-- {
		if steps[i], ok = stepOf(parts[i]); !ok || !steps[i].countsBytes() || !isGreedy(steps[i:]) {
			return "", false
		}
	}
	if len(steps) == 0 || len(steps) > maxSteps {
		return "", false
	}
	switch {
	case whole && len(steps) == 1 && steps[0].literal == "":
		return allOf(steps[0]), true
	case whole && len(steps) > 1 && rule.All(steps, func(st step) bool { return st.least == st.most }):
		return byPlace(steps), true
	}
	return s.inTurn(steps, whole), true
}

const allSource = `for i := 0; i < len(s); i++ {
	if c := s[i]; %s {
		return false
	}
}
return %s`

// allOf returns the statements that match one step against all of s.
func allOf(st step) string {
	long := fmt.Sprintf("%d <= len(s) && len(s) <= %d", st.least, st.most)
	switch {
	case st.least == st.most:
		long = fmt.Sprint("len(s) == ", st.least)
	case st.most < 0 && st.least == 0:
		long = "true"
	case st.most < 0 && st.least == 1:
		long = `s != ""`
	case st.most < 0:
		long = fmt.Sprint("len(s) >= ", st.least)
	case st.least == 0:
		long = fmt.Sprint("len(s) <= ", st.most)
	}
	return fmt.Sprintf(allSource, st.class.Not().Test("c"), long)
}

// byPlace returns the statements that match all of s against steps of fixed widths.
func byPlace(steps []step) string {
	var literals, classes []string
	end := 0
	for _, st := range steps {
		start := end
		end += max(st.least, len(st.literal))
		part := fmt.Sprintf("s[%d:%d]", start, end)
		if start == 0 {
			part = fmt.Sprintf("s[:%d]", end)
		}
		switch {
		case st.literal != "":
			literals = append(literals, part+" != "+rule.Quote(st.literal))
		case st.least == 1:
			classes = append(classes, failIf(st.class.Not().Test(fmt.Sprintf("s[%d]", start))))
		default:
			classes = append(classes, "for _, c := range []byte("+part+") {\n"+failIf(st.class.Not().Test("c"))+"\n}")
		}
	}
	frame := failIf(strings.Join(slices.Insert(literals, 0, fmt.Sprint("len(s) != ", end)), " || "))
	return strings.Join(slices.Concat([]string{frame}, classes, []string{"return true"}), "\n")
}

func failIf(condition string) string { return "if " + condition + " {\nreturn false\n}" }

// inTurn returns the statements that take each step off the front of s.
func (s site) inTurn(steps []step, whole bool) string {
	var lines []string
	fail := func(condition string) { lines = append(lines, failIf(condition)) }
	assign := ":="
	for i, st := range steps {
		taken := "n"
		switch {
		case st.literal != "" && i == len(steps)-1:
			last := "s == " + rule.Quote(st.literal)
			if !whole {
				last = s.strings() + ".HasPrefix(s, " + rule.Quote(st.literal) + ")"
			}
			return strings.Join(append(lines, "return "+last), "\n")
		case st.literal != "":
			fail("!" + s.strings() + ".HasPrefix(s, " + rule.Quote(st.literal) + ")")
			taken = fmt.Sprint(len(st.literal))
		case st.least == 1 && st.most == 1:
			fail(`s == "" || ` + st.class.Not().Test("s[0]"))
			taken = "1"
		default:
			room := "n < len(s)"
			if st.most > 0 {
				room += fmt.Sprint(" && n < ", st.most)
			}
			lines = append(lines, "n "+assign+" 0", "for "+room+" && "+st.class.Operand("s[n]")+" {\nn++\n}")
			if assign = "="; st.least > 0 {
				fail(fmt.Sprint("n < ", st.least))
			}
		}
		switch {
		case i < len(steps)-1:
			lines = append(lines, "s = s["+taken+":]")
		case whole:
			lines = append(lines, "return len(s) == "+taken)
		default:
			lines = append(lines, "return true")
		}
	}
	return strings.Join(lines, "\n")
}
