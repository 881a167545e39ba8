package last

import "strconv"

type options struct{ depth int }

var (
	verbose bool
	latest  *options
	logged  []string
)

func debug(args ...string) {
	if verbose {
		logged = append(logged, args...)
	}
}

// With all the rules, cold-escape writes its copy back after the call, which has to stay outside the guard.
func Depth(deep bool, n int) int {
	var o options
	if deep {
		latest = &o
		o.depth = n
		debug(strconv.Itoa(n))
	}
	return o.depth
}
