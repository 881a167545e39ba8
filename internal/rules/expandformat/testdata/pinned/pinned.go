package pinned

import "fmt"

// With no prefix, a concatenation would be the part itself, and keep the page alive.
func Title(prefix, page string) string { return fmt.Sprintf("%s%s", prefix, page[:len(page)/9]) }

func Whole(prefix, name string) string { return fmt.Sprintf("%s%s", prefix, name) }

func Separated(prefix, page string) string { return fmt.Sprintf("%s:%s", prefix, page[:len(page)/9]) }
