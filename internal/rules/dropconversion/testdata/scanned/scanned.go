package scanned

import (
	"bufio"
	"strings"
)

func Errors(log string) (n int) {
	lines := bufio.NewScanner(strings.NewReader(log))
	for lines.Scan() {
		line := lines.Text()
		if strings.HasPrefix(line, "#") {
			continue
		}
		if strings.Contains(line, "a") {
			n++
		}
	}
	return n
}

func ReadAfterTheNextScan(log string) (n int) {
	lines := bufio.NewScanner(strings.NewReader(log))
	lines.Buffer(make([]byte, 0, 4), 1000)
	for lines.Scan() {
		line := lines.Text()
		lines.Scan()
		if strings.Contains(line, "a") {
			n++
		}
	}
	return n
}

func Kept(log string) (all []string) {
	lines := bufio.NewScanner(strings.NewReader(log))
	for lines.Scan() {
		all = append(all, lines.Text())
	}
	return all
}
