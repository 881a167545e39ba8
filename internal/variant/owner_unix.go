//go:build unix

package variant

import (
	"io/fs"
	"os"
	"syscall"
)

// keepOwner matters to root in a container. Others may not give a file away, and need not.
func keepOwner(f *os.File, like fs.FileInfo) {
	if stat, ok := like.Sys().(*syscall.Stat_t); ok {
		_ = f.Chown(int(stat.Uid), int(stat.Gid))
	}
}
