package job

import (
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hone/hone/internal/record"
)

// inputFlags name files that a command reads.
var inputFlags = []string{"pgo", "cacert", "cert", "key"}

// checkWritable refuses a path whose folder is missing, that is itself a folder, or that is source code.
func (j *Job) checkWritable(flag, name string) error {
	if name == "" {
		return nil
	}
	path := j.Path(name)
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return usageErrorf("%s: %s is a folder: name a file", flag, name)
	}
	if _, err := os.Stat(filepath.Dir(path)); err != nil {
		return usageErrorf("%s: the folder of %s does not exist", flag, name)
	}
	if file, err := filepath.EvalSymlinks(path); err == nil && isSource(filepath.Base(file)) {
		return usageErrorf("%s would overwrite the source file %s: name another file", flag, name)
	}
	return nil
}

func isSource(name string) bool {
	return filepath.Ext(name) == ".go" || slices.Contains([]string{"go.mod", "go.sum", "go.work"}, name)
}

// CheckOutput refuses to let a flag name a file that cannot be written, is source code, or is read by the job.
func (j *Job) CheckOutput(flag, name string) error {
	if err := j.checkWritable(flag, name); err != nil {
		return err
	}
	output, err := os.Stat(j.Path(name))
	if exists := err == nil && output.Mode().IsRegular(); !exists {
		return nil
	}
	// The pgo commands find default.pgo without being told.
	if filepath.Base(name) == "default.pgo" || slices.ContainsFunc(j.inputs(), func(path string) bool {
		input, err := os.Stat(path)
		return err == nil && os.SameFile(input, output)
	}) {
		return usageErrorf("%s would overwrite %s, which is an input: name another file", flag, name)
	}
	return nil
}

// inputs returns the files that the request names, alone or by their folder.
func (j *Job) inputs() []string {
	var files []string
	j.Options.Visit(func(f *flag.Flag) {
		if file, indirect := strings.CutPrefix(f.Value.String(), "@"); indirect || slices.Contains(inputFlags, f.Name) {
			files = append(files, j.Path(file))
		}
	})
	for _, arg := range j.Targets {
		targets, _ := record.ParseTargets(j.Dir, []string{arg}) // the command reports a bad one
		for _, target := range targets {
			files = append(files, target.Files(j.Dir)...)
		}
	}
	return files
}
