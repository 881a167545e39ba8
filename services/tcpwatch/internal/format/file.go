package format

import "bytes"

// A File gathers messages of one format into a file that loads by itself.
type File interface {
	Add(message []byte) error
	// Size is the length so far. Rows that are still to be compressed count in full.
	Size() int64
	Close() error
}

// NewFile begins a file in out.
func (f *Format) NewFile(out *bytes.Buffer) File {
	if f.parquet != nil {
		return newParquetFile(out, f.parquet)
	}
	out.Write(f.Header)
	return plainFile{out}
}

type plainFile struct{ out *bytes.Buffer }

func (p plainFile) Add(message []byte) error {
	_, err := p.out.Write(message)
	return err
}

func (p plainFile) Size() int64 { return int64(p.out.Len()) }
func (plainFile) Close() error  { return nil }
