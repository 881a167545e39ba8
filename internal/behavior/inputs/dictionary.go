package inputs

import (
	"go/constant"
	"regexp/syntax"
	"strings"
	"unicode"

	"github.com/hone/hone/internal/change"
)

// A dictionary holds the literals that bear on one function.
type dictionary struct {
	code, tests        []string
	names, punctuation []string // those of code that have a letter, and the others
	integers           []int64
	floats             []float64
	patterns           []*syntax.Regexp
}

const (
	maxCodeLiterals = 400
	maxLiteralSize  = 4 << 10
)

func newDictionary(literals change.Literals) *dictionary {
	d := new(dictionary)
	seen := map[string]bool{}
	for _, value := range literals.Code {
		if key := value.ExactString(); !seen[key] && len(seen) < maxCodeLiterals {
			seen[key] = true
			d.code = d.add(d.code, value)
			if n, ok := constant.Int64Val(constant.ToInt(value)); ok && value.Kind() == constant.Int && n >= '\t' && n <= '~' {
				d.code = append(d.code, string(rune(n)))
			}
		}
	}
	for _, text := range d.code {
		if strings.ContainsFunc(text, unicode.IsLetter) {
			d.names = append(d.names, text)
		} else if text != "" {
			d.punctuation = append(d.punctuation, text)
		}
		if pattern, err := syntax.Parse(text, syntax.Perl); err == nil && len(text) > 2 && strings.ContainsAny(text, `[\|*+^(`) {
			d.patterns = append(d.patterns, pattern)
		}
	}
	d.punctuation = append(d.punctuation, " ")
	for _, value := range literals.Tests {
		d.tests = d.add(d.tests, value)
	}
	return d
}

func (d *dictionary) add(texts []string, value constant.Value) []string {
	switch value.Kind() {
	case constant.String:
		if text := constant.StringVal(value); len(text) <= maxLiteralSize {
			return append(texts, text)
		}
	case constant.Int:
		d.integers = append(d.integers, int64(integerBits(value)))
	case constant.Float:
		f, _ := constant.Float64Val(value)
		d.floats = append(d.floats, f)
		if n, exact := constant.Int64Val(constant.ToInt(value)); exact {
			d.integers = append(d.integers, n)
		}
	}
	return texts
}

func integerBits(value constant.Value) uint64 {
	if n, exact := constant.Int64Val(value); exact {
		return uint64(n)
	}
	n, _ := constant.Uint64Val(value)
	return n
}
