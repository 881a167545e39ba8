package auth

import (
	"regexp"
	"testing"

	"github.com/hone/hone/services/sipload/internal/sip"
)

func message(t *testing.T, startLine, rest string) *sip.Message {
	m, err := sip.Parse([]byte(startLine + "\r\nCall-ID: x\r\n" + rest))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(m.Release)
	return m
}

// The examples of RFC 7616, section 3.9.1.
func TestVerifyKnownDigests(t *testing.T) {
	for algorithm, response := range map[string]string{
		"MD5":     "8ca523f5e9506fed4657c9700eebdbec",
		"SHA-256": "753927fa0e85d155564e2e272a28d1802ca10daf4496794697cf8db5856cb6c1",
	} {
		m := message(t, "GET /dir/index.html SIP/2.0", `Authorization: Digest username="Mufasa", realm="http-auth@example.org",`+"\r\n\t"+
			`uri="/dir/index.html", algorithm=`+algorithm+`, nonce="7ypf/xlj9XXwfDPEoM4URrv/xwf94BcCAzFZH4GiTo0v", nc=00000001, `+
			`cnonce="f2/wE4q74E6zIJEtWaHKaf5wv/H5QzzpXusqGemxURZJ", qop=auth, response="`+response+`"`)
		if !Verify(m, "Mufasa", "Circle of Life") || Verify(m, "Mufasa", "wrong") || Verify(m, "Scar", "Circle of Life") {
			t.Errorf("%s: wrong verdict", algorithm)
		}
	}
}

func TestAnswer(t *testing.T) {
	c, err := ParseChallenge(message(t, "SIP/2.0 407 Who", "Proxy-Authenticate: Digest realm=\"r\", nonce=\"a\", algorithm=AKAv1-MD5\r\n"+
		`Proxy-Authenticate: Digest realm="r", nonce="n", qop="auth, auth-int", opaque="o", algorithm=SHA-256`))
	if err != nil {
		t.Fatal(err)
	}
	for _, count := range []string{"1", "2"} {
		header, err := c.Answer(Request{Username: "u", Password: "p", Method: "INVITE", URI: "sip:h", Body: []byte("body")})
		want := `^Proxy-Authorization: Digest username="u",realm="r",cnonce="\w+",nc=0000000` + count +
			`,qop=auth-int,uri="sip:h",nonce="n",response="\w{64}",algorithm=SHA-256,opaque="o"$`
		if err != nil || !regexp.MustCompile(want).Match(header) {
			t.Fatalf("%s: %v", header, err)
		}
		for body, valid := range map[string]bool{"body": true, "other": false} {
			if Verify(message(t, "INVITE sip:h SIP/2.0", string(header)+"\r\n\r\n"+body), "u", "p") != valid {
				t.Errorf("wrong verdict with the body %q", body)
			}
		}
	}
	if _, err := ParseChallenge(message(t, "SIP/2.0 401 Who", `WWW-Authenticate: Basic realm="r"`)); err == nil {
		t.Error("accepted a challenge that is no digest")
	}
}

func TestChallengesAsServersSpellThem(t *testing.T) {
	for _, challenge := range []string{
		`Digest Realm="r.example",Nonce="n\"", Qop="auth"`,
		`digest realm=r.example, nonce = "n\"", qop=auth, x-node=edge1.example`,
		"DIGEST\r\n\trealm=\"r.example\",\r\n nonce=\"n\\\"\",qop=\"AUTH\",",
	} {
		c, err := ParseChallenge(message(t, "SIP/2.0 401 Who", "WWW-Authenticate: "+challenge))
		if err != nil {
			t.Errorf("%s: %v", challenge, err)
			continue
		}
		header, err := c.Answer(Request{Username: "u", Password: "p", Method: "INVITE", URI: "sip:h"})
		if err != nil || !regexp.MustCompile(`realm="r.example",.*qop=auth,.*nonce="n\\"",`).Match(header) {
			t.Errorf("%s was answered with %s: %v", challenge, header, err)
		}
	}
	for _, challenge := range []string{`Digest`, `Digest realm="r"`, `Digest nonce="n`, `Digest stale, nonce="n"`} {
		if _, err := parseDigest([]byte(challenge)); err == nil {
			t.Errorf("accepted %s", challenge)
		}
	}
}

func FuzzParseDigest(f *testing.F) {
	f.Add(`Digest realm=r, nonce="a\"b\\", qop="auth,auth-int",`)
	f.Fuzz(func(t *testing.T, header string) {
		params, err := parseDigest([]byte(header))
		if err != nil {
			return
		}
		if again, err := parseDigest([]byte("Digest nonce=" + quote(params["nonce"]))); err != nil || again["nonce"] != params["nonce"] {
			t.Errorf("the nonce %q came back as %q: %v", params["nonce"], again["nonce"], err)
		}
	})
}
