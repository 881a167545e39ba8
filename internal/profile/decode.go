package profile

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Limits on what Decode reads. A million distinct stacks inflate to 70 MiB, and Go records at most 1,024 frames.
const (
	MaxSize    = 1 << 30 // bytes, once inflated
	MaxDepth   = 1 << 16 // locations in a stack
	MaxEntries = 1 << 24 // samples, locations, functions or strings

	maxField     = 16 << 20
	maxGzipDepth = 4
	maxTypes     = 32
	maxComments  = 1000

	// Real profiles inflate 2 to 20 times. One that has passed bombSize at over bombRatio is not worth finishing.
	bombSize  = 64 << 20
	bombRatio = 200

	bufferSize = 64 << 10
	sniffSize  = 1024
)

// A refusal is an error that says, after the name of the input, what it is and what to do about it.
type refusal string

func (r refusal) Error() string { return string(r) }

// ErrEmpty is Decode's error for an input of no bytes.
var ErrEmpty error = refusal("is empty: a CPU profile is only written by pprof.StopCPUProfile, which os.Exit and log.Fatal skip; record it again")

const (
	errCutShort     = refusal("is cut short: the download was interrupted, or the program ended before the profile was written; fetch or record it again")
	errConcatenated = refusal("holds several profiles end to end, as cat or >> leaves them: give each as a file of its own")
	errNotProfile   = refusal("is not a pprof profile: give a file from runtime/pprof, net/http/pprof or go test -cpuprofile")
	errNoSymbols    = refusal("has no symbols, only addresses: add them with 'go tool pprof -proto BINARY PROFILE > symbolized.pprof', or record it with a current Go")
)

func limitError(what, limit string) error {
	return refusal(fmt.Sprintf("has %s, past the limit of %s: no real profile does, so record it again, over a shorter time", what, limit))
}

var errTooDeep = limitError("a stack that is too deep", fmt.Sprintf("%d frames", MaxDepth))

// Decode reads a profile: a protocol buffer, debug=1 text or a dump of goroutines, gzipped any few times or not at all.
// The text of an error is meant to follow the input's name: "cpu.pprof" + " is cut short: ...".
func Decode(r io.Reader) (*Profile, error) { return new(decoder).decode(r) }

// A LeafDecoder reads many profiles in turn, for a caller that wants only the two leaf-most locations of each
// sample. It may drop the others.
type LeafDecoder struct{ decoder decoder }

// Decode is like the function [Decode], but the profile is valid only until the next call, which reuses its memory.
func (l *LeafDecoder) Decode(r io.Reader) (*Profile, error) {
	l.decoder.depth = 2
	l.decoder.reset()
	return l.decoder.decode(r)
}

func (d *decoder) decode(r io.Reader) (*Profile, error) {
	p, err := d.inflate(r)
	var (
		refused refusal
		corrupt flate.CorruptInputError
		failed  readError
	)
	switch {
	case err == nil && !p.hasSymbols():
		return nil, errNoSymbols
	case err == nil:
		return p, nil
	case errors.As(err, &refused):
		return nil, refused
	case errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, io.EOF):
		return nil, errCutShort
	case errors.As(err, &failed):
		return nil, fmt.Errorf("cannot be read: %w", failed.error)
	case errors.As(err, &corrupt), errors.Is(err, gzip.ErrChecksum), errors.Is(err, gzip.ErrHeader):
		return nil, fmt.Errorf("is a damaged gzip file (%w): copy it again, in binary mode", err)
	}
	return nil, fmt.Errorf("is a damaged profile: %w; fetch or record it again", err)
}

func (d *decoder) inflate(r io.Reader) (*Profile, error) {
	source := &meter{r: r}
	in := bufio.NewReaderSize(source, bufferSize)
	for layer := 0; ; layer++ {
		head, err := in.Peek(sniffSize)
		switch {
		case err != nil && !errors.Is(err, io.EOF):
			return nil, err
		case len(head) == 0:
			return nil, ErrEmpty
		case !bytes.HasPrefix(head, []byte("\x1f\x8b")):
			return d.decodePlain(in, layer)
		case layer == maxGzipDepth:
			return nil, limitError("too many layers of gzip", fmt.Sprint(maxGzipDepth))
		}
		inflated, err := gzip.NewReader(in)
		if err != nil {
			return nil, err
		}
		in = bufio.NewReaderSize(&meter{r: inflated, source: source}, bufferSize)
	}
}

// Text returns r as UTF-8 without a byte order mark, however an editor or a shell saved it.
func Text(r io.Reader) io.Reader { return transform.NewReader(r, unicode.BOMOverride(transform.Nop)) }

func (d *decoder) decodePlain(r io.Reader, gzipLayers int) (*Profile, error) {
	// No protocol buffer starts with a byte order mark, so it passes unchanged.
	in := bufio.NewReaderSize(Text(r), bufferSize)
	head, _ := in.Peek(sniffSize) // the next read gives the error again
	if isTextProfile(string(head)) {
		return decodeText(in)
	}
	// Name the input before reading on, which overwrites head. A profile can start like anything, so this
	// only counts if decoding fails.
	other := identify(head)
	if mayBeDump(head) {
		if p, err := decodeDump(in); !errors.Is(err, errNoDump) {
			return p, err
		}
		return nil, other
	}
	p, err := d.decodeProto(in)
	if err != nil {
		return nil, cmp.Or(other, err)
	}
	p.gzipLayers = gzipLayers
	return p, nil
}

// hasSymbols reports whether the profile names any function, if it has anything to name.
func (p *Profile) hasSymbols() bool {
	return p.Len() == 0 || len(p.Locations) == 0 || slices.ContainsFunc(p.Locations, func(l Location) bool {
		return len(l.Frames) > 0 && p.Functions[l.Frames[0].Function].Name != ""
	})
}

// A meter enforces the limits on size.
type meter struct {
	r      io.Reader
	read   int64
	source *meter // of the compressed bytes; nil if these are they
	err    error  // kept, because bufio.Reader reports an error only once
}

// A readError comes from the caller's reader, not from what it delivered.
type readError struct{ error }

func (e readError) Unwrap() error { return e.error }

func (m *meter) Read(b []byte) (n int, err error) {
	if m.err != nil {
		return 0, m.err
	}
	n, m.err = m.r.Read(b)
	m.read += int64(n)
	switch {
	case m.read > MaxSize:
		m.err = limitError("too many bytes", fmt.Sprintf("%d GiB inflated", MaxSize>>30))
	case m.source != nil && m.read > bombSize && m.read > bombRatio*m.source.read:
		m.err = limitError("too much repetition", fmt.Sprintf("inflating %d times", bombRatio))
	case m.source == nil && m.err != nil && !errors.Is(m.err, io.EOF):
		m.err = readError{m.err}
	}
	return n, m.err
}
