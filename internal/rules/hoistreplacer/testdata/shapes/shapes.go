package shapes

import (
	"io"
	"strings"
)

func Inline(title string) string {
	return strings.NewReplacer("&", "&amp;", "<", "&lt;").Replace(title)
}

func Closure(name, value string) string {
	render := func(value string) string {
		esc := strings.NewReplacer(
			"\n", `\n`, // folded lines
			";", `\;`,
		)
		return name + esc.Replace(value) + esc.Replace(name)
	}
	return render(value)
}

func LocalConstant(w io.Writer, path string) (int, error) {
	const slash = "/"
	return strings.NewReplacer(slash, "%2F").WriteString(w, path)
}

func Spread(s string) string {
	pairs := []string{"a", "1", "b", "2", "k", "3", "s", "4"}
	return strings.NewReplacer(pairs...).Replace(s)
}

func Odd(s string) string {
	return strings.NewReplacer([]string{"a"}...).Replace(s)
}

func Varying(s, name string) string {
	return strings.NewReplacer("a", name).Replace(s)
}

func kept() *strings.Replacer { return strings.NewReplacer("a", "b") }
