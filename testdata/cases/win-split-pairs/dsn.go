// Package dsn reads connection strings.
package dsn

import "strings"

// Timeout returns the timeout option, and whether every option is well formed.
func Timeout(options string) (timeout string, ok bool) {
	for _, option := range strings.Split(options, ";") {
		kv := strings.Split(option, "=")
		if len(kv) != 2 {
			return "", false
		}
		if kv[0] == "timeout" {
			timeout = kv[1]
		}
	}
	return timeout, true
}
