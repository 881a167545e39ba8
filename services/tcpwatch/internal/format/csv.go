package format

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/hone/hone/services/tcpwatch/internal/record"
)

// separated writes CSV or TSV, quoted as encoding/csv does it.
type separated struct {
	separator byte
	special   string // the characters that call for quotes
	columns   []column
}

func newSeparated(separator byte, contentType, extension string, columns []column) *Format {
	s := &separated{separator: separator, special: string(separator) + "\"\r\n", columns: columns}
	var header []byte
	for _, c := range columns {
		header = append(append(header, c.JSONName...), separator)
	}
	header[len(header)-1] = '\n'
	return &Format{ContentType: contentType, Extension: extension, Header: header, quoted: true, appendRow: s.appendRow}
}

func (s *separated) appendRow(b []byte, r *record.Row) []byte {
	start := len(b)
	for _, c := range s.columns {
		switch {
		case c.text != nil:
			b = c.text(b, r)
		case c.Kind == record.String:
			b = s.appendString(b, c.String(r))
		default:
			b = appendNumber(b, c.Kind, c.Number(r))
		}
		b = append(b, s.separator)
	}
	b = b[:len(b)-1]
	if len(b) == start {
		b = append(b, `""`...) // readers skip a blank line, and would lose the row
	}
	return append(b, '\n')
}

func (s *separated) appendString(b []byte, text string) []byte {
	first, _ := utf8.DecodeRuneInString(text)
	// PostgreSQL takes a bare \. for the end of the data.
	if !strings.ContainsAny(text, s.special) && !unicode.IsSpace(first) && text != `\.` {
		return append(b, text...)
	}
	b = append(b, '"')
	for i := range len(text) {
		if text[i] == '"' {
			b = append(b, '"')
		}
		b = append(b, text[i])
	}
	return append(b, '"')
}
