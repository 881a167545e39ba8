package traps

import (
	"errors"
	"strconv"
	"strings"
)

func Changed(names []string, key string) (out []string) {
	for _, name := range names {
		out = append(out, strings.ToLower(key))
		key = name
	}
	return out
}

func ChangedByClosure(names []string, key string) (out []string) {
	set := func(name string) { key = name }
	for _, name := range names {
		out = append(out, strings.ToLower(key))
		set(name)
	}
	return out
}

func Elements(parts, alias []string) (out []string) {
	if len(alias) > 1 {
		alias = parts
	}
	for i := range alias {
		out = append(out, strings.Join(parts, ","))
		alias[i] = "x"
	}
	return out
}

type Config struct{ Name string }

func Field(c *Config, names []string) (out []string) {
	other := c
	out = append(out, c.Name)
	for _, name := range names {
		out = append(out, strings.ToLower(c.Name))
		other.Name = name
	}
	return out
}

func MayBeNil(c *Config, names []string) (n int) {
	for range names {
		n += len(strings.ToLower(c.Name))
	}
	return n
}

func MayPanic(names []string, n int) (size int) {
	for range names {
		size += len(strings.Repeat("a", n))
	}
	return size
}

func steps(n int) (count int) {
	for ; n != 1; count++ {
		n /= 2
	}
	return count
}

func depth(n int) int {
	if n == 1 {
		return 0
	}
	return depth(n/2) + 1
}

func MayNotEnd(names []string, n int) (sum int) {
	for range names {
		if n > 0 {
			sum += steps(n) + depth(n)
		}
	}
	return sum
}

var prefix string

func prefixed(s string) string { return prefix + s }

func ReadsGlobal(names []string, s string) (out []string) {
	prefix = ""
	for _, name := range names {
		out = append(out, prefixed(s))
		prefix = name
	}
	return out
}

func Identity(text string) bool {
	var errs []error
	for range 2 {
		errs = append(errs, errors.New(text))
	}
	return errs[0] == errs[1]
}

func Scribbles(s string) (out []string) {
	for i := range 3 {
		parts := strings.Split(s, ",")
		parts[0] += strconv.Itoa(i)
		out = append(out, parts[0])
	}
	return out
}

func Keeps(s string) [][]rune {
	var rows [][]rune
	for range 2 {
		rows = append(rows, []rune(s+"a"))
	}
	rows[0][0] = 'x'
	return rows
}

func Counter(n int) (out []string) {
	for i := 0; len(strconv.Itoa(i)) < 2 && i < n+20; i++ {
		out = append(out, strconv.Itoa(i))
	}
	return out
}

func SinksPastAChange(name string, bad bool) string {
	label := strings.ToUpper(name)
	name += "!"
	if bad {
		return label
	}
	return name
}

func SinksPastAWrite(parts []string) string {
	joined := strings.Join(parts, ",")
	if clean(parts) {
		return joined
	}
	return ""
}

func clean(parts []string) bool {
	clear(parts)
	return true
}

func SinksAPanic(parts []string, bad bool) string {
	first := strings.ToUpper(parts[0])
	if bad {
		return first
	}
	return ""
}

func SinksUnderAnotherName(name, other string) string {
	label := strings.ToUpper(name)
	if name := other; name != "" {
		return label
	}
	return ""
}

// The test that makes the index safe stays in the loop.
func GuardedIndex(names []string, i int) (n int) {
	for range 3 {
		if i >= 0 && i < len(names) {
			n += len(strings.ToLower(names[i]))
		}
	}
	return n
}

func triangle(n int64) (sum int64) {
	for i := range n {
		sum += i
	}
	return sum
}

// For a large n, the call would take years.
func guardedCount(n int64) (sum int64) {
	for range 3 {
		if n < 100 {
			sum += triangle(n)
		}
	}
	return sum
}

type Board struct {
	Name string
	Top  struct{ Cells [2]int }
}

// Range does not evaluate an array, however deep it lies.
func NotFollowed(b *Board, names []string) (n int) {
	for i := range b.Top.Cells {
		n += i
	}
	for range names {
		n += len(strings.ToLower(b.Name))
	}
	return n
}

// What is returned is computed once at most.
func Returned(names []string, name string) string {
	for _, other := range names {
		if other == name {
			return strings.ToUpper(name)
		}
	}
	return ""
}

// Until the job is done, another goroutine may be writing its Name.
func NotYetDone(job *Board, done bool, names []string) (n int) {
	n = job.Top.Cells[0]
	for range names {
		if done {
			n += len(strings.ToLower(job.Name))
		}
	}
	for range names {
		if !done {
			continue
		}
		n += len(strings.ToUpper(job.Name))
	}
	return n
}

func SlowPath(name string) int {
	for i := range len(name) {
		if name[i] >= 0x80 {
			lower := strings.ToLower(name)
			return len(lower)
		}
	}
	return len(name)
}

// Input with no long name would pay for the move.
func RightOfAnd(names []string, want string) (n int) {
	for _, name := range names {
		if len(name) > 9 && name == strings.ToLower(want) {
			n++
		}
	}
	return n
}

// With all the rules, presize would use the variable above the branch that it moves to.
func Sunk(on bool, text string) int {
	upper := strings.ToUpper(text)
	seen := map[int]rune{}
	if on {
		for i, r := range upper {
			seen[i] = r
		}
	}
	return len(seen)
}
