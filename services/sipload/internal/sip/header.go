package sip

import (
	"bytes"
	"iter"
	"strings"
)

// HeaderName finds a header in any case, by its long or its compact name.
type HeaderName struct {
	long    string // in lower case
	compact byte
	kind    kind
}

var compactNames = map[string]byte{
	"accept-contact": 'a', "referred-by": 'b', "content-type": 'c', "request-disposition": 'd',
	"content-encoding": 'e', "from": 'f', "call-id": 'i', "reject-contact": 'j', "supported": 'k',
	"content-length": 'l', "contact": 'm', "event": 'o', "refer-to": 'r', "subject": 's', "to": 't',
	"allow-events": 'u', "via": 'v', "session-expires": 'x', "identity": 'y',
}

// Name prepares a header's long name, given without its colon, for look-ups.
func Name(name string) HeaderName {
	name = strings.ToLower(name)
	return HeaderName{name, compactNames[name], kindOf([]byte(name))}
}

// kind numbers the headers that every message has. A message notes where they are as it is parsed.
type kind uint8

const (
	otherKind kind = iota
	viaKind
	fromKind
	toKind
	callIDKind
	cseqKind
	numKinds
)

func kindOf(name []byte) kind {
	k, long := otherKind, ""
	switch len(name) {
	case 1:
		return kind(1 + strings.IndexByte("vfti", lower(name[0])))
	case len("to"):
		k, long = toKind, "to"
	case len("via"):
		k, long = viaKind, "via"
	case len("from"):
		if k, long = fromKind, "from"; lower(name[0]) == 'c' {
			k, long = cseqKind, "cseq"
		}
	case len("call-id"):
		k, long = callIDKind, "call-id"
	}
	if !equalLower(name, long) {
		return otherKind
	}
	return k
}

// The headers that the tester itself reads.
var (
	CallID        = Name("Call-ID")
	Contact       = Name("Contact")
	ContentLength = Name("Content-Length")
	CSeq          = Name("CSeq")
	From          = Name("From")
	RecordRoute   = Name("Record-Route")
	To            = Name("To")
	Via           = Name("Via")
)

func (n HeaderName) matches(name []byte) bool {
	if len(name) != len(n.long) {
		return len(name) == 1 && lower(name[0]) == n.compact
	}
	return equalLower(name, n.long)
}

func equalLower(text []byte, want string) bool {
	if len(text) != len(want) {
		return false
	}
	for i, c := range text {
		if c != want[i] && lower(c) != want[i] {
			return false
		}
	}
	return true
}

func lower(c byte) byte {
	if 'A' <= c && c <= 'Z' {
		return c + ('a' - 'A')
	}
	return c
}

// find returns the index of the first header called name at or after from, or -1.
func (m *Message) find(name HeaderName, from int) int {
	if name.kind != otherKind {
		switch place := m.places[name.kind]; {
		case from >= int(place.end):
			return -1
		case from <= int(place.start):
			return int(place.start)
		}
	}
	for i := from; i < len(m.headers); i++ {
		s := m.headers[i].name
		if size := int(s.end - s.start); (size == len(name.long) || size == 1) && name.matches(m.at(s)) {
			return i
		}
	}
	return -1
}

// Header returns the value of the first header called name, or nil.
func (m *Message) Header(name HeaderName) []byte {
	if i := m.find(name, 0); i >= 0 {
		return m.at(m.headers[i].value)
	}
	return nil
}

// Headers yields the value of every header called name.
func (m *Message) Headers(name HeaderName) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for i := m.find(name, 0); i >= 0; i = m.find(name, i+1) {
			if !yield(m.at(m.headers[i].value)) {
				return
			}
		}
	}
}

// AppendHeader appends the header as it was spelled, name included, with the values
// of its repeats joined by commas. It appends nothing if there is no such header.
func (m *Message) AppendHeader(dst []byte, name HeaderName) []byte {
	i := m.find(name, 0)
	if i < 0 {
		return dst
	}
	dst = append(dst, m.text[m.headers[i].name.start:m.headers[i].value.end]...)
	for i = m.find(name, i+1); i >= 0; i = m.find(name, i+1) {
		dst = append(dst, ", "...)
		dst = append(dst, m.at(m.headers[i].value)...)
	}
	return dst
}

// indexOutside returns the index of the first c outside quotes and angle brackets, or -1.
func indexOutside(value []byte, c byte) int {
	quoted := false
	for i := 0; i < len(value); i++ {
		switch b := value[i]; {
		case quoted && b == '\\':
			i++
		case quoted:
			quoted = b != '"'
		case b == c:
			return i
		case b == '"':
			quoted = true
		case b == '<':
			length := bytes.IndexByte(value[i:], '>')
			if length < 0 {
				return -1
			}
			i += length
		}
	}
	return -1
}

// CutList splits a comma-separated header value after its first element.
func CutList(value []byte) (first, rest []byte) {
	if i := indexOutside(value, ','); i >= 0 {
		return bytes.TrimSpace(value[:i]), bytes.TrimSpace(value[i+1:])
	}
	return value, nil
}

// URI returns the address in the first element of a From, To, Contact or Route value.
func URI(value []byte) []byte {
	value, _ = CutList(value)
	if i := indexOutside(value, '<'); i >= 0 {
		uri, _, _ := bytes.Cut(value[i+1:], []byte(">"))
		return uri
	}
	uri, _, _ := bytes.Cut(value, []byte(";"))
	return uri
}

// Param returns a parameter of the first element of a header value, or nil.
// The name must be in lower case.
func Param(value []byte, name string) []byte {
	if bytes.IndexByte(value, ',') >= 0 {
		value, _ = CutList(value)
	}
	for {
		i := indexOutside(value, ';')
		if i < 0 {
			return nil
		}
		value = value[i+1:]
		param, _ := cut(value, ';')
		key, text := cut(param, '=')
		if equalLower(bytes.TrimSpace(key), name) {
			return bytes.TrimSpace(text)
		}
	}
}

// cut is [bytes.Cut] at one byte, which is quicker.
func cut(text []byte, c byte) (before, after []byte) {
	if i := bytes.IndexByte(text, c); i >= 0 {
		return text[:i], text[i+1:]
	}
	return text, nil
}

// Tag returns the tag of the From or the To header, or nil.
func (m *Message) Tag(name HeaderName) []byte { return Param(m.Header(name), "tag") }

// Branch returns the branch of the topmost Via, or nil.
func (m *Message) Branch() []byte { return Param(m.Header(Via), "branch") }

// RequestURI returns the address in a request's first line.
func (m *Message) RequestURI() []byte {
	uri, _, _ := bytes.Cut(bytes.TrimSpace(m.StartLine()[len(m.Method()):]), []byte(" "))
	return uri
}

// User returns the part of a SIP URI between the scheme and the @, or nil.
func User(uri []byte) []byte {
	_, rest, _ := bytes.Cut(uri, []byte(":"))
	if user, _, ok := bytes.Cut(rest, []byte("@")); ok {
		return user
	}
	return nil
}
