package mirror

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hone/hone/services/edgedir/internal/edgetest"
	"github.com/hone/hone/services/edgedir/internal/store"
	"github.com/hone/hone/services/edgedir/internal/store/memstore"
	"github.com/hone/hone/services/edgedir/internal/transport"
)

const entryTTL = 3 * time.Hour

var hub, peer = edgetest.Visor(0).Key(), edgetest.Visor(1).Key()

// world is a source and a table. Tests run the rounds themselves.
type world struct {
	*memstore.Store
	t      *testing.T
	mirror *Mirror
	items  map[transport.Digest]string
	puts   int
	signer string
	known  []transport.Key
	faults map[transport.Key]error
	// afterRead runs once, between a read and its publication.
	afterRead func()
}

func (w *world) KnownEdges(context.Context) ([]transport.Key, error) { return w.known, nil }

func (w *world) Edge(ctx context.Context, edge transport.Key) ([]store.Record, error) {
	if err := w.faults[edge]; err != nil {
		return nil, err
	}
	if f := w.afterRead; f != nil && edge == hub {
		w.afterRead = nil
		defer f()
	}
	return w.Store.Edge(ctx, edge)
}

func (w *world) ItemHead(_ context.Context, target transport.Digest, n int) (string, error) {
	return w.items[target][:min(n, len(w.items[target]))], nil
}

func (w *world) PutItem(_ context.Context, target transport.Digest, item []byte) error {
	w.items[target] = string(item)
	w.puts++
	return nil
}

func (w *world) DeleteItem(_ context.Context, target transport.Digest) (bool, error) {
	defer delete(w.items, target)
	return w.items[target] != "", nil
}

func (w *world) ClaimSigner(_ context.Context, name string) (string, error) {
	w.signer = cmp.Or(w.signer, name)
	return w.signer, nil
}

func (w *world) SetSigner(_ context.Context, name string) error {
	w.signer = name
	return nil
}

func (w *world) newMirror(signer *transport.Signer) *Mirror {
	return New(w, NewDHT(w, signer), slog.New(slog.DiscardHandler), nil)
}

func (w *world) register(m *Mirror, entries ...transport.SignedEntry) {
	m.Changed(edgetest.Must(w.Register(w.t.Context(), edgetest.Registration(0, entries...))))
	m.Renewed([]transport.Key{hub})
}

// settle runs enough rounds for every mirror to look again at what it wrote.
func (w *world) settle(mirrors ...*Mirror) {
	for range 4 {
		time.Sleep(time.Second)
		for _, m := range mirrors {
			_ = m.round(w.t.Context()) // some tests make it fail
		}
	}
}

// published returns an edge's item and its list, which is nil if there is no item.
func (w *world) published(edge transport.Key) (h head, list []transport.Entry) {
	var item struct {
		head
		V []byte
	}
	if text := w.items[target(edge)]; text != "" {
		edgetest.Equal(w.t, "decoding", errors.Join(json.Unmarshal([]byte(text), &item), json.Unmarshal(item.V, &list)), nil)
		edgetest.Equal(w.t, "has latency", strings.Contains(string(item.V), "latency"), false)
	}
	return item.head, list
}

func (w *world) expect(when string, edge transport.Key, n int) {
	w.t.Helper()
	_, list := w.published(edge)
	edgetest.Equal(w.t, "published "+when, len(list), n)
}

func TestMirror(t *testing.T) {
	star := edgetest.Star(0, 20)
	for name, test := range map[string]func(*testing.T, *world){
		"changes are coalesced": func(t *testing.T, w *world) {
			for _, entry := range star {
				w.register(w.mirror, edgetest.WithLatency(entry, 9))
			}
			edgetest.Equal(t, "puts on the request path", w.puts, 0)
			w.settle(w.mirror)
			w.expect("at the hub", hub, 20)
			edgetest.Equal(t, "puts", w.puts, 21)
		},
		"an unchanged list is signed again after an hour": func(t *testing.T, w *world) {
			w.register(w.mirror, star[0])
			w.settle(w.mirror)
			w.mirror.Changed([]transport.Key{hub, peer})
			w.settle(w.mirror)
			edgetest.Equal(t, "puts", w.puts, 2)
			time.Sleep(time.Hour)
			w.settle(w.mirror)
			edgetest.Equal(t, "puts after an hour", w.puts, 4)
		},
		"expiry is published": func(t *testing.T, w *world) {
			w.register(w.mirror, star[:2]...)
			time.Sleep(entryTTL - time.Minute)
			w.register(w.mirror, star[1])
			w.settle(w.mirror)
			w.expect("before", hub, 2)
			time.Sleep(time.Minute)
			w.settle(w.mirror)
			w.expect("after", hub, 1)
			edgetest.Equal(t, "the peer's item", w.items[target(peer)], "")
		},
		"a failed read never deletes, and holds up no other edge": func(t *testing.T, w *world) {
			w.register(w.mirror, star[0])
			w.settle(w.mirror)
			w.faults[hub] = errors.New("damaged")
			w.register(w.mirror, star[1:]...)
			w.settle(w.mirror)
			w.expect("while it fails", hub, 1)
			edgetest.Equal(t, "items", len(w.items), 21)
			clear(w.faults)
			w.settle(w.mirror)
			w.expect("afterwards", hub, 20)
		},
		"nothing is forgotten in an outage": func(t *testing.T, w *world) {
			w.faults[hub], w.faults[peer] = store.ErrUnavailable, store.ErrUnavailable
			w.register(w.mirror, star...)
			w.settle(w.mirror)
			clear(w.faults)
			edgetest.Equal(t, "flushing", w.mirror.Flush(t.Context()), nil)
			edgetest.Equal(t, "items", len(w.items), 21)
		},
		"a start mends what changed while nothing ran": func(t *testing.T, w *world) {
			w.register(w.mirror, star[:2]...)
			w.settle(w.mirror)
			edgetest.Equal(t, "deleting", w.Delete(t.Context(), []store.Record{{Entry: star[0].Entry}}), nil)
			w.known = []transport.Key{hub, peer, edgetest.Visor(2).Key()}
			w.settle(w.newMirror(edgetest.Visor(101)))
			w.expect("at the hub", hub, 1)
			w.expect("at the peer", peer, 0)
			unchanged, _ := w.published(w.known[2])
			edgetest.Equal(t, "signer", unchanged.Signer, edgetest.Visor(101).Key())
		},
		"two instances converge and then rest": func(t *testing.T, w *world) {
			other := w.newMirror(nil)
			w.register(w.mirror, star[0])
			w.afterRead = func() {
				w.register(other, star[1])
				w.settle(other)
			}
			w.settle(w.mirror, other)
			w.expect("after the race", hub, 2)
			puts := w.puts
			other.Changed([]transport.Key{hub})
			w.settle(w.mirror, other)
			edgetest.Equal(t, "puts", w.puts, puts)
		},
		"instances sign with one key or not at all": func(t *testing.T, w *world) {
			signerAfter := func(m *Mirror, entry transport.SignedEntry) transport.Key {
				w.register(m, entry)
				w.settle(m)
				h, _ := w.published(hub)
				return h.Signer
			}
			madeUp, given := signerAfter(w.mirror, star[0]), edgetest.Visor(100)
			edgetest.Equal(t, "a second instance", signerAfter(w.newMirror(nil), star[1]), madeUp)
			edgetest.Equal(t, "one with a key", signerAfter(w.newMirror(given), star[2]), given.Key())
			edgetest.Equal(t, "the first again", signerAfter(w.mirror, star[3]), given.Key())
			other := w.newMirror(edgetest.Visor(101))
			edgetest.Equal(t, "one with another key", signerAfter(other, star[4]), given.Key())
			w.expect("by those with the key", hub, 3)
			edgetest.Equal(t, "the table has the private key", strings.Contains(w.signer, given.PrivateHex()), false)
			w.signer = ""
			edgetest.Equal(t, "after a change of keys", signerAfter(other, star[5]), edgetest.Visor(101).Key())
		},
		"the sequence never goes back": func(t *testing.T, w *world) {
			w.settle(w.mirror)
			ahead := uint64(time.Now().Add(time.Minute).UnixNano())
			edgetest.Must(w.mirror.sink.Mirror(t.Context(), hub, []byte("[]"), ahead))
			w.register(w.mirror, star[0])
			w.settle(w.mirror)
			h, _ := w.published(hub)
			edgetest.Equal(t, "seq", h.Seq, ahead+1)
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				w := &world{Store: memstore.New(entryTTL), t: t, items: map[transport.Digest]string{}, faults: map[transport.Key]error{}}
				w.mirror = w.newMirror(nil)
				test(t, w)
			})
		})
	}
}
