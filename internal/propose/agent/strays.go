package agent

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// killStrays ends the descendants of the command that left its process group, as a daemon does: they would disturb the
// measurements. They are known by the setting that they inherited, which names a folder of this run alone. Only Linux shows that.
func killStrays(setting string) {
	files, _ := filepath.Glob("/proc/[0-9]*/environ")
	for _, file := range files {
		environ, _ := os.ReadFile(file) // one that cannot be read is not ours
		if !slices.Contains(strings.Split(string(environ), "\x00"), setting) {
			continue
		}
		pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(file)))
		if process, err := os.FindProcess(pid); err == nil {
			_ = process.Kill() // it may have ended by now
		}
	}
}
