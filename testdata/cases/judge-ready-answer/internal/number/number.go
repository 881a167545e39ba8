// Package number has a little number theory.
package number

// Totient counts the numbers below n that have no factor in common with it.
func Totient(n uint16) int {
	count := 0
	for k := uint16(1); k < n; k++ {
		if gcd(n, k) == 1 {
			count++
		}
	}
	return count
}

func gcd(a, b uint16) uint16 {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}
