//go:build !linux

package workload

import "time"

// settleTime stands in for watching the process, which needs /proc.
const settleTime = time.Second

type watcher struct{ ended <-chan struct{} }

func watchProcess(_ int, ended <-chan struct{}) *watcher { return &watcher{ended} }

func (w *watcher) awaitIdle(limit time.Duration) {
	select {
	case <-w.ended:
	case <-time.After(min(limit, settleTime)):
	}
}
