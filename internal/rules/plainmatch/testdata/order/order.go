package order

import "regexp"

var registered []string

func register(name string) bool {
	registered = append(registered, name)
	return true
}

func valid(name string) bool { return word.MatchString(name) }

// The first waits for word, and so comes second.
var (
	_ = valid("first") && register("first")
	_ = register("second")
)

var word = regexp.MustCompile(`^[a-z]+$`)

func Registered() []string { return registered }
