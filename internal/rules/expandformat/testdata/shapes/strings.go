package shapes

import (
	"crypto/sha256"
	"fmt"
	"strings"
)

type (
	name  string
	count uint16
	flag  bool
	user  struct {
		name  string
		score int
		next  *user
	}
)

func Strings(a string, b name, c []byte) string { return fmt.Sprintf("%s: %v \"%s\" 100%%", a, b, c) }

func Alone(n int, u uint64, s string) []string {
	return []string{fmt.Sprint(n), fmt.Sprintf("%d", u), fmt.Sprintf("%x", n), fmt.Sprintf("%s", s), fmt.Sprintf("%q", s)}
}

func Numbers(a int8, b count, c int64, d uintptr, e flag) string {
	return fmt.Sprintf("%d %v %x %o %b %t", a, b, c, d, a, e)
}

func Floats(f float64, g float32) string {
	return fmt.Sprintf("%v %v %f %.2f %e %g %.3g %8.1f|%.0f", f, g, f, g, f, f, f, f, f)
}

func Text(s string, b []byte, r rune, c byte, u uint32) string {
	return fmt.Sprintf("%q %q %x %x %c%c%c", s, b, s, b, r, c, u)
}

func Widths(n int64, u uint32, s string, ok bool) string {
	return fmt.Sprintf("%02d:%08x %5d|%-5d|%6s|%-6s|%04X %X %4X|%7t|%12q", n, u, n, u, s, s, u, u, u, ok, s)
}

func Digest(data []byte) string { return fmt.Sprintf("sha256:%x", sha256.Sum256(data)) }

func Spaces(a, b int, s string, n name) (string, string) {
	first := fmt.Sprint(a, b, s, a, n, n, true)
	return first, fmt.Sprintln(s, s, a)
}

func Sliced(payee string) string { return fmt.Sprintf("%s    ", payee)[:4] }

func Conditional(ok bool, u *user) bool {
	return ok && fmt.Sprintf("%s#%d", u.name, u.score) == "a#1"
}

func Nested(a string, n int) string {
	return "<" + fmt.Sprintf("%s-%s", strings.ToUpper(a), fmt.Sprint(n)) + ">"
}

func Error(id int) error { return fmt.Errorf("no user %d", id) }

func Reordered(a, b string) string { return fmt.Sprintf("%[2]s %[1]s %s", a, b) }

func ReorderedEffects(next func() string) string { return fmt.Sprintf("%[2]s %[1]s", next(), next()) }

func (u *user) bump() string {
	u.score++
	u.name += "!"
	return u.name
}

func LaterEffect(u *user) string { return fmt.Sprintf("%s %d %s", u.name, u.score, u.bump()) }

func LaterEffectOnStrings(u *user) string { return fmt.Sprintf("%s %s", u.name, u.bump()) }

func EarlierEffect(u *user) string { return fmt.Sprintf("%s %d", u.bump(), u.score) }

func EffectOutside(u *user) (string, string) { return fmt.Sprintf("%s.", u.name), u.bump() }

func EffectInSum(u *user) string { return fmt.Sprintf("%d.", u.score) + u.bump() }

func Constant() byte { return fmt.Sprintf("ab")[1] }

func Shadowed(strconv int, b, buf string) string { return fmt.Sprintf("%d%s%s", strconv, b, buf) }

func ShadowedBuiltin(append int) string { return fmt.Sprintf("n=%d", append) }

func Commented(n int) string {
	return fmt.Sprintf("%d", // why
		n)
}

func Jumps(n int) (s string) {
	if n < 0 {
		goto done
	}
	s = fmt.Sprintf("n=%d", n)
done:
	return s
}

func Unsupported(n int, s []string, v any, format string) []string {
	return []string{fmt.Sprintf("%+d", n), fmt.Sprint(s), fmt.Sprint(v), fmt.Sprintf(format, n), fmt.Sprintf("%s", n), fmt.Sprintf("%d %d", n)}
}

func Characters(col int, n int64, u uint64, r rune, b byte) string {
	return fmt.Sprintf("%c%c%c %q %q %q", 'A'+col, n, u, r, b, n)
}

func shift(users []user) int {
	users[0].score++
	return 1
}

func LaterEffectOnElement(users []user) string {
	return fmt.Sprintf("%d %d", users[0].score, shift(users))
}

func LaterEffectOnMap(m map[int]int) string {
	set := func() int { m[0]++; return 1 }
	return fmt.Sprintf("%d %d", m[0], set())
}

func Stored(u *user, next func() int) { u.name = fmt.Sprintf("#%d", next()) }

func Header(s string) bool {
	if fmt.Sprintf("%s", user{name: s}.name) == "a" {
		return true
	}
	return false
}
