package spare

import "reflect"

// Each caller appends twice to a slice that append left full, and so counts on getting two copies.

func enabled(options []string) []string {
	var args []string
	for _, o := range options {
		if o != "" {
			args = append(args, o)
		}
	}
	return args
}

func Filtered(a, b string) ([]string, []string) {
	common := enabled([]string{"-" + a, "", "-" + b})
	return append(common, "staging"), append(common, "production")
}

func runes(s string) (all []rune) {
	for _, r := range s {
		all = append(all, r)
	}
	return
}

func FewerRunesThanBytes() ([]rune, []rune) {
	common := runes("世界世界世界世界")
	return append(common, 'a'), append(common, 'b')
}

func withTail(words []string, tail bool) []string {
	all := []string{}
	for _, w := range words {
		all = append(all, w)
	}
	if tail {
		all = append(all, "tail")
	}
	return all
}

func AppendedLater(a string) ([]string, []string) {
	common := withTail([]string{a, a, a}, true)
	return append(common, "a"), append(common, "b")
}

func ended(words []string) []string {
	all := []string{}
	for _, w := range words {
		all = append(all, w)
	}
	return append(all, "end")
}

func AppendedInReturn(a string) ([]string, []string) {
	common := ended([]string{a, a, a})
	return append(common, "a"), append(common, "b")
}

type command struct{ args []string }

func untilEmpty(words []string) (*command, bool) {
	c := &command{}
	for _, w := range words {
		if w == "" {
			return c, false
		}
		c.args = append(c.args, w)
	}
	return c, true
}

func InAField(a string) ([]string, []string) {
	c, _ := untilEmpty([]string{"-" + a, "-", "", "x"})
	return append(c.args, "a"), append(c.args, "b")
}

type index struct{ ids map[string]int }

func SharedMap(words []string) *index {
	ids := map[string]int{}
	x := &index{ids}
	for i, w := range words {
		ids[w] = i
	}
	return x
}

func Positions(words []string) map[int]string {
	byPosition := map[int]string{}
	for i, w := range words {
		byPosition[i] = w
	}
	return byPosition
}

func Reflected(list []int) []string {
	v := reflect.ValueOf(list)
	names := []string{}
	for i := 0; i < v.Len(); i++ {
		names = append(names, v.Index(i).String())
	}
	return names
}
