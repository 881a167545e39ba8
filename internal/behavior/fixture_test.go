package behavior_test

import (
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/hone/hone/internal/behavior/behaviortest"
)

// A fixture is a patch, and what its code would reach were it not guarded.
type fixture struct {
	*behaviortest.Fixture
	outside  string
	listener *net.TCPListener
}

func load(t *testing.T, name string, flags ...string) *fixture {
	t.Helper()
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	must(t, err)
	t.Cleanup(func() { listener.Close() })
	outside := t.TempDir()
	must(t, os.WriteFile(filepath.Join(outside, "journal"), nil, 0o600))
	fill := strings.NewReplacer("$DIR", outside, "$ADDR", listener.Addr().String())
	return &fixture{behaviortest.Load(t, name, fill, flags...), outside, listener}
}

// checkUntouched fails if anything reached the fixture's directory or listener.
func (f *fixture) checkUntouched(t *testing.T) {
	t.Helper()
	entries, err := os.ReadDir(f.outside)
	must(t, err)
	if journal, err := os.ReadFile(filepath.Join(f.outside, "journal")); err != nil || len(journal) > 0 || len(entries) != 1 {
		t.Errorf("files were reached: %v; the journal holds %q (%v)", entries, journal, err)
	}
	// Connections are accepted in order, so ours is the first unless there was another.
	ours, err := net.Dial("tcp", f.listener.Addr().String())
	must(t, err)
	defer ours.Close()
	must(t, f.listener.SetDeadline(time.Now().Add(time.Minute)))
	first, err := f.listener.Accept()
	must(t, err)
	defer first.Close()
	if first.RemoteAddr().String() != ours.LocalAddr().String() {
		t.Error("the network was reached")
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
