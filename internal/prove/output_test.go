package prove

import (
	"strings"
	"testing"
)

func TestDisagreement(t *testing.T) {
	for name, test := range map[string]struct {
		old, updated []string
		want         string
	}{
		"equal":           {[]string{"a\n", "a\n"}, []string{"a\n"}, ""},
		"a line":          {[]string{"a\nb\n", "a\nb\n"}, []string{"a\nc\n"}, `line 2 has "b\n" | line 2 has "c\n"`},
		"cut short":       {[]string{"a\nb\n"}, []string{"a\n"}, `line 2 has "b\n" | it ends after 2 bytes`},
		"a status":        {[]string{"0", "0"}, []string{"1", "1"}, "0 | 1"},
		"a flake":         {[]string{"0", "0"}, []string{"1", "0"}, ""},
		"any order":       {[]string{"a\nb\n", "b\na\n"}, []string{"b\na\n"}, ""},
		"a random line":   {[]string{"a\n1\n", "a\n2\n"}, []string{"a\n3\n"}, ""},
		"beside that one": {[]string{"a\n1\n", "a\n2\n"}, []string{"b\n3\n"}, `1 × "a\n" | 0 × "a\n"`},
		"one line more":   {[]string{"a\n1\n", "a\n2\n"}, []string{"a\n3\n4\n"}, "2 lines | 3 lines"},
	} {
		before, after, differs := disagreement(test.old, test.updated)
		if got := before + " | " + after; differs != (test.want != "") || differs && got != test.want {
			t.Errorf("%s: got %v, %s", name, differs, got)
		}
	}
}

func TestLongOutputsAreToldApart(t *testing.T) {
	var a, b output
	long := strings.Repeat("x", maxOutput+10)
	_, _ = a.Write([]byte(long + "a"))
	_, _ = b.Write([]byte(long + "b"))
	if a.String() == b.String() || len(a.head) != maxOutput {
		t.Errorf("they are equal, or %d bytes were kept", len(a.head))
	}
}

func TestLogsMayDifferInTheirTimes(t *testing.T) {
	if got := withoutTimes("12:00:01 main.go:14: read 25 rows in 1m2.5s"); got != "… main…: read 25 rows in …" {
		t.Errorf("got %q", got)
	}
}
