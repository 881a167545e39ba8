package guard

import (
	"context"
	"encoding/binary"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"testing/synctest"

	"github.com/hone/hone/services/edgedir/internal/edgetest"
	"github.com/hone/hone/services/edgedir/internal/store"
	"github.com/hone/hone/services/edgedir/internal/store/memstore"
	"github.com/hone/hone/services/edgedir/internal/transport"
)

// Package server tests what a guard refuses. These are its bounds and its folder.

func TestMadeUpKeysCannotFillTheStore(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, visor := edgetest.Must(Open(memstore.New(0), t.TempDir(), nil)), edgetest.Visor(0).Key()
		edgetest.Equal(t, "spending", g.Spend(t.Context(), store.Request{Signer: visor}), nil)
		wanted := 0
		for i := range 3 * generation {
			if g.Wants(transport.Key{}) {
				wanted++
			}
			g.Note(store.Fingerprint(binary.BigEndian.AppendUint32(make([]byte, 8, 12), uint32(i))))
		}
		edgetest.Equal(t, "strangers", wanted, 1000)
		edgetest.Equal(t, "a known key is still wanted", g.Wants(visor), true)
		edgetest.Equal(t, "signatures in memory", len(g.recent)+len(g.older), 2*generation)
	})
}

type away struct{ store.Nonces }

func (away) Spend(context.Context, store.Request) error { return store.ErrUnavailable }

func TestAnOutageListsAKeyOnce(t *testing.T) {
	dir := t.TempDir()
	g := edgetest.Must(Open(away{}, dir, nil))
	edgetest.Equal(t, "spending", g.Spend(t.Context(), store.Request{Signer: edgetest.Visor(0).Key()}), store.ErrUnavailable)
	edgetest.Equal(t, "settled", g.settle(t.Context()), false)
	edgetest.Equal(t, "keys", len(edgetest.Must(disk(dir).loadKeys())), 1)
}

func TestATornLineHidesNoKey(t *testing.T) {
	dir, key := t.TempDir(), edgetest.Visor(0).Key()
	request := store.Request{Signer: key, Nonce: 1<<64 - 1, Fingerprint: store.Fingerprint{11: 1}, Use: store.Witness}
	edgetest.Equal(t, "writing", os.WriteFile(filepath.Join(dir, keysFile), []byte("\n02ab"), 0o600), nil)
	edgetest.Equal(t, "adding a key", disk(dir).addKey(key), nil)
	edgetest.Equal(t, "adding a signature", disk(dir).addOwed(request), nil)
	if keys, owed, err := disk(dir).load(); err != nil || !slices.Equal(keys, []transport.Key{key}) || !slices.Equal(owed, []store.Request{request}) {
		t.Errorf("got %v, %v, %v", keys, owed, err)
	}
}

func FuzzParseOwed(f *testing.F) {
	f.Add(formatOwed(store.Request{Signer: edgetest.Visor(0).Key(), Nonce: 7}))
	f.Fuzz(func(t *testing.T, name string) {
		if request, ok := parseOwed(name); ok {
			again, _ := parseOwed(formatOwed(request))
			edgetest.Equal(t, "read again", again, request)
		}
	})
}
