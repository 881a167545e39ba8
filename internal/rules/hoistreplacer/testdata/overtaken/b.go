package overtaken

import "strings"

func clean(s string) string { return strings.NewReplacer("&", "+").Replace(s) }
