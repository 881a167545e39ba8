package main

import (
	"bytes"
	"fmt"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/gopacket/gopacket"
	"github.com/gopacket/gopacket/layers"
	"github.com/gopacket/gopacket/pcapgo"
)

// capture returns a pcap file of n small RTP packets, a millisecond apart.
func capture(n int) string {
	check := func(err error) {
		if err != nil {
			panic(err)
		}
	}
	var file bytes.Buffer
	w := pcapgo.NewWriter(&file)
	check(w.WriteFileHeader(65535, layers.LinkTypeEthernet))
	for i := range n {
		frame, mac, ip := gopacket.NewSerializeBuffer(), make(net.HardwareAddr, 6), net.IPv4(127, 0, 0, 1)
		check(gopacket.SerializeLayers(frame, gopacket.SerializeOptions{FixLengths: true},
			&layers.Ethernet{SrcMAC: mac, DstMAC: mac, EthernetType: layers.EthernetTypeIPv4},
			&layers.IPv4{Version: 4, Protocol: layers.IPProtocolUDP, SrcIP: ip, DstIP: ip},
			&layers.UDP{SrcPort: 4000, DstPort: 4002},
			gopacket.Payload(fmt.Appendf(nil, "\x80\x08%030d", i))))
		size := len(frame.Bytes())
		check(w.WritePacket(gopacket.CaptureInfo{Timestamp: time.UnixMilli(int64(1000 + i)), CaptureLength: size, Length: size}, frame.Bytes()))
	}
	return file.String()
}

func TestMediaIsPlayedAndEchoed(t *testing.T) {
	t.Parallel()
	for name, tt := range map[string]struct {
		action  string
		packets int64
	}{
		"pcap":   {fmt.Sprintf(`play_pcap_audio="%s"`, writeFile(t, "a.pcap", capture(12))), 12},
		"stream": {fmt.Sprintf(`rtp_stream="%s,2,0"`, writeFile(t, "a.raw", strings.Repeat("x", 480))), 6},
		"dtmf":   {`play_dtmf="1#,60"`, 10},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			text := strings.Replace(builtin(t, "uac"), "<pause/>", `<nop><action><exec `+strings.ReplaceAll(tt.action, `\`, "/")+`/></action></nop><pause/>`, 1)
			text = strings.ReplaceAll(text, "[media_port]", "[auto_media_port]")
			_, addr := sipload(t).serve(t, "u1", "-sn", "uas", "-rtp_echo")
			metrics, control := fmt.Sprint(loopback, ":", freePort(t)), freePort(t)
			client := sipload(t).start(t, "-sf", writeFile(t, "media.xml", text), addr, "-m", 1, "-d", "10m", "-metrics-addr", metrics, "-cp", control, "-summary_json", "-")
			for _, direction := range []string{"received", "sent"} { // an echo can be counted before its packet
				want := fmt.Sprintf("sipload_rtp_packets_total{direction=%q} %d\n", direction, tt.packets)
				client.eventually("count every packet "+direction, func() bool { return strings.Contains(get(metrics, "/metrics"), want) })
			}
			command(t, control, "Q")
			if got := client.summary().Media; got.Sent != tt.packets || got.Received != tt.packets {
				t.Errorf("got %+v, want %d packets each way", got, tt.packets)
			}
		})
	}
}

func TestBuiltinWithMediaNeedsNoFiles(t *testing.T) {
	t.Parallel()
	_, addr := sipload(t).serve(t, "u1", "-sn", "uas", "-rtp_echo")
	s := sipload(t).start(t, "-sn", "uac_pcap", addr, "-m", 1, "-r", 1000, "-summary_json", "-").wantExit(0).summary()
	if s.Media.Sent < 100 || s.Media.Sent > 350+9 || s.Media.Received == 0 { // a slow machine plays less before the call ends
		t.Errorf("got %+v, want 7 seconds of audio and a key", s.Media)
	}
}
