package bounds

func at(data []byte, i int) int { return int(data[i]) }

func square(i int) int { return i * i }

func decode(data []byte, n int) []int {
	var out []int
	for i := 0; i < n; i++ {
		out = append(out, at(data, i))
	}
	return out
}

func CountFromBadInput(data []byte) []int { return decode(data, 1<<30<<(^uint(0)>>63*12)) }

func Quotients(n, d int) []int {
	var out []int
	for i := 0; i < n; i++ {
		out = append(out, i/d)
	}
	return out
}

func Squares(n int) []int {
	var out []int
	for i := 0; i < n; i++ {
		out = append(out, square(i))
	}
	return out
}

func AroundZero(r int) []int {
	var out []int
	for d := -r; d <= r; d++ {
		out = append(out, d*d)
	}
	return out
}

func DownToMinusOne(n int) []int {
	var out []int
	for i := n; i > -1; i-- {
		out = append(out, i)
	}
	return out
}

func Reverse(n int) []int {
	out := []int{}
	for i := n - 1; i >= 0; i-- {
		out = append(out, i)
	}
	return out
}

func NothingIsAdded(n int) []byte {
	var out []byte
	for range n {
		out = append(out, ""...)
	}
	return out
}

func double(dst, src []int) []int {
	for _, v := range src {
		dst = append(dst, v*2)
	}
	return dst
}

func IntoTheCallersArray(src []int) ([2]int, []int) {
	var room [2]int
	all := double(room[:0], src)
	return room, all
}

type Match struct {
	Offset  int
	Context [64]int
}

func FewLargeMatches(data []byte) []Match {
	var out []Match
	for i, c := range data {
		if c == ',' {
			out = append(out, Match{Offset: i})
		}
	}
	return out
}
