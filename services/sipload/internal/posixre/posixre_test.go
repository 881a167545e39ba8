package posixre

import "testing"

func TestMatchesAsGlibcDoes(t *testing.T) {
	for _, tt := range []struct{ pattern, text, want string }{
		{`a.*c`, "ab\r\nc", "ab\r\nc"},
		{`a|ab|abc`, "abcd", "abc"},
		{`[\.]+`, `x\.y`, `\.`},
		{`[[:alnum:].\-]*`, `a.b-c\d;`, `a.b-c\d`},
		{`[]a]+`, "x]a]", "]a]"},
		{`[^]x]+`, "ab]", "ab"},
		{`[[.-.]a]+`, "-a", "-a"},
		{`\s\w+\W`, "a\vbc;", "\vbc;"},
		{`<.*?>`, "<a><b>", "<a><b>"},
		{`(ab)+?c`, "c", "c"},
		{`\<is\>`, "this is", "is"},
		{`\d+`, "12dd", "dd"},
		{`^b`, "a\nb", ""},
		{`[^;]+`, "a\nb;", "a\nb"},
		{`[:space:]+`, " paces ", "paces"},
		{`x{,2}`, "xxx", "xx"},
		{`a)`, "a)", "a)"},
		{`\(\é`, "(é", "(é"},
		{"caf\xe9", "caf\xe9", "caf\xe9"},
	} {
		re, err := Compile(tt.pattern)
		if err != nil {
			t.Errorf("%s: %v", tt.pattern, err)
		} else if got := re.FindString(tt.text); got != tt.want {
			t.Errorf("%s in %q: got %q, want %q", tt.pattern, tt.text, got, tt.want)
		}
	}
}

func TestRefuses(t *testing.T) {
	for _, pattern := range []string{`(a)\1`, `[a`, `(a`, `a\`, `*a`, `(?i)a`, `[[:nope:]]`} {
		if _, err := Compile(pattern); err == nil {
			t.Errorf("accepted %s", pattern)
		}
	}
}
