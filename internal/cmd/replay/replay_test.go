package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

const repository = "../../.."

// When this fails, an edit has moved the lines that a patch changes. Make the
// patch's change by hand, save it with git diff -U1, and replay its incident.
func TestPatchesApply(t *testing.T) {
	patches, err := filepath.Glob("patches/*.patch")
	if err != nil || len(patches) == 0 {
		t.Fatalf("found no patches: %v", err)
	}
	for _, patch := range patches {
		cmd := exec.Command("git", "apply", "--check", "-C0", filepath.Join(patchDir, filepath.Base(patch)))
		cmd.Dir = repository
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Errorf("%s: %v\n%s", patch, err, out)
		}
	}
}

func TestEachIncidentHasATutorial(t *testing.T) {
	for _, in := range incidents {
		page, err := os.ReadFile(filepath.Join(repository, "docs", "tutorials", in.name+".md"))
		if err != nil {
			t.Fatal(err)
		}
		patches, _ := filepath.Glob("patches/" + in.name + "-*.patch")
		for _, patch := range patches {
			if !strings.Contains(string(page), filepath.Base(patch)) {
				t.Errorf("the tutorial of %s does not mention %s", in.name, filepath.Base(patch))
			}
		}
	}
}

func TestChoose(t *testing.T) {
	if all, err := choose(nil); err != nil || len(all) != len(incidents) {
		t.Errorf("with no names: %d incidents, %v", len(all), err)
	}
	if one, err := choose([]string{"edgedir"}); err != nil || len(one) != 1 || one[0].name != "edgedir" {
		t.Errorf("with one name: %d incidents, %v", len(one), err)
	}
	if _, err := choose([]string{"edge"}); err == nil || !strings.Contains(err.Error(), "edgedir") {
		t.Errorf("a wrong name gave %v, want an error that lists the right ones", err)
	}
}
