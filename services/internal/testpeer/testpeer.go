// Package testpeer finds what tests need from outside the repository.
package testpeer

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Absent ends a test that lacks the named peer: it skips, or fails when HONE_REQUIRE_PEERS=1.
func Absent(t testing.TB, peer string) {
	t.Helper()
	if os.Getenv("HONE_REQUIRE_PEERS") == "1" {
		t.Fatalf("%s is absent, and HONE_REQUIRE_PEERS=1", peer)
	}
	t.Skipf("%s is absent", peer)
}

// Program returns the path of a program on PATH, or calls Absent.
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Absent(t, name)
	}
	return path
}

// Shared returns a path under HONE_SHARED, the folder of other people's files that the repository does not carry.
// It skips the test when that is unset, and fails it when the file is missing.
func Shared(t testing.TB, elem ...string) string {
	t.Helper()
	dir := os.Getenv("HONE_SHARED")
	if dir == "" {
		t.Skip("HONE_SHARED is unset")
	}
	path := filepath.Join(dir, filepath.Join(elem...))
	if _, err := os.Stat(path); err != nil {
		t.Fatalf("HONE_SHARED: %v", err)
	}
	return path
}
