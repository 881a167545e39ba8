package server_test

import (
	"bufio"
	"fmt"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/hone/hone/services/edgedir/internal/edgetest"
)

// statusOfPart sends a signed request's head and the start of its body, and no more. It returns 0 if there is no answer.
func statusOfPart(in *instance, framing, part string) int {
	conn := edgetest.Must(net.Dial("tcp", in.Addr()))
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(edgetest.Patience))
	var head strings.Builder
	_ = sign(0, 0, "").Write(&head)
	fmt.Fprintf(conn, "POST /transports/ HTTP/1.1\r\nHost: edgedir\r\n%s%s\r\n\r\n%s", &head, framing, part)
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	if err != nil {
		return 0
	}
	defer response.Body.Close()
	return response.StatusCode
}

func TestBodyLimit(t *testing.T) {
	t.Parallel()
	in := start(t, "-max-body", "1000", "-timeout", "1h")
	edgetest.Equal(t, "declared, and not sent", statusOfPart(in, "Content-Length: 1001", ""), 413)
	edgetest.Equal(t, "chunked", statusOfPart(in, "Transfer-Encoding: chunked", "3e9\r\n"+strings.Repeat(" ", 1001)+"\r\n0\r\n\r\n"), 413)
	expect(t, in.signed(0, "POST /transports/", fmt.Sprintf("%-1000s", body(ab))), 201, "")
	expect(t, in.get("/security/nonces/"+key(0)), 200, `"next_nonce":0}`)
}

func TestSlowBodyTimesOut(t *testing.T) {
	t.Parallel()
	in := start(t, "-timeout", "200ms")
	// On a loaded machine the deadline can pass before even the head is read, and then there is no answer.
	edgetest.Eventually(t, "it answers 408", func() bool { return statusOfPart(in, "Content-Length: 100", "[") == 408 })
}

func TestRateLimitFlags(t *testing.T) {
	t.Parallel()
	in := start(t, "-rate", "0.001", "-burst", "1", "-trusted-proxies", "10.0.0.0/8, 127.0.0.1")
	for _, c := range []struct {
		client string
		status int
	}{{"192.0.2.1", 200}, {"192.0.2.1", 429}, {"192.0.2.2", 200}} {
		expect(t, in.send("GET /uptimes", http.Header{"X-Forwarded-For": {c.client}}, ""), c.status, "")
	}
}
