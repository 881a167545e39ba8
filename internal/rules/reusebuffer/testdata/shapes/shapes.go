package shapes

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"sort"
	"strconv"
	"strings"
)

func sum(block []byte) (total int) {
	for ; len(block) > 0; block = block[1:] {
		total = total*31 + int(block[0])
	}
	return total
}

func Padded(records []string, size int) (sums []int) {
	for _, r := range records {
		block := make([]byte, size)
		copy(block, r)
		sums = append(sums, sum(block))
	}
	return sums
}

func Resliced(records []string, n int) (total int) {
	for _, r := range records {
		block := make([]byte, len(r))
		copy(block, r)
		total += sum(block[:n])
	}
	return total
}

func Constant(w io.Writer, records []string) {
	for _, r := range records {
		block := make([]byte, 8)
		copy(block, r)
		w.Write(block)
	}
	for _, r := range records {
		var block [4]byte
		copy(block[:], r)
		w.Write(block[:])
	}
}

func appendPair(dst []byte, k string, v int) []byte {
	dst = append(dst, k...)
	return strconv.AppendInt(dst, int64(v), 10)
}

func Grown(w io.Writer, rows [][]string) {
	for i, row := range rows {
		for _, cell := range row {
			var line []byte
			line = appendPair(line, cell, i)
			w.Write(append(line, '\n'))
		}
	}
}

func Sorted(rows [][]string) (joined []string) {
	for _, row := range rows {
		cells := make([]string, 0, len(row))
		cells = append(cells, row...)
		sort.Strings(cells)
		joined = append(joined, strings.Join(cells, ","))
	}
	return joined
}

func Distinct(rows [][]int) (counts []int) {
	for _, row := range rows {
		seen := make(map[int]bool, len(row))
		for _, n := range row {
			seen[n] = true
		}
		counts = append(counts, len(seen))
	}
	return counts
}

func describe(w io.Writer, s string) { fmt.Fprintf(w, "%8.3s", s) }

func Buffered(w io.Writer, words []string) {
	for _, word := range words {
		var line bytes.Buffer
		describe(&line, word)
		json.NewEncoder(&line).Encode(word)
		w.Write(line.Bytes())
	}
}

func Kept(words []string) (frames [][]byte) {
	for _, word := range words {
		frame := make([]byte, len(word))
		copy(frame, word)
		frames = push(frames, frame[:len(word)/2])
	}
	return frames
}

func push(frames [][]byte, frame []byte) [][]byte { return append(frames, frame) }

func Previous(words []string) (same int) {
	var last []byte
	for _, word := range words {
		buf := new(bytes.Buffer)
		buf.WriteString(word)
		if bytes.Equal(last, buf.Bytes()) {
			same++
		}
		last = bytes.TrimSpace(buf.Bytes())
	}
	return same
}

func Deferred(w io.Writer, words []string) {
	for _, word := range words {
		block := make([]byte, len(word))
		copy(block, word)
		defer w.Write(block)
	}
}

func Foreign(rows [][]byte) (total int) {
	for i, row := range rows {
		var line []byte
		if i == 0 {
			line = row
		}
		line = append(line, 1)
		total += sum(line)
	}
	return total
}

func NilShows(rows [][]int) (texts []string) {
	for _, row := range rows {
		var kept []int
		kept = append(kept, row...)
		text, _ := json.Marshal(kept)
		texts = append(texts, string(text))
	}
	return texts
}
