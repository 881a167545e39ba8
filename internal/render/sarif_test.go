package render

import (
	"encoding/json"
	"flag"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"pgregory.net/rapid"

	"github.com/hone/hone/internal/report"
)

// needPeer skips a test that lacks something, or fails it where everything must be there.
func needPeer(t testing.TB, name string, err error) {
	t.Helper()
	if err != nil && os.Getenv("HONE_REQUIRE_PEERS") == "1" {
		t.Fatalf("%s is required: %v", name, err)
	} else if err != nil {
		t.Skipf("%s is absent: %v", name, err)
	}
}

// officialSchema returns the schema of OASIS, which is not ours to include.
func officialSchema(t *testing.T) *jsonschema.Schema {
	path := os.Getenv("HONE_SARIF_SCHEMA")
	_, err := os.Stat(path)
	needPeer(t, "the SARIF schema that HONE_SARIF_SCHEMA names", err)
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	schema, err := compiler.Compile(path)
	if err != nil {
		t.Fatal(err)
	}
	return schema
}

func TestSARIFHasWhatGitHubRequires(t *testing.T) {
	type text struct{ Text string }
	for name, r := range samples() {
		r.Findings = append(r.Findings, report.Finding{Cause: report.Compute, Function: "memcpy"}, report.Finding{Cause: report.Compute, File: "a.s"})
		var log struct {
			Runs []struct {
				Tool struct {
					Driver struct {
						Rules []struct{ ShortDescription, FullDescription, Help text }
					}
				}
				Results []struct {
					Locations []struct {
						PhysicalLocation struct {
							ArtifactLocation struct{ URI string }
							Region           struct{ StartLine, StartColumn, EndLine, EndColumn int }
						}
					}
				}
			}
		}
		if err := json.Unmarshal([]byte(rendered(t, "sarif", r)), &log); err != nil {
			t.Fatal(err)
		}
		for _, rule := range log.Runs[0].Tool.Driver.Rules {
			if slices.Contains([]text{rule.ShortDescription, rule.FullDescription, rule.Help}, text{}) {
				t.Errorf("%s: a rule is %+v", name, rule)
			}
		}
		for _, result := range log.Runs[0].Results {
			at := result.Locations[0].PhysicalLocation
			if at.ArtifactLocation.URI == "" || min(at.Region.StartLine, at.Region.StartColumn, at.Region.EndLine, at.Region.EndColumn) < 1 {
				t.Errorf("%s: a result is at %+v", name, at)
			}
		}
	}
}

func TestSARIFIsValid(t *testing.T) {
	schema, awkward := officialSchema(t), awkwardSamples()
	for name, r := range samples() {
		r.Root, r.Dir = "/src/my shop", "/src/my shop/sub"
		for _, text := range []string{rendered(t, "sarif", r), rendered(t, "sarif", awkward[name])} {
			doc, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
			if err == nil {
				err = schema.Validate(doc)
			}
			if err != nil {
				t.Errorf("%s: %v", name, err)
			}
		}
	}
}

type sarifResult struct {
	RuleID, Level string
	Locations     []struct {
		PhysicalLocation struct{ ArtifactLocation struct{ URI string } }
	}
	Fixes []struct {
		Description     struct{ Text string }
		ArtifactChanges []struct {
			Replacements []struct {
				DeletedRegion   struct{ StartLine, EndLine, EndColumn int }
				InsertedContent struct{ Text string }
			}
		}
	}
}

func TestSARIFResults(t *testing.T) {
	r := fixed()
	r.Root, r.Dir, r.Changes[2].Round = "/src", "/src/my shop", 2
	var log struct {
		Runs []struct{ Results []sarifResult }
	}
	if err := json.Unmarshal([]byte(rendered(t, "sarif", r)), &log); err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, result := range log.Runs[0].Results {
		text := result.RuleID + " " + result.Level + " " + result.Locations[0].PhysicalLocation.ArtifactLocation.URI
		for _, fix := range result.Fixes {
			text += ": " + fix.Description.Text[:21]
		}
		got = append(got, text)
	}
	want := []string{
		"repeated-setup warning my%20shop/cart/cart.go: Do it once. Measured:",
		"formatting warning my%20shop/cart/label.go",
		"quadratic note my%20shop/shop.go",
		"hoist-table note my%20shop/cart/cart.go: Apply the whole patch",
		"fold-case note my%20shop/cart/cart.go: Do it once. Unmeasure",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q\nwant %q", got, want)
	}
}

func TestAnAcceptedSlowdownIsOnlyANote(t *testing.T) {
	r := &report.Report{Slowdowns: &report.Slowdowns{Accepted: []string{"BenchmarkMeant"}}}
	for workload, want := range map[string]string{"BenchmarkMeant": "note", "BenchmarkOther": "warning"} {
		r.Findings = []report.Finding{{File: "a.go", Line: 1, Share: 0.5, Workload: workload}}
		if got := rendered(t, "sarif", r); !strings.Contains(got, `"level": "`+want) {
			t.Errorf("%s is no %s: %s", workload, want, got)
		}
	}
}

// applyFix does to a file what SARIF says that the fixes of a result do.
func applyFix(result sarifResult, text string) string {
	starts := []int{0}
	for line := range strings.Lines(text) {
		starts = append(starts, starts[len(starts)-1]+len(line))
	}
	for _, fix := range result.Fixes {
		for _, r := range slices.Backward(fix.ArtifactChanges[0].Replacements) {
			end := r.DeletedRegion.EndLine - r.DeletedRegion.EndColumn // with no column, through the line
			text = text[:starts[r.DeletedRegion.StartLine-1]] + r.InsertedContent.Text + text[starts[end]:]
		}
	}
	return text
}

func TestFixesRebuildTheNewFile(t *testing.T) {
	file := rapid.Custom(func(t *rapid.T) string {
		lines := rapid.SliceOf(rapid.SampledFrom([]string{"a\n", "b\r\n", "\n", "++ b/x\n", "-- a/x\n", "@@ -1 +1 @@\n", "diff --git\n", "\\ c\n"})).Draw(t, "lines")
		return strings.Join(lines, "") + rapid.SampledFrom([]string{"", "a", "end"}).Draw(t, "end")
	})
	if err := flag.Set("rapid.seed", "1"); err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, func(t *rapid.T) {
		old, updated := file.Draw(t, "old"), file.Draw(t, "new")
		diff, raw := "diff --git a/f b/f\n"+udiff.Unified("a/f", "b/f", old, updated), object{}
		attachFix(raw, "fix", diff)
		var result sarifResult
		data, _ := json.Marshal(raw)
		if err := json.Unmarshal(data, &result); err != nil {
			t.Fatal(err)
		}
		if got := applyFix(result, old); got != updated {
			t.Fatalf("got %q, want %q, from\n%s", got, updated, diff)
		}
	})
}
