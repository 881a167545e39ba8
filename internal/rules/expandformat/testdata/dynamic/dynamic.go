package dynamic

import (
	"errors"
	"fmt"
	"io"
	"math"
	"strings"
	"time"
)

type loud string

func (l loud) String() string { return strings.ToUpper(string(l)) }

type broken struct{ name string }

func (b *broken) Error() string { return b.name }

func values(s string, n int64, f float64) []any {
	return []any{
		s, int(n), n, f, f * 1e21, float32(f), math.Inf(int(n)), math.NaN(), math.Copysign(0, f), n > 0,
		nil, loud(s), time.Duration(n), []byte(s), []any{s, s}, errors.New(s), (*broken)(nil),
	}
}

func Widths(s string, n int64, f float64) (widths []int) {
	for _, v := range values(s, n, f) {
		widths = append(widths, strings.Count(fmt.Sprint(v), ""))
	}
	return widths
}

// A string that is kept stays a copy.
func Cells(s string, n int64, f float64) []string { return cells(values(s, n, f)) }

func cells[T any](row []T) (texts []string) {
	for _, v := range row {
		texts = append(texts, fmt.Sprintf("%v", v))
	}
	return texts
}

// A verb that does not suit the type still prints its complaint.
func Verbs(s string, n int64, f float64) (texts []string) {
	for _, v := range values(s, n, f) {
		texts = append(texts, fmt.Sprintf("%s", v), fmt.Sprintf("%d", v))
	}
	return texts
}

// These print otherwise, or cannot be given a string or a number.
func Others(s string, n int64, f float64) (texts []string) {
	for _, v := range values(s, n, f) {
		texts = append(texts, fmt.Sprintf("%q", v), fmt.Sprintln(v), fmt.Sprint(v, v), fmt.Sprint([]any{v, n}...))
		if err, ok := v.(error); ok {
			texts = append(texts, fmt.Sprint(err))
		}
	}
	return texts
}

// The writes of a loop share one buffer.
func List(w io.Writer, keys []string) {
	for i, key := range keys {
		fmt.Fprintf(w, "<%d>", i)
		if key != "" {
			fmt.Fprintf(w, "%s=%q", key, key)
		}
	}
}
