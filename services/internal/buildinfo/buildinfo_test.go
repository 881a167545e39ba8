package buildinfo

import (
	"runtime"
	"runtime/debug"
	"testing"
)

func TestLine(t *testing.T) {
	platform := runtime.Version() + ", " + runtime.GOOS + "/" + runtime.GOARCH
	stamped := debug.BuildInfo{
		Main:     debug.Module{Version: "v0.1.0"},
		Settings: []debug.BuildSetting{{Key: "vcs.revision", Value: "0123456789abcdef"}, {Key: "-pgo", Value: "default.pgo"}},
	}
	for _, c := range []struct {
		build          debug.BuildInfo
		override, want string
	}{
		{debug.BuildInfo{}, "", "x devel (" + platform + ")"},
		{debug.BuildInfo{Main: debug.Module{Version: "(devel)"}}, "", "x devel (" + platform + ")"},
		{stamped, "", "x v0.1.0 (0123456789ab, " + platform + ", pgo)"},
		{stamped, "v2.0.0", "x v2.0.0 (0123456789ab, " + platform + ", pgo)"},
	} {
		if got := describe(&c.build, c.override).line("x"); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}
