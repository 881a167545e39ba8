package vetted

import "fmt"

func itself(s string) string {
	s = fmt.Sprintf("%s", s)
	return s
}

func blankLine() { fmt.Println(fmt.Sprintf("done\n")) }
