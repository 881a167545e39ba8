package shapes

import (
	"bytes"
	"encoding/binary"
	"io"
)

type Level int32

type Reading struct {
	Flags uint8
	Level Level
	At    uint64
	Value float32
}

func Encode(r Reading) ([]byte, error) {
	var buf bytes.Buffer
	binary.Write(&buf, binary.BigEndian, r.Flags)
	_ = binary.Write(&buf, binary.LittleEndian, r.Level)
	if err := binary.Write(&buf, binary.BigEndian, &r.At); err != nil {
		return nil, err
	}
	err := value(&buf, r.Value)
	return buf.Bytes(), err
}

func value(buf *bytes.Buffer, v float32) error {
	return binary.Write(buf, binary.BigEndian, v)
}

func Send(w io.Writer, levels []Level, scale float64) error {
	for _, level := range levels {
		if err := binary.Write(w, binary.BigEndian, level); err != nil {
			return err
		}
	}
	binary.Write(w, binary.LittleEndian, int16(-2))
	return binary.Write(w, binary.BigEndian, scale)
}

func Decode(data []byte) (Reading, error) {
	in, r := bytes.NewReader(data), Reading{Level: 9}
	if err := binary.Read(in, binary.BigEndian, &r.Flags); err != nil {
		return r, err
	}
	if err := binary.Read(in, binary.LittleEndian, &r.Level); err != nil {
		return r, err
	}
	err := binary.Read(in, binary.BigEndian, &r.Value)
	return r, err
}

func Unsized(w io.Writer, n int) error { return binary.Write(w, binary.BigEndian, n) }

type enabled bool

func WriteFlags(w io.Writer, on bool, n int8) error {
	binary.Write(w, binary.BigEndian, enabled(on))
	binary.Write(w, binary.BigEndian, &on)
	return binary.Write(w, binary.BigEndian, n > 0)
}

func ReadFlags(r io.Reader) (on bool, named enabled, err error) {
	on = true
	if err = binary.Read(r, binary.BigEndian, &on); err == nil {
		err = binary.Read(r, binary.BigEndian, &named)
	}
	return on, named, err
}
