package profile

import (
	"bufio"
	"fmt"
	"io"
	"math"
	"regexp"
	"strconv"
	"strings"
)

var (
	textHeader = regexp.MustCompile(`^(heap profile: |[\w./-]+ profile: total \d|--- (mutex|contention):)`)
	textFrame  = regexp.MustCompile(`^#\s+0x([0-9a-f]+)\s+(.+?)\+0x[0-9a-f]+\s+(.*):(\d+)$`)
	textNumber = regexp.MustCompile(`-?\d+`)
)

func isTextProfile(text string) bool { return textHeader.MatchString(text) }

// A textDecoder reads the debug=1 form. pprof's own parser ignores the comment lines, which hold the symbols.
type textDecoder struct {
	builder         *Builder
	header          Header
	cyclesPerSecond float64
	values          []int64 // of the sample being read; nil between samples
	stack           []LocationID
	labels          Labels
	samples, total  int64
}

func decodeText(r io.Reader) (*Profile, error) {
	lines := bufio.NewScanner(r)
	lines.Buffer(nil, maxField)
	lines.Scan()
	first := strings.TrimSpace(lines.Text())
	d := textDecoder{header: textProfileHeader(first), cyclesPerSecond: 1e9}
	d.builder = NewBuilder(d.header)
	for lines.Scan() {
		if err := d.line(strings.TrimSpace(lines.Text())); err != nil {
			return nil, err
		}
	}
	if err := lines.Err(); err != nil {
		return nil, err
	}
	d.flush()
	if d.samples > 0 && len(d.builder.profile.Functions) == 0 {
		return nil, errNoSymbols
	}
	if _, total, ok := strings.Cut(first, " total "); ok && total != fmt.Sprint(d.total) {
		return nil, errCutShort
	}
	return d.builder.Profile(), nil
}

func textProfileHeader(line string) Header {
	name, _, _ := strings.Cut(line, ":")
	switch name {
	case "heap profile":
		h := NewHeader(Heap)
		// The runtime writes twice its sampling rate.
		if rate, err := strconv.ParseInt(line[strings.LastIndexByte(line, '/')+1:], 10, 64); err == nil {
			h.Period = rate / 2
		}
		return h
	case "--- mutex":
		return NewHeader(Mutex)
	case "--- contention":
		return NewHeader(Block)
	case "goroutine profile":
		return NewHeader(Goroutine)
	case "goroutineleak profile":
		return NewHeader(Leaked)
	}
	count := ValueType{strings.TrimSuffix(name, " profile"), "count"}
	return Header{Kind: Other, Types: []ValueType{count}, PeriodType: count, Period: 1}
}

func (d *textDecoder) line(line string) error {
	if m := textFrame.FindStringSubmatch(line); m != nil {
		if len(d.stack) == MaxDepth {
			return errTooDeep
		}
		address, _ := strconv.ParseUint(m[1], 16, 64) // out of range, it is still a usable key
		number, _ := strconv.ParseInt(m[4], 10, 32)
		function := d.builder.Function(Function{Name: m[2], File: m[3]})
		d.stack = append(d.stack, d.builder.Location(address, Frame{function, int32(number)}))
		return nil
	}
	if labels, ok := strings.CutPrefix(line, "# labels:"); ok {
		d.labels = parseLabels(labels)
		return nil
	}
	if rate, ok := strings.CutPrefix(line, "cycles/second="); ok {
		if v, err := strconv.ParseFloat(rate, 64); err == nil && v >= 1 {
			d.cyclesPerSecond = v
		}
		return nil
	}
	if isTextProfile(line) {
		return errConcatenated
	}
	counts, _, ok := strings.Cut(line, "@")
	if !ok || strings.HasPrefix(line, "#") {
		return nil
	}
	d.flush()
	return d.startSample(counts)
}

func (d *textDecoder) startSample(counts string) error {
	var n []int64
	for _, digits := range textNumber.FindAllString(counts, len(d.header.Types)+1) {
		v, err := strconv.ParseInt(digits, 10, 64)
		if err != nil {
			return err
		}
		n = append(n, v)
	}
	if len(n) != len(d.header.Types) {
		return fmt.Errorf("the sample %q should have %d numbers", FirstLine(counts), len(d.header.Types))
	}
	switch d.header.Kind {
	case Heap:
		d.values = append(unsample(n[2], n[3], d.header.Period), unsample(n[0], n[1], d.header.Period)...)
	case Mutex, Block:
		d.values = []int64{n[1], int64(float64(n[0]) / d.cyclesPerSecond * 1e9)}
	default:
		d.values = n
	}
	d.samples++
	d.total += n[0]
	return nil
}

func (d *textDecoder) flush() {
	if d.values != nil {
		d.builder.AddLabeled(d.stack, d.labels, d.values...)
	}
	d.values, d.stack, d.labels = nil, d.stack[:0], ""
}

// unsample estimates the true objects and bytes from those sampled. The text form, unlike the binary one, is raw.
func unsample(objects, bytes, rate int64) []int64 {
	if objects <= 0 || bytes <= 0 || rate <= 1 {
		return []int64{objects, bytes}
	}
	chance := -math.Expm1(-float64(bytes) / float64(objects) / float64(rate))
	return []int64{int64(float64(objects) / chance), int64(float64(bytes) / chance)}
}
