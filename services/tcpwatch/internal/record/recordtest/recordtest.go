// Package recordtest makes and reads rows for tests and benchmarks.
package recordtest

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"net/netip"
	"runtime/debug"
	"slices"
	"testing"

	"google.golang.org/protobuf/encoding/protodelim"

	"github.com/hone/hone/services/tcpwatch/internal/record"
)

// Fill makes a blank row the nth of a series of idle loopback connections that use BBR.
func Fill(r *record.Row, n int) *record.Row {
	r.SchemaVersion, r.DaemonVersion, r.TimestampNs = record.SchemaVersion, "v1.0.0", 1798192892129908991
	r.Hostname, r.Netns, r.NetnsInode = "web-17", "default", 4026531840
	r.RecordCounter, r.SocketFd, r.NetlinkerId = uint64(n%66), 7, uint64(n%4)
	r.InetDiagMsgFamily, r.InetDiagMsgState, r.TcpInfoState = record.FamilyIPv4, 1, 1
	r.InetDiagMsgSocketSourcePort, r.InetDiagMsgSocketDestinationPort = uint32(32768+n%28000), 443
	r.InetDiagMsgSocketSource = append(r.InetDiagMsgSocketSource, []byte{127, 1, byte(n >> 8), byte(n), 15: 0}...)
	r.InetDiagMsgSocketDestination = append(r.InetDiagMsgSocketDestination, []byte{127, 0, 0, 1, 15: 0}...)
	r.InetDiagMsgSocketCookie, r.InetDiagMsgInode = uint64(n+1), uint32(31000+n)
	r.TcpInfoOptions, r.TcpInfoSendScale, r.TcpInfoRcvScale, r.TcpInfoDeliveryRateAppLimited = 7, 10, 10, 1
	r.TcpInfoRto, r.TcpInfoAto, r.TcpInfoSndMss, r.TcpInfoRcvMss = 204000, 40000, 32768, 536
	r.TcpInfoLastDataSent, r.TcpInfoLastDataRecv, r.TcpInfoLastAckRecv = 2676, 2676, 2676
	r.TcpInfoPmtu, r.TcpInfoRcvSsthresh, r.TcpInfoRtt, r.TcpInfoRttVar = 65535, 65464, 19, 10
	r.TcpInfoSndSsthresh, r.TcpInfoSndCwnd, r.TcpInfoAdvMss, r.TcpInfoReordering = 1<<31-1, 11, 65464, 3
	r.TcpInfoRcvSpace, r.TcpInfoPacingRate, r.TcpInfoMaxPacingRate = 65464, 44593368770, 1<<64-1
	r.TcpInfoBytesAcked, r.TcpInfoBytesReceived, r.TcpInfoBytesSent, r.TcpInfoDelivered = 2, 1, 1, 2
	r.TcpInfoSegsOut, r.TcpInfoSegsIn, r.TcpInfoDataSegsIn, r.TcpInfoDataSegsOut = 2, 4, 1, 1
	r.TcpInfoMinRtt, r.TcpInfoDeliveryRate, r.TcpInfoSndWnd, r.TcpInfoRcvWnd = 6, 5461333333, 65536, 65536
	r.CongestionAlgorithmEnum = record.XtcpFlatRecord_CONGESTION_ALGORITHM_BBR1
	r.BbrInfoBwLo, r.BbrInfoBwHi, r.BbrInfoMinRtt, r.BbrInfoPacingGain, r.BbrInfoCwndGain = 1166364735, 1, 6, 739, 739
	r.SkMemInfoRcvBuf, r.SkMemInfoSndBuf, r.SockOpt, r.CGroup = 131072, 3939840, 18, 1
	return r
}

// Envelopes reads whole protobufList frames, with the protobuf library's own decoder.
func Envelopes(t testing.TB, frames []byte) (envelopes []*record.Envelope) {
	t.Helper()
	for r := bufio.NewReader(bytes.NewReader(frames)); ; {
		e := new(record.Envelope)
		if err := protodelim.UnmarshalFrom(r, e); errors.Is(err, io.EOF) {
			return envelopes
		} else if err != nil {
			t.Fatalf("frame %d: %v", len(envelopes), err)
		}
		envelopes = append(envelopes, e)
	}
}

// Rows returns the rows of whole protobufList frames.
func Rows(t testing.TB, frames []byte) (rows []*record.Row) {
	t.Helper()
	for _, e := range Envelopes(t, frames) {
		rows = append(rows, e.Row...)
	}
	return rows
}

// Ends returns a row's local and remote addresses.
func Ends(r *record.Row) (local, remote netip.AddrPort) {
	end := func(raw []byte, port uint32) netip.AddrPort {
		addr := netip.AddrFrom16([16]byte(raw))
		if r.InetDiagMsgFamily == record.FamilyIPv4 {
			addr = netip.AddrFrom4([4]byte(raw))
		}
		return netip.AddrPortFrom(addr, uint16(port))
	}
	return end(r.InetDiagMsgSocketSource, r.InetDiagMsgSocketSourcePort), end(r.InetDiagMsgSocketDestination, r.InetDiagMsgSocketDestinationPort)
}

// SkipIfRacing skips a test that counts allocations: under the race detector, pools drop what they are given at random.
func SkipIfRacing(t testing.TB) {
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("allocations are not counted under the race detector")
	}
}
