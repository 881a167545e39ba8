package template

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hone/hone/services/sipload/internal/auth"
	"github.com/hone/hone/services/sipload/internal/sip"
)

// Run holds the values that all calls share.
type Run struct {
	Service, Transport, Version string
	// RemoteIP and LocalIP are bracketed if they are IPv6, as a URI needs; MediaIP is bare, as SDP needs.
	RemoteHost, RemoteIP, LocalIP, MediaIP string
	RemotePort, MediaPort                  int
	PID, Users                             int
	Start                                  time.Time
	// AuthUser and AuthPassword are the defaults of [authentication]; AuthURI is the URI that it signs.
	AuthUser, AuthPassword, AuthURI string
}

// URITransport returns the transport's name in a URI, where secure WebSocket has none of its own (RFC 7118).
func (r *Run) URITransport() string {
	if r.Transport == "WSS" {
		return "WS"
	}
	return r.Transport
}

// Variables gives a template the variables of a call.
type Variables interface {
	AppendVariable(dst []byte, id int) []byte
	Number(id int) float64
}

// Values holds what one rendering may read. It borrows everything, Last included.
type Values struct {
	*Run
	CallID                   string
	CallNumber, User         int
	Step, CSeq, LocalPort    int
	PeerTag, Routes, NextURL []byte
	Last                     *sip.Message
	Challenge                *auth.Challenge
	Variables                Variables
}

// lengthWidth is the number of columns of [len]. Being fixed, they can be filled in
// once the body is known, so that nothing is rendered twice.
const lengthWidth = 5

// hole is a place in the output for a keyword that depends on the body.
type hole struct {
	at   int
	part *part
}

// Render appends the template's text to dst. It fails only on [authentication].
func (t *Template) Render(dst []byte, v *Values) ([]byte, error) {
	holes := make([]hole, 0, 4)
	start, dropLineEnd := len(dst), false
	for i := range t.parts {
		p := &t.parts[i]
		if dropLineEnd {
			dst = append(dst, strings.TrimPrefix(strings.TrimLeft(p.text, " \t"), "\r\n")...)
		} else {
			dst = append(dst, p.text...)
		}
		at := len(dst)
		dst = p.appendValue(dst, v)
		if p.keyword == field {
			injected, err := injectedAuthentication(dst[at:])
			if err != nil {
				return dst[:at], err
			}
			if injected != nil {
				dst, p = dst[:at], injected
			}
		}
		if p.keyword == length || p.keyword == authentication {
			holes = append(holes, hole{at, p})
		}
		dropLineEnd = lastHeader <= p.keyword && p.keyword <= field && len(dst) > start && dst[len(dst)-1] == '\n'
	}
	if len(holes) == 0 {
		return dst, nil
	}
	return t.fillHoles(dst, start, holes, v)
}

func (t *Template) fillHoles(dst []byte, start int, holes []hole, v *Values) ([]byte, error) {
	bodyLen := 0
	for pos := start; ; {
		i := bytes.Index(dst[pos:], sip.HeadersEnd)
		if i < 0 {
			break
		}
		pos += i + 2
		// A line that awaits its header only looks empty.
		if !slices.ContainsFunc(holes, func(h hole) bool { return h.at == pos && h.part.keyword == authentication }) {
			bodyLen = len(dst) - pos - 2
			break
		}
	}
	for _, h := range slices.Backward(holes) { // an insertion moves only what follows it
		if h.part.keyword == length {
			var digits [20]byte
			n := strconv.AppendInt(digits[:0], int64(bodyLen+h.part.offset), 10)
			dst = slices.Replace(dst, h.at+max(0, lengthWidth-len(n)), h.at+lengthWidth, n...)
			continue
		}
		header, err := h.part.authorize(t.Method, dst[len(dst)-bodyLen:], v)
		if err != nil {
			return dst, err
		}
		dst = slices.Insert(dst, h.at, header...)
	}
	return dst, nil
}

// injectedAuthentication compiles a field that holds an [authentication] keyword. For any other it returns nil.
// One that is wrong must not go out as text, as it holds a password.
func injectedAuthentication(value []byte) (*part, error) {
	params, ok := bytes.CutPrefix(bytes.TrimSpace(value), []byte("[authentication"))
	if !ok {
		return nil, nil
	}
	if params, ok = bytes.CutSuffix(params, []byte("]")); !ok {
		return nil, errors.New("[authentication in the injection file does not end with ]")
	}
	p, err := compileAuthentication(string(params), Scope{})
	if err != nil {
		return nil, fmt.Errorf("[authentication] in the injection file: %w", err)
	}
	return &p, nil
}

func (p *part) authorize(method string, body []byte, v *Values) ([]byte, error) {
	if v.Challenge == nil {
		return nil, errors.New(`[authentication] has no challenge to answer: it needs a 401 or 407 matched by <recv auth="true">`)
	}
	r := auth.Request{Username: v.AuthUser, Password: v.AuthPassword, Method: method, URI: v.AuthURI, Body: body}
	for i, setting := range []*string{&r.Username, &r.Password, &r.SIM.K, &r.SIM.OP, &r.SIM.AMF} {
		if p.args[i] != nil {
			*setting = p.args[i].Expand(v)
		}
	}
	return v.Challenge.Answer(r)
}

// Expand renders a template that is not a message.
func (t *Template) Expand(v *Values) string { return string(t.appendPlain(nil, v)) }

func (t *Template) appendPlain(dst []byte, v *Values) []byte {
	for i := range t.parts {
		dst = t.parts[i].appendValue(append(dst, t.parts[i].text...), v)
	}
	return dst
}

func (p *part) appendValue(dst []byte, v *Values) []byte {
	switch p.keyword {
	case none, authentication:
		return dst
	case length:
		return append(dst, "     "[:lengthWidth]...)
	case callID:
		return append(dst, v.CallID...)
	case service:
		return append(dst, v.Service...)
	case transport:
		return append(dst, v.Transport...)
	case uriTransport:
		return append(dst, v.URITransport()...)
	case version:
		return append(dst, v.Version...)
	case remoteHost:
		return append(dst, v.RemoteHost...)
	case remoteIP:
		return append(dst, v.RemoteIP...)
	case localIP:
		return append(dst, v.LocalIP...)
	case localIPType:
		return append(dst, family(v.LocalIP))
	case mediaIP:
		return append(dst, v.MediaIP...)
	case mediaIPType:
		return append(dst, family(v.MediaIP))
	case peerTagParam:
		return appendIfAny(dst, ";tag=", v.PeerTag)
	case routes:
		return appendIfAny(dst, "Route: ", v.Routes)
	case nextURL:
		return append(dst, v.NextURL...)
	case lastHeader, lastRequestURI, lastMessage:
		return p.appendLast(dst, v.Last)
	case date:
		return time.Now().UTC().AppendFormat(dst, "Mon, 02 Jan 2006 15:04:05 GMT")
	case timestamp:
		return AppendStamp(dst, time.Now())
	case variable:
		return v.Variables.AppendVariable(dst, p.index)
	case field:
		return p.appendField(dst, v)
	case fill:
		return appendFill(dst, p.args[0].parts[0].text, v.Variables.Number(p.index))
	case branch:
		dst = strconv.AppendInt(append(dst, "z9hG4bK-"...), int64(v.PID), 10)
		dst = strconv.AppendInt(append(dst, '-'), int64(v.CallNumber), 10)
		return strconv.AppendInt(append(dst, '-'), int64(v.Step+p.offset), 10)
	}
	return strconv.AppendInt(dst, int64(v.number(p.keyword)+p.offset), 10)
}

func (v *Values) number(k keyword) int {
	switch k {
	case callNumber:
		return v.CallNumber
	case pid:
		return v.PID
	case msgIndex:
		return v.Step
	case cseq:
		return v.CSeq
	case lastCSeq:
		if v.Last == nil {
			return 0
		}
		n, _ := v.Last.CSeq()
		return n
	case remotePort:
		return v.RemotePort
	case localPort:
		return v.LocalPort
	case mediaPort:
		return v.MediaPort
	case videoPort:
		return v.MediaPort + 2
	case autoMediaPort:
		return v.MediaPort + 4*(v.CallNumber-1)%10000
	case userID:
		return v.User
	case users:
		return v.Users
	case clockTick:
		return int(time.Since(v.Start).Milliseconds())
	case dynamicID:
		return 10000 + 4*(v.CallNumber-1)%8004
	}
	panic(fmt.Sprintf("template: keyword %d is not a number", k))
}

func (p *part) appendLast(dst []byte, last *sip.Message) []byte {
	switch {
	case last == nil:
		return dst
	case p.keyword == lastRequestURI:
		return append(dst, sip.URI(last.Header(sip.To))...)
	case p.keyword == lastMessage:
		return append(dst, last.Bytes()...)
	}
	return last.AppendHeader(dst, p.header)
}

func (p *part) appendField(dst []byte, v *Values) []byte {
	if p.args == nil {
		return p.file.AppendField(dst, p.file.Row(v.CallNumber, v.User), p.index)
	}
	// The row is rendered past the end of dst, which needs no buffer of its own.
	at := len(dst)
	dst = p.args[0].appendPlain(dst, v)
	row := 0.0 // a variable that is zero renders as nothing
	if len(dst) > at {
		var err error
		if row, err = strconv.ParseFloat(string(dst[at:]), 64); err != nil {
			return dst[:at]
		}
	}
	return p.file.AppendField(dst[:at], int(row), p.index)
}

func appendFill(dst []byte, filler string, n float64) []byte {
	for i := 0; i < sip.MaxSize && float64(i+1) <= n; i++ {
		dst = append(dst, filler[i%len(filler)])
	}
	return dst
}

func appendIfAny(dst []byte, prefix string, value []byte) []byte {
	if len(value) == 0 {
		return dst
	}
	return append(append(dst, prefix...), value...)
}

func family(ip string) byte {
	if strings.IndexByte(ip, ':') >= 0 {
		return '6'
	}
	return '4'
}

// AppendStamp appends t as [timestamp] and the trace files show it: the date, the time
// and the Unix time, with tabs between them.
func AppendStamp(dst []byte, t time.Time) []byte {
	dst = t.AppendFormat(dst, "2006-01-02\t15:04:05.000000\t")
	return t.AppendFormat(strconv.AppendInt(dst, t.Unix(), 10), ".000000")
}
