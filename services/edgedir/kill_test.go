package main

import (
	"bufio"
	"flag"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hone/hone/services/edgedir/internal/client"
	"github.com/hone/hone/services/edgedir/internal/edgetest"
	"github.com/hone/hone/services/edgedir/internal/transport"
)

const asCommand = "EDGEDIR_TEST_AS_COMMAND"

var kills = flag.Int("kills", 10, "how often TestKillsLoseNoAcknowledgedWrite kills edgedir")

func TestMain(m *testing.M) {
	if os.Getenv(asCommand) != "" {
		main()
	}
	m.Run()
}

// launch runs edgedir in a process of its own, and returns its URL and a function that kills it.
func launch(t *testing.T, args ...string) (url string, kill func()) {
	usual := strings.Fields("-addr 127.0.0.1:0 -metrics-addr= -rate 0 -timeout 1m -redis-timeout 1m -entry-timeout 1h -mirror-interval 0")
	cmd := exec.CommandContext(t.Context(), edgetest.Must(os.Executable()), append(usual, args...)...)
	cmd.Env = append(os.Environ(), asCommand+"=1")
	log := edgetest.Must(cmd.StderrPipe())
	edgetest.Equal(t, "starting", cmd.Start(), nil)
	return urlIn(edgetest.Must(bufio.NewReader(log).ReadString('\n'))), func() {
		edgetest.Equal(t, "killing", cmd.Process.Kill(), nil)
		_ = cmd.Wait() // it says that it was killed
	}
}

func urlIn(log string) string {
	return "http://" + regexp.MustCompile(`127\.0\.0\.1:\d+`).FindString(log)
}

// A writer is a visor that registers new transports, and deletes every third.
type writer struct {
	visor, written int
	// live says what was last acknowledged of each transport. One whose deletion got no answer may be either way.
	live map[transport.ID]bool
}

// run writes until edgedir is gone, and calls served after the first acknowledgement.
func (w *writer) run(t *testing.T, url string, served func()) {
	defer served()
	c := client.New(http.DefaultClient, url, edgetest.Visor(w.visor))
	acknowledged := func(response client.Response, err error) bool {
		if err == nil && response.Status/100 != 2 {
			t.Errorf("got %d %s", response.Status, response.Body)
		}
		return err == nil && response.Status/100 == 2
	}
	for ; ; served() {
		w.written++
		entry := edgetest.Link(w.visor, 100+w.written, transport.STCPR)
		if !acknowledged(c.Register(t.Context(), entry)) {
			return
		}
		deleting := w.written%3 == 0
		if deleting && !acknowledged(c.Signed(t.Context(), http.MethodDelete, "/transports/id:"+entry.Entry.ID.String(), nil)) {
			return
		}
		w.live[entry.Entry.ID] = !deleting
	}
}

func TestKillsLoseNoAcknowledgedWrite(t *testing.T) {
	args := []string{"-redis", edgetest.StartRedis(t).URL(), "-state", t.TempDir()}
	writers, random := make([]writer, 4), rand.New(rand.NewPCG(1, 2))
	for v := range writers {
		writers[v] = writer{visor: v, live: map[transport.ID]bool{}}
	}
	for range *kills {
		url, kill := launch(t, args...)
		var busy, done sync.WaitGroup
		for v := range writers {
			busy.Add(1)
			done.Go(func() { writers[v].run(t, url, sync.OnceFunc(busy.Done)) })
		}
		busy.Wait()
		time.Sleep(time.Duration(random.IntN(10_000)) * time.Microsecond)
		kill()
		done.Wait()
	}

	url, kill := launch(t, args...)
	defer kill()
	for _, w := range writers {
		for _, path := range []string{"/all-transports", "/v3/transports/edge:" + edgetest.Visor(w.visor).Key().String()} {
			list := string(edgetest.Must(client.New(http.DefaultClient, url, nil).Send(t.Context(), http.MethodGet, path, nil, nil)).Body)
			for id, live := range w.live {
				edgetest.Equal(t, path+" lists "+id.String(), strings.Contains(list, id.String()), live)
			}
		}
		t.Logf("visor %d: %d transports checked after %d kills", w.visor, len(w.live), *kills)
		edgetest.Equal(t, "a write in every life", len(w.live) >= *kills, true)
	}
}
