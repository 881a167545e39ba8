package awkward

import "fmt"

func Header(n uint8) string {
	s := ""
	for s += "<"; len(s) < int(n); s += "." {
	}
	return s
}

func Doubles(items []string) (string, any) {
	s := "x"
	for _, item := range items {
		if len(s) < 100 {
			s += s
			s = s + item + s
		}
	}
	return s, map[string]int{s: 1}
}

func Snapshots(items []string) (all []string) {
	s := ""
	defer func(first string) { all = append(all, first, s) }(s)
	for _, item := range items {
		s += item
		all = append(all, s)
		if item == "a" {
			s = ""
		}
	}
	return all
}

func Outer(s string, items []string) string {
	{
		s := s + ":"
		for _, item := range items {
			s += item
		}
		return s
	}
}

func Leaves(rows [][]string) (out []string) {
rows:
	for _, row := range rows {
		line, n := "", 0
		defer func() { out = append(out, fmt.Sprint(n)) }()
		for _, cell := range row {
			if cell == "" {
				continue rows
			}
			line += cell
		}
		out = append(out, line)
	}
	return out
}

func Element(lines []string) (out []string) {
	for _, line := range lines {
		for len(line) < 4 {
			line += " "
		}
		out = append(out, line)
	}
	return out
}

func Switched(v any, items []string) string {
	switch s := v.(type) {
	case string:
		for _, item := range items {
			s += item
		}
		return s
	}
	return ""
}

func Endless(s string) string {
	for {
		if s += "x"; len(s) > 5 {
			return s
		}
	}
}

func Pointer(items []string) string {
	s := ""
	p := &s
	for _, item := range items {
		s += item
		*p += ","
	}
	return s
}

func Twice(s string, items []string) string {
	for _, item := range items {
		s += item
	}
	for range items {
		s += "!"
	}
	return s
}

func Sized(items []string) []int {
	s := ""
	for _, item := range items {
		s += item
	}
	var out []int
	for i := range len(s) {
		out = append(out, i)
	}
	return out
}
