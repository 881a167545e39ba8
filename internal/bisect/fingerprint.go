package bisect

import (
	"crypto/sha256"
	"debug/elf"
	"fmt"
	"io"
	"os"
	"slices"
)

// positional are the sections of a Go binary that change with the source's line numbers alone.
var positional = []string{".note.go.buildid", ".note.gnu.build-id", ".gopclntab", ".go.module", ".go.buildinfo"}

// fingerprint digests a binary's code and data. The linker leaves out what nothing can call, so two commits that
// differ only in that, or in comments, have one fingerprint. A binary that is not ELF must be the same throughout.
func fingerprint(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	parts := []io.Reader{file}
	if binary, err := elf.NewFile(file); err == nil {
		parts = nil
		for _, s := range binary.Sections {
			if s.Flags&elf.SHF_ALLOC != 0 && s.Type != elf.SHT_NOBITS && !slices.Contains(positional, s.Name) {
				parts = append(parts, s.Open())
			}
		}
	}
	digest := sha256.New()
	_, err = io.Copy(digest, io.MultiReader(parts...))
	return fmt.Sprintf("%x", digest.Sum(nil)), err
}
