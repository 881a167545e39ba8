//go:build go1.21

package harness

import (
	"io/fs"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"
)

// SyncsVariable, if set in the environment, makes a process follow its syncs, for the trials that watch Durability.
const SyncsVariable = "HONE_SYNCS"

var followsSyncs = os.Getenv(SyncsVariable) != ""

// A file or folder that is safe on disk has a stamp as the nanoseconds of its
// time. That goes with it through a rename, and the next change wipes it out.
const (
	safeAtStart  = 123456700 // of the laps
	syncedInLaps = 765432100
)

// inLaps says that the set-up is over.
var inLaps atomic.Bool

// syncStamp returns the stamp that a sync now leaves.
func syncStamp() int64 {
	if inLaps.Load() {
		return syncedInLaps
	}
	return safeAtStart
}

// stampPlanted marks a file and its folders as ones that no call need sync.
func stampPlanted(name string) {
	at := time.Unix(time.Now().Unix(), safeAtStart)
	for name = filepath.Join("/", name); os.Chtimes(name, at, at) == nil && name != "/"; {
		name = filepath.Dir(name)
	}
}

func (m *machine) watchDurability(rounds int, cost *Cost) {
	inLaps.Store(true)
	defer inLaps.Store(false)
	m.runLaps(rounds)
	walkScratch(func(name string, info fs.FileInfo) {
		if info.IsDir() && name != "/" {
			name += "/"
		}
		switch info.ModTime().Nanosecond() {
		case safeAtStart:
		case syncedInLaps:
			cost.Durable = append(cost.Durable, name)
		default:
			cost.Unsynced = append(cost.Unsynced, name)
		}
	})
}
