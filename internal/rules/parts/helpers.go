package parts

// The functions that rewritten code calls.

const paddedSource = `
// appendPadded appends s as fmt's %*s does: a negative width pads on the right.
func appendPadded(b []byte, s string, width int) []byte {
	n := utf8.RuneCountInString(s)
	for i := n; i < width; i++ {
		b = append(b, ' ')
	}
	b = append(b, s...)
	for i := n; i < -width; i++ {
		b = append(b, ' ')
	}
	return b
}`

var zeroPaddedSource = map[string]string{
	"Int": `
// appendPaddedInt appends n with leading zeros, as fmt's %0*d does.
func appendPaddedInt(b []byte, n int64, base, width int) []byte {
	var scratch [65]byte
	digits := strconv.AppendInt(scratch[:0], n, base)
	zeros := width - len(digits)
	if n < 0 {
		b, digits = append(b, '-'), digits[1:]
	}
	for ; zeros > 0; zeros-- {
		b = append(b, '0')
	}
	return append(b, digits...)
}`,
	"Uint": `
// appendPaddedUint appends n with leading zeros, as fmt's %0*d does.
func appendPaddedUint(b []byte, n uint64, base, width int) []byte {
	var scratch [64]byte
	digits := strconv.AppendUint(scratch[:0], n, base)
	for i := len(digits); i < width; i++ {
		b = append(b, '0')
	}
	return append(b, digits...)
}`,
}

const upperHexSource = `
// appendUpperHex appends n as fmt's %0*X does.
func appendUpperHex(b []byte, n uint64, width int) []byte {
	if digits := (bits.Len64(n|1) + 3) / 4; width < digits {
		width = digits
	}
	for i := width - 1; i >= 0; i-- {
		b = append(b, "0123456789ABCDEF"[n>>uint(4*i)&15])
	}
	return b
}`

const runeSource = `
// runeOf returns the character that fmt's %c prints for n.
func runeOf(n int64) rune {
	if n < 0 || n > utf8.MaxRune {
		return utf8.RuneError
	}
	return rune(n)
}`

const writeTextSource = `
// writeText is w.WriteString(string(b)), without the copy if b fits in the buffer.
func writeText(w *bufio.Writer, b []byte) (int, error) {
	if len(b) > w.Available() {
		return w.WriteString(string(b))
	}
	return w.Write(b)
}`

const signedSource = `
// appendSigned appends n as fmt's %+d does.
func appendSigned(b []byte, n int64) []byte {
	if n >= 0 {
		b = append(b, '+')
	}
	return strconv.AppendInt(b, n, 10)
}`
