// Package samples decodes runs of two-byte readings.
package samples

import "errors"

// ErrShort reports data that ends before its count is reached.
var ErrShort = errors.New("short data")

// Decode returns the first count readings.
func Decode(data []byte, count int) ([]int, error) {
	values := []int{}
	for range count {
		if len(data) < 2 {
			return nil, ErrShort
		}
		values = append(values, int(data[0])<<8|int(data[1]))
		data = data[2:]
	}
	return values, nil
}
