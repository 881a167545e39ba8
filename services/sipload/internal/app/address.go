package app

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strconv"
	"strings"

	"github.com/hone/hone/services/sipload/internal/transport"
)

// addresses are the command line's hosts, resolved.
type addresses struct {
	// remote is what keywords show, and destination where messages go. A server may have neither.
	remote, destination         netip.AddrPort
	remoteHost, destinationHost string
	// local is what keywords show, and bind what sockets are bound to.
	local, bind, media netip.Addr
	twin               netip.AddrPort
}

func (r *run) resolve() (err error) {
	o, a := r.options, &r.addresses
	if a.bind, err = transport.Resolve(o.LocalIP, netip.Addr{}); err != nil {
		return fmt.Errorf("-i: %w", err)
	}
	if a.destinationHost, a.destination, err = resolveHost(cmp.Or(o.SendTo, o.Remote), a.bind); err != nil {
		return err
	}
	switch client := r.scenario.IsClient(); {
	case client && !a.destination.IsValid():
		return errors.New("the scenario places calls: give the remote host, as in sipload -sn uac 127.0.0.1:5060")
	case o.SendTo != "" && (o.Remote != "" || !client):
		if a.remoteHost, a.remote, err = resolveHost(o.Remote, a.bind); err != nil {
			return err
		}
	default:
		a.remoteHost, a.remote = a.destinationHost, a.destination
	}
	if err := a.chooseLocal(r.scenario.IsClient()); err != nil {
		return err
	}
	if a.media, err = transport.Resolve(o.MediaIP, a.local); err != nil {
		return fmt.Errorf("-mi: %w", err)
	}
	a.media = cmp.Or(a.media, a.local)
	if r.scenario.UsesTwin() {
		_, a.twin, err = resolveHost(o.Twin, a.local)
	}
	return err
}

func (a *addresses) chooseLocal(client bool) error {
	to := a.destination
	switch {
	case a.bind.IsValid() && to.IsValid() && a.bind.Is4() != to.Addr().Is4():
		return fmt.Errorf("the local address %v and the remote address %v are not of one IP version", a.bind, to.Addr())
	case a.bind.IsValid() && !a.bind.IsUnspecified():
		a.local = a.bind
		return nil
	case to.IsValid():
		conn, err := net.DialUDP("udp", nil, net.UDPAddrFromAddrPort(to)) // asks for the route, and sends nothing
		if err != nil {
			return fmt.Errorf("no route to %v: %w", to, err)
		}
		defer conn.Close()
		a.local = conn.LocalAddr().(*net.UDPAddr).AddrPort().Addr().Unmap()
	default:
		a.local = primaryAddress(a.bind.Is6())
	}
	switch {
	case a.bind.IsValid():
	case client:
		a.bind = a.local
	case a.local.Is4():
		a.bind = netip.IPv4Unspecified()
	default:
		a.bind = netip.IPv6Unspecified()
	}
	return nil
}

// primaryAddress returns the first address at which other hosts might reach this one, or else loopback.
func primaryAddress(v6 bool) netip.Addr {
	addrs, _ := net.InterfaceAddrs()
	for _, addr := range addrs {
		if p, err := netip.ParsePrefix(addr.String()); err == nil && p.Addr().IsGlobalUnicast() && p.Addr().Is6() == v6 {
			return p.Addr()
		}
	}
	if v6 {
		return netip.IPv6Loopback()
	}
	return netip.AddrFrom4([4]byte{127, 0, 0, 1})
}

// resolveHost reads host[:port], where an IPv6 address needs brackets only before a port.
func resolveHost(text string, like netip.Addr) (host string, addr netip.AddrPort, err error) {
	if text == "" {
		return "", addr, nil
	}
	host, portText, err := net.SplitHostPort(text)
	if err != nil {
		host, portText = strings.Trim(text, "[]"), strconv.Itoa(sipPort)
	}
	port, err := strconv.ParseUint(portText, 10, 16)
	if err != nil || port == 0 || host == "" {
		return "", addr, fmt.Errorf("%q: want host or host:port, with a port from 1 to 65535", text)
	}
	ip, err := transport.Resolve(host, like)
	return host, netip.AddrPortFrom(ip, uint16(port)), err
}

// inURI formats an address as it stands in a SIP URI.
func inURI(ip netip.Addr) string {
	switch {
	case !ip.IsValid():
		return ""
	case ip.Is6():
		return "[" + ip.WithZone("").String() + "]"
	}
	return ip.String()
}
