package clipped

import (
	"bytes"
)

func last(b []byte) (last []byte) {
	for _, part := range bytes.Split(b, []byte(",")) {
		last = part
	}
	return last
}

func AppendToTheLastPart(text string) string {
	b := []byte(text + "..")
	_ = append(last(b[:len(text)]), '!')
	return string(b)
}
