package diag

import (
	"bytes"
	"encoding/binary"
	"unicode/utf8"
	"unique"

	"golang.org/x/sys/cpu"

	"github.com/hone/hone/services/tcpwatch/internal/record"
)

// A payload is a kernel structure in host byte order. Kernels grow these at the end,
// so a field that does not fit reads as zero, and an unknown tail is never looked at.
type payload []byte

func (p payload) u8(at int) uint32 {
	if len(p) < at+1 {
		return 0
	}
	return uint32(p[at])
}

func (p payload) u16(at int) uint32 {
	if len(p) < at+2 {
		return 0
	}
	return uint32(binary.NativeEndian.Uint16(p[at : at+2]))
}

func (p payload) u32(at int) uint32 {
	if len(p) < at+4 {
		return 0
	}
	return binary.NativeEndian.Uint32(p[at : at+4])
}

func (p payload) u64(at int) uint64 {
	if len(p) < at+8 {
		return 0
	}
	return binary.NativeEndian.Uint64(p[at : at+8])
}

// bits reads a C bit field that is declared after skip other bits of its byte.
func (p payload) bits(at, skip, width int) uint32 {
	if cpu.IsBigEndian {
		skip = 8 - skip - width
	}
	return p.u8(at) >> skip & (1<<width - 1)
}

func parseSocket(r *record.Row, p payload) {
	r.InetDiagMsgFamily = p.u8(0)
	r.InetDiagMsgState = p.u8(1)
	r.InetDiagMsgTimer = p.u8(2)
	r.InetDiagMsgRetrans = p.u8(3)
	r.InetDiagMsgSocketSourcePort = uint32(binary.BigEndian.Uint16(p[4:]))
	r.InetDiagMsgSocketDestinationPort = uint32(binary.BigEndian.Uint16(p[6:]))
	// The addresses are copied: the read buffer is reused long before the row is written.
	r.InetDiagMsgSocketSource = append(r.InetDiagMsgSocketSource[:0], p[8:24]...)
	r.InetDiagMsgSocketDestination = append(r.InetDiagMsgSocketDestination[:0], p[24:40]...)
	r.InetDiagMsgSocketInterface = p.u32(40)
	r.InetDiagMsgSocketCookie = uint64(p.u32(44)) | uint64(p.u32(48))<<32
	r.InetDiagMsgExpires = p.u32(52)
	r.InetDiagMsgRqueue = p.u32(56)
	r.InetDiagMsgWqueue = p.u32(60)
	r.InetDiagMsgUid = p.u32(64)
	r.InetDiagMsgInode = p.u32(68)
}

func parseTCPInfo(r *record.Row, p payload) {
	r.TcpInfoState = p.u8(0)
	r.TcpInfoCaState = p.u8(1)
	r.TcpInfoRetransmits = p.u8(2)
	r.TcpInfoProbes = p.u8(3)
	r.TcpInfoBackoff = p.u8(4)
	r.TcpInfoOptions = p.u8(5)
	r.TcpInfoSendScale = p.bits(6, 0, 4)
	r.TcpInfoRcvScale = p.bits(6, 4, 4)
	r.TcpInfoDeliveryRateAppLimited = p.bits(7, 0, 1)
	r.TcpInfoFastOpenClientFailed = p.bits(7, 1, 2)
	r.TcpInfoRto = p.u32(8)
	r.TcpInfoAto = p.u32(12)
	r.TcpInfoSndMss = p.u32(16)
	r.TcpInfoRcvMss = p.u32(20)
	r.TcpInfoUnacked = p.u32(24)
	r.TcpInfoSacked = p.u32(28)
	r.TcpInfoLost = p.u32(32)
	r.TcpInfoRetrans = p.u32(36)
	r.TcpInfoFackets = p.u32(40)
	r.TcpInfoLastDataSent = p.u32(44)
	r.TcpInfoLastAckSent = p.u32(48)
	r.TcpInfoLastDataRecv = p.u32(52)
	r.TcpInfoLastAckRecv = p.u32(56)
	r.TcpInfoPmtu = p.u32(60)
	r.TcpInfoRcvSsthresh = p.u32(64)
	r.TcpInfoRtt = p.u32(68)
	r.TcpInfoRttVar = p.u32(72)
	r.TcpInfoSndSsthresh = p.u32(76)
	r.TcpInfoSndCwnd = p.u32(80)
	r.TcpInfoAdvMss = p.u32(84)
	r.TcpInfoReordering = p.u32(88)
	r.TcpInfoRcvRtt = p.u32(92)
	r.TcpInfoRcvSpace = p.u32(96)
	r.TcpInfoTotalRetrans = p.u32(100)
	r.TcpInfoPacingRate = p.u64(104)
	r.TcpInfoMaxPacingRate = p.u64(112)
	r.TcpInfoBytesAcked = p.u64(120)
	r.TcpInfoBytesReceived = p.u64(128)
	r.TcpInfoSegsOut = p.u32(136)
	r.TcpInfoSegsIn = p.u32(140)
	r.TcpInfoNotSentBytes = p.u32(144)
	r.TcpInfoMinRtt = p.u32(148)
	r.TcpInfoDataSegsIn = p.u32(152)
	r.TcpInfoDataSegsOut = p.u32(156)
	r.TcpInfoDeliveryRate = p.u64(160)
	r.TcpInfoBusyTime = p.u64(168)
	r.TcpInfoRwndLimited = p.u64(176)
	r.TcpInfoSndbufLimited = p.u64(184)
	r.TcpInfoDelivered = p.u32(192)
	r.TcpInfoDeliveredCe = p.u32(196)
	r.TcpInfoBytesSent = p.u64(200)
	r.TcpInfoBytesRetrans = p.u64(208)
	r.TcpInfoDsackDups = p.u32(216)
	r.TcpInfoReordSeen = p.u32(220)
	r.TcpInfoRcvOoopack = p.u32(224)
	r.TcpInfoSndWnd = p.u32(228)
	r.TcpInfoRcvWnd = p.u32(232)
	r.TcpInfoRehash = p.u32(236)
	r.TcpInfoTotalRto = p.u16(240)
	r.TcpInfoTotalRtoRecoveries = p.u16(242)
	r.TcpInfoTotalRtoTime = p.u32(244)
}

func parseCongestion(r *record.Row, p payload) {
	name, _, _ := bytes.Cut(p, []byte{0})
	switch string(name) {
	case "cubic":
		r.CongestionAlgorithmEnum = record.XtcpFlatRecord_CONGESTION_ALGORITHM_CUBIC
	case "dctcp":
		r.CongestionAlgorithmEnum = record.XtcpFlatRecord_CONGESTION_ALGORITHM_DCTCP
	case "vegas":
		r.CongestionAlgorithmEnum = record.XtcpFlatRecord_CONGESTION_ALGORITHM_VEGAS
	case "prague":
		r.CongestionAlgorithmEnum = record.XtcpFlatRecord_CONGESTION_ALGORITHM_PRAGUE
	case "bbr", "bbr1":
		r.CongestionAlgorithmEnum = record.XtcpFlatRecord_CONGESTION_ALGORITHM_BBR1
	case "bbr2":
		r.CongestionAlgorithmEnum = record.XtcpFlatRecord_CONGESTION_ALGORITHM_BBR2
	case "bbr3":
		r.CongestionAlgorithmEnum = record.XtcpFlatRecord_CONGESTION_ALGORITHM_BBR3
	default:
		// Interning spares an allocation for each socket. A protobuf string must be UTF-8.
		if utf8.Valid(name) {
			r.CongestionAlgorithmString = unique.Make(string(name)).Value()
		}
	}
}

func parseMemInfo(r *record.Row, p payload) {
	r.MemInfoRmem = p.u32(0)
	r.MemInfoWmem = p.u32(4)
	r.MemInfoFmem = p.u32(8)
	r.MemInfoTmem = p.u32(12)
}

func parseSkMem(r *record.Row, p payload) {
	r.SkMemInfoRmemAlloc = p.u32(0)
	r.SkMemInfoRcvBuf = p.u32(4)
	r.SkMemInfoWmemAlloc = p.u32(8)
	r.SkMemInfoSndBuf = p.u32(12)
	r.SkMemInfoFwdAlloc = p.u32(16)
	r.SkMemInfoWmemQueued = p.u32(20)
	r.SkMemInfoOptmem = p.u32(24)
	r.SkMemInfoBacklog = p.u32(28)
	r.SkMemInfoDrops = p.u32(32)
}

func parseVegas(r *record.Row, p payload) {
	r.VegasInfoEnabled = p.u32(0)
	r.VegasInfoRttCnt = p.u32(4)
	r.VegasInfoRtt = p.u32(8)
	r.VegasInfoMinRtt = p.u32(12)
}

func parseDCTCP(r *record.Row, p payload) {
	r.DctcpInfoEnabled = p.u16(0)
	r.DctcpInfoCeState = p.u16(2)
	r.DctcpInfoAlpha = p.u32(4)
	r.DctcpInfoAbEcn = p.u32(8)
	r.DctcpInfoAbTot = p.u32(12)
}

func parseBBR(r *record.Row, p payload) {
	r.BbrInfoBwLo = p.u32(0)
	r.BbrInfoBwHi = p.u32(4)
	r.BbrInfoMinRtt = p.u32(8)
	r.BbrInfoPacingGain = p.u32(12)
	r.BbrInfoCwndGain = p.u32(16)
}

func parseTOS(r *record.Row, p payload)          { r.TypeOfService = p.u8(0) }
func parseTrafficClass(r *record.Row, p payload) { r.TrafficClass = p.u8(0) }
func parseShutdown(r *record.Row, p payload)     { r.ShutdownState = p.u8(0) }
func parseClassID(r *record.Row, p payload)      { r.ClassId = p.u32(0) }
func parseCgroup(r *record.Row, p payload)       { r.CGroup = p.u64(0) }
func parseSockOpt(r *record.Row, p payload)      { r.SockOpt = p.u16(0) }
