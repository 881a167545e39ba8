package keeper

import (
	"io"
)

type keeper struct{ all [][]byte }

func (k *keeper) Write(p []byte) (int, error) {
	k.all = append(k.all, p)
	return len(p), nil
}

func emit(w io.Writer, names []string) {
	for _, name := range names {
		w.Write([]byte(name + "\n"))
	}
}

func Kept(names []string) [][]byte {
	var k keeper
	emit(&k, names)
	return k.all
}
