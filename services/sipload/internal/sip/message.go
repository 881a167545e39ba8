// Package sip parses SIP messages in place, without allocating.
//
// The parser is as tolerant as a tester must be: it asks only for a start line
// and a Call-ID, and never rewrites a byte.
//
// # Ownership
//
// A [Message] comes from a pool and has exactly one owner at a time. [Parse]
// makes the caller the owner. The owner either hands the message on, and forgets
// it, or calls [Message.Release]. Every slice that a method returns points into
// the message and dies with it.
package sip

import (
	"bytes"
	"errors"
	"slices"

	"github.com/hone/hone/services/internal/pool"
)

// MaxSize is the size in bytes of the largest message.
const MaxSize = 1<<16 - 1

// Reasons for which a message is refused.
var (
	ErrTooLarge  = errors.New("message is larger than 65535 bytes")
	ErrStartLine = errors.New("first line is neither a SIP request nor a SIP response")
	ErrNoCallID  = errors.New("message has no Call-ID")
)

const version = "SIP/2.0"

// usualSize is the least that a pooled message can hold.
const usualSize = 512

// span is a range of a message's bytes. Offsets keep an open call small and give
// the collector nothing to scan.
type span struct{ start, end uint16 }

func newSpan(start, end int) span { return span{uint16(start), uint16(end)} }

type header struct{ name, value span }

// Message is a request, a response or a 3PCC command.
type Message struct {
	text    []byte
	headers []header
	// places are ranges of headers: from the first of each kind to its last.
	places    [numKinds]span
	startLine span
	method    span
	callID    span
	body      span
	code      uint16
	released  bool
}

var messages = pool.New(func() *Message {
	return &Message{headers: make([]header, 0, 16)}
})

// Parse copies data into a pooled message, which the caller then owns.
func Parse(data []byte) (*Message, error) { return parse(data, true) }

// ParseCommand is like [Parse] for a 3PCC command, which has no start line.
func ParseCommand(data []byte) (*Message, error) { return parse(data, false) }

func parse(data []byte, hasStartLine bool) (*Message, error) {
	if len(data) > MaxSize {
		return nil, ErrTooLarge
	}
	m := messages.Get()
	if cap(m.text) < len(data) {
		m.text = slices.Grow([]byte(nil), max(len(data), usualSize)) // append would double it, for as long as a call keeps it
	}
	*m = Message{text: append(m.text[:0], skipLineEnds(data)...), headers: m.headers[:0]}
	if err := m.index(hasStartLine); err != nil {
		m.Release()
		return nil, err
	}
	return m, nil
}

// Release returns m to the pool. Releasing nil does nothing. Releasing twice
// panics, because it would give one message to two calls.
func (m *Message) Release() {
	if m == nil {
		return
	}
	if m.released {
		panic("sip: message released twice")
	}
	m.released = true
	messages.Put(m)
}

func (m *Message) index(hasStartLine bool) error {
	pos := 0
	if hasStartLine {
		var end int
		end, pos = lineAt(m.text, 0)
		code, methodLen, ok := parseStartLine(m.text[:end])
		if !ok {
			return ErrStartLine
		}
		m.startLine, m.method, m.code = newSpan(0, end), newSpan(0, methodLen), uint16(code)
	}
	m.body = newSpan(m.indexHeaders(pos), len(m.text))
	if i := m.find(CallID, 0); i >= 0 {
		m.callID = m.headers[i].value
	}
	if m.callID.start == m.callID.end {
		return ErrNoCallID
	}
	return nil
}

// indexHeaders records the headers from pos on and returns where the body starts.
func (m *Message) indexHeaders(pos int) int {
	for pos < len(m.text) {
		start := pos
		var end int
		if end, pos = lineAt(m.text, start); end == start {
			break
		}
		if n := len(m.headers); n > 0 && isBlank(m.text[start]) { // a folded line
			value := &m.headers[n-1].value
			*value = m.trim(int(value.start), end)
		} else if colon := bytes.IndexByte(m.text[start:end], ':'); colon > 0 {
			m.add(header{m.trim(start, start+colon), m.trim(start+colon+1, end)})
		}
	}
	return pos
}

func (m *Message) add(h header) {
	place := &m.places[kindOf(m.at(h.name))]
	if place.end == 0 {
		place.start = uint16(len(m.headers))
	}
	m.headers = append(m.headers, h)
	place.end = uint16(len(m.headers))
}

func (m *Message) trim(start, end int) span {
	for start < end && m.text[start] <= ' ' {
		start++
	}
	for end > start && m.text[end-1] <= ' ' {
		end--
	}
	return newSpan(start, end)
}

// parseStartLine returns the status code of a response, or the length of a request's method.
func parseStartLine(line []byte) (code, methodLen int, ok bool) {
	first, rest := cut(line, ' ')
	if string(first) == version {
		code, digits := leadingNumber(bytes.TrimSpace(rest))
		return code, 0, digits == 3 && code >= 100
	}
	for _, c := range first {
		if c <= ' ' || c > '~' || c == ':' {
			return 0, 0, false
		}
	}
	return 0, len(first), len(first) > 0 && bytes.HasSuffix(bytes.TrimSpace(rest), []byte(version))
}

// lineAt returns where the line at pos ends, before its CRLF or LF, and where the next begins.
func lineAt(text []byte, pos int) (end, next int) {
	i := bytes.IndexByte(text[pos:], '\n')
	if i < 0 {
		return len(text), len(text)
	}
	end = pos + i
	if i > 0 && text[end-1] == '\r' {
		return end - 1, end + 1
	}
	return end, end + 1
}

func skipLineEnds(data []byte) []byte {
	for len(data) > 0 && (data[0] == '\r' || data[0] == '\n') {
		data = data[1:]
	}
	return data
}

// leadingNumber reads up to ten digits.
func leadingNumber(text []byte) (n, digits int) {
	for digits < min(len(text), 10) && '0' <= text[digits] && text[digits] <= '9' {
		n = n*10 + int(text[digits]-'0')
		digits++
	}
	return n, digits
}

func isBlank(c byte) bool { return c == ' ' || c == '\t' }

func (m *Message) at(s span) []byte { return m.text[s.start:s.end:s.end] }

// Bytes returns the whole message.
func (m *Message) Bytes() []byte { return m.text }

// StartLine returns the first line without its line end.
func (m *Message) StartLine() []byte { return m.at(m.startLine) }

// Method returns the method of a request. It is empty for a response.
func (m *Message) Method() []byte { return m.at(m.method) }

// Code returns the status code of a response. It is 0 for a request.
func (m *Message) Code() int { return int(m.code) }

// CallID returns the value of the Call-ID header, which is never empty.
func (m *Message) CallID() []byte { return m.at(m.callID) }

// Body returns what follows the first empty line.
func (m *Message) Body() []byte { return m.at(m.body) }

// CSeq returns the two parts of the CSeq header.
func (m *Message) CSeq() (number int, method []byte) {
	value := m.Header(CSeq)
	number, digits := leadingNumber(value)
	return number, bytes.TrimSpace(value[digits:])
}

// IsKeepAlive reports whether a datagram holds nothing but line ends, blanks and NULs.
func IsKeepAlive(data []byte) bool { return len(bytes.TrimLeft(data, "\r\n \x00")) == 0 }
