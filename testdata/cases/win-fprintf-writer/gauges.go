// Package gauges sends readings to a collector, one datagram each.
package gauges

import (
	"fmt"
	"io"
)

// Reading is the value of one gauge.
type Reading struct {
	Name  string
	Value int64
}

// Send writes the readings, and stops at the first error.
func Send(w io.Writer, readings []Reading) error {
	for _, r := range readings {
		if _, err := fmt.Fprintf(w, "%s:%d|g", r.Name, r.Value); err != nil {
			return err
		}
	}
	return nil
}
