package copied

import (
	"fmt"
	"strings"
)

func fork(sb strings.Builder) *strings.Builder { return &sb }

func Forked(lines []string) {
	for _, line := range lines {
		var sb strings.Builder
		fmt.Fprint(fork(sb), line)
	}
}
