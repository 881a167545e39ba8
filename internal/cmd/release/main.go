// Release builds the archives of a release: one for each system, with hone, the
// three services and the docs, and a file of their checksums. The same source and
// Go release give the same bytes.
//
// Run it from the top of the repository:
//
//	go run ./internal/cmd/release [-version v1.2.3] [-o dist] [GOOS/GOARCH...]
package main

import (
	"cmp"
	"context"
	"crypto/sha256"
	"flag"
	"fmt"
	"io/fs"
	"log"
	"os"
	"os/signal"
	"path"
	"path/filepath"
	"strings"

	"github.com/hone/hone/internal/gocmd"
)

var (
	systems  = []string{"linux/amd64", "linux/arm64", "darwin/amd64", "darwin/arm64", "windows/amd64", "windows/arm64"}
	programs = []string{"cmd/hone", "services/tcpwatch", "services/sipload", "services/edgedir"}
	// Documents keep their paths, so that their links hold.
	documents = []string{"LICENSE", "*.md", "docs/*.*", "docs/*/*.*", "services/*/README.md", "services/*/deploy/*"}
)

func main() {
	version := flag.String("version", "", "the `name` of the release (default: from git describe)")
	out := flag.String("o", "dist", "put the archives in this `folder`")
	flag.Parse()
	log.SetFlags(0)
	if flag.NArg() > 0 {
		systems = flag.Args()
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := release(ctx, *version, *out)
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

func release(ctx context.Context, version, out string) error {
	if _, err := os.Stat(programs[0]); err != nil {
		return fmt.Errorf("run this from the top of the repository: %w", err)
	}
	if version == "" {
		described, err := gocmd.Output(ctx, gocmd.Command(ctx, "git", "describe", "--tags", "--always", "--dirty"))
		if err != nil {
			return fmt.Errorf("name the release with -version: %w", err)
		}
		version = strings.TrimSpace(string(described))
	}
	if err := os.MkdirAll(out, 0o777); err != nil {
		return err
	}
	var sums []byte
	for _, system := range systems {
		name, archive, err := buildArchive(ctx, version, system)
		if err != nil {
			return fmt.Errorf("%s: %w", system, err)
		}
		if err := os.WriteFile(filepath.Join(out, name), archive, 0o666); err != nil {
			return err
		}
		sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(archive), name)
		fmt.Println(filepath.Join(out, name))
	}
	return os.WriteFile(filepath.Join(out, "SHA256SUMS"), sums, 0o666)
}

func buildArchive(ctx context.Context, version, system string) (name string, archive []byte, err error) {
	goos, goarch, _ := strings.Cut(system, "/")
	bin, err := os.MkdirTemp("", "release")
	if err != nil {
		return "", nil, err
	}
	defer os.RemoveAll(bin)
	ldflags := fmt.Sprintf("-ldflags=-s -w -X main.version=%s -X github.com/hone/hone/services/internal/buildinfo.Version=%[1]s", version)
	for _, program := range programs {
		g := gocmd.Go{Dir: program, Env: []string{"GOOS=" + goos, "GOARCH=" + goarch, "CGO_ENABLED=0", "GOWORK=off"}}
		if _, err := g.Output(ctx, "build", "-trimpath", ldflags, "-o", bin+string(filepath.Separator), "."); err != nil {
			return "", nil, err
		}
	}
	name = fmt.Sprintf("hone-%s-%s-%s", version, goos, goarch)
	binaries, binErr := collect(os.DirFS(bin), name, 0o755, "*")
	docs, docErr := collect(os.DirFS("."), name, 0o644, documents...)
	if err := cmp.Or(binErr, docErr); err != nil {
		return "", nil, err
	}
	pack, extension := packTar, ".tar.gz"
	if goos == "windows" {
		pack, extension = packZip, ".zip"
	}
	archive, err = pack(append(binaries, docs...))
	return name + extension, archive, err
}

// collect reads the files that match the patterns, as entries under folder.
func collect(files fs.FS, folder string, mode fs.FileMode, patterns ...string) ([]entry, error) {
	var entries []entry
	for _, pattern := range patterns {
		names, err := fs.Glob(files, pattern)
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			content, err := fs.ReadFile(files, name)
			if err != nil {
				return nil, err
			}
			entries = append(entries, entry{path.Join(folder, name), mode, content})
		}
	}
	return entries, nil
}
