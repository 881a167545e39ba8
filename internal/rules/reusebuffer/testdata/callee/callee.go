package callee

import (
	"bytes"
	"io"
)

func differ(key []byte) bool { return !bytes.Equal(append(key, 'a'), append(key, 'b')) }

func ForkedByACallee(names []string) (n int) {
	for _, name := range names {
		key := make([]byte, 0, len(name))
		key = append(key, name...)
		if differ(key) {
			n++
		}
	}
	return n
}

func WalkedMap(rows [][]int) (most int) {
	for _, row := range rows {
		count := map[int]int{}
		for _, x := range row {
			count[x]++
		}
		for _, c := range count {
			most = max(most, c)
		}
	}
	return most
}

func Copied(w io.Writer, names []string) error {
	for _, name := range names {
		buf := new(bytes.Buffer)
		buf.WriteString(name)
		if _, err := io.Copy(w, buf); err != nil {
			return err
		}
	}
	return nil
}
