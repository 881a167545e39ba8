package engine

import (
	"errors"
	"fmt"
	"net/netip"
	"strconv"
	"strings"

	"github.com/hone/hone/services/sipload/internal/scenario"
	"github.com/hone/hone/services/sipload/internal/transport"
)

// setDestination sends the rest of the call elsewhere. On a stream, that takes a connection of its own.
func (c *call) setDestination(a scenario.SetDestination) error {
	l := c.loop
	run, protocol := &l.cfg.Keywords, c.expand(a.Protocol)
	if !strings.EqualFold(protocol, run.Transport) && !strings.EqualFold(protocol, run.URITransport()) {
		return fmt.Errorf("a call cannot change its protocol from %s to %q", run.Transport, protocol)
	}
	host, portText := strings.Trim(c.expand(a.Host), "[] "), strings.TrimSpace(c.expand(a.Port))
	port, err := strconv.ParseFloat(portText, 64) // a number in a variable has decimals
	if err != nil || !(1 <= port && port <= 65535) {
		return fmt.Errorf("%q is not a port", portText)
	}
	ip, err := l.resolve(host)
	if err != nil {
		return err
	}
	to := netip.AddrPortFrom(ip, uint16(port))
	c.redirected = true
	switch {
	case l.cfg.Reliable && to != c.peer.Addr:
		if c.private {
			c.peer.Conn.Close()
		}
		c.setPeer(transport.Peer{Conn: l.cfg.Network.Connect(host, to), Addr: to})
		c.private = true
	case !l.cfg.Reliable && c.connect():
		c.peer.Addr = to
	}
	return nil
}

type resolved struct {
	ip  netip.Addr
	err error
}

// resolve looks a name up only once, as the loop must wait for the answer.
func (l *loop) resolve(host string) (netip.Addr, error) {
	if ip, err := netip.ParseAddr(host); err == nil {
		return ip.Unmap(), nil
	}
	if host == "" {
		return netip.Addr{}, errors.New("the host is empty")
	}
	r, ok := l.hosts[host]
	if !ok {
		local, _ := netip.ParseAddr(strings.Trim(l.cfg.Keywords.LocalIP, "[]"))
		r.ip, r.err = transport.Resolve(host, local)
		l.hosts[host] = r
	}
	return r.ip, r.err
}
