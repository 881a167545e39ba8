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
// It covers booleans and integers of fixed size, named or not, float32 and float64. A number is
// appended to a bytes.Buffer in place. Otherwise the calls of one function share one scratch array,
// and a small generic helper keeps the errors, short reads and single Write of the original. The
// helpers need Go 1.18.
package binaryscalars
