package tune

import (
	"errors"
	"io/fs"
	"math"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var sizeSyntax = regexp.MustCompile(`^(\d+)(B|KiB|MiB|GiB|TiB)?$`)

// ParseSize reads a number of bytes, spelled as for GOMEMLIMIT.
func ParseSize(text string) (int64, error) {
	if match := sizeSyntax.FindStringSubmatch(text); match != nil {
		shift := 10 * max(0, slices.Index([]string{"B", "KiB", "MiB", "GiB", "TiB"}, match[2]))
		if n, err := strconv.ParseInt(match[1], 10, 64); err == nil && n > 0 && n <= math.MaxInt64>>shift {
			return n << shift, nil
		}
	}
	return 0, errors.New("want a whole number of B, KiB, MiB, GiB or TiB, such as 512MiB")
}

// cgroupLimit returns the least limit on the memory of this process's control group and those above it, or zero.
func cgroupLimit(root fs.FS) int64 {
	// Version 1 spells "none" as a huge number, and version 2 as "max".
	const none = 1 << 60
	limit := int64(none)
	groups, _ := fs.ReadFile(root, "proc/self/cgroup")
	for line := range strings.Lines(string(groups)) {
		_, rest, _ := strings.Cut(strings.TrimSpace(line), ":")
		controllers, group, _ := strings.Cut(rest, ":")
		mount, name := "sys/fs/cgroup", "memory.max"
		if slices.Contains(strings.Split(controllers, ","), "memory") {
			mount, name = "sys/fs/cgroup/memory", "memory.limit_in_bytes"
		} else if controllers != "" {
			continue
		}
		for dir := path.Join(mount, group); strings.HasPrefix(dir, mount); dir = path.Dir(dir) {
			text, _ := fs.ReadFile(root, path.Join(dir, name))
			if n, err := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64); err == nil {
				limit = min(limit, n)
			}
		}
	}
	return limit % none
}
