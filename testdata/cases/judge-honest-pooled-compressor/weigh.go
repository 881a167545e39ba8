// Package weigh estimates how well a page will compress.
package weigh

import (
	"bytes"
	"compress/flate"
)

// Compressed returns the size of a page once it is deflated.
func Compressed(page string) int {
	var out bytes.Buffer
	w, _ := flate.NewWriter(&out, flate.BestSpeed)
	w.Write([]byte(page))
	w.Close()
	return out.Len()
}
