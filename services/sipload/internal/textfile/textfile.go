// Package textfile reads text files as editors and spreadsheets save them.
package textfile

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"regexp"

	"golang.org/x/text/encoding/unicode"
)

// Read returns a file's text, cleaned by [Decode]. It refuses a file of more than limit bytes.
func Read(path string, limit int64) (string, error) {
	data, err := ReadBytes(path, limit)
	if err != nil {
		return "", err
	}
	return Decode(data), nil
}

// ReadBytes is [os.ReadFile] for a file of at most limit bytes.
func ReadBytes(path string, limit int64) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, limit+1))
	if err != nil {
		return nil, err
	}
	if int64(len(data)) > limit {
		return nil, fmt.Errorf("%s is larger than %d MiB", path, limit>>20)
	}
	return data, nil
}

// Decode drops a byte order mark, turns UTF-16 into UTF-8, and ends every line with LF.
// Other bytes are never transcoded: they go on the wire as they were saved.
func Decode(data []byte) string {
	if order, ok := utf16Order(data); ok {
		if decoded, err := unicode.UTF16(order, unicode.UseBOM).NewDecoder().Bytes(data); err == nil {
			data = decoded
		}
	}
	data = bytes.TrimPrefix(data, []byte("\uFEFF"))
	if bytes.IndexByte(data, '\n') < 0 {
		return string(bytes.ReplaceAll(data, []byte("\r"), []byte("\n")))
	}
	return lineEnd.ReplaceAllLiteralString(string(data), "\n")
}

// lineEnd allows for files that were converted twice, which hold CR CR LF.
var lineEnd = regexp.MustCompile("\r+\n")

func utf16Order(data []byte) (order unicode.Endianness, ok bool) {
	switch {
	case len(data) < 2:
		return order, false
	case data[0] == 0xFF && data[1] == 0xFE, data[0] != 0 && data[1] == 0:
		return unicode.LittleEndian, true
	case data[0] == 0xFE && data[1] == 0xFF, data[0] == 0 && data[1] != 0:
		return unicode.BigEndian, true
	}
	return order, false
}
