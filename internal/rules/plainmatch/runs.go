package plainmatch

import (
	"fmt"
	"go/ast"
	"regexp/syntax"
	"strings"

	"github.com/hone/hone/internal/rules/charset"
	"github.com/hone/hone/internal/rules/rule"
)

// runOf returns the class of a pattern that is one character of it, or a whole run of them.
func runOf(re *syntax.Regexp) (class charset.Set, run, ok bool) {
	re = bare(re)
	if run = re.Op == syntax.OpPlus && re.Flags&syntax.NonGreedy == 0; run {
		re = bare(re.Sub[0])
	}
	class, ok = classOf(re)
	return class, run, ok && class.Readable()
}

// The result is a copy, since a short one would keep alive a builder that was grown for all of s.
const replaceSource = `(s string) string {
	b := make([]byte, 0, 256) // stays on the stack
	%s
	return string(b)
}`

const (
	eachByte = `for i := 0; i < len(s); i++ {
		if c := s[i]; %[1]s {
			b = append(b, c)
		} %[2]s
	}`
	// What a wide class leaves is ASCII.
	eachRune = `for _, c := range s {
		if %[1]s {
			b = append(b, byte(c))
		} %[2]s
	}`
)

// replaceAll writes the code that replaces each character or run by a constant.
func (s site) replaceAll(re *syntax.Regexp, literally bool) (f function, ok bool) {
	class, run, ok := runOf(re)
	_, spelled := s.call.Args[1].(*ast.BasicLit)
	with, _ := s.ConstString(s.call.Args[1])
	if expands := !literally && strings.Contains(with, "$"); !ok || !spelled || expands {
		return f, false
	}
	loop, otherwise := eachByte, "else {\nb = append(b, "+rule.Quote(with)+"...)\n}"
	switch {
	case with == "":
		otherwise = ""
	case run:
		otherwise = "else if i == 0 || " + class.Not().Test("s[i-1]") + strings.TrimPrefix(otherwise, "else")
	case class.Wide:
		loop = eachRune
	}
	code := fmt.Sprintf(replaceSource, fmt.Sprintf(loop, class.Not().Test("c"), otherwise))
	if with == "" {
		return function{"remove", "removes each match of %s from s", code}, true
	}
	return function{"replace", "replaces each match of %s in s by " + strings.ReplaceAll(rule.Quote(with), "%", "%%"), code}, true
}

// The result starts with the room that package regexp gives it.
const findSource = `(s string) (found %[1]s) {
	for i := 0; i < len(s); i++ {
		start := i
		for i < len(s) && %[2]s {
			i++
		}
		if i == start {
			continue
		}
		if found == nil {
			found = make(%[1]s, 0, 10)
		}
		found = append(found, %[3]s)
	}
	return found
}`

// findAll writes the code that lists all the runs, or where they are.
func (s site) findAll(re *syntax.Regexp, indexes bool) (f function, ok bool) {
	class, run, ok := runOf(re)
	limit, constant := s.ConstInt(s.call.Args[1])
	if all := constant && limit < 0; !ok || !run || !all {
		return f, false
	}
	if indexes {
		return function{"locate", "returns the start and the end of each match of %s in s", fmt.Sprintf(findSource, "[][]int", class.Operand("s[i]"), "[]int{start, i}")}, true
	}
	return function{"find", "returns the matches of %s in s", fmt.Sprintf(findSource, "[]string", class.Operand("s[i]"), "s[start:i]")}, true
}
