package profile

import (
	"io"

	pprof "github.com/google/pprof/profile"
	"github.com/klauspost/compress/gzip"
)

// Encode writes the profile as a gzipped pprof file. The same profile gives the same bytes.
func (p *Profile) Encode(w io.Writer) error {
	zw, err := gzip.NewWriterLevel(w, gzip.BestCompression)
	if err != nil {
		return err
	}
	if err := p.toPprof().WriteUncompressed(zw); err != nil {
		return err
	}
	return zw.Close()
}

func (p *Profile) toPprof() *pprof.Profile {
	out := &pprof.Profile{
		PeriodType:    &pprof.ValueType{Type: p.PeriodType.Type, Unit: p.PeriodType.Unit},
		Period:        p.Period,
		DurationNanos: int64(p.Duration),
		Comments:      p.Comments,
		// Without this, pprof would look for a binary to take symbols from.
		Mapping: []*pprof.Mapping{{ID: 1, HasFunctions: true, HasFilenames: true, HasLineNumbers: true, HasInlineFrames: true}},
	}
	if !p.Time.IsZero() {
		out.TimeNanos = p.Time.UnixNano()
	}
	for _, t := range p.Types {
		out.SampleType = append(out.SampleType, &pprof.ValueType{Type: t.Type, Unit: t.Unit})
	}
	for i, f := range p.Functions {
		out.Function = append(out.Function, &pprof.Function{ID: uint64(i + 1), Name: f.Name, Filename: f.File, StartLine: int64(f.StartLine)})
	}
	for i, l := range p.Locations {
		location := &pprof.Location{ID: uint64(i + 1), Address: l.Address, Mapping: out.Mapping[0]}
		for _, f := range l.Frames {
			location.Line = append(location.Line, pprof.Line{Function: out.Function[f.Function], Line: int64(f.Line)})
		}
		out.Location = append(out.Location, location)
	}
	for i := range p.Len() {
		sample := &pprof.Sample{Value: p.samples.row(i), Location: make([]*pprof.Location, len(p.Stack(i)))}
		for j, id := range p.Stack(i) {
			sample.Location[j] = out.Location[id]
		}
		for key, value := range p.Labels(i).All() {
			if sample.Label == nil {
				sample.Label = map[string][]string{}
			}
			sample.Label[key] = append(sample.Label[key], value)
		}
		out.Sample = append(out.Sample, sample)
	}
	return out
}
