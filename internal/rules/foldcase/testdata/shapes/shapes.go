package shapes

import (
	"bytes"
	"strings"
)

func Equal(a, b string) (bool, bool) {
	return strings.ToLower(a) == strings.ToLower(b), strings.ToUpper(a) != strings.ToUpper(b)
}

func Constants(s string) []bool {
	return []bool{
		strings.ToLower(s) == "k", strings.ToLower(s) == "s", "i" != strings.ToLower(s), strings.ToLower(s) == "σ", strings.ToLower(s) == "A",
		strings.ToUpper(s) == "K", strings.ToUpper(s) == "S", strings.ToUpper(s) == "I", strings.ToLower(s) == "\ufffd",
	}
}

func Wanted(s, want string) bool { return strings.ToLower(s) == want }

func Switch(s string, known map[string]int) int {
	switch strings.ToUpper(s) {
	case "GO", "I":
		return 1
	}
	return known[strings.ToLower(s)]
}

func Search(s, query string) (bool, int) {
	return strings.Contains(strings.ToLower(s), strings.ToLower(query)), strings.Index(strings.ToLower(s), "k")
}

func Variable(s string) bool {
	lower := strings.ToLower(s)
	return lower == "go" || strings.HasPrefix(lower, "s")
}

func Kept(s string, seen map[string]bool) string {
	seen[strings.ToLower(s)] = true
	return strings.ToUpper(s)
}

func Scheme(url, prefix []byte) (bool, bool) {
	lower := len(url) >= len(prefix) && bytes.Equal(bytes.ToLower(url[:len(prefix)]), bytes.ToLower(prefix))
	return lower, bytes.Equal(bytes.ToUpper(url), bytes.ToUpper(prefix))
}

// The first copy is made before the second operand changes the bytes.
func Overwritten(a []byte) bool {
	wipe := func() []byte { clear(a); return a }
	return bytes.Equal(bytes.ToLower(a), bytes.ToLower(wipe()))
}
