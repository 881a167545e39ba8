package template

import (
	"errors"
	"regexp"
	"strings"
	"testing"

	"github.com/hone/hone/services/sipload/internal/auth"
	"github.com/hone/hone/services/sipload/internal/inject"
	"github.com/hone/hone/services/sipload/internal/sip"
)

// variables are numbered by the length of their names. Each holds its number, and as text that many x's, less one.
type variables struct{}

func (variables) Number(id int) float64 { return float64(id) }

func (variables) AppendVariable(dst []byte, id int) []byte { return append(dst, "xxxxxxxx"[:id-1]...) }

func fixture(t testing.TB) (Scope, *Values) {
	file, fileErr := inject.Parse("dir/a.csv", "SEQUENTIAL\nann;one\nbob;[authentication username=bob password=pw]\n")
	last, lastErr := sip.Parse([]byte("SIP/2.0 401 No\r\nv: first\r\nVia: second\r\nFrom: <sip:me>\r\nTO: Bob <sip:bob@b>;tag=9\r\nCall-ID: id\r\nCSeq: 4 INVITE\r\n" +
		"WWW-Authenticate: Digest realm=\"r\", nonce=\"n\", qop=\"auth-int\"\r\n\r\n"))
	if err := errors.Join(fileErr, lastErr); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(last.Release)
	run := &Run{Service: "svc", Transport: "UDP", RemoteIP: "127.0.0.2", RemotePort: 5060, LocalIP: "[::1]", MediaIP: "127.0.0.1", MediaPort: 6000, PID: 77, AuthURI: "sip:h"}
	return Scope{Keys: map[string]string{"k": "[pid]"}, Files: inject.Files{file}, Variable: func(name string) int { return len(name) }},
		&Values{Run: run, CallID: "2-77@h", CallNumber: 2, Step: 5, CSeq: 3, LocalPort: 5061, PeerTag: []byte("9"), Last: last, Variables: variables{}}
}

func render(t *testing.T, text string, scope Scope, v *Values) string {
	t.Helper()
	compiled, err := Message(text, scope)
	if err != nil {
		t.Fatal(err)
	}
	out, err := compiled.Render([]byte("kept"), v)
	if err != nil {
		t.Fatal(err)
	}
	if bound, _ := compiled.Bind(v.Run, v.LocalPort).Render([]byte("kept"), v); v.Challenge == nil && string(bound) != string(out) {
		t.Errorf("rendered %q, and once bound %q", out, bound)
	}
	return strings.TrimPrefix(string(out), "kept")
}

func TestRender(t *testing.T) {
	scope, v := fixture(t)
	for text, want := range map[string]string{
		"\n  A b \n\tC: d\t\n ":                              "A b|C: d||",
		"A b\n\t  folded":                                    "A b|  folded||",
		"A b\nL: [len]\n\nbody\n\n ":                         "A b|L:     6||body|",
		"A b\nL: [len+2]\n\nbody":                            "A b|L:     6||body",
		"A b\nL: [len]\nAfter: x":                            "A b|L:     0|After: x||",
		`A \x5Bx] \xZZ [k]`:                                  `A [x] \xZZ [pid]||`,
		"A [branch] [branch-3] [cseq+1] [msg_index]":         "A z9hG4bK-77-2-5 z9hG4bK-77-2-2 4 5||",
		"A [local_ip]:[local_port+1] [local_ip_type]":        "A [::1]:5062 6||",
		"A [media_port] [auto_media_port+1] [media_ip_type]": "A 6000 6005 4||",
		"A b\n[last_Via:]\n[last_to][peer_tag_param]":        "A b|v: first, second|TO: Bob <sip:bob@b>;tag=9;tag=9||",
		"A [last_Request_URI] [last_cseq_number+1]":          "A sip:bob@b 5||",
		"A b\n[last_None:]\n[routes]\n[$v]\nB: [$v]\n[$v]":   "A b|B: ||",
		"A b\n[routes]\n\nbody":                              "A b||body",
		`A [field0] [field1 file="a.csv" line=0] [field9].`:  "A bob one .||",
		`A [field0 line=[userid]] [field0 line="7"].`:        "A ann .||",
		`A [$vvv] [fill variable=vvvvv text="ab"]`:           "A xx ababa||",
	} {
		if got := strings.ReplaceAll(render(t, text, scope, v), "\r\n", "|"); got != want {
			t.Errorf("%q:\ngot  %q\nwant %q", text, got, want)
		}
	}
}

func TestAuthenticationSignsTheBody(t *testing.T) {
	scope, v := fixture(t)
	for _, keyword := range []string{"[field1]", `[authentication username=[field0] password="pw"]`, "[authentication username=bob password=0x7077]"} {
		v.Challenge, _ = auth.ParseChallenge(v.Last)
		text := render(t, "INVITE sip:h SIP/2.0\nCall-ID: x\n"+keyword+"\nContent-Length: [len]\n\nbody", scope, v)
		m, err := sip.Parse([]byte(text))
		if err != nil || !auth.Verify(m, "bob", "pw") || !regexp.MustCompile(`\r\nAuthorization: .*\r\nContent-Length: +4\r\n\r\nbody$`).MatchString(text) {
			t.Errorf("%s gave %q: %v", keyword, text, err)
		}
	}
	v.Challenge = nil
	compiled, _ := Message("A b\n[authentication]", scope)
	if _, err := compiled.Render(nil, v); err == nil {
		t.Error("answered no challenge")
	}
}

func TestAWrongInjectedAuthenticationIsNotSent(t *testing.T) {
	for row, want := range map[string]string{"[authentication password=secret realm=1]": `"realm"`, "[authentication password=secret": "does not end"} {
		scope, v := fixture(t)
		file, _ := inject.Parse("a.csv", "SEQUENTIAL\n"+row+"\n")
		scope.Files = inject.Files{file}
		compiled, _ := Message("A b\n[field0]", scope)
		if text, err := compiled.Render(nil, v); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(string(text), "secret") {
			t.Errorf("%s gave %q: %v", row, text, err)
		}
	}
}

const invite = `
	INVITE sip:[service]@[remote_ip]:[remote_port] SIP/2.0
	Via: SIP/2.0/[transport] [local_ip]:[local_port];branch=[branch]
	From: <sip:[field0 line=0]@[local_ip]:[local_port]>;tag=[pid]-[call_number]
	[last_To:][peer_tag_param]
	Call-ID: [call_id]
	CSeq: [cseq] INVITE
	Subject: [$vvvv]
	Content-Type: application/sdp
	Content-Length: [len]

	v=0
	o=sipload [pid] [call_number] IN IP[media_ip_type] [media_ip]
	c=IN IP[media_ip_type] [media_ip]
	m=audio [media_port] RTP/AVP 0
`

func renderer(t testing.TB) func() {
	scope, v := fixture(t)
	compiled, err := Message(invite, scope)
	if err != nil {
		t.Fatal(err)
	}
	buf := make([]byte, 0, 1024)
	return func() {
		if _, err := compiled.Render(buf, v); err != nil {
			t.Fatal(err)
		}
	}
}

func TestRenderDoesNotAllocate(t *testing.T) {
	if n := testing.AllocsPerRun(100, renderer(t)); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func BenchmarkRender(b *testing.B) {
	render := renderer(b)
	b.ReportAllocs()
	for b.Loop() {
		render()
	}
}

func FuzzRender(f *testing.F) {
	f.Add(invite)
	f.Add("A [len][authentication username=[len]]\n[field1]\n\n[len-99999][fill variable=v]")
	f.Fuzz(func(t *testing.T, text string) {
		scope, v := fixture(t)
		scope.Variable = func(name string) int { return 1 + len(name)%8 }
		v.Challenge, _ = auth.ParseChallenge(v.Last)
		compiled, err := Message(text, scope)
		if fault, ok := errors.AsType[*Error](err); ok && fault.Line <= strings.Count(text, "\n") {
			return
		}
		if err != nil {
			t.Fatalf("an error without a line of the text: %v", err)
		}
		if _, err := compiled.Render(nil, v); err != nil {
			t.Fatal(err)
		}
	})
}
