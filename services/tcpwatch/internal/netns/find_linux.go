// Package netns finds network namespaces and runs code inside them.
// It keeps no reference to any but its own, since a reference keeps a deleted namespace and its devices alive.
package netns

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// OwnName is the name of the namespace that the process runs in.
const OwnName = "default"

// maxPaths bounds the ways into a namespace that are remembered, in case the first has gone by the time it is used.
const maxPaths = 4

var (
	mountDirs   = []string{"/run/netns", "/run/docker/netns"}
	containerID = regexp.MustCompile(`\b[0-9a-f]{64}\b`)
)

// A Namespace is one network namespace, as it was when it was found.
type Namespace struct {
	Inode       uint64
	Name        string
	ContainerID string // of a process inside it, if any

	mounts []string // the names of its mounts
	pids   []string
	paths  []string
}

// Is reports whether name is one of the ways to name the namespace.
func (ns *Namespace) Is(name string) bool {
	return name == ns.Name || slices.Contains(ns.mounts, name) || name == ns.ContainerID || name == inodeName(ns.Inode)
}

func inodeName(inode uint64) string { return fmt.Sprintf("netns:[%d]", inode) }

// A Selection names the namespaces to read. The nil Selection is all of them.
type Selection []string

// ParseSelection reads "all", or a comma-separated list of "self" and namespaces' names.
func ParseSelection(list string) (Selection, error) {
	if list == "all" {
		return nil, nil
	}
	var names Selection
	for name := range strings.SplitSeq(list, ",") {
		switch name = strings.TrimSpace(name); {
		case name == "", name == "all", strings.Contains(name, "/"):
			return nil, fmt.Errorf("%q is not a namespace's name: want all, self, or names separated by commas", name)
		case name == "self":
			name = OwnName
		}
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names, nil
}

// OnlyOwn reports whether the selection is just the process's own namespace.
func (s Selection) OnlyOwn() bool { return len(s) == 1 && s[0] == OwnName }

// Found is the result of a search.
type Found struct {
	Namespaces []*Namespace
	Missing    []string // selected names that matched nothing
	Hidden     int      // processes whose namespace may not be seen
}

// Find lists the selected namespaces: the process's own, those that are mounted, and those that other processes are in.
func (h *Host) Find(selection Selection) (Found, error) {
	s := search{host: h, byInode: make(map[uint64]*Namespace)}
	s.add(h.inode).Name = OwnName
	if !selection.OnlyOwn() {
		s.scanMounts()
	}
	if found := s.filter(selection); selection != nil && len(found.Missing) == 0 {
		return found, nil
	}
	err := s.scanProcesses()
	return s.filter(selection), err
}

type search struct {
	host    *Host
	all     []*Namespace
	byInode map[uint64]*Namespace
	hidden  int
}

func (s *search) add(inode uint64) *Namespace {
	ns := s.byInode[inode]
	if ns == nil {
		ns = &Namespace{Inode: inode}
		s.byInode[inode] = ns
		s.all = append(s.all, ns)
	}
	return ns
}

// visit records the namespace at path, and returns nil if there is none.
func (s *search) visit(path string) (*Namespace, error) {
	var st unix.Stat_t
	// A file on another device is the mount point of a namespace that is being added or deleted.
	if err := unix.Stat(path, &st); err != nil || !s.host.onDevice(&st) {
		return nil, err
	}
	ns := s.add(st.Ino)
	if len(ns.paths) < maxPaths {
		ns.paths = append(ns.paths, path)
	}
	return ns, nil
}

func (s *search) scanMounts() {
	for _, dir := range mountDirs {
		entries, _ := os.ReadDir(dir) // most hosts lack one or both
		for _, entry := range entries {
			ns, _ := s.visit(filepath.Join(dir, entry.Name()))
			if ns == nil {
				continue
			}
			name := strings.ToValidUTF8(entry.Name(), "\uFFFD")
			ns.mounts = append(ns.mounts, name)
			if ns.Name == "" {
				ns.Name = name
			}
		}
	}
}

func (s *search) scanProcesses() error {
	entries, err := os.ReadDir("/proc")
	for _, entry := range entries {
		pid := entry.Name()
		if _, err := strconv.Atoi(pid); err != nil {
			continue
		}
		ns, err := s.visit("/proc/" + pid + "/ns/net")
		if errors.Is(err, fs.ErrPermission) && isRunning(pid) {
			s.hidden++
		}
		if ns == nil || ns.Inode == s.host.inode || ns.ContainerID != "" || len(ns.pids) == maxPaths {
			continue
		}
		ns.pids = append(ns.pids, pid)
		cgroups, _ := os.ReadFile("/proc/" + pid + "/cgroup") // the process may have ended
		ns.ContainerID = containerIn(cgroups)
	}
	for _, ns := range s.all {
		ns.Name = cmp.Or(ns.Name, ns.ContainerID, inodeName(ns.Inode))
	}
	return err
}

// isRunning tells a hidden process from one that ended as it was looked at, which gives the same error.
func isRunning(pid string) bool { return unix.Access("/proc/"+pid, unix.F_OK) == nil }

// containerIn returns the innermost container named in the text of /proc/PID/cgroup.
func containerIn(cgroups []byte) string {
	ids := containerID.FindAll(cgroups, -1)
	if len(ids) == 0 {
		return ""
	}
	return string(ids[len(ids)-1])
}

func (s *search) filter(selection Selection) Found {
	found := Found{Hidden: s.hidden, Missing: slices.Clone(selection)}
	for _, ns := range s.all {
		if selection == nil || slices.ContainsFunc(selection, ns.Is) {
			found.Namespaces = append(found.Namespaces, ns)
			found.Missing = slices.DeleteFunc(found.Missing, ns.Is)
		}
	}
	return found
}
