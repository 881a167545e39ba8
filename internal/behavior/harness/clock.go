//go:build go1.21

package harness

import (
	"bytes"
	"time"
)

// Now stands for a reading of the clock in an observed text.
const Now = "<now>"

var started = time.Now().Truncate(time.Second)

// maskClock hides the times since the process started. With those, all that a logger writes would vary, and count for nothing.
func maskClock(text []byte) []byte {
	const width = len(time.DateTime)
	var masked []byte
	copied := 0
	for i := 0; i+width <= len(text); i++ {
		if text[i+width-3] != ':' || text[i+width-6] != ':' || !isNow(string(text[i:i+width])) {
			continue
		}
		masked = append(append(masked, text[copied:i]...), Now...)
		masked, copied = append(masked, text[i+len("2006")], text[i+len(time.DateOnly)]), i+width // the marks of its layout
		if fraction, ok := bytes.CutPrefix(text[copied:], []byte(".")); ok {
			masked, copied = append(masked, '.'), len(text)-len(bytes.TrimLeft(fraction, "0123456789"))
		}
		i = copied - 1
	}
	if masked == nil {
		return text
	}
	return append(masked, text[copied:]...)
}

// isNow knows the layouts of log, slog and Time.String, up to the seconds.
func isNow(text string) bool {
	for _, layout := range []string{"2006/01/02 15:04:05", "2006-01-02T15:04:05", time.DateTime} {
		for _, zone := range []*time.Location{time.Local, time.UTC} {
			if t, err := time.ParseInLocation(layout, text, zone); err == nil && !t.Before(started) && !t.After(time.Now()) {
				return true
			}
		}
	}
	return false
}
