package shapes

import "fmt"

type page struct{ body string }

func Trail(site string, labels []string) string {
	text := site
	for _, label := range labels {
		text += " > "
		text = text + label + "."
	}
	return text
}

func Separated(words []string, limit int) string {
	var out string
	fits := func(w string) bool { return len(out)+len(w) <= limit }
	for _, w := range words {
		if !fits(w) {
			break
		}
		if out != "" {
			out += ","
		}
		out += fmt.Sprintf("%q", w)
	}
	out += out[:len(out)/2]
	return out
}

func Words(s string) (words []string) {
	word := ""
	for _, r := range s {
		if r == ' ' {
			words = append(words, word)
			word = ""
			continue
		}
		word += string(r)
	}
	return words
}

func Trimmed(items []string) string {
	list := ""
	for _, item := range items {
		list += item + ","
	}
	list = list[:len(list)-1]
	return list
}

func Result(prefix string, rows [][]string) (text string) {
rows:
	for _, row := range rows {
		for _, cell := range row {
			if cell == "" {
				continue rows
			}
			text += cell
			prefix += "."
		}
	} // done
	return prefix + text
}

func BareReturn(items []string) (text string) {
	for _, item := range items {
		if item == "" {
			return
		}
		text += item
	}
	return
}

func Recovers(items []string) (text string) {
	defer func() { recover() }()
	for _, item := range items {
		text += item[:1]
	}
	return
}

func ClosureAssigns(items []string) string {
	text := ""
	next := func() string { text = "reset"; return "x" }
	for range items {
		text += next()
	}
	return text
}

func Field(p *page, items []string) {
	for _, item := range items {
		p.body += item
	}
}

func Prepends(items []string) (text string) {
	for _, item := range items {
		text = item + text
	}
	return text
}

func Formats(numbers []int) string {
	text := ""
	for _, n := range numbers {
		text = fmt.Sprintf("%s,%d", text, n)
	}
	return text
}
