package diag

import (
	"bytes"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/sys/cpu"
	"golang.org/x/sys/unix"
)

// unix.TCPInfo is generated from the kernel's header, so it is an independent source of the offsets.
func TestTCPInfoOfAnyLength(t *testing.T) {
	data := make([]byte, 300)
	for i := range data {
		data[i] = byte(i%251 + 1)
	}
	plain := strings.NewReplacer("_", "")
	layout := reflect.TypeFor[unix.TCPInfo]()
	for length := range len(data) {
		got := make(map[string]uint64)
		for name, value := range numbers(decode(t, socket(attribute(attrInfo, data[:length])), all)) {
			got[plain.Replace(strings.TrimPrefix(name, "tcp_info_"))] = value
		}
		for f := range layout.Fields() {
			start, end := int(f.Offset), int(f.Offset+f.Type.Size())
			if !f.IsExported() || end > 248 {
				continue
			}
			var want uint64
			if end <= length {
				p := payload(data[start:end])
				want = max(p.u64(0), uint64(max(p.u32(0), p.u16(0), p.u8(0))))
			}
			if value := got[plain.Replace(strings.ToLower(f.Name))]; value != want {
				t.Fatalf("with %d bytes, %s = %d, want %d", length, f.Name, value, want)
			}
		}
	}
}

func TestTCPInfoBitFields(t *testing.T) {
	bits := []byte{0xa7, 0b101}
	if cpu.IsBigEndian {
		bits = []byte{0x7a, 0b1100_0000}
	}
	r := decode(t, socket(attribute(attrInfo, append(bytes.Repeat([]byte{0}, 6), bits...))), all)
	if r.TcpInfoSendScale != 7 || r.TcpInfoRcvScale != 10 || r.TcpInfoDeliveryRateAppLimited != 1 || r.TcpInfoFastOpenClientFailed != 2 {
		t.Errorf("got %v", numbers(r))
	}
}
