package store

type store interface {
	Write(key, value []byte) (int, error)
}

type memory map[string][]byte

func (m memory) Write(key, value []byte) (int, error) {
	m[string(key)] = value
	return len(m), nil
}

func NotIO(names []string) map[string][]byte {
	m := memory{}
	var s store = m
	for _, name := range names {
		value := make([]byte, len(name))
		copy(value, name)
		s.Write([]byte(name), value)
	}
	return m
}

func head[S ~[]E, E any](s S, n int) S { return s[:n] }

func GenericReslice(rows [][]int) (sum int) {
	for _, row := range rows {
		var seen []int
		seen = append(seen, row...)
		sum += head(seen, 1)[0]
	}
	return sum
}
