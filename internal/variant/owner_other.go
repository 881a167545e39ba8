//go:build !unix

package variant

import (
	"io/fs"
	"os"
)

func keepOwner(*os.File, fs.FileInfo) {}
