package transport

import (
	"context"
	"net"
	"strings"
	"testing"

	"github.com/gobwas/ws"
)

func TestWebSocketFrames(t *testing.T) {
	server := start(t, Config{Protocol: WS}, newEcho())
	dial := func(protocols ...string) (net.Conn, error) {
		conn, _, _, err := ws.Dialer{Protocols: protocols}.Dial(context.Background(), "ws://"+server.LocalAddr().String())
		return conn, err
	}
	if _, err := dial("chat"); err == nil {
		t.Error("a client without the subprotocol sip was let in")
	}
	conn, err := dial("sip", "chat")
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	for _, frame := range []ws.Frame{
		ws.NewBinaryFrame([]byte(strings.Repeat("too long ", 9000))),
		ws.NewFrame(ws.OpText, false, []byte(ping[:9])),
		ws.NewPingFrame([]byte("there?")),
		ws.NewFrame(ws.OpContinuation, true, []byte(ping[9:])),
		ws.NewCloseFrame(nil),
	} {
		if err := ws.WriteFrame(conn, ws.MaskFrame(frame)); err != nil {
			t.Fatal(err)
		}
	}
	for _, want := range []ws.Frame{ws.NewPongFrame([]byte("there?")), ws.NewTextFrame([]byte("SIP/2.0 200")), ws.NewCloseFrame(nil)} {
		got, err := ws.ReadFrame(conn)
		if err != nil || got.Header.OpCode != want.Header.OpCode || !strings.HasPrefix(string(got.Payload), string(want.Payload)) {
			t.Fatalf("got %v %q, %v; want %v %q", got.Header.OpCode, got.Payload, err, want.Header.OpCode, want.Payload)
		}
	}
}
