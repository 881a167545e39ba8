//go:build go1.21

package harness

import (
	"fmt"
	"io"
	"log"
	"os"
	"runtime"
	"runtime/metrics"
	"sort"
	"strings"
	"sync/atomic"
	"time"
)

// watchSettings returns the settings that the process had at any time during work, or has after it.
func watchSettings(work func()) []string {
	const enough = 10 // looks
	seen := map[string]bool{}
	var done atomic.Bool
	var looks atomic.Int32
	finished := make(chan struct{})
	go func() {
		defer close(finished)
		for last := false; !last; time.Sleep(50 * time.Microsecond) {
			last = done.Load()
			looks.Add(1)
			for _, setting := range settings() {
				seen[setting] = true
			}
		}
	}()
	func() {
		defer done.Store(true)
		// On a busy machine the work could be over before the watcher has had a turn.
		for work(); looks.Load() < enough; {
			work()
		}
	}()
	<-finished
	var all []string
	for setting := range seen {
		all = append(all, setting)
	}
	sort.Strings(all)
	return all
}

// initialEnvironment is what the process had before the user's packages were initialized.
var initialEnvironment = os.Environ()

func settings() []string {
	samples := []metrics.Sample{{Name: "/gc/gogc:percent"}, {Name: "/gc/gomemlimit:bytes"}}
	metrics.Read(samples)
	all := []string{
		fmt.Sprint("GOGC: ", int64(samples[0].Value.Uint64())),
		fmt.Sprint("GOMEMLIMIT: ", samples[1].Value.Uint64()),
		fmt.Sprint("GOMAXPROCS: ", runtime.GOMAXPROCS(0)),
		fmt.Sprint("time.Local: ", time.Local),
		fmt.Sprint("log.Flags: ", log.Flags()),
		fmt.Sprint("whether the log is discarded: ", log.Writer() == io.Discard),
	}
	initial := "\x00" + strings.Join(initialEnvironment, "\x00") + "\x00"
	for _, variable := range os.Environ() {
		if !strings.Contains(initial, "\x00"+variable+"\x00") {
			all = append(all, "$"+strings.Replace(variable, "=", ": ", 1))
		}
	}
	return all
}
