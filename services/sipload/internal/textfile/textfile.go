// Package textfile reads text files as editors and spreadsheets save them.
package textfile

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"regexp"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Read returns a file's text, with every line ended by LF. It refuses a file of more than limit bytes.
// Only a byte order mark makes it decode: other bytes go on the wire as they were saved.
func Read(path string, limit int64) (string, error) {
	data, err := ReadBytes(path, limit)
	if err != nil {
		return "", err
	}
	if data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data); err != nil {
		return "", fmt.Errorf("%s: %w", path, err)
	}
	if bytes.IndexByte(data, 0) >= 0 {
		return "", fmt.Errorf("%s is not plain text, as it holds NUL bytes: save it as UTF-8", path)
	}
	return lineEnd.ReplaceAllLiteralString(string(data), "\n"), nil
}

// lineEnd allows for files that were converted twice, which hold CR CR LF.
var lineEnd = regexp.MustCompile("\r+\n|\r")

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
