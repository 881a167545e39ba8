package shapes

import "slices"

type Order struct {
	Customer string
	Amount   int
}

func Allowed(orders []Order, blocked []string) (kept []Order) {
	for _, o := range orders {
		if !slices.Contains(blocked, o.Customer) {
			kept = append(kept, o)
		}
	}
	return kept
}

func Unique(ids []int) []int {
	var out []int
	for _, id := range ids {
		if !slices.Contains(out, id) && len(out) < 9 {
			out = append(out, id)
		}
	}
	return out
}

func has(name string, names []string) bool {
	for _, n := range names {
		if n == name {
			return true
		}
	}
	return false
}

func Common(rows [][]string, names []string) (n int) {
	for _, row := range rows {
		for _, cell := range row {
			if has(cell, names) {
				n++
			}
		}
	}
	return n
}

func Missing(want, got []string) (missing int) {
	for _, w := range want {
		found := false
		for _, g := range got {
			if w == g {
				found = true
				break
			}
		}
		if !found {
			missing++
		}
	}
	return missing
}

func Without(all, some []int8) (sum int) {
next:
	for _, a := range all {
		for _, s := range some {
			if s == a {
				continue next
			}
		}
		sum += int(a)
	}
	return sum
}
