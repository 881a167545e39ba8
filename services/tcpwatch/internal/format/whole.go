package format

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
)

// MaxMessage is the most that a cap on a message may be.
const MaxMessage = 64 << 20

// ErrForeign reports a file that rows of this format cannot be added to.
var ErrForeign = errors.New("it has another format or other columns, or is damaged before its end")

// Whole returns how much of a file of this format will load: all but what a crash left of the last write.
// If anything else is amiss it returns ErrForeign, as cutting could then lose data.
func (f *Format) Whole(file *io.SectionReader) (int64, error) {
	if f.framed {
		return wholeFrames(file)
	}
	head, err := readAt(file, 0, int64(len(f.Header)+len(f.lineStart)))
	if err != nil {
		return 0, err
	}
	if !bytes.HasPrefix(append([]byte(f.lineStart), f.Header...), head) {
		return 0, ErrForeign
	}
	if f.quoted {
		return wholeRecords(file)
	}
	return wholeLines(file)
}

// readAt returns up to n bytes.
func readAt(file *io.SectionReader, at, n int64) ([]byte, error) {
	b := make([]byte, min(n, file.Size()-at))
	_, err := io.ReadFull(io.NewSectionReader(file, at, n), b)
	return b, err
}

const block = 1 << 20

func wholeLines(file *io.SectionReader) (int64, error) {
	for end := file.Size(); end > 0; end -= block {
		start := max(0, end-block)
		text, err := readAt(file, start, end-start)
		if i := bytes.LastIndexByte(text, '\n'); i >= 0 || err != nil {
			return start + int64(i) + 1, err
		}
	}
	return 0, nil
}

// wholeRecords reads the whole file, because only the number of quotes before a line break tells whether it ends a record.
func wholeRecords(file *io.SectionReader) (whole int64, err error) {
	quoted := false
	for at := int64(0); at < file.Size(); {
		text, err := readAt(file, at, block)
		if err != nil {
			return 0, err
		}
		for part := range bytes.SplitAfterSeq(text, []byte(`"`)) {
			if i := bytes.LastIndexByte(part, '\n'); i >= 0 && !quoted {
				whole = at + int64(i) + 1
			}
			quoted = quoted != bytes.HasSuffix(part, []byte(`"`))
			at += int64(len(part))
		}
	}
	if file.Size()-whole > block { // no row is so long: a stray quote has swallowed others
		return 0, ErrForeign
	}
	return whole, nil
}

func wholeFrames(file *io.SectionReader) (at int64, err error) {
	for at < file.Size() {
		head, err := readAt(file, at, Headroom)
		if err != nil {
			return 0, err
		}
		size, n := binary.Uvarint(head)
		fits := n > 0 && size > 0 && size <= uint64(file.Size()-at-int64(n))
		if !fits || size > MaxMessage || head[n] != rowTag {
			return at, checkTornFrame(file, at)
		}
		at += int64(n) + int64(size)
	}
	return at, nil
}

// checkTornFrame makes sure that the rest of a file is the start of a frame, and perhaps the zeros that a loss of power leaves.
func checkTornFrame(file *io.SectionReader, at int64) error {
	if file.Size()-at > MaxMessage {
		return ErrForeign
	}
	rest, err := readAt(file, at, MaxMessage)
	if err != nil {
		return err
	}
	rest = bytes.TrimRight(rest, "\x00")
	size, n := binary.Uvarint(rest)
	if n < 0 || n > 0 && (size > MaxMessage || size < uint64(len(rest)-n)) {
		return ErrForeign
	}
	for rest = rest[n:]; n > 0 && len(rest) > 0; {
		size, n = binary.Uvarint(rest[1:])
		if rest[0] != rowTag || n < 0 || size > MaxMessage {
			return ErrForeign
		}
		rest = rest[min(1+n+int(size), len(rest)):]
	}
	return nil
}
