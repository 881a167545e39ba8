package old

import "strings"

func Valid(p string) bool {
	parts := strings.Split(p, ".")
	for _, p := range parts {
		if p == "" {
			return false
		}
	}
	return true
}

// Captured sees one variable for the whole loop, as Go did then.
func Captured(s string) (out []string) {
	var later []func()
	for _, p := range strings.Split(s, ",") {
		later = append(later, func() { out = append(out, p) })
	}
	for _, f := range later {
		f()
	}
	return out
}

func Words(s string) (n int) {
	for i, w := range strings.Fields(s) {
		n += i * len(w)
	}
	return n
}
