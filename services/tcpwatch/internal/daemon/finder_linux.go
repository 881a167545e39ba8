package daemon

import (
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/hone/hone/services/tcpwatch/internal/netns"
)

// A finder decides which namespaces each poll reads, and says once what it cannot see.
type finder struct {
	host      *netns.Host
	selection netns.Selection
	maxAge    time.Duration
	log       *slog.Logger

	last       netns.Found
	foundAt    time.Time
	saidHidden bool
	searched   bool
	neverFound []string // of the names in -netns
}

func newFinder(host *netns.Host, cfg *Config, log *slog.Logger) (*finder, error) {
	f := &finder{host: host, selection: cfg.selection, log: log, neverFound: slices.Clone(cfg.selection)}
	if !cfg.reconcileBeforePoll {
		f.maxAge = cfg.reconcileFrequency
	}
	if f.selection.OnlyOwn() || host.CanEnter() {
		return f, nil
	}
	if f.selection != nil && !slices.Contains(f.selection, netns.OwnName) {
		return nil, errors.New("-netns: entering another namespace needs CAP_SYS_ADMIN; without it, use -netns self")
	}
	log.Warn("reading only this process's own network namespace: entering others needs CAP_SYS_ADMIN")
	f.selection = netns.Selection{netns.OwnName}
	return f, nil
}

// namespaces returns those that it could find, even with an error.
func (f *finder) namespaces() ([]*netns.Namespace, error) {
	if !f.foundAt.IsZero() && time.Since(f.foundAt) < f.maxAge {
		return f.last.Namespaces, nil
	}
	found, err := f.host.Find(f.selection)
	f.searched = true
	for _, ns := range found.Namespaces {
		f.neverFound = slices.DeleteFunc(f.neverFound, ns.Is)
	}
	if err != nil {
		return found.Namespaces, fmt.Errorf("looking for namespaces: %w", err)
	}
	for _, name := range found.Missing {
		if !slices.Contains(f.last.Missing, name) {
			f.log.Warn("no such namespace; it will be read when it appears", "netns", name)
		}
	}
	if found.Hidden > 0 && !f.saidHidden {
		f.saidHidden = true
		f.log.Warn("the namespaces of some processes are hidden: seeing them needs CAP_SYS_PTRACE", "processes", found.Hidden)
	}
	f.last, f.foundAt = found, time.Now()
	return found.Namespaces, nil
}

// missed reports the namespaces that were asked for by name, looked for, and never read.
func (f *finder) missed() error {
	if !f.searched || len(f.neverFound) == 0 {
		return nil
	}
	return fmt.Errorf("-netns: never found %s", strings.Join(f.neverFound, ", "))
}
