// Package deploy checks the files in each service's deploy folder.
package deploy

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hone/hone/services/internal/testpeer"
)

func TestSystemdAcceptsTheUnits(t *testing.T) {
	analyze, program := testpeer.Program(t, "systemd-analyze"), testpeer.Program(t, "true")
	for _, name := range []string{"edgedir", "sipload", "tcpwatch"} {
		unit, err := os.ReadFile(filepath.Join("..", "..", name, "deploy", name+".service"))
		if err != nil {
			t.Fatal(err)
		}
		// The check wants the program to be installed.
		path := filepath.Join(t.TempDir(), name+".service")
		if err := os.WriteFile(path, []byte(strings.ReplaceAll(string(unit), "/usr/local/bin/"+name, program)), 0o644); err != nil {
			t.Fatal(err)
		}
		// A mistake in a setting is only a warning, and the host's own units may have some.
		if out, err := exec.Command(analyze, "verify", "--man=no", path).CombinedOutput(); err != nil || strings.Contains(string(out), name) {
			t.Errorf("%s: %v\n%s", name, err, out)
		}
	}
}
