package render

import (
	"flag"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	goldtext "github.com/yuin/goldmark/text"

	"github.com/hone/hone/internal/report"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func TestGolden(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the golden files have POSIX paths")
	}
	all := samples()
	for format, path := range map[string]string{"text": "testdata/reports.txt", "markdown": "testdata/reports.md"} {
		got := ""
		for _, name := range slices.Sorted(maps.Keys(all)) {
			got += "==== " + name + "\n\n" + rendered(t, format, all[name]) + "\n"
		}
		if *update {
			if err := os.WriteFile(path, []byte(got), 0o666); err != nil {
				t.Fatal(err)
			}
		}
		want, err := os.ReadFile(filepath.FromSlash(path))
		if err != nil {
			t.Fatal(err)
		}
		if diff := udiff.Unified(path, "now", string(want), got); diff != "" {
			t.Errorf("if this is meant, run go test -run Golden -update:\n%s", diff)
		}
	}
}

func TestVerdictAndFirstFindingsFitAScreen(t *testing.T) {
	r := diagnosis()
	r.Findings = slices.Repeat(r.Findings, 4)
	text := terminal{width: 80, screen: true}.text(textOutline(r, true))
	screen := strings.Join(strings.Split(text, "\n")[:24], "\n")
	for _, want := range []string{"Heavy on", "cart/cart.go:41", "regexp.MustCompile(", "cart/label.go:9", "fmt.Sprintf(", "shop.go:12", "slices.Contains("} {
		if !strings.Contains(screen, want) {
			t.Errorf("the first screen lacks %q:\n%s", want, screen)
		}
	}
	if !regexp.MustCompile(`\n12\.  shop.go:12 +quadratic`).MatchString(text) {
		t.Errorf("the last finding has no row:\n%s", text)
	}
}

var colorCode = regexp.MustCompile("\x1b\\[\\d+m")

func TestColorChangesNoText(t *testing.T) {
	for name, r := range awkwardSamples() {
		doc := textOutline(r, true)
		colored, plain := terminal{width: 72, color: true}.text(doc), terminal{width: 72}.text(doc)
		if diff := udiff.Unified("plain", "colored", plain, colorCode.ReplaceAllString(colored, "")); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
		for text := range strings.Lines(colored) {
			if codes := colorCode.FindAllString(text, -1); len(codes) > 0 && codes[len(codes)-1] != reset {
				t.Errorf("%s: a color outlasts the line %q", name, text)
			}
		}
	}
}

func TestNoControlCharacterIsPrinted(t *testing.T) {
	hidden := func(r rune) bool { return r != '\n' && r != '\t' && !unicode.IsGraphic(r) }
	for name, r := range awkwardSamples() {
		for _, format := range []string{"text", "markdown", "html"} {
			if out := rendered(t, format, r); !utf8.ValidString(out) || strings.ContainsFunc(out, hidden) {
				t.Errorf("%s as %s has a control character or invalid UTF-8", name, format)
			}
		}
	}
}

// markup counts the nodes of a Markdown text, other than text and code.
func markup(t *testing.T, text string) map[string]int {
	kinds := map[string]int{}
	doc := goldmark.New(goldmark.WithExtensions(extension.GFM)).Parser().Parse(goldtext.NewReader([]byte(text)))
	err := ast.Walk(doc, func(n ast.Node, entering bool) (ast.WalkStatus, error) {
		if leaf, ok := n.(*ast.Text); ok && n.Parent().Kind() != ast.KindCodeSpan && strings.ContainsAny(string(leaf.Value([]byte(text))), "@#") {
			t.Errorf("a mention or a reference is live in %q", leaf.Value([]byte(text)))
		}
		if entering && !slices.Contains([]ast.NodeKind{ast.KindText, ast.KindCodeSpan, ast.KindParagraph, ast.KindTextBlock}, n.Kind()) {
			kinds[n.Kind().String()]++
		}
		return ast.WalkContinue, nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return kinds
}

func TestTextStaysTextInMarkdown(t *testing.T) {
	ordinary := samples()
	for name, r := range awkwardSamples() {
		got, want := markup(t, rendered(t, "markdown", r)), markup(t, rendered(t, "markdown", ordinary[name]))
		for _, kind := range []string{"Heading", "Table", "TableRow", "Link", "AutoLink", "Image", "RawHTML", "HTMLBlock", "Strikethrough", "Blockquote"} {
			if got[kind] != want[kind] {
				t.Errorf("%s has %d of %s, want %d", name, got[kind], kind, want[kind])
			}
		}
	}
}

func FuzzMarkdownLine(f *testing.F) {
	for _, seed := range []string{awkward, "- a", "1. a", "12) a", "---", "+", "    a", "> a", "`", "a_b _c_", "a\\", "[a]: b"} {
		f.Add(seed, seed)
	}
	f.Fuzz(func(t *testing.T, prose, name string) {
		text := markdown(blocks{line{plain.of(prose), plain.of(" "), symbol.of(name)}})
		if kinds := markup(t, text); len(kinds) != 1 {
			t.Errorf("%q has markup: %v", text, kinds)
		}
	})
}

func TestPartialReportsRender(t *testing.T) {
	for _, r := range []*report.Report{
		{},
		{Proof: &report.Proof{}, PGO: &report.PGO{}, Verdict: &report.Verdict{}, Patch: &report.Patch{}},
		{Findings: []report.Finding{{}}, Changes: []report.Change{{Status: report.ChangeKept}}, Measurements: []report.Measurement{{}}},
		{Scaling: []report.Scaling{{Sizes: []int{1}, Curves: []report.Curve{{Unit: report.UnitCPU}}}}, Flames: []report.Flame{{Root: frame("", 0)}}},
	} {
		r.Error = &report.Error{Code: "interrupted", Message: "cut short"}
		rendered(t, "text", r)
		for _, format := range []string{"json", "markdown", "html", "sarif"} {
			if !strings.Contains(rendered(t, format, r), "cut short") {
				t.Errorf("%s does not say that the run was cut short", format)
			}
		}
	}
}

func TestWords(t *testing.T) {
	for _, c := range [][2]string{
		{report.ShortName("example.com/a/b.(*T).M.func1"), "b.(*T).M.func1"},
		{report.ShortName("math/rand/v2.IntN"), "rand.IntN"},
		{report.ShortName("a.io/valid/v10.Check"), "valid.Check"},
		{report.ShortName("gopkg.in/yaml%2ev3.Marshal"), "yaml.v3.Marshal"},
		{report.ShortName("a.io/x.F[go.shape.*a.io/y/z.T,map[a.io/k.K]a.io/v.V]"), "x.F[go.shape.*z.T,map[k.K]v.V]"},
		{report.ShortName("operator/(int)"), "operator/(int)"},
		{amount(2.6e-6, "cpu-sec/op"), "2.6 µs"},
		{amount(0.9999, "sec"), "1 s"},
		{amount(3<<20, "peak-memory-B"), "3 MiB"},
		{amount(1234567, "allocs/op"), "1,234,567"},
		{amount(850, "MB/s"), "850"},
		{percent(0.999), ">99%"},
		{percent(0.0001), "<0.1%"},
		{change(1e-7), "-99.99%"},
		{change(12.34), "×12.3"},
		{report.ShellLine("hone", "-bench", "it's$", ""), `hone -bench 'it'\''s$' ''`},
		{truncate("日本語の名前", 7), "日本語…"},
		{FormatOf("out/Report.HTML") + FormatOf("a.sarif.json") + FormatOf("a.txt"), "htmlsarif"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}
