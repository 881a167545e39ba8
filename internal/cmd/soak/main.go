// Soak applies every rule to every site of some packages, hot or not, and
// checks that they still build, vet and pass their tests. It changes no file.
//
// Usage:
//
//	go run ./internal/cmd/soak [-C dir] [-rules list] [-diff file] [packages]
//
// Without packages it takes a part of the standard library. The packages' tests
// are run with -short, so name only code that you trust.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"maps"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hone/hone/internal/gocmd"
	"github.com/hone/hone/internal/rules"
	"github.com/hone/hone/internal/variant"
)

// standard lists packages that have sites, and whose short tests are quick.
var standard = strings.Fields(`
	archive/tar archive/zip compress/bzip2 compress/flate compress/gzip database/sql debug/dwarf debug/elf
	debug/gosym debug/macho debug/pe encoding/asn1 encoding/csv encoding/gob encoding/json encoding/pem
	encoding/xml expvar go/ast go/build/constraint go/doc go/doc/comment go/parser go/printer html/template
	image/gif image/jpeg image/png index/suffixarray internal/dag internal/diff internal/profile log/slog mime
	mime/multipart net/http/cookiejar net/mail net/textproto net/url regexp regexp/syntax testing/fstest
	text/tabwriter text/template text/template/parse`)

func main() {
	dir := flag.String("C", ".", "change to `dir` first")
	list := flag.String("rules", "", "apply only these `rules`, or all but those after a minus")
	diff := flag.String("diff", "", "write the changes to `file`")
	flag.Parse()
	patterns := flag.Args()
	if len(patterns) == 0 {
		patterns = standard
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, os.Stdout, *dir, *list, *diff, patterns)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "soak:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, out io.Writer, dir, list, diffFile string, patterns []string) error {
	selected, err := rules.Select(list)
	if err != nil {
		return err
	}
	if dir, err = filepath.Abs(dir); err != nil {
		return err
	}
	if dir, err = filepath.EvalSymlinks(dir); err != nil {
		return err
	}
	scratch, err := os.MkdirTemp("", "soak")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)

	before := variant.WorkTree(gocmd.Go{Dir: dir}, scratch)
	r, err := rewrite(ctx, before, selected, patterns)
	if diffFile != "" {
		err = errors.Join(err, writeDiff(diffFile, before, r.variant))
	}
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(r.byRule)) {
		fmt.Fprintf(out, "%5d %s\n", r.byRule[name], name)
	}
	changed := slices.Sorted(maps.Keys(r.packages))
	fmt.Fprintf(out, "%5d rewrites in %d packages\n", r.total, len(changed))
	if len(changed) == 0 {
		return nil
	}
	return verify(ctx, out, before, r.variant, patterns)
}

func writeDiff(file string, before, after *variant.Variant) error {
	changes, err := variant.Diff(before, after)
	if err != nil {
		return err
	}
	var patch strings.Builder
	for _, c := range changes {
		name := strings.TrimPrefix(filepath.ToSlash(c.Path), "/")
		patch.WriteString(c.Unified("a/"+name, "b/"+name))
	}
	return os.WriteFile(file, []byte(patch.String()), 0o666)
}
