package clipped

// Slicing past the length still panics.
func Prefix(n, end int) string {
	digits := make([]byte, n)
	for i := range digits {
		digits[i] = '0' + byte(i)
	}
	return string(digits[:end])
}

func Room(n int) int {
	counts := make([]int, n)
	return cap(counts)
}

// Each append still gets an array of its own.
func Forked(n int) (byte, byte) {
	common := make([]byte, n)
	a, b := append(common, 'a'), append(common, 'b')
	return a[n], b[n]
}
