package compare

import (
	"math"
	"testing"

	"github.com/hone/hone/internal/gocmd"
	"github.com/hone/hone/internal/profile"
	"github.com/hone/hone/internal/variant"
)

func TestFlameHasBothSidesPerSecond(t *testing.T) {
	old := recordingOf(profile.CPU, 10, call{1, "lib.Gone", 200}, call{2, "lib.Kept", 100})
	updated := recordingOf(profile.CPU, 20, call{2, "lib.Kept", 600}, call{3, "lib.New", 100})
	r, err := Profiles{Page: true}.Compare(t.Context(), variant.WorkTree(gocmd.Go{Dir: t.TempDir()}, t.TempDir()), old, updated)
	if err != nil {
		t.Fatal(err)
	}
	want := map[string][2]float64{"lib.Gone": {0.2, 0}, "lib.Kept": {0.1, 0.3}, "lib.New": {0, 0.05}}
	callees := r.Flames[0].Root.Children[0].Children
	if len(callees) != len(want) {
		t.Fatalf("main.serve has %d callees, want %d", len(callees), len(want))
	}
	for _, n := range callees {
		if w := want[n.Function]; math.Abs(n.Before-w[0])+math.Abs(n.Value-w[1]) > 1e-9 {
			t.Errorf("%s goes from %v to %v, want %v", n.Function, n.Before, n.Value, w)
		}
	}
}

func TestAFunctionsTotalIncludesItsThinBranches(t *testing.T) {
	old := recordingOf(profile.CPU, 10, call{1, "lib.Big", 9999}, call{2, "lib.Thin", 5})
	r, err := Profiles{Page: true}.Compare(t.Context(), variant.WorkTree(gocmd.Go{Dir: t.TempDir()}, t.TempDir()), old, old)
	if err != nil {
		t.Fatal(err)
	}
	flame := r.Flames[0]
	last := flame.Functions[len(flame.Functions)-1]
	if drawn := flame.Root.Children[0].Children; len(drawn) != 1 || last.Function != "lib.Thin" || math.Abs(last.Before-0.005) > 1e-9 {
		t.Errorf("%d callees are drawn, and the least function is %+v", len(drawn), last)
	}
}
