package sip

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

const answer = "SIP/2.0 200 OK\r\n" +
	"Via: SIP/2.0/UDP 127.0.0.1:5061;branch=z9hG4bK-4242-17-0\r\n" +
	"From: \"Load test\" <sip:sipload@127.0.0.1:5061>;tag=4242-caller-17\r\n" +
	"To: <sip:service@127.0.0.1:5060>;tag=4343-callee-17\r\n" +
	"Call-ID: 17-4242@127.0.0.1\r\n" +
	"CSeq: 1 INVITE\r\n" +
	"Contact: <sip:127.0.0.1:5060;transport=UDP>\r\n" +
	"Content-Type: application/sdp\r\n" +
	"Content-Length: 113\r\n\r\n" +
	"v=0\r\no=sipload 43 17 IN IP4 127.0.0.1\r\ns=load\r\nc=IN IP4 127.0.0.1\r\nt=0 0\r\nm=audio 6000 RTP/AVP 0\r\na=ptime:20000\r\n"

func TestParse(t *testing.T) {
	m, err := Parse([]byte("\r\nBYE sip:a SIP/2.0\nv: one\r\nVIA :two \r\ni:  id@x\r\nno colon\r\nX-Fold: a\r\n b\r\nEmpty:\r\ncseq:  7   BYE\r\n\r\nTo: body"))
	if err != nil {
		t.Fatal(err)
	}
	defer m.Release()
	number, method := m.CSeq()
	for i, tt := range [][2]string{
		{string(m.Method()), "BYE"}, {string(m.CallID()), "id@x"}, {string(method), "BYE"}, {string(m.Body()), "To: body"},
		{string(m.AppendHeader(nil, Via)), "v: one, two"}, {string(m.Header(Name("x-fold"))), "a\r\n b"},
		{string(m.AppendHeader(nil, Name("Empty"))), "Empty:"}, {string(m.AppendHeader(nil, To)), ""},
	} {
		if tt[0] != tt[1] {
			t.Errorf("%d: got %q, want %q", i, tt[0], tt[1])
		}
	}
	if number != 7 || m.Code() != 0 {
		t.Errorf("CSeq %d, code %d", number, m.Code())
	}
}

func TestParseRefuses(t *testing.T) {
	for text, want := range map[string]error{
		"":                                    ErrStartLine,
		"GET / HTTP/1.1\r\nCall-ID: x\r\n":    ErrStartLine,
		"SIP/2.0 20 OK\r\nCall-ID: x\r\n":     ErrStartLine,
		"SIP/2.0 2000 OK\r\nCall-ID: x\r\n":   ErrStartLine,
		"SIP/2.0 200 OK\r\nCall-ID:\r\n":      ErrNoCallID,
		"SIP/2.0 200 OK\r\n\r\nCall-ID: x":    ErrNoCallID,
		answer + strings.Repeat("x", MaxSize): ErrTooLarge,
	} {
		if _, err := Parse([]byte(text)); !errors.Is(err, want) {
			t.Errorf("%.40q: got %v, want %v", text, err, want)
		}
	}
}

func TestAddresses(t *testing.T) {
	for _, tt := range []struct{ value, uri, tag string }{
		{`sip:a@b;tag=1`, "sip:a@b", "1"},
		{`"x<y>;tag=no, \" z" <sip:a@b;tag=no>;other; TAG = 2`, "sip:a@b;tag=no", "2"},
		{`<sip:a,b>, <sip:c>;tag=no`, "sip:a,b", ""},
		{`<sip:open`, "sip:open", ""},
	} {
		if uri, tag := URI([]byte(tt.value)), Param([]byte(tt.value), "tag"); string(uri) != tt.uri || string(tag) != tt.tag {
			t.Errorf("%s: URI %q, tag %q", tt.value, uri, tag)
		}
	}
}

func TestReleasingTwicePanics(t *testing.T) {
	m, _ := Parse([]byte(answer))
	m.Release()
	defer func() {
		if recover() == nil {
			t.Error("no panic")
		}
	}()
	m.Release()
}

// frames returns the messages in a stream that parse.
func frames(t *testing.T, r io.Reader) (messages []string) {
	s := bufio.NewScanner(r)
	s.Buffer(nil, 2*MaxSize)
	s.Split(SplitMessages)
	for s.Scan() {
		if m, err := Parse(s.Bytes()); err == nil {
			messages = append(messages, string(m.Bytes()))
			m.Release()
		}
	}
	if s.Err() != nil {
		t.Fatal(s.Err())
	}
	return messages
}

func TestFramingSurvivesDamage(t *testing.T) {
	for _, damage := range []string{
		"", "\r\n\r\n", "noise\r\n", "noise without a line end",
		"INFO a SIP/2.0\r\nContent-Length: -4\r\n\r\nbody\r\n",
		"INFO a SIP/2.0\r\nl: 99999999999999\r\n\r\n",
		"INFO a SIP/2.0\r\nVia: cut short\r\n",
		strings.Repeat("x", 3*MaxSize) + "\n",
	} {
		stream := answer + damage + answer
		readers := []io.Reader{strings.NewReader(stream)}
		if len(stream) < MaxSize {
			readers = append(readers, iotest.OneByteReader(strings.NewReader(stream)))
		}
		for _, r := range readers {
			if got := frames(t, r); !slices.Equal(got, []string{answer, answer}) {
				t.Errorf("after %.40q: %q", damage, got)
			}
		}
	}
}

func TestParseDoesNotAllocate(t *testing.T) {
	m, _ := Parse([]byte(answer))
	defer m.Release()
	// The message is reused by hand, because the race detector makes pools forgetful.
	if n := testing.AllocsPerRun(100, func() {
		m.headers = m.headers[:0]
		if m.index(true) != nil || len(Param(m.Header(To), "tag")) == 0 {
			t.Error("the message did not parse")
		}
	}); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(answer))
	f.Add([]byte("A b SIP/2.0\ni:x\n \nTo:\"\\\n\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		whole, split := frames(t, bytes.NewReader(data)), frames(t, iotest.HalfReader(bytes.NewReader(data)))
		if len(data) < MaxSize && !slices.Equal(whole, split) {
			t.Errorf("framing depends on the reads: %q, then %q", whole, split)
		}
		for _, parse := range []func([]byte) (*Message, error){Parse, ParseCommand} {
			m, err := parse(data)
			if err != nil {
				continue
			}
			_, method := m.CSeq()
			for _, part := range [][]byte{m.CallID(), m.Body(), m.StartLine(), method, URI(m.Header(To)), Param(m.Header(To), "tag")} {
				if !bytes.Contains(data, part) {
					t.Errorf("%q is not in the message", part)
				}
			}
			m.AppendHeader(nil, Via)
			m.Release()
		}
	})
}

func BenchmarkParse(b *testing.B) {
	data := []byte(answer)
	b.ReportAllocs()
	b.SetBytes(int64(len(data)))
	for b.Loop() {
		m, err := Parse(data)
		if err != nil {
			b.Fatal(err)
		}
		m.Release()
	}
}
