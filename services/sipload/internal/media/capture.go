package media

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"time"

	"github.com/gopacket/gopacket"
	"github.com/gopacket/gopacket/layers"
	"github.com/gopacket/gopacket/pcapgo"

	"github.com/hone/hone/services/sipload/internal/textfile"
)

// capture is recorded packets, replayed unchanged and with their own timing.
type capture []packet

func (c capture) packets() iter.Seq[packet] { return slices.Values(c) }

type datagram struct {
	at   time.Time
	port layers.UDPPort
	data []byte
}

// LoadCapture reads a pcap or pcapng file. It keeps the datagrams to the busiest UDP
// port, and as RTCP those to the port above.
func LoadCapture(path string) (Clip, error) {
	file, err := textfile.ReadBytes(path, maxFileSize)
	if err != nil {
		return nil, err
	}
	datagrams, err := readDatagrams(file)
	if err != nil {
		return nil, fmt.Errorf("%s is not a usable pcap or pcapng file: %w", path, err)
	}
	counts := make(map[layers.UDPPort]int)
	var busiest layers.UDPPort
	for _, d := range datagrams {
		if counts[d.port]++; counts[d.port] > counts[busiest] {
			busiest = d.port
		}
	}
	datagrams = slices.DeleteFunc(datagrams, func(d datagram) bool { return d.port != busiest && d.port != busiest+1 })
	clip := make(capture, len(datagrams))
	for i, d := range datagrams {
		clip[i] = packet{d.at.Sub(datagrams[0].at), d.data, d.port != busiest}
	}
	return clip, nil
}

type captureReader interface {
	gopacket.PacketDataSource
	LinkType() layers.LinkType
}

func openCapture(file []byte) (captureReader, error) {
	if bytes.HasPrefix(file, []byte("\n\r\r\n")) {
		return pcapgo.NewNgReader(bytes.NewReader(file), pcapgo.DefaultNgReaderOptions)
	}
	return pcapgo.NewReader(bytes.NewReader(file))
}

func readDatagrams(file []byte) ([]datagram, error) {
	reader, err := openCapture(file)
	if err != nil {
		return nil, err
	}
	var datagrams []datagram
	for frames := 0; ; frames++ {
		frame, info, err := reader.ReadPacketData()
		switch ended := errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF); { // captures are often cut short
		case ended && frames > 0 && len(datagrams) == 0:
			return nil, errors.New("it holds no UDP packets")
		case ended:
			return datagrams, nil
		case err != nil:
			return nil, err
		}
		decoded := gopacket.NewPacket(frame, reader.LinkType(), gopacket.DecodeOptions{Lazy: true, NoCopy: true})
		if udp, ok := decoded.Layer(layers.LayerTypeUDP).(*layers.UDP); ok {
			datagrams = append(datagrams, datagram{info.Timestamp, udp.DstPort, udp.Payload})
		}
	}
}
