// Package buildinfo says which build of a service is running.
package buildinfo

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"
	"strings"
)

// Version overrides the module's version. A release sets it:
//
//	-ldflags "-X github.com/hone/hone/services/internal/buildinfo.Version=v1.2.3"
var Version string

// Info describes a build. Commit and Date are empty for one made outside version control.
type Info struct {
	Version, Commit, Date string
	PGO                   bool
}

// Read describes the running program.
func Read() Info {
	build, ok := debug.ReadBuildInfo()
	if !ok {
		build = &debug.BuildInfo{}
	}
	return describe(build, Version)
}

func describe(build *debug.BuildInfo, override string) Info {
	info := Info{Version: cmp.Or(override, strings.Trim(build.Main.Version, "()"), "devel")}
	for _, setting := range build.Settings {
		switch setting.Key {
		case "vcs.revision":
			info.Commit = setting.Value
		case "vcs.time":
			info.Date = setting.Value
		case "-pgo":
			info.PGO = setting.Value != "" && setting.Value != "off"
		}
	}
	return info
}

// Line returns what a program prints as its version, such as "edgedir v1.2.3 (0123456789ab, go1.26.8, linux/amd64, pgo)".
func Line(program string) string { return Read().line(program) }

func (i Info) line(program string) string {
	var facts []string
	if i.Commit != "" {
		facts = append(facts, i.Commit[:min(len(i.Commit), 12)])
	}
	facts = append(facts, runtime.Version(), runtime.GOOS+"/"+runtime.GOARCH)
	if i.PGO {
		facts = append(facts, "pgo")
	}
	return fmt.Sprintf("%s %s (%s)", program, i.Version, strings.Join(facts, ", "))
}
