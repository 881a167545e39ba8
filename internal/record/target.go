package record

import (
	"encoding/json"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/hone/hone/internal/gocmd"
	"github.com/hone/hone/internal/report"
)

// A Target is one thing to take profiles from.
type Target struct {
	Kind TargetKind
	Name string // a URL, a path or a package pattern
}

// TargetKind says what a target's name stands for.
type TargetKind int

// The kinds of target.
const (
	Packages TargetKind = iota
	URL
	File // "-" is standard input
	Saved
)

var (
	urlPattern   = regexp.MustCompile(`^([a-zA-Z][a-zA-Z0-9+.-]+://|([^/@]*@)?([\w.-]*|\[[0-9a-fA-F:.]+\]):\d+(/|\?|$))`)
	socketScheme = regexp.MustCompile(`^unix:(//)?`)
	// fileExtensions mark a name as meant for a file, even if there is none.
	fileExtensions = []string{".pprof", ".prof", ".pgo", ".gz", ".pb", ".out", ".profile", ".trace", ".txt"}
)

// ParseTargets says what each argument is: a URL if it has a scheme, is host:port or is a Unix socket; a profile or a recording if
// one exists by that name; and else a package pattern. Paths start from dir.
func ParseTargets(dir string, args []string) ([]Target, error) {
	var targets []Target
	for _, arg := range args {
		path := gocmd.Resolve(dir, arg)
		info, err := os.Stat(path)
		socket := gocmd.Resolve(dir, socketScheme.ReplaceAllString(arg, ""))
		switch {
		case arg == "":
			return nil, report.Errorf("usage", "a target is empty: is a shell variable unset?")
		case isSocket(socket):
			targets = append(targets, Target{URL, (&url.URL{Scheme: "unix", Path: socket + "/debug/pprof"}).String()})
		case urlPattern.MatchString(arg):
			targets = append(targets, Target{URL, arg})
		case err == nil && info.IsDir():
			targets = append(targets, folderTargets(arg, path)...)
		case err == nil && filepath.Base(arg) == manifestName && isRecording(filepath.Dir(path)):
			targets = append(targets, Target{Saved, filepath.Dir(arg)})
		case arg == "-", err == nil:
			targets = append(targets, Target{File, arg})
		case slices.Contains(fileExtensions, filepath.Ext(arg)):
			return nil, report.Errorf("no-file", "cannot open the profile: %w", err)
		default:
			targets = append(targets, Target{Packages, arg})
		}
	}
	return targets, nil
}

// folderTargets reads a folder as a recording, a package, or a set of profiles.
func folderTargets(dir, path string) []Target {
	if isRecording(path) {
		return []Target{{Saved, dir}}
	}
	entries, _ := os.ReadDir(path) // the go command will report the error
	var files []Target
	for _, entry := range entries {
		name := entry.Name()
		switch ext := filepath.Ext(name); {
		case ext == ".go":
			return []Target{{Packages, dir}}
		case ext == ".pprof", ext == ".prof", strings.HasSuffix(name, ".pb.gz"):
			files = append(files, Target{File, filepath.Join(dir, name)})
		}
	}
	if files == nil {
		return []Target{{Packages, dir}}
	}
	// Read as loose files, a recording's workloads would be merged and its warnings lost.
	if text, err := manifestText(path); err == nil && !json.Valid(text) {
		return []Target{{Saved, dir}}
	}
	return files
}

// Files returns the files that are read for a profile or a recording.
func (t Target) Files(dir string) []string {
	path := gocmd.Resolve(dir, t.Name)
	if t.Kind == File {
		return []string{path}
	}
	if t.Kind != Saved {
		return nil
	}
	files := []string{manifestName}
	if m, err := readManifest(path); err == nil {
		files = m.files()
	}
	for i, name := range files {
		files[i] = filepath.Join(path, name)
	}
	return files
}

// Names returns the names of the targets of one kind.
func Names(targets []Target, kind TargetKind) []string {
	var names []string
	for _, t := range targets {
		if t.Kind == kind {
			names = append(names, t.Name)
		}
	}
	return names
}
