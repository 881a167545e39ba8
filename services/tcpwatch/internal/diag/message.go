package diag

import (
	"encoding/binary"
	"errors"
	"fmt"
	"syscall"

	"github.com/hone/hone/services/tcpwatch/internal/record"
)

const (
	headerLen     = 16 // struct nlmsghdr
	requestLen    = headerLen + 56
	socketLen     = 72 // struct inet_diag_msg
	attrHeaderLen = 4

	typeError  = 2
	typeDone   = 3
	typeSocket = 20 // SOCK_DIAG_BY_FAMILY

	flagsDump    = 0x301  // NLM_F_REQUEST | NLM_F_DUMP
	attrTypeMask = 0x3fff // without NLA_F_NESTED and NLA_F_NET_BYTEORDER
	protocolTCP  = 6

	// allStates is ESTABLISHED to NEW_SYN_RECV. The next bit would add sockets that are only bound, which have no statistics.
	allStates = 0x1ffe
)

// ErrMalformed is the error for a reply whose lengths do not add up.
var ErrMalformed = errors.New("malformed netlink reply")

// Request returns the message that asks for every TCP socket of a family.
func Request(family uint8, want Attributes) (req [requestLen]byte) {
	binary.NativeEndian.PutUint32(req[0:], requestLen)
	binary.NativeEndian.PutUint16(req[4:], typeSocket)
	binary.NativeEndian.PutUint16(req[6:], flagsDump)
	req[16], req[17], req[18] = family, protocolTCP, want.extensions()
	binary.NativeEndian.PutUint32(req[20:], allStates)
	return req
}

// Ends reports whether a packet is the last of its dump, and why the dump failed if it did.
func Ends(packet []byte) (bool, error) {
	for len(packet) > 0 {
		typ, body, rest, ok := nextMessage(packet)
		if !ok {
			return true, ErrMalformed
		}
		if typ == typeDone || typ == typeError {
			if errno := -int32(payload(body).u32(0)); errno != 0 {
				return true, fmt.Errorf("the kernel refused the dump (is the tcp_diag module available?): %w", syscall.Errno(errno))
			}
			return true, nil
		}
		packet = rest
	}
	return false, nil
}

// NextSocket returns the first socket's message in a packet, and what follows it. The message is nil if there is none.
func NextSocket(packet []byte) (message, rest []byte, err error) {
	for len(packet) > 0 {
		typ, body, rest, ok := nextMessage(packet)
		if !ok {
			return nil, nil, ErrMalformed
		}
		if typ == typeSocket {
			return body, rest, nil
		}
		packet = rest
	}
	return nil, nil, nil
}

func nextMessage(packet payload) (typ uint32, body, rest []byte, ok bool) {
	size := int(packet.u32(0))
	if size < headerLen || size > len(packet) {
		return 0, nil, nil, false
	}
	return packet.u16(4), packet[headerLen:size], packet[min(align(size), len(packet)):], true
}

// Decode fills a blank row from one socket's message. The row keeps no reference to the message.
func Decode(row *record.Row, message []byte, want Attributes) error {
	if len(message) < socketLen {
		return ErrMalformed
	}
	parseSocket(row, message[:socketLen])
	for rest := payload(message[socketLen:]); len(rest) > 0; {
		size, typ := int(rest.u16(0)), int(rest.u16(2)&attrTypeMask)
		if size < attrHeaderLen || size > len(rest) {
			return ErrMalformed
		}
		if want.has(typ) {
			attributes[typ].parse(row, rest[attrHeaderLen:size])
		}
		rest = rest[min(align(size), len(rest)):]
	}
	return nil
}

func align(n int) int { return (n + 3) &^ 3 }
