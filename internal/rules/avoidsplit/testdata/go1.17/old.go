package old

import "strings"

func First(s string) string { return strings.Split(s, ",")[0] }
