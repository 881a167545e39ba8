package dest

import (
	"context"
	"io"
	"log/slog"
	"net"
	"strings"
	"testing"
	"time"
)

func TestLossOverTCP(t *testing.T) {
	for name, c := range map[string]struct {
		peer func(net.Conn)
		lost bool
	}{
		"reads everything":     {func(conn net.Conn) { must(io.Copy(io.Discard, conn)) }, false},
		"reads a part":         {func(conn net.Conn) { must(conn.Read(make([]byte, 1))) }, true},
		"closes its side only": {func(conn net.Conn) { must(0, conn.(*net.TCPConn).CloseWrite()); must(io.Copy(io.Discard, conn)) }, false},
	} {
		l := must(net.Listen("tcp", "127.0.0.1:0"))
		defer l.Close()
		s := openSink(t, "tcp:"+l.Addr().String(), Options{}).(*socket)
		write(t, s, "rows")
		conn := must(l.Accept())
		go func() {
			defer conn.Close()
			c.peer(conn)
		}()
		if c.lost {
			eventually(t, "the reset", s.peer.hungUp)
		}
		if err := s.finish(t.Context()); (err != nil) != c.lost {
			t.Errorf("a peer that %s: got %v", name, err)
		}
		s.Close()
	}
}

func TestAPeerThatStallsLosesRows(t *testing.T) {
	l := must(net.Listen("tcp", "127.0.0.1:0"))
	defer l.Close()
	s := openSink(t, "tcp:"+l.Addr().String(), Options{}).(*socket)
	write(t, s, "rows")
	for err := error(nil); err == nil; {
		ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
		err = s.Write(ctx, make([]byte, 1<<20))
		cancel()
	}
	if s.takeLoss() == nil {
		t.Error("no loss was noted")
	}
}

func TestLossOverUDP(t *testing.T) {
	for name, c := range map[string]struct {
		closes    bool
		datagrams int
		want      string
	}{
		"keeps up":               {false, 1, ""},
		"has no room":            {false, 50, "no room for"},
		"closes before the last": {true, 1, "refused"},
	} {
		conn := must(net.ListenUDP("udp", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)}))
		defer conn.Close()
		must(0, conn.SetReadBuffer(32<<10))
		sink := openSink(t, "udp:"+conn.LocalAddr().String(), Options{})
		write(t, sink, "first")
		if c.closes {
			conn.Close()
		}
		log := new(strings.Builder)
		q := NewQueue(sink, QueueConfig{Bytes: 1 << 20, WriteTimeout: time.Minute, Log: slog.New(slog.NewTextHandler(log, nil))})
		for range c.datagrams {
			q.Put(time.Now().Add(time.Minute), make([]byte, 4000), 1)
		}
		if stats := closeWithin(q, time.Minute); (stats.Losses > 0) != (c.want != "") || stats.Losses > 0 && !strings.Contains(log.String(), c.want) {
			t.Errorf("a receiver that %s: got %+v and %s", name, stats, log)
		}
	}
}
