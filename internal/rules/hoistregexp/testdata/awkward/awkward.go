package awkward

import "regexp"

type checker interface{ check(string) bool }

type late struct{}

// registered depends on the function, and seen on registered only through its effect.
var (
	hooks      []func(string) bool
	registered = register(hook)
	seen       = len(hooks)
	checked    = checker(late{}).check("7")
)

var digit = `\d`

func register(f func(string) bool) bool {
	hooks = append(hooks, f)
	return true
}

func hook(s string) bool { return regexp.MustCompile("a").MatchString(s) }

func (late) check(s string) bool { return regexp.MustCompile(digit).MatchString(s) }

var closure = func(s string) bool { return regexp.MustCompile("b").MatchString(s) }

func Order(s string) (bool, int, bool, bool) {
	return registered, seen, checked, hooks[0](s) || closure(s)
}

func first[T any](v T, _ error) T { return v }

func Spread(s string) bool {
	var ok, err = regexp.MatchString("a", s)
	_, _ = regexp.MatchString("b", s)
	if re, err := regexp.Compile("k"); err == nil {
		ok = ok || re.MatchString(s)
	}
	return ok && err == nil || first(regexp.MatchString("s", s))
}

func Redeclares(s string) (ok bool) {
	ok, err := regexp.MatchString("a", s)
	if err != nil {
		return false
	}
	return
}

func MethodValue(s string) bool {
	match := regexp.MustCompile("a").MatchString
	lengthen := regexp.MustCompile("b").Longest
	lengthen()
	return match(s)
}

func Shadow(regexp_ string) bool {
	re := regexp.MustCompile("a")
	shadowPattern := regexp_
	return re.MatchString(shadowPattern)
}

func Reassigned(s string) bool {
	pattern := "a"
	if s == "b" {
		pattern = "b"
	}
	return regexp.MustCompile(pattern).MatchString(s)
}
