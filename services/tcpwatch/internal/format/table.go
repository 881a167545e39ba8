package format

import (
	"net/netip"
	"strconv"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/hone/hone/services/tcpwatch/internal/record"
)

// tableColumns is what fits a terminal. A longer value pushes the rest of its line to the right.
var tableColumns = []struct {
	title string
	width int
	text  appendFunc
}{
	{"TIME", 9, func(b []byte, r *record.Row) []byte {
		return time.Unix(0, r.TimestampNs).UTC().AppendFormat(b, "15:04:05Z")
	}},
	{"NETNS", 12, func(b []byte, r *record.Row) []byte { return appendPrintable(b, r.Netns) }},
	{"STATE", 11, func(b []byte, r *record.Row) []byte { return appendState(b, r.InetDiagMsgState) }},
	{"LOCAL", 21, func(b []byte, r *record.Row) []byte {
		return netip.AddrPortFrom(address(r, r.InetDiagMsgSocketSource), uint16(r.InetDiagMsgSocketSourcePort)).AppendTo(b)
	}},
	{"PEER", 21, func(b []byte, r *record.Row) []byte {
		return netip.AddrPortFrom(address(r, r.InetDiagMsgSocketDestination), uint16(r.InetDiagMsgSocketDestinationPort)).AppendTo(b)
	}},
	{"CC", 5, func(b []byte, r *record.Row) []byte {
		return appendPrintable(appendAlgorithm(b, r), r.CongestionAlgorithmString)
	}},
	{"RTT_US", 7, func(b []byte, r *record.Row) []byte { return strconv.AppendUint(b, uint64(r.TcpInfoRtt), 10) }},
	{"CWND", 5, func(b []byte, r *record.Row) []byte { return strconv.AppendUint(b, uint64(r.TcpInfoSndCwnd), 10) }},
	{"RETRANS", 7, func(b []byte, r *record.Row) []byte { return strconv.AppendUint(b, uint64(r.TcpInfoTotalRetrans), 10) }},
	{"ACKED", 11, func(b []byte, r *record.Row) []byte { return strconv.AppendUint(b, r.TcpInfoBytesAcked, 10) }},
	{"RECEIVED", 0, func(b []byte, r *record.Row) []byte { return strconv.AppendUint(b, r.TcpInfoBytesReceived, 10) }},
}

func tableHeader() (b []byte) {
	for _, c := range tableColumns {
		b = endCell(append(b, c.title...), len(b), c.width)
	}
	b[len(b)-1] = '\n'
	return b
}

func appendTableRow(b []byte, r *record.Row) []byte {
	for _, c := range tableColumns {
		b = endCell(c.text(b, r), len(b), c.width)
	}
	b[len(b)-1] = '\n'
	return b
}

func endCell(b []byte, start, width int) []byte {
	if len(b) == start {
		b = append(b, '-')
	}
	for n := utf8.RuneCount(b[start:]); n < width; n++ {
		b = append(b, ' ')
	}
	return append(b, ' ')
}

// appendPrintable keeps a name from sending commands to the terminal.
func appendPrintable(b []byte, s string) []byte {
	for _, r := range s {
		if !unicode.IsPrint(r) {
			r = utf8.RuneError
		}
		b = utf8.AppendRune(b, r)
	}
	return b
}
