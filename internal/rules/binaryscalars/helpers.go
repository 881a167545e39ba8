package binaryscalars

// The source of the functions that a rewrite may add to the package.

const integers = "~int8 | ~uint8 | ~int16 | ~uint16 | ~int32 | ~uint32 | ~int64 | ~uint64"

const readInteger = `
// readInteger is binary.Read without reflection. It needs a buf of the size of T.
func readInteger[T ` + integers + `](r io.Reader, order binary.ByteOrder, v *T, buf []byte) error {
	if _, err := io.ReadFull(r, buf); err != nil {
		return err
	}
	switch len(buf) {
	case 1:
		*v = T(buf[0])
	case 2:
		*v = T(order.Uint16(buf))
	case 4:
		*v = T(order.Uint32(buf))
	default:
		*v = T(order.Uint64(buf))
	}
	return nil
}`

const readFloat = `
// readFloat%[1]d is binary.Read without reflection. It needs a buf of %[2]d bytes.
func readFloat%[1]d(r io.Reader, order binary.ByteOrder, v *float%[1]d, buf []byte) error {
	if _, err := io.ReadFull(r, buf); err != nil {
		return err
	}
	*v = math.Float%[1]dfrombits(order.Uint%[1]d(buf))
	return nil
}`

const writeInteger = `
// writeInteger is binary.Write without reflection. It needs a buf of the size of T.
func writeInteger[T ` + integers + `](w io.Writer, order binary.ByteOrder, v T, buf []byte) error {
	switch len(buf) {
	case 1:
		buf[0] = byte(v)
	case 2:
		order.PutUint16(buf, uint16(v))
	case 4:
		order.PutUint32(buf, uint32(v))
	default:
		order.PutUint64(buf, uint64(v))
	}
	_, err := w.Write(buf)
	return err
}`

const readBool = `
// readBool is binary.Read without reflection. It needs a buf of one byte.
func readBool[T ~bool](r io.Reader, _ binary.ByteOrder, v *T, buf []byte) error {
	if _, err := io.ReadFull(r, buf); err != nil {
		return err
	}
	*v = buf[0] != 0
	return nil
}`

const writeBool = `
// writeBool is binary.Write without reflection. It needs a buf of one byte.
func writeBool[T ~bool](w io.Writer, _ binary.ByteOrder, v T, buf []byte) error {
	buf[0] = 0
	if v {
		buf[0] = 1
	}
	_, err := w.Write(buf)
	return err
}`
