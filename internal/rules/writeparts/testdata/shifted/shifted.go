package shifted

import (
	"strconv"
	"strings"
)

func Mask(bits []uint8) string {
	sb := new(strings.Builder)
	sb.WriteString("mask " + strconv.FormatUint(1<<bits[0], 10))
	return sb.String()
}
