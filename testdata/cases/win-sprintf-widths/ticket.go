// Package ticket prints seat codes.
package ticket

import "fmt"

// Seat is one place on one train.
type Seat struct {
	Line         string
	Train, Coach int
	Number       uint16
}

// Code returns the text that is printed under the barcode.
func (s *Seat) Code() string {
	return fmt.Sprintf("%-4s%05d/%02d-%03x", s.Line, s.Train, s.Coach, s.Number)
}
