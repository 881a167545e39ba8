package record

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"github.com/hone/hone/internal/profile"
	"github.com/hone/hone/internal/report"
)

const (
	manifestName    = "manifest.json"
	manifestFormat  = "hone-recording"
	manifestVersion = 1
)

// A manifest describes the pprof files beside it. Fields may be added without a new version.
type manifest struct {
	Format    string           `json:"format"`
	Version   int              `json:"version"`
	Workloads []storedWorkload `json:"workloads"`
	Warnings  []report.Warning `json:"warnings,omitempty"`
}

type storedWorkload struct {
	Workload
	Profiles  []storedProfile `json:"profiles"`
	Snapshots []storedProfile `json:"snapshots,omitempty"`
}

type storedProfile struct {
	Kind profile.Kind `json:"kind"`
	File string       `json:"file"`
}

func (m *manifest) files() []string {
	files := []string{manifestName}
	for _, w := range m.Workloads {
		for _, p := range slices.Concat(w.Profiles, w.Snapshots) {
			files = append(files, p.File)
		}
	}
	return files
}

func isRecording(dir string) bool {
	text, err := manifestText(dir)
	return err == nil && bytes.Contains(text, []byte(`"`+manifestFormat+`"`))
}

func manifestText(dir string) ([]byte, error) {
	data, err := os.ReadFile(filepath.Join(dir, manifestName))
	return PlainText(data), err
}

// PlainText returns a text file's content as UTF-8 without a byte order mark, however an editor saved it.
func PlainText(data []byte) []byte {
	text, _ := io.ReadAll(profile.Text(bytes.NewReader(data))) // bad input is replaced, not refused
	return text
}

func readManifest(dir string) (*manifest, error) {
	text, err := manifestText(dir)
	if err != nil {
		return nil, report.Errorf("bad-recording", "%s is not a recording: %w", dir, err)
	}
	m := new(manifest)
	err = json.Unmarshal(text, m)
	if m.Version > manifestVersion {
		return nil, report.Errorf("bad-recording", "%s has format version %d, and this hone reads up to %d: update hone, or give the .pprof files in it",
			dir, m.Version, manifestVersion)
	}
	if err == nil && (m.Format != manifestFormat || m.Version < 1 || len(m.Workloads) == 0) {
		err = errors.New("it lacks its format, version or workloads")
	}
	if err == nil && slices.ContainsFunc(m.files(), func(name string) bool { return !filepath.IsLocal(name) }) {
		err = errors.New("it names a file outside its folder")
	}
	if err != nil {
		return nil, report.Errorf("bad-recording", "%s is damaged (%w): give the .pprof files beside it, or record again", filepath.Join(dir, manifestName), err)
	}
	return m, nil
}

// Open reads a recording that Save wrote.
func Open(dir string) (*Recording, error) {
	m, err := readManifest(dir)
	if err != nil {
		return nil, err
	}
	r := &Recording{Dir: dir, Warnings: m.Warnings}
	for _, stored := range m.Workloads {
		w := &stored.Workload
		if w.Profiles, err = w.open(dir, stored.Profiles); err != nil {
			return nil, err
		}
		if w.Snapshots, err = w.open(dir, stored.Snapshots); err != nil {
			return nil, err
		}
		r.Workloads = append(r.Workloads, w)
	}
	return r, nil
}

func (w *Workload) open(dir string, stored []storedProfile) ([]*profile.Profile, error) {
	var profiles []*profile.Profile
	for _, s := range stored {
		p, err := ReadFile("", filepath.Join(dir, s.File), nil, w.decode)
		if err != nil {
			return nil, err
		}
		if !mayBe(p, s.Kind) {
			return nil, report.Errorf("bad-recording", "%s is a %s profile, but %s says %s: give the .pprof files themselves, or record again",
				filepath.Join(dir, s.File), p.Kind, manifestName, s.Kind)
		}
		p.Kind = s.Kind
		profiles = append(profiles, p)
	}
	return profiles, nil
}

// mayBe reports whether a file can be of the kind that a manifest says. The kinds of waiting share their sample
// types, and the first release took leaked goroutines for any others.
func mayBe(p *profile.Profile, kind profile.Kind) bool {
	bothWaits := p.Column(profile.Delay) >= 0 && slices.Contains(profile.NewHeader(kind).Types, profile.ValueType{Type: profile.Delay, Unit: "nanoseconds"})
	return p.Kind == kind || bothWaits || p.Kind == profile.Leaked && kind == profile.Goroutine
}

// checkFolder makes sure, before any work, that a recording can be saved in dir without destroying anything else.
func checkFolder(dir string) error {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		err = os.MkdirAll(dir, 0o777)
		defer os.Remove(dir)
	}
	if err != nil {
		return report.Errorf("usage", "cannot keep a recording in %s: %w", dir, err)
	}
	if isRecording(dir) {
		_, err := readManifest(dir)
		return err
	}
	for _, entry := range entries {
		if entry.Name() == manifestName || filepath.Ext(entry.Name()) == ".pprof" {
			return report.Errorf("usage", "%s holds %s, which is not part of a recording: choose another folder", dir, entry.Name())
		}
	}
	return nil
}

// Save writes the recording to dir, as pprof files beside a manifest. It replaces a recording that is there, but
// only once the new one is wholly written.
func (r *Recording) Save(dir string) error {
	if err := checkFolder(dir); err != nil {
		return err
	}
	if err := r.save(dir); err != nil {
		return report.Errorf("write", "cannot save the recording: %w", err)
	}
	r.Dir = dir
	return nil
}

func (r *Recording) save(dir string) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	staging, err := os.MkdirTemp(dir, ".saving")
	if err != nil {
		return err
	}
	defer os.RemoveAll(staging)
	m, err := r.write(staging)
	if err != nil {
		return err
	}
	var old []string
	if previous, err := readManifest(dir); err == nil {
		old = previous.files()
	}
	files := m.files()
	for _, name := range slices.Backward(files) { // the manifest goes last
		if err := os.Rename(filepath.Join(staging, name), filepath.Join(dir, name)); err != nil {
			return err
		}
	}
	for _, name := range old {
		if !slices.Contains(files, name) && filepath.Ext(name) == ".pprof" {
			os.Remove(filepath.Join(dir, name))
		}
	}
	return nil
}

var unsafeInName = regexp.MustCompile(`[^A-Za-z0-9_]+`)

func (r *Recording) write(dir string) (*manifest, error) {
	const maxName = 60
	m := &manifest{Format: manifestFormat, Version: manifestVersion, Warnings: r.Warnings}
	for i, w := range r.Workloads {
		stem := ""
		if len(r.Workloads) > 1 {
			name := string(w.Origin)
			if w.Origin == FromBenchmark {
				name = unsafeInName.ReplaceAllString(w.Name, "-")
			}
			stem = fmt.Sprintf("%02d-%.*s.", i+1, maxName, name)
		}
		stored := storedWorkload{Workload: *w}
		for j, p := range slices.Concat(w.Profiles, w.Snapshots) {
			list, name := &stored.Profiles, fmt.Sprintf("%s%s.pprof", stem, p.Kind)
			if j >= len(w.Profiles) {
				list, name = &stored.Snapshots, fmt.Sprintf("%ssnapshot-%02d.%s.pprof", stem, j-len(w.Profiles)+1, p.Kind)
			}
			if err := w.writeProfile(filepath.Join(dir, name), p); err != nil {
				return nil, err
			}
			*list = append(*list, storedProfile{p.Kind, name})
		}
		m.Workloads = append(m.Workloads, stored)
	}
	text, err := json.MarshalIndent(m, "", "  ")
	if err != nil {
		return nil, err
	}
	return m, os.WriteFile(filepath.Join(dir, manifestName), append(text, '\n'), 0o666)
}

func (w *Workload) writeProfile(path string, p *profile.Profile) error {
	if original, ok := w.encoded[p]; ok {
		return os.WriteFile(path, original, 0o666)
	}
	f, err := os.Create(path)
	if err != nil {
		return err
	}
	return errors.Join(p.Encode(f), f.Close())
}

// keep saves the recording in the user's cache, so that nobody need disturb a service twice.
func (s *session) keep() {
	dir, err := newCacheFolder()
	if err == nil {
		err = s.Recording.Save(dir)
	}
	if err != nil {
		s.warnf("not-kept", "the recording could not be kept (%v): 'hone record -o DIR' saves one where you choose", err)
		return
	}
	s.Progress.Notef("The recording is kept in %s: give that as the target to use it again.", dir)
}

func newCacheFolder() (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	parent := filepath.Join(cache, "hone", "recordings")
	if err := os.MkdirAll(parent, 0o777); err != nil {
		return "", err
	}
	return os.MkdirTemp(parent, time.Now().UTC().Format("2006-01-02T150405Z-"))
}
