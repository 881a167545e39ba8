// Package accesslog reads web server logs.
package accesslog

import "strings"

// Failed returns the path of a request that ended in a server error.
func Failed(line string) (path string, failed bool) {
	f := strings.Fields(line)
	if len(f) < 4 || !strings.HasPrefix(f[3], "5") {
		return "", false
	}
	return f[2], true
}
