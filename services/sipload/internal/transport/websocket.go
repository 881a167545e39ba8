package transport

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"time"
	"unicode/utf8"

	"github.com/gobwas/ws"
	"github.com/gobwas/ws/wsutil"

	"github.com/hone/hone/services/sipload/internal/sip"
)

// SIP over WebSocket (RFC 7118) puts each SIP message in a WebSocket message of its own.

const subprotocol = "sip"

// upgraded is a connection whose handshake may have read beyond its end.
type upgraded struct {
	net.Conn
	reader io.Reader
}

func (c upgraded) Read(p []byte) (int, error) { return c.reader.Read(p) }

func upgradeAsClient(conn net.Conn, host, path string) (net.Conn, error) {
	target, err := url.ParseRequestURI(path)
	if err != nil {
		return nil, err
	}
	target.Host = host
	ahead, handshake, err := ws.Dialer{Protocols: []string{subprotocol}}.Upgrade(conn, target)
	switch {
	case err != nil:
		return nil, err
	case handshake.Protocol != subprotocol:
		return nil, errors.New("the server does not offer the subprotocol sip")
	case ahead != nil:
		return upgraded{conn, ahead}, nil
	}
	return conn, nil
}

func upgradeAsServer(conn net.Conn) error {
	var offered bool
	upgrader := ws.Upgrader{
		Protocol: func(name []byte) bool {
			offered = string(name) == subprotocol
			return offered
		},
		OnBeforeUpgrade: func() (ws.HandshakeHeader, error) {
			if !offered {
				return nil, ws.RejectConnectionError(ws.RejectionStatus(400), ws.RejectionReason("the client does not offer the subprotocol sip"))
			}
			return ws.HandshakeHeaderString(""), nil
		},
	}
	timeout := time.AfterFunc(connectTimeout, func() { conn.Close() })
	defer timeout.Stop()
	if _, err := upgrader.Upgrade(conn); err != nil {
		return fmt.Errorf("WebSocket handshake with %v: %w", conn.RemoteAddr(), err)
	}
	return nil
}

// appendFrame appends a whole WebSocket message, as the given side must send it.
func appendFrame(dst []byte, side ws.State, op ws.OpCode, payload []byte) []byte {
	header := ws.Header{Fin: true, OpCode: op, Length: int64(len(payload)), Masked: side.ClientSide()}
	if header.Masked {
		header.Mask = ws.NewMask()
	}
	out := bytes.NewBuffer(dst)
	_ = ws.WriteHeader(out, header) // a Buffer takes every write
	dst = append(out.Bytes(), payload...)
	if header.Masked {
		ws.Cipher(dst[len(dst)-len(payload):], header.Mask, 0)
	}
	return dst
}

func opCodeFor(message []byte) ws.OpCode {
	if utf8.Valid(message) {
		return ws.OpText
	}
	return ws.OpBinary
}

// readFrames delivers messages until the connection ends.
func (s *stream) readFrames(source *clockedReader, from Peer) error {
	frames := &wsutil.Reader{Source: bufio.NewReaderSize(source, firstBuffer), State: s.side, OnIntermediate: s.onControlFrame}
	var message bytes.Buffer
	for {
		header, err := frames.NextFrame()
		if err != nil {
			return err
		}
		if header.OpCode.IsControl() {
			if err := s.onControlFrame(header, frames); err != nil {
				return err
			}
			continue
		}
		message.Reset()
		if _, err := message.ReadFrom(io.LimitReader(frames, sip.MaxSize+1)); err != nil {
			return err
		}
		s.network.handler.Receive(Packet{Data: message.Bytes(), From: from, At: source.at})
		if message.Len() > sip.MaxSize { // the Handler has refused it
			if err := frames.Discard(); err != nil {
				return err
			}
		}
	}
}

func (s *stream) onControlFrame(header ws.Header, body io.Reader) error {
	payload, err := io.ReadAll(body)
	switch {
	case err != nil:
		return err
	case header.OpCode == ws.OpClose:
		return io.EOF // the writer answers as it ends
	case header.OpCode == ws.OpPing:
		s.mu.Lock()
		defer s.mu.Unlock()
		if len(s.queue) <= maxQueue {
			s.queue = appendFrame(s.queue, s.side, ws.OpPong, payload)
			s.Flush()
		}
	}
	return nil
}

func appendCloseFrame(dst []byte, side ws.State) []byte {
	return appendFrame(dst, side, ws.OpClose, ws.NewCloseFrameBody(ws.StatusNormalClosure, ""))
}
