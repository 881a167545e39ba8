package more

import (
	"fmt"
	"strconv"
	"strings"
)

type Report struct {
	Text, Last string
	Count      int
}

func (r *Report) size() int { return len(r.Text) }
func (r *Report) flush()    { r.Text = "" }

func Field(r *Report, lines []string) {
	for _, line := range lines {
		r.Text += line + "\n"
		r.Last = line
		r.Count += r.size()
	}
}

func Flushed(r *Report, lines []string) {
	for _, line := range lines {
		r.Text += line
		if len(line) > 3 {
			r.flush()
		}
	}
}

func ThroughAPointer(r *Report, lines []string) {
	if r == nil {
		return
	}
	text := &r.Text
	for _, line := range lines {
		r.Text += line
		*text = line
	}
}

func AnotherStruct(r, other *Report, lines []string) {
	for _, line := range lines {
		r.Text += line
		r, other = other, r
	}
}

func CallsOut(r *Report, lines []string, f func(*Report)) {
	for _, line := range lines {
		r.Text += line
		f(r)
	}
}

func Prepended(names []string, path string) string {
	for _, name := range names {
		path = name + "/" + path
	}
	return path
}

func PrependedAndRead(names []string) (path string) {
	for _, name := range names {
		if len(path) < 5 {
			path = name + path
		}
	}
	return path
}

func Joined(ids []int, names []string) string {
	parts := make([]string, 0, len(ids))
	for _, id := range ids {
		parts = append(parts, fmt.Sprintf("#%d", id))
	}
	for _, name := range names {
		parts = append(parts, name) // which may be empty
	}
	return strings.Join(parts, ", ")
}

func JoinedAndCounted(ids []int) string {
	var parts []string
	for _, id := range ids {
		parts = append(parts, strconv.Itoa(id))
	}
	if len(parts) == 0 {
		return "none"
	}
	return strings.Join(parts, ",")
}

func JoinedRest(words []string) string {
	parts := make([]string, 0, len(words)-1)
	for _, w := range words {
		parts = append(parts, w)
	}
	return strings.Join(parts, ",")
}
