package format

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"testing"

	"github.com/hone/hone/services/tcpwatch/internal/record"
)

func whole(f *Format, file []byte) (int, error) {
	n, err := f.Whole(io.NewSectionReader(bytes.NewReader(file), 0, int64(len(file))))
	return int(n), err
}

func TestWholeKeepsAllButTheTornEnd(t *testing.T) {
	row := &record.Row{SchemaVersion: 1, Netns: "a\"\n\"b\n", Label: string(make([]byte, 130)), Tag: "c"}
	for _, name := range slices.DeleteFunc(slices.Clone(Names), func(name string) bool { return name == Parquet }) {
		f := mustNew(t, name, "")
		file, ends := slices.Clone(f.Header), []int{0, len(f.Header)}
		for range 3 {
			file = append(file, f.Seal(f.AppendRow(make([]byte, Headroom), row))...)
			ends = append(ends, len(file))
		}
		want := 0
		for cut := range len(file) + 1 {
			if slices.Contains(ends, cut) {
				want = cut
			}
			if got, err := whole(f, file[:cut]); got != want || err != nil {
				t.Fatalf("%s, cut at %d: got %d, %v; want %d", name, cut, got, err, want)
			}
		}
		if got, err := whole(f, append(file, make([]byte, 99)...)); got != len(file) || err != nil {
			t.Errorf("%s, with zeros after %d bytes: got %d, %v", name, len(file), got, err)
		}
	}
}

func TestWholeCutsNothingFromAnotherFile(t *testing.T) {
	files := map[string][]byte{"a note": []byte("a note"), "other columns": encode(t, "csv", "tag", typical(3))}
	for _, name := range []string{ProtobufList, "jsonl", "csv", "tsv", "protoText", Table} {
		files[name] = encode(t, name, "", typical(3))
	}
	frame := files[ProtobufList]
	files["torn in the middle"] = slices.Concat(frame[:len(frame)-20], frame)
	files["torn long before"] = slices.Concat(encode(t, ProtobufList, "", typical(30))[:1000], frame)
	for _, name := range []string{ProtobufList, "jsonl", "csv", "protoText"} {
		for kind, file := range files {
			if _, err := whole(mustNew(t, name, ""), file); errors.Is(err, ErrForeign) == (kind == name) {
				t.Errorf("%s as %s: got %v", kind, name, err)
			}
		}
	}
}

func FuzzWhole(f *testing.F) {
	f.Add([]byte{4, rowTag, 2, 8, 1, 4, rowTag})
	f.Add([]byte("tag\n\"a\n"))
	formats := []*Format{mustNew(f, ProtobufList, ""), mustNew(f, "csv", "tag"), mustNew(f, "jsonl", "")}
	f.Fuzz(func(t *testing.T, file []byte) {
		for _, format := range formats {
			if n, err := whole(format, file); err == nil {
				if again, err := whole(format, file[:n]); again != n || err != nil {
					t.Errorf("kept %d bytes, and then %d, %v", n, again, err)
				}
			}
		}
	})
}
