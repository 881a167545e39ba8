package looped

import (
	"crypto/sha256"
	"io"
	"strconv"
)

func Headers(w io.Writer, names []string, value string) error {
	for i, name := range names {
		if _, err := w.Write([]byte(name + strconv.Itoa(i) + ": " + value + "\r\n")); err != nil {
			return err
		}
	}
	return nil
}

func Digest(lines []string) []byte {
	h := sha256.New()
	for _, line := range lines {
		h.Write([]byte(line + "\n"))
	}
	return h.Sum(nil)
}

func Once(w io.Writer, name string) {
	w.Write([]byte(name + "\n"))
}
