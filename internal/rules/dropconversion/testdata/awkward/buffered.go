package awkward

import (
	"bufio"
	"io"
)

func LongerThanTheBuffer(w io.Writer, s string) (int, error) {
	out := bufio.NewWriterSize(w, 2)
	defer out.Flush()
	return out.Write([]byte(s))
}

func OperandWrites(w io.Writer, s string) {
	out := bufio.NewWriter(w)
	opened := func() string { out.WriteByte('('); return s }
	out.Write([]byte(opened()))
	out.Flush()
}
