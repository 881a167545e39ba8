package server_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/hone/hone/services/edgedir/internal/client"
	"github.com/hone/hone/services/edgedir/internal/edgetest"
	"github.com/hone/hone/services/edgedir/internal/transport"
	"github.com/hone/hone/services/internal/testpeer"
)

// testRecordedExchange replays a conversation of Skywire's client with its server of 2025, and compares every answer byte for byte.
//
// That server answered 200 for an edge with no transports. Ours answers 404, as later ones do, which leaves the caller's
// nonce one behind the recording. From there on its requests are signed anew.
func testRecordedExchange(t *testing.T, in *instance) {
	var vectors struct {
		Keys     []struct{ Seed string }
		Exchange []struct {
			Step, Method, Path, Body string
			Headers                  map[string]string
			Status                   int
			Response                 string `json:"response_body"`
		}
	}
	err := json.Unmarshal(edgetest.Must(os.ReadFile(testpeer.Shared(t, "specs", "edgedir-vectors.json"))), &vectors)
	if err != nil || len(vectors.Exchange) == 0 {
		t.Fatalf("no exchange: %v", err)
	}
	signers := map[string]*transport.Signer{}
	for _, k := range vectors.Keys {
		signer := transport.SeededSigner(k.Seed)
		signers[signer.Key().String()] = signer
	}

	behind := map[string]uint64{}
	for _, step := range vectors.Exchange {
		caller, header := step.Headers["SW-Public"], http.Header{}
		for name, value := range step.Headers {
			header.Set(name, value)
		}
		if behind[caller] > 0 {
			nonce := edgetest.Must(strconv.ParseUint(step.Headers["SW-Nonce"], 10, 64))
			header = client.Sign(signers[caller], nonce-behind[caller], []byte(step.Body))
		}
		if edge := strings.TrimPrefix(step.Path, "/security/nonces/"); behind[edge] > 0 {
			const format = `{"edge":%q,"next_nonce":%d}` + "\n"
			var next uint64
			edgetest.Must(fmt.Sscanf(step.Response, format, &edge, &next))
			step.Response = fmt.Sprintf(format, edge, next-behind[edge])
		}
		if step.Response == "null\n" {
			step.Status, step.Response = http.StatusNotFound, notFound+"\n"
			behind[caller]++
		}
		got := in.send(step.Method+" "+step.Path, header, step.Body)
		edgetest.Equal(t, step.Step, fmt.Sprint(got.Status, " ", string(got.Body)), fmt.Sprint(step.Status, " ", step.Response))
	}
}
