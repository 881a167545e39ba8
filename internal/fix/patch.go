package fix

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/variant"
)

// A Patch is the difference between two variants, ready to be saved or written.
type Patch struct {
	// Root is the folder that the names in the diff start from.
	Root  string
	Files []variant.FileChange
}

// NewPatch returns the patch that turns before into after.
func NewPatch(ctx context.Context, before, after *variant.Variant) (Patch, error) {
	return newPatch(variant.Root(ctx, before.Dir()), before, after)
}

func newPatch(root string, before, after *variant.Variant) (Patch, error) {
	files, err := variant.Diff(before, after)
	// git applies nothing above the folder that it runs in.
	for _, file := range files {
		for root != filepath.Dir(root) && !strings.HasPrefix(file.Path, root+string(filepath.Separator)) {
			root = filepath.Dir(root)
		}
	}
	return Patch{root, files}, err
}

// Diff returns the patch as git apply reads it.
func (p Patch) Diff() string {
	var diff strings.Builder
	for _, file := range p.Files {
		name, _ := filepath.Rel(p.Root, file.Path)
		from, to := gitName("a/", name), gitName("b/", name)
		// With this header, git takes the names from the top of the repository wherever it runs.
		fmt.Fprintf(&diff, "diff --git %s %s\n", from, to)
		if file.Old == nil {
			diff.WriteString("new file mode 100644\n")
			from = "/dev/null"
		}
		if file.New == nil {
			diff.WriteString("deleted file mode 100644\n")
			to = "/dev/null"
		}
		diff.WriteString(file.Unified(from, to))
	}
	return diff.String()
}

func gitName(prefix, name string) string {
	name = prefix + filepath.ToSlash(name)
	if strings.ContainsAny(name, "\"\\\t\n") {
		return strconv.Quote(name)
	}
	return name
}

// CachePath returns a new name in the user's cache folder for a patch of the code in dir.
func CachePath(dir, kind string) (string, error) {
	cache, err := os.UserCacheDir()
	if err == nil {
		cache = filepath.Join(cache, "hone", "patches")
		err = os.MkdirAll(cache, 0o700)
	}
	if err != nil {
		return "", report.Errorf("cache", "there is no cache folder to save a patch in (%w): set HOME, or name a file with -o", err)
	}
	name := fmt.Sprintf("%s-%s-%s-%.5s.patch", filepath.Base(dir), kind, time.Now().Format("20060102-150405"), rand.Text())
	return filepath.Join(cache, name), nil
}

// Save writes the diff to path, whole or not at all.
func (p Patch) Save(path string) error {
	return variant.ReplaceFiles(map[string][]byte{path: []byte(p.Diff())})
}

// Write applies the patch to the files on disk. If any of them is no longer what
// the patch was made from, it writes none.
func (p Patch) Write() error {
	files := map[string][]byte{}
	for _, file := range p.Files {
		now, err := os.ReadFile(file.Path)
		if stillAbsent := file.Old == nil && errors.Is(err, fs.ErrNotExist); !stillAbsent && (err != nil || !bytes.Equal(now, file.Old)) {
			return changedMeanwhile(file.Path)
		}
		if file.New != nil {
			files[file.Path] = file.New
		}
	}
	var err error
	for path := range files {
		err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o777))
	}
	if err == nil {
		err = variant.ReplaceFiles(files)
	}
	for _, file := range p.Files {
		if err == nil && file.New == nil {
			err = os.Remove(file.Path)
		}
	}
	return err
}

func changedMeanwhile(path string) error {
	return report.Errorf("changed", "%s changed while hone was running, so no file was written: run hone again", path)
}
