package early

import (
	"bytes"
	"fmt"
)

type double struct{}

func (double) quote(s string) string {
	var buf bytes.Buffer
	fmt.Fprintf(&buf, "%+q", s)
	return buf.String()
}
