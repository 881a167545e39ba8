package render

import (
	"regexp"
	"strconv"
	"strings"
)

// An edit replaces the whole lines from first up to end, as numbered before any edit.
type edit struct {
	first, end int
	text       string
	// unterminated says that the last line replaced ends the file, with no newline.
	unterminated bool
}

// fileEdits are the edits of one file, in order.
type fileEdits struct {
	path  string
	edits []edit
}

var hunkHeader = regexp.MustCompile(`^@@ -(\d+)(?:,(\d+))? `)

// parseDiff reads a diff that has git's headers.
func parseDiff(diff string) []fileEdits {
	var files []fileEdits
	var number int    // of the next old line; zero outside a hunk
	var previous byte // the sign of the line before
	for text := range strings.Lines(diff) {
		header := hunkHeader.FindStringSubmatch(text)
		switch {
		case strings.HasPrefix(text, "diff "):
			number = 0
		case number == 0 && strings.HasPrefix(text, "+++ "):
			files = append(files, fileEdits{path: diffPath(text[len("+++ "):])})
		case files == nil:
		case header != nil:
			if number, _ = strconv.Atoi(header[1]); header[2] == "0" {
				number++ // an empty range is named for the line before it
			}
		case number > 0:
			number = files[len(files)-1].read(text, previous, number)
		}
		previous = text[0]
	}
	return files
}

// read takes one line of a hunk, and returns the number of the next old line.
func (f *fileEdits) read(text string, previous byte, number int) int {
	sign := text[0]
	if sign == ' ' || sign == '\\' && previous == ' ' {
		return number + 1
	}
	if len(f.edits) == 0 || f.edits[len(f.edits)-1].end != number {
		f.edits = append(f.edits, edit{first: number, end: number})
	}
	switch e := &f.edits[len(f.edits)-1]; {
	case sign == '-':
		e.end++
		return number + 1
	case sign == '+':
		e.text += text[1:]
	case previous == '+':
		e.text = strings.TrimSuffix(e.text, "\n")
	default:
		e.unterminated = true
	}
	return number
}

func diffPath(name string) string {
	name = strings.TrimRight(name, "\t\n")
	if unquoted, err := strconv.Unquote(name); err == nil {
		name = unquoted
	}
	return strings.TrimPrefix(name, "b/")
}
