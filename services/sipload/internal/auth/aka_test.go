package auth

import (
	"encoding/base64"
	"encoding/hex"
	"strings"
	"testing"
)

// Test set 1 of 3GPP TS 35.208.
func TestAKA(t *testing.T) {
	const (
		random, hiddenSequence, amf, mac = "23553cbe9637a89d218ae64dae47bf35", "55f328b43577", "b9b9", "4a9ffac354dfafb3"
		k, op, response                  = "0x465b5ce8b199b49faa5f0a2ee238a6bc", "0xcdc202d5123e20f62b6d676ac72cb318", "\xa5\x42\x11\xd5\xe3\xba\x50\xbf"
	)
	nonce, _ := hex.DecodeString(random + hiddenSequence + amf + mac)
	c, err := ParseChallenge(message(t, "SIP/2.0 401 Who", `WWW-Authenticate: Digest realm="r",algorithm=AKAv1-MD5,qop="auth",nonce="`+base64.StdEncoding.EncodeToString(nonce)+`"`))
	if err != nil {
		t.Fatal(err)
	}
	for _, tt := range []struct {
		password string
		sim      SIM
		accepted bool
	}{
		{"", SIM{K: k, OP: op, AMF: "\xb9\xb9"}, true},
		{k, SIM{OP: op}, true},
		{"", SIM{K: k, OP: op, AMF: "0x8000"}, false},
		{"", SIM{K: op, OP: op}, false},
	} {
		header, err := c.Answer(Request{Username: "u", Password: tt.password, Method: "REGISTER", URI: "sip:h", SIM: tt.sim})
		asMD5, isAKA := strings.CutSuffix(string(header), ",algorithm=AKAv1-MD5")
		if valid := isAKA && Verify(message(t, "REGISTER sip:h SIP/2.0", asMD5), "u", response); valid != tt.accepted || (err == nil) != tt.accepted {
			t.Errorf("%+v: %s, %v", tt, header, err)
		}
	}
	if _, err := (SIM{}).password("c2hvcnQ="); err == nil {
		t.Error("a short nonce was accepted")
	}
}
