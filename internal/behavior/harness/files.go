//go:build go1.21

package harness

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"
)

// ScratchVariable, if set in the environment, names an empty folder that becomes the whole file system.
const ScratchVariable = "HONE_SCRATCH"

// confined says that it has. Until then, nothing here may touch a file.
var confined bool

// plant writes a file or, if its name ends with a slash, makes a folder.
func plant(name, content string) error {
	if !confined {
		return fs.ErrPermission
	}
	if followsSyncs {
		defer stampPlanted(name)
	}
	dir, base := filepath.Split(name)
	if err := os.MkdirAll(filepath.Join("/", dir), 0o777); err != nil || base == "" {
		return err
	}
	return os.WriteFile(name, []byte(content), 0o666)
}

// observeScratch lists the files that there are, with their permissions and contents.
func observeScratch(r *Reply, step int) {
	var files []string
	walkScratch(func(name string, info fs.FileInfo) {
		if name != "/" {
			content, _ := os.ReadFile(name) // a folder has none
			files = append(files, fmt.Sprintf("%s %v %q", name[1:], info.Mode(), abridge(content)))
		}
	})
	if files != nil {
		r.Seen = append(r.Seen, newObservation(Var{step, Files}, []byte(strings.Join(files, ", "))))
	}
}

func walkScratch(visit func(name string, info fs.FileInfo)) {
	if !confined {
		return
	}
	_ = filepath.Walk("/", func(name string, info fs.FileInfo, _ error) error {
		if info != nil {
			visit(name, info)
		}
		return nil
	})
}

func isMissing(failure reflect.Value) (missing bool) {
	try(func() { missing = errors.Is(failure.Interface().(error), fs.ErrNotExist) })
	return missing
}

func emptyScratch() {
	if !confined {
		return
	}
	entries, _ := os.ReadDir("/")
	for _, entry := range entries {
		_ = os.RemoveAll("/" + entry.Name()) // what stays does so on both sides
	}
}

// takeLog returns the lines that were written to standard error since it was
// last called, without the words that may be times, durations or line numbers.
func takeLog() (lines []string) {
	const most = 200
	for _, line := range strings.SplitN(takeStderr(), "\n", most+1) {
		words := strings.Fields(line)
		for i, word := range words {
			if strings.ContainsAny(word, "0123456789") && (strings.ContainsAny(word, ":/.") || strings.HasSuffix(word, "s")) {
				words[i] = "#"
			}
		}
		for len(words) > 1 && words[0] == "#" {
			words = words[1:]
		}
		if len(words) > 0 && len(lines) < most {
			lines = append(lines, abridge([]byte(strings.Join(words, " "))))
		}
	}
	return lines
}
