package media

import (
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"
)

func TestParseSDP(t *testing.T) {
	d, _ := parseSDP("--part\r\nv=0\r\nc=IN IP4 127.0.0.2\r\nm=audio 0 RTP/AVP 0\r\nm=audio 4000 RTP/AVP 0\r\na=rtpmap:101 telephone-event/8000\r\n" +
		"m=video 4002/2 RTP/AVP 96\r\nc=IN IP6 ::1\r\nm=audio 5000 RTP/AVP 0\r\nc=IN IP4 127.0.0.9\r\n")
	if got := fmt.Sprint(d.addrs[Audio], d.addrs[Video], d.addrs[Image].Port(), d.events); got != "127.0.0.2:4000 [::1]:4002 0 101" {
		t.Error(got)
	}
}

func TestStreamOfAWAVFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.wav")
	if err := os.WriteFile(path, []byte("RIFF\x00\x00\x00\x00WAVEfmt \x01\x00\x00\x00?\x00data\x0f\x00\x00\x00abcdefghijklmnoLIST"), 0o666); err != nil {
		t.Fatal(err)
	}
	clip, err := LoadStream(path, 2, 97, "G729/8000")
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	var first []byte
	for p := range clip.packets() {
		if first == nil {
			first = slices.Clone(p.data)
		}
		order := binary.BigEndian
		got = append(got, fmt.Sprintf("%v %x +%d +%d %s", p.at, p.data[:2], order.Uint16(p.data[2:])-order.Uint16(first[2:]), order.Uint32(p.data[4:])-order.Uint32(first[4:]), p.data[12:]))
	}
	if want := []string{"0s 80e1 +0 +0 abcdefghijklmnoabcde", "20ms 8061 +1 +160 fghijklmnoabcdefghij"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if _, err := LoadCapture(path); err == nil {
		t.Error("took a WAV file for a capture")
	}
}

func TestDigits(t *testing.T) {
	var got []string
	for p := range (digits{"-#", 60 * time.Millisecond, 101}).packets() {
		got = append(got, fmt.Sprintf("%v %x", p.at, p.data[12:]))
	}
	if want := []string{"120ms 0b0a00a0", "140ms 0b0a0140", "160ms 0b8a01e0", "180ms 0b8a01e0", "200ms 0b8a01e0"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
