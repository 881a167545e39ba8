// Package binaryscalars reads and writes single numbers without reflection.
//
// Read and write single numbers without binary.Read and binary.Write.
//
// Before:
//
//	binary.Write(&buf, binary.BigEndian, r.Station)
//	err := binary.Read(in, binary.BigEndian, &r.Level)
//
// After:
//
//	buf.Write(binary.BigEndian.AppendUint16(buf.AvailableBuffer(), uint16(r.Station)))
//	var scratch [8]byte
//	err := readInteger(in, binary.BigEndian, &r.Level, scratch[:4])
//
// It covers booleans, floats and integers of fixed size. A small generic helper, which needs Go 1.18,
// keeps the errors, short reads and single Write of the original.
package binaryscalars
