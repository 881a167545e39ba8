package keeper

import "io"

// A queue breaks the rule that Write must not retain its argument.
type queue struct{ frames [][]byte }

func (q *queue) Write(p []byte) (int, error) {
	q.frames = append(q.frames, p)
	return len(p), nil
}

func send(w io.Writer, words []string) {
	for _, word := range words {
		frame := make([]byte, len(word))
		copy(frame, word)
		w.Write(frame)
	}
}

func Frames(words []string) [][]byte {
	var q queue
	send(&q, words)
	return q.frames
}
