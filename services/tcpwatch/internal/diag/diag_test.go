package diag

import (
	"bytes"
	"encoding/binary"
	"errors"
	"maps"
	"slices"
	"strings"
	"syscall"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/hone/hone/services/tcpwatch/internal/record"
)

var all, _ = ParseAttributes("all")

func pack(values ...any) (b []byte) {
	for _, v := range values {
		var err error
		if b, err = binary.Append(b, binary.NativeEndian, v); err != nil {
			panic(err)
		}
	}
	return b
}

func pad(b []byte) []byte { return append(b, make([]byte, align(len(b))-len(b))...) }

func attribute(typ int, data []byte) []byte { return pad(pack(uint16(4+len(data)), uint16(typ), data)) }

func netlink(typ uint16, body []byte) []byte {
	return pad(pack(uint32(16+len(body)), typ, [10]byte{}, body))
}

func socket(attrs ...[]byte) []byte {
	return pack([]byte{2, 1, 3, 4, 0x1f, 0x90, 0x01, 0xbb}, [16]byte{127, 1, 2, 3}, [16]byte{10, 0, 0, 9},
		[]uint32{5, 6, 7, 8, 9, 10, 11, 12}, slices.Concat(attrs...))
}

func decode(t *testing.T, message []byte, want Attributes) *record.Row {
	t.Helper()
	row := new(record.Row)
	if err := Decode(row, message, want); err != nil {
		t.Fatal(err)
	}
	return row
}

// numbers returns the numeric fields that attributes have set.
func numbers(row *record.Row) map[string]uint64 {
	set := make(map[string]uint64)
	for _, f := range record.Fields {
		if f.Number != nil && !f.IsZero(row) && !strings.HasPrefix(f.Name, "inet_diag_msg_") {
			set[f.Name] = f.Number(row)
		}
	}
	return set
}

func countUp(prefix, names string) map[string]uint64 {
	set := make(map[string]uint64)
	for i, name := range strings.Fields(names) {
		set[prefix+name] = uint64(i + 1)
	}
	return set
}

var samples = []struct {
	name string
	typ  int
	data []byte
	want map[string]uint64
}{
	{"meminfo", 1, pack([]uint32{1, 2, 3, 4}), countUp("mem_info_", "rmem wmem fmem tmem")},
	{"info", 2, []byte{1, 2, 3, 4, 5, 6, 279: 0}, countUp("tcp_info_", "state ca_state retransmits probes backoff options")},
	{"vegas", 3, pack([]uint32{1, 2, 3, 4}), countUp("vegas_info_", "enabled rtt_cnt rtt min_rtt")},
	{"cong", 4, []byte("cubic\x00"), countUp("", "congestion_algorithm_enum")},
	{"tos", 5, []byte{1}, countUp("", "type_of_service")},
	{"tc", 6, []byte{1}, countUp("", "traffic_class")},
	{"skmem", 7, pack([]uint32{1, 2, 3, 4, 5, 6, 7, 8, 9}),
		countUp("sk_mem_info_", "rmem_alloc rcv_buf wmem_alloc snd_buf fwd_alloc wmem_queued optmem backlog drops")},
	{"shut", 8, []byte{1}, countUp("", "shutdown_state")},
	{"dctcp", 9, pack([]uint16{1, 2}, []uint32{3, 4, 5}), countUp("dctcp_info_", "enabled ce_state alpha ab_ecn ab_tot")},
	{"bbr", 16, pack([]uint32{1, 2, 3, 4, 5}), countUp("bbr_info_", "bw_lo bw_hi min_rtt pacing_gain cwnd_gain")},
	{"classid", 17, pack(uint32(0x100001)), map[string]uint64{"class_id": 0x100001}},
	{"cgroup", 21, pack(uint64(1<<40 + 1)), map[string]uint64{"c_group": 1<<40 + 1}},
	{"sockopt", 22, pack(uint16(0x112)), map[string]uint64{"sock_opt": 0x112}},
}

// fullSocket has every attribute, and some that are unknown.
func fullSocket() []byte {
	attrs := [][]byte{attribute(15, pack(uint32(9))), attribute(0, nil), attribute(0x8000|900, []byte("later"))}
	for _, s := range samples {
		attrs = append(attrs, attribute(s.typ, s.data))
	}
	return socket(attrs...)
}

func TestSocketIsCopiedOutOfTheBuffer(t *testing.T) {
	message := socket()
	got := decode(t, message, all)
	clear(message)
	want := &record.Row{
		InetDiagMsgFamily: 2, InetDiagMsgState: 1, InetDiagMsgTimer: 3, InetDiagMsgRetrans: 4,
		InetDiagMsgSocketSourcePort: 8080, InetDiagMsgSocketDestinationPort: 443,
		InetDiagMsgSocketSource: []byte{127, 1, 2, 3, 15: 0}, InetDiagMsgSocketDestination: []byte{10, 0, 0, 9, 15: 0},
		InetDiagMsgSocketInterface: 5, InetDiagMsgSocketCookie: 7<<32 | 6,
		InetDiagMsgExpires: 8, InetDiagMsgRqueue: 9, InetDiagMsgWqueue: 10, InetDiagMsgUid: 11, InetDiagMsgInode: 12,
	}
	if !proto.Equal(got, want) {
		t.Errorf("got %v\nwant %v", got, want)
	}
}

func TestEachAttributeIsDecodedOnlyWhenChosen(t *testing.T) {
	for _, s := range samples {
		want, err := ParseAttributes(s.name)
		if err != nil {
			t.Fatal(err)
		}
		if got := numbers(decode(t, fullSocket(), want)); !maps.Equal(got, s.want) {
			t.Errorf("%s: got %v, want %v", s.name, got, s.want)
		}
	}
}

func TestCongestionAlgorithms(t *testing.T) {
	for name, want := range map[string]struct {
		enum int32
		text string
	}{
		"cubic": {1, ""}, "dctcp": {2, ""}, "vegas": {3, ""}, "prague": {4, ""}, "bbr": {5, ""}, "bbr2": {6, ""}, "bbr3": {7, ""},
		"reno": {0, "reno"}, "bbrplus": {0, "bbrplus"}, "\xff": {0, ""},
	} {
		row := decode(t, socket(attribute(attrCong, []byte(name+"\x00junk"))), all)
		if int32(row.CongestionAlgorithmEnum) != want.enum || row.CongestionAlgorithmString != want.text {
			t.Errorf("%q: got %v and %q, want %v", name, row.CongestionAlgorithmEnum, row.CongestionAlgorithmString, want)
		}
	}
}

func TestRequest(t *testing.T) {
	for list, mask := range map[string]byte{
		"default": 254, "all": 255, "": 0, "default,meminfo": 255, "info, cong": 10, "bbr": 4, "dctcp": 4, "classid": 32, "cgroup,sockopt": 0,
	} {
		want, err := ParseAttributes(list)
		if err != nil {
			t.Fatal(err)
		}
		expected := pack(uint32(72), uint16(20), uint16(0x301), [8]byte{}, []byte{10, 6, mask, 0}, uint32(0x1ffe), [48]byte{})
		if got := Request(record.FamilyIPv6, want); !bytes.Equal(got[:], expected) {
			t.Errorf("%q: got %x, want %x", list, got, expected)
		}
	}
}

func TestEnds(t *testing.T) {
	one := netlink(typeSocket, socket())
	for name, tc := range map[string]struct {
		packet []byte
		ends   bool
		err    error
	}{
		"sockets":            {slices.Concat(one, one), false, nil},
		"done after sockets": {slices.Concat(one, netlink(typeDone, pack(int32(0)))), true, nil},
		"done with an error": {netlink(typeDone, pack(int32(-2))), true, syscall.Errno(2)},
		"error":              {netlink(typeError, pack(int32(-22), [16]byte{})), true, syscall.Errno(22)},
		"cut short":          {one[:len(one)-1], true, ErrMalformed},
		"length of zero":     {make([]byte, 32), true, ErrMalformed},
	} {
		if ends, err := Ends(tc.packet); ends != tc.ends || !errors.Is(err, tc.err) {
			t.Errorf("%s: got %v, %v; want %v, %v", name, ends, err, tc.ends, tc.err)
		}
	}
}

func TestMalformedSocket(t *testing.T) {
	for name, message := range map[string][]byte{
		"short":               socket()[:71],
		"attribute too long":  socket(pack(uint16(200), uint16(2), uint32(0))),
		"attribute too short": socket(pack(uint16(3), uint16(2))),
	} {
		if err := Decode(new(record.Row), message, all); !errors.Is(err, ErrMalformed) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(slices.Concat(netlink(typeSocket, fullSocket()), netlink(typeSocket, socket()), netlink(typeDone, pack(int32(0)))), uint32(all))
	f.Add(netlink(typeError, pack(int32(-1))), uint32(0))
	f.Fuzz(func(t *testing.T, packet []byte, want uint32) {
		_, _ = Ends(packet)
		for {
			message, rest, _ := NextSocket(packet)
			if message == nil {
				return
			}
			packet = rest
			row := new(record.Row)
			if Decode(row, message, Attributes(want)&all) != nil {
				continue
			}
			wire, err := proto.Marshal(row)
			back := new(record.Row)
			if err := errors.Join(err, proto.Unmarshal(wire, back)); err != nil || !proto.Equal(row, back) {
				t.Fatalf("%v does not survive marshalling: %v", row, err)
			}
			if len(row.InetDiagMsgSocketSource) != 16 || len(row.InetDiagMsgSocketDestination) != 16 {
				t.Fatalf("the addresses of %v are not 16 bytes long", row)
			}
		}
	})
}

func BenchmarkParse(b *testing.B) {
	run := func(name string, parse func(*record.Row, payload), data []byte) {
		b.Run(name, func(b *testing.B) {
			row := new(record.Row)
			b.ReportAllocs()
			for b.Loop() {
				parse(row, data)
			}
		})
	}
	run("socket", parseSocket, socket())
	for _, s := range samples {
		run(s.name, attributes[s.typ].parse, s.data)
	}
	run("cong-unlisted", parseCongestion, []byte("reno\x00"))
}

func BenchmarkDecode(b *testing.B) {
	packet, row := netlink(typeSocket, fullSocket()), new(record.Row)
	b.ReportAllocs()
	for b.Loop() {
		message, _, _ := NextSocket(packet)
		if err := Decode(row, message, all); err != nil {
			b.Fatal(err)
		}
	}
}
