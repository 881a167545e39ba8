package shapes

import "reflect"

func Filtered(jobs map[string]int) (letters int) {
	pending := map[string]struct{}{}
	for name, state := range jobs {
		if state > 0 {
			pending[name] = struct{}{}
		}
	}
	for name := range pending {
		letters += len(name)
	}
	return letters + len(pending)
}

func Reflected(m map[string]int) (letters int) {
	keys := make(map[reflect.Value]struct{})
	unused := make(map[any]bool)
	for _, key := range reflect.ValueOf(m).MapKeys() {
		keys[key] = struct{}{}
		unused[key.Interface()] = true
	}
	for key := range keys {
		letters += key.Len()
	}
	return letters + len(unused)
}

// The words may repeat.
func Distinct(words []string) (letters int) {
	seen := map[string]bool{}
	for _, w := range words {
		seen[w] = true
	}
	for w := range seen {
		letters += len(w)
	}
	return letters
}

func Values(m map[string]uint8) int {
	seen := map[uint8]bool{}
	for _, v := range m {
		seen[v] = true
	}
	return len(seen)
}

func InnerLoop(m map[string][]int) int {
	used := map[string]bool{}
	for name, list := range m {
		for range list {
			used[name] = true
		}
	}
	return len(used)
}

func LookedUp(m map[string]int) bool {
	names := map[string]bool{}
	for name := range m {
		names[name] = true
	}
	return names["a"]
}

func Shortened(m map[string]int) int {
	initials := map[string]bool{}
	for name := range m {
		name = name[:min(1, len(name))]
		initials[name] = true
	}
	return len(initials)
}
