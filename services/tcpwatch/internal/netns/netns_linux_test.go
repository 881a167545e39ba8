package netns

import (
	"errors"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/hone/hone/services/tcpwatch/internal/sandbox"
)

func TestMain(m *testing.M) { sandbox.Main(m) }

func openHost(t *testing.T) *Host {
	sandbox.Require(t)
	h, err := OpenHost()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { h.Close() })
	return h
}

func find(t *testing.T, h *Host, list string) (found Found, names []string) {
	t.Helper()
	selection, err := ParseSelection(list)
	if err == nil {
		found, err = h.Find(selection)
	}
	if err != nil {
		t.Fatal(err)
	}
	for _, ns := range found.Namespaces {
		names = append(names, ns.Name)
	}
	return found, names
}

func inodeOf(t *testing.T, path string) uint64 {
	var st unix.Stat_t
	if err := unix.Stat(path, &st); err != nil {
		t.Error(err)
	}
	return st.Ino
}

func occupy(t *testing.T, ns sandbox.Namespace) {
	cmd := exec.Command("sleep", "600")
	ns.Do(t, cmd.Start)
	t.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
}

func TestFind(t *testing.T) {
	h := openHost(t)
	red := sandbox.New(t, "red")
	occupy(t, red)
	sandbox.New(t, "bad\xff")
	sandbox.NewAt(t, "/run/docker/netns/1a2b")
	unmounted := sandbox.New(t, "unmounted")
	anonymous := inodeName(inodeOf(t, string(unmounted)))
	occupy(t, unmounted)
	unmounted.Delete()
	alias := sandbox.Namespace("/run/netns/scarlet")
	t.Cleanup(alias.Delete)
	err := errors.Join(os.WriteFile("/run/netns/stale", nil, 0), os.WriteFile(string(alias), nil, 0), unix.Mount(string(red), string(alias), "", unix.MS_BIND, ""))
	if err != nil {
		t.Fatal(err)
	}

	for list, want := range map[string][]string{
		"all":               {"default", "bad\uFFFD", "red", "1a2b", anonymous},
		"self":              {"default"},
		"1a2b, red,red":     {"red", "1a2b"},
		"scarlet":           {"red"},
		"self," + anonymous: {"default", anonymous},
	} {
		if found, got := find(t, h, list); !slices.Equal(got, want) || len(found.Missing) > 0 {
			t.Errorf("%s: got %q, want %q; missing %q", list, got, want, found.Missing)
		}
	}
	if found, got := find(t, h, "red,stale"); !slices.Equal(got, []string{"red"}) || !slices.Equal(found.Missing, []string{"stale"}) {
		t.Errorf("got %q; missing %q", got, found.Missing)
	}
}

func TestDoEntersOnlyTheNamespaceThatWasFound(t *testing.T) {
	h := openHost(t)
	made := sandbox.New(t, "red")
	found, _ := find(t, h, "red")
	var inside uint64
	look := func() error { inside = inodeOf(t, "/proc/thread-self/ns/net"); return nil }
	if err := h.Do(found.Namespaces[0], look); err != nil || inside != inodeOf(t, string(made)) {
		t.Errorf("ran in %d: %v", inside, err)
	}
	threads, _ := os.ReadDir("/proc/self/task")
	for _, thread := range threads {
		if at, err := os.Readlink("/proc/self/task/" + thread.Name() + "/ns/net"); err == nil && "netns"+at[3:] != inodeName(h.inode) {
			t.Errorf("thread %s stayed in %s", thread.Name(), at)
		}
	}

	pin, err := os.Open(string(made)) // so that its inode is not reused
	if err != nil {
		t.Fatal(err)
	}
	defer pin.Close()
	made.Delete()
	if err := h.Do(found.Namespaces[0], look); !errors.Is(err, ErrGone) {
		t.Errorf("after deletion: %v", err)
	}
	sandbox.New(t, "red")
	if err := h.Do(found.Namespaces[0], look); !errors.Is(err, ErrGone) {
		t.Errorf("after the name was reused: %v", err)
	}
}

func TestMayHaveTCP(t *testing.T) {
	if !countersFollowThread() {
		t.Skip("this kernel's counters are not used")
	}
	check := func(ns sandbox.Namespace, want4, want6 bool) {
		t.Helper()
		ns.Do(t, func() error {
			if ipv4, ipv6 := MayHaveTCP(); ipv4 != want4 || ipv6 != want6 {
				t.Errorf("%s: got %v, %v; want %v, %v", ns, ipv4, ipv6, want4, want6)
			}
			return nil
		})
	}
	listen := func(ns sandbox.Namespace, address string) (l net.Listener) {
		ns.Do(t, func() (err error) { l, err = net.Listen("tcp", address); return err })
		t.Cleanup(func() { l.Close() })
		return l
	}
	four, six := sandbox.New(t, "four"), sandbox.New(t, "six")
	listen(four, "127.0.0.1:0")
	listen(six, "[::1]:0")
	check(four, true, false)
	check(sandbox.New(t, "empty"), false, false)
	check(six, false, true)
}

func TestContainerIn(t *testing.T) {
	id, outer := strings.Repeat("0123abcd", 8), strings.Repeat("f", 64)
	for cgroups, want := range map[string]string{
		"0::/system.slice/docker-" + id + ".scope\n":                      id,
		"12:cpu:/docker/" + outer + "/docker/" + id + "\n0::/\n":          id,
		"0::/kubepods.slice/pod1.slice/cri-containerd-" + id + ".scope\n": id,
		"0::/user.slice/" + id + "0\n":                                    "",
	} {
		if got := containerIn([]byte(cgroups)); got != want {
			t.Errorf("%q: got %q", cgroups, got)
		}
	}
}
