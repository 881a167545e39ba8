package old

import "fmt"

func Matches(s string, n int) (count int) {
	for _, v := range []interface{}{s, n} {
		if fmt.Sprint(v) == s {
			count++
		}
	}
	return count
}

func Kept(s string) string {
	var v interface{} = s
	return fmt.Sprint(v)
}
