package cause

import (
	"fmt"
	"go/version"
	"regexp"
	"slices"
	"strings"

	"github.com/hone/hone/internal/diagnose/cost"
)

// releases holds the names that advice may give, by the release of Go that has them first.
var releases = []struct{ release, names string }{
	{"go1.18", "Cut SetIterKey SetIterValue"},
	{"go1.19", "atomic.Pointer atomic.Int64 LittleEndian.AppendUint32"},
	{"go1.20", "SetZero Value.Grow"},
	{"go1.21", "clear maps.Clone maps.Equal slices.Equal slices.SortFunc slices.DeleteFunc slices.BinarySearch slices.BinarySearchFunc sync.OnceValue"},
	{"go1.22", "math/rand/v2 AppendEncode AppendDecode"},
	{"go1.23", "slices.AppendSeq"},
}

// addVersions says which names in the advice are newer than the Go that the module promises to build with.
func (f *Finding) addVersions() {
	frame, ok := f.finder.frameOf(cost.Hop{Line: f.at})
	if !ok || frame.Pkg.Types.GoVersion() == "" {
		return
	}
	promised := frame.Pkg.Types.GoVersion()
	var needs []string
	for _, r := range releases {
		names := slices.DeleteFunc(strings.Fields(r.names), func(name string) bool {
			return version.Compare(promised, r.release) >= 0 || !regexp.MustCompile(`\b`+regexp.QuoteMeta(name)+`\b`).MatchString(f.Advice)
		})
		if len(names) > 0 {
			needs = append(needs, fmt.Sprintf("%s needs %s", names[0], strings.TrimPrefix(r.release, "go")))
		}
	}
	if needs != nil {
		f.Advice += fmt.Sprintf(" Mind that go.mod says Go %s, and %s.", strings.TrimPrefix(promised, "go"), strings.Join(needs, " and "))
	}
}
