package changer

import "io"

type masker struct{ sum int }

func (m *masker) Write(p []byte) (int, error) {
	for i := range p {
		p[i]++
		m.sum += int(p[i])
	}
	return len(p), nil
}

func ChangedByWrite() int {
	m := &masker{}
	var w io.Writer = m
	magic := []byte{1, 2, 3, 4}
	w.Write(magic)
	return m.sum
}
