package media

import (
	"net/netip"
	"strconv"
	"strings"
)

// Medium is a kind of media stream.
type Medium int

// The media.
const (
	Audio Medium = iota
	Video
	Image
	NumMedia
)

// String returns the medium's name in SDP.
func (m Medium) String() string { return [...]string{"audio", "video", "image"}[m] }

// description is what playing needs from an SDP body.
type description struct {
	// addrs holds the first live stream of each medium. The port is 0 if there is none.
	addrs [NumMedia]netip.AddrPort
	// events is the payload type of 8 kHz telephone events, or 0.
	events int
}

// parseSDP reads a body, which may be one part of several. It reports whether it found any media line.
func parseSDP(body string) (d description, found bool) {
	var session netip.Addr
	var current *netip.AddrPort // the stream that a c= line would belong to
	for line := range strings.Lines(body) {
		fields := strings.Fields(line)
		switch {
		case len(fields) < 2:
		case strings.HasPrefix(line, "m="):
			found, current = true, d.add(fields[0][len("m="):], fields[1], session)
		case strings.HasPrefix(line, "c=") && len(fields) >= 3:
			text, _, _ := strings.Cut(fields[2], "/")
			addr, _ := netip.ParseAddr(strings.Trim(text, "[]"))
			if !found {
				session = addr
			} else if current != nil {
				*current = netip.AddrPortFrom(addr, current.Port())
			}
		case strings.EqualFold(fields[1], "telephone-event/8000"):
			d.events, _ = strconv.Atoi(strings.TrimPrefix(fields[0], "a=rtpmap:"))
		}
	}
	return d, found
}

func (d *description) add(name, portText string, addr netip.Addr) *netip.AddrPort {
	portText, _, _ = strings.Cut(portText, "/")
	port, err := strconv.ParseUint(portText, 10, 16)
	for medium := range NumMedia {
		if stream := &d.addrs[medium]; err == nil && name == medium.String() && stream.Port() == 0 {
			*stream = netip.AddrPortFrom(addr, uint16(port))
			return stream
		}
	}
	return nil
}
