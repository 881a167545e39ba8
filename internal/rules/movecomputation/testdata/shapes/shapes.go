package shapes

import (
	"errors"
	"fmt"
	"math"
	"strings"
)

type User struct{ Login string }

func Find(users []User, name string) int {
	for i, u := range users {
		if u.Login == strings.ToLower(name) {
			return i
		}
	}
	return -1
}

func Grid(rows [][]float64, spread float64) (sum float64) {
rows:
	for _, row := range rows {
		for _, v := range row {
			if v < 0 {
				continue rows
			}
			scale := math.Sqrt(spread)
			sum += v * scale
		}
	}
	return sum
}

func Alternate(s string) (out []rune) {
	for i := 0; i < len([]rune(s)); i += 2 {
		out = append(out, []rune(s)[i])
	}
	return out
}

func total(prices []int) (sum int) {
	for _, p := range prices {
		sum += p
	}
	return sum
}

func Above(prices []int) (n int) {
	for _, p := range prices {
		if 2*p > total(prices) {
			n++
		}
	}
	return n
}

type Filter struct {
	Tags  string
	Limit int
}

func Tagged(f *Filter, names []string) (n int) {
	if f.Limit == 0 {
		return 0
	}
	for _, name := range names {
		for _, tag := range strings.Split(f.Tags, ",") {
			if tag == name {
				n++
			}
		}
	}
	return n
}

func Check(table string, values []int) error {
	for i, v := range values {
		where := fmt.Sprintf("%s[%d]", table, i)
		v *= 2
		if v < 0 {
			return errors.New(where + " is negative")
		}
	}
	return nil
}
