package media

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"iter"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/hone/hone/services/sipload/internal/textfile"
)

const maxFileSize = 256 << 20

// Clip is something to play. Any number of calls may play one at the same time.
type Clip interface {
	// packets yields the datagrams in order. Each is valid until the next.
	packets() iter.Seq[packet]
}

type packet struct {
	at   time.Duration // since the clip began
	data []byte
	rtcp bool
}

// codec says how raw audio is cut into packets. All of these count 8,000 ticks a second.
type codec struct {
	name     string
	payload  int
	size     int
	interval time.Duration
}

const tick = time.Second / 8000

var codecs = []codec{
	{"PCMU", 0, 160, 20 * time.Millisecond},
	{"GSM", 3, 33, 20 * time.Millisecond},
	{"PCMA", 8, 160, 20 * time.Millisecond},
	{"G722", 9, 160, 20 * time.Millisecond},
	{"CN", 13, 1, 150 * time.Millisecond},
	{"G729", 18, 20, 20 * time.Millisecond},
	{"iLBC", 98, 50, 30 * time.Millisecond},
}

// stream is raw audio, cut into RTP packets as it is played.
type stream struct {
	codec
	audio []byte
	loops int
}

// LoadStream reads raw audio, or the samples of a WAV file, to be played loops times
// (for ever if negative). The codec is known by name, such as "PCMA/8000", or else by its payload type.
func LoadStream(path string, loops, payload int, name string) (Clip, error) {
	name, _, _ = strings.Cut(strings.TrimSpace(name), "/")
	i := slices.IndexFunc(codecs, func(c codec) bool {
		return strings.EqualFold(c.name, name) || name == "" && c.payload == payload
	})
	if i < 0 || payload < 0 || payload > 127 {
		return nil, fmt.Errorf("payload type %d %s is not supported; use PCMU, PCMA, G722, G729, GSM, CN or iLBC", payload, name)
	}
	data, err := textfile.ReadBytes(path, maxFileSize)
	if err != nil {
		return nil, err
	}
	s := &stream{codecs[i], samples(data), loops}
	s.payload = payload
	return s, nil
}

// samples returns the data chunk of a WAV file, and any other file whole.
func samples(file []byte) []byte {
	if len(file) < 12 || string(file[:4]) != "RIFF" || string(file[8:12]) != "WAVE" {
		return file
	}
	for rest := file[12:]; len(rest) >= 8; {
		body := rest[8:]
		size := int(min(uint64(binary.LittleEndian.Uint32(rest[4:])), uint64(len(body))))
		if bytes.HasPrefix(rest, []byte("data")) {
			return body[:size]
		}
		rest = body[min(size+size%2, len(body)):]
	}
	return nil
}

func (s *stream) packets() iter.Seq[packet] {
	return func(yield func(packet) bool) {
		rtp := newSource(s.payload)
		var data []byte
		for n := 0; len(s.audio) > 0 && (s.loops < 0 || n*s.size < s.loops*len(s.audio)); n++ {
			at := time.Duration(n) * s.interval
			data = rtp.appendHeader(data[:0], at, n == 0)
			for pos, need := n*s.size%len(s.audio), s.size; need > 0; pos = 0 {
				part := s.audio[pos:min(pos+need, len(s.audio))]
				data, need = append(data, part...), need-len(part)
			}
			if !yield(packet{at: at, data: data}) {
				return
			}
		}
	}
}

// Tone returns a 1 kHz tone in A-law.
func Tone(length time.Duration) Clip {
	period := []byte{0x34, 0x21, 0x21, 0x34, 0xB4, 0xA1, 0xA1, 0xB4} // the digital milliwatt of G.711
	pcma := codecs[slices.IndexFunc(codecs, func(c codec) bool { return c.name == "PCMA" })]
	return &stream{pcma, period, int(length/tick) / len(period)}
}

// Digits returns DTMF with the given payload type.
func Digits(keys string, length time.Duration, payload int) Clip {
	return digits{keys, length, payload}
}

// digits is DTMF as telephone events (RFC 4733).
type digits struct {
	keys    string
	length  time.Duration
	payload int
}

func (d digits) packets() iter.Seq[packet] {
	const (
		interval = 20 * time.Millisecond
		volume   = 10
		endBit   = 0x80
	)
	return func(yield func(packet) bool) {
		rtp := newSource(d.payload)
		var start time.Duration
		for _, key := range strings.ToUpper(d.keys) {
			event := strings.IndexRune("0123456789*#ABCD", key)
			// The last packet is sent three times.
			for at := time.Duration(0); event >= 0 && at < d.length+2*interval; at += interval {
				elapsed, flags := min(at+interval, d.length), byte(volume)
				if elapsed == d.length {
					flags |= endBit
				}
				data := append(rtp.appendHeader(nil, start, at == 0), byte(event), flags)
				if !yield(packet{at: start + at, data: binary.BigEndian.AppendUint16(data, uint16(elapsed/tick))}) {
					return
				}
			}
			start += 2 * d.length // a key that is no digit is a pause
		}
	}
}

// source numbers the packets of one RTP stream.
type source struct {
	payload      byte
	sequence     uint16
	origin, ssrc uint32
}

func newSource(payload int) *source {
	return &source{byte(payload), uint16(rand.Uint32()), rand.Uint32(), rand.Uint32()}
}

func (s *source) appendHeader(dst []byte, at time.Duration, marker bool) []byte {
	const version2, markerBit = 0x80, 0x80
	second := s.payload
	if marker {
		second |= markerBit
	}
	s.sequence++
	dst = binary.BigEndian.AppendUint16(append(dst, version2, second), s.sequence)
	dst = binary.BigEndian.AppendUint32(dst, s.origin+uint32(at/tick))
	return binary.BigEndian.AppendUint32(dst, s.ssrc)
}
