package main

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/hone/hone/internal/record"
)

// inputFlags name files that a command reads.
var inputFlags = []string{"pgo", "cacert", "cert", "key"}

// checkWritable refuses a path whose folder is missing, that is itself a folder, or that is source code.
func checkWritable(flag, path string) error {
	if path == "" {
		return nil
	}
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return usageErrorf("%s: %s is a folder: name a file", flag, path)
	}
	if _, err := os.Stat(filepath.Dir(path)); err != nil {
		return usageErrorf("%s: the folder of %s does not exist", flag, path)
	}
	if file, err := filepath.EvalSymlinks(path); err == nil && isSource(filepath.Base(file)) {
		return usageErrorf("%s would overwrite the source file %s: name another file", flag, path)
	}
	return nil
}

func isSource(name string) bool {
	return filepath.Ext(name) == ".go" || slices.Contains([]string{"go.mod", "go.sum", "go.work"}, name)
}

// checkOutput is [checkWritable], and also refuses a file that the command reads.
func (s *session) checkOutput(flag, path string) error {
	if err := checkWritable(flag, path); err != nil {
		return err
	}
	output, err := os.Stat(path)
	if exists := err == nil && output.Mode().IsRegular(); !exists {
		return nil
	}
	// The pgo commands find default.pgo without being told.
	if filepath.Base(path) == "default.pgo" || slices.ContainsFunc(s.inputs(), func(name string) bool {
		input, err := os.Stat(name)
		return err == nil && os.SameFile(input, output)
	}) {
		return usageErrorf("%s would overwrite %s, which is an input: name another file", flag, path)
	}
	return nil
}

// inputs returns the files that the command line names, alone or by their folder.
func (s *session) inputs() []string {
	files := slices.Clone(s.flagInputs)
	for _, arg := range s.args {
		targets, _ := record.ParseTargets([]string{arg}) // the command reports a bad one
		for _, target := range targets {
			files = append(files, target.Files()...)
		}
	}
	return files
}
