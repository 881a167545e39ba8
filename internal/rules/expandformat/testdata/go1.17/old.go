package old

import "fmt"

func Old(r rune, b []byte) string { return fmt.Sprintf("%c %x", r, b) }
