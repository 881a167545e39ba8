package inject

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// SIPp splits a row at every semicolon, and knows no quotes. A spreadsheet may choose
// another separator, quotes cells, and saves an empty row as a line of separators.
// It also treats the first line as a row, so that line shows what it did.

// fieldEnd separates the fields of a loaded row, as no field can hold it.
const fieldEnd = "\n"

// otherSeparators are those that a spreadsheet may use in place of the semicolon.
const otherSeparators = ",\t|"

// dialect is the way in which a file was saved.
type dialect struct {
	separator string
	// padded means that the first line ends in a separator, and quoted that it begins with a quote.
	padded, quoted bool
}

func dialectOf(heading, rows string) dialect {
	d := dialect{separator: ";", quoted: strings.HasPrefix(heading, `"`)}
	heading = strings.TrimRight(heading, `" `)
	switch last := heading[len(heading)-1:]; {
	case last == ";":
		d.padded = true
	case strings.Contains(otherSeparators, last) && hasColumns(rows, last):
		d.separator, d.padded = last, true
	}
	return d
}

// hasColumns reports whether every row has the separator. People also end a first line with a stray comma.
func hasColumns(rows, separator string) bool {
	for line := range strings.Lines(rows) {
		if !isBlank(line) && line[0] != '#' && !strings.Contains(line, separator) {
			return false
		}
	}
	return true
}

func (d dialect) isSheet() bool { return d.padded || d.quoted }

// fields splits a line.
func (d dialect) fields(line string) ([]string, error) {
	plain := strings.Split(line, d.separator)
	if !strings.Contains(line, `"`) {
		return plain, nil
	}
	reader := csv.NewReader(strings.NewReader(line))
	reader.Comma = rune(d.separator[0])
	cells, err := reader.Read()
	switch surelyCSV := d.quoted || d.separator != ";"; {
	case err != nil && (surelyCSV || d.padded && strings.Count(line, `"`)%2 == 1):
		return nil, fmt.Errorf("the quotes in %.60q do not pair up; a cell cannot span lines", line)
	case err == nil && (surelyCSV || needsItsQuotes(line, cells)):
		return cells, nil
	}
	return plain, nil // the quotes are text, as around a display name
}

// needsItsQuotes reports whether a spreadsheet would write these cells as this line.
func needsItsQuotes(line string, cells []string) bool {
	var saved bytes.Buffer
	w := csv.NewWriter(&saved)
	w.Comma = ';'
	return w.WriteAll([][]string{cells}) == nil && saved.String() == line+"\n"
}

// readRows loads the lines that follow the first.
func (f *File) readRows(d dialect, text string) error {
	number, firstRow, gap, columns := 1, 0, 0, 0
	for line := range strings.SplitSeq(text, "\n") {
		number++
		switch trimmed := strings.TrimSpace(line); {
		case trimmed == "" && d.separator != "\t", trimmed == `""`:
			gap = number
			continue
		case strings.HasPrefix(line, "#"), strings.HasPrefix(line, `"#`) && d.isSheet():
			continue
		}
		fields, err := d.fields(line)
		if err != nil {
			return fmt.Errorf("%d: %w", number, err)
		}
		row := strings.Join(fields, fieldEnd)
		if gap > 0 && !isBlank(row) {
			return fmt.Errorf("%d: this line is empty, and SIPp would not read the rows after it: delete it, or put # before them", gap)
		}
		if len(f.rows) == 0 {
			firstRow = number
		}
		f.rows, f.width = append(f.rows, row), max(f.width, len(fields))
		columns = max(columns, 1+strings.Count(strings.TrimRight(row, fieldEnd), fieldEnd))
	}
	// In a plain list of single values, a lone ; is the only way to write an empty one.
	if d.isSheet() || columns > 1 {
		f.rows = slices.DeleteFunc(f.rows, isBlank)
	}
	if len(f.rows) == 0 {
		return errors.New("2: the file has no rows")
	}
	if doubt := f.doubt(d); doubt != "" {
		return fmt.Errorf("%d: %s, or end each row with a semicolon to send it as it is", firstRow, doubt)
	}
	return nil
}

func isBlank(row string) bool { return strings.TrimSpace(row) == "" }

// doubt says how the rows look like a spreadsheet's, when the first line does not.
func (f *File) doubt(d dialect) string {
	every := func(holds func(row string) bool) bool {
		return !slices.ContainsFunc(f.rows, func(row string) bool { return !holds(row) })
	}
	if d.quoted || d.separator != ";" {
		return ""
	}
	for _, separator := range strings.Split(otherSeparators, "") {
		if f.width == 1 && every(func(row string) bool { return strings.Contains(row, separator) }) {
			return fmt.Sprintf("every row has %q and none has a semicolon: put semicolons between the fields", separator)
		}
	}
	if every(isAllQuoted) {
		return "every field is in quotes: remove them"
	}
	return ""
}

func isAllQuoted(row string) bool {
	for field := range strings.SplitSeq(row, fieldEnd) {
		if !strings.HasPrefix(field, `"`) || !strings.HasSuffix(field, `"`) {
			return false
		}
	}
	return true
}
