package api

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/hone/hone/services/edgedir/internal/store"
	"github.com/hone/hone/services/edgedir/internal/transport"
)

var (
	errNotAnEdge = errors.New("only an edge of a transport may register it")
	errVersion   = fmt.Errorf("version is longer than %d bytes", transport.MaxText)
)

// The usual sizes of entries in JSON, for estimating how many a body holds.
const (
	signedEntrySize = 500
	bareEntrySize   = 220
)

func (a *api) register(c *call) (reply, error) {
	entries := make([]transport.SignedEntry, 0, c.in.Len()/signedEntrySize)
	err := eachElement(c.in.Bytes(), func(e *transport.SignedEntry) error {
		err := a.admit(c, e)
		entries = append(entries, *e)
		return err
	})
	if err != nil {
		return reply{}, err
	}
	return a.accept(c, entries, func(e *transport.SignedEntry, b []byte) []byte {
		if e.Version == "" {
			return e.AppendJSON(b, 0) // the field came in with version, so older clients get the answer they know
		}
		return e.AppendJSON(b, time.Now().UnixNano())
	})
}

func (a *api) registerBare(c *call) (reply, error) {
	entries := make([]transport.SignedEntry, 0, c.in.Len()/bareEntrySize)
	err := eachElement(c.in.Bytes(), func(e *transport.Entry) error {
		entries = append(entries, transport.SignedEntry{Entry: *e})
		return a.admit(c, &entries[len(entries)-1])
	})
	if err != nil {
		return reply{}, err
	}
	return a.accept(c, entries, func(e *transport.SignedEntry, b []byte) []byte { return e.Entry.AppendJSON(b, 0) })
}

// admit checks that the caller may register an entry, and normalizes it.
func (a *api) admit(c *call, e *transport.SignedEntry) error {
	switch {
	case !a.points.onCurve(e.Entry.Edges[0]) || !a.points.onCurve(e.Entry.Edges[1]):
		return transport.ErrKey
	case !e.Entry.HasEdge(c.signed.Signer):
		return errNotAnEdge
	case len(e.Version) > transport.MaxText:
		return errVersion
	}
	return e.Entry.Normalize()
}

// accept stores entries that were admitted, and answers with each one written by echo.
func (a *api) accept(c *call, entries []transport.SignedEntry, echo func(*transport.SignedEntry, []byte) []byte) (reply, error) {
	version := c.r.Header.Get("Sw-Visor-Version")
	for i := range entries {
		version = cmp.Or(version, entries[i].Version)
	}
	beat, err := newHeartbeat(c, version)
	if err != nil {
		return reply{}, err
	}
	ctx, err := a.commit(c, store.Keep)
	if err != nil {
		return reply{}, err
	}
	distinct := lastOfEach(entries)
	if err := a.Directory.Register(ctx, store.Registration{Heartbeat: beat, Entries: distinct}); err != nil {
		return reply{}, err
	}
	if c.query("sync") != "true" {
		return reply{status: http.StatusCreated, body: c.line(transport.AppendArray(c.out, entries, echo))}, nil
	}
	census, err := a.Directory.All(ctx)
	if err != nil {
		return reply{}, err
	}
	return reply{status: http.StatusCreated, body: census.With(distinct).WithoutSelf().ListJSON()}, nil
}

// lastOfEach keeps the last entry of each id.
func lastOfEach(entries []transport.SignedEntry) []transport.SignedEntry {
	last := make(map[transport.ID]int, len(entries))
	for i := range entries {
		last[entries[i].Entry.ID] = i
	}
	if len(last) == len(entries) {
		return entries
	}
	var distinct []transport.SignedEntry
	for i := range entries {
		if last[entries[i].Entry.ID] == i {
			distinct = append(distinct, entries[i])
		}
	}
	return distinct
}

func newHeartbeat(c *call, version string) (store.Heartbeat, error) {
	if len(version) > transport.MaxText {
		return store.Heartbeat{}, badRequest(errVersion)
	}
	return store.Heartbeat{Visor: c.signed.Signer, Version: strings.Clone(version), At: time.Now()}, nil
}

func (a *api) heartbeat(c *call) (reply, error) {
	beat, err := newHeartbeat(c, c.query("version"))
	if err != nil {
		return reply{}, err
	}
	ctx, err := a.commit(c, store.Advance)
	if err != nil {
		return reply{}, err
	}
	return reply{status: http.StatusOK, body: c.line(append(c.out, `{"status":"ok"}`...))}, a.Directory.Heartbeat(ctx, beat)
}

func (a *api) deleteOne(c *call) (reply, error) {
	record, err := a.find(c)
	if err != nil {
		return reply{}, err
	}
	if !record.HasEdge(c.signed.Signer) {
		return reply{}, badRequest(transport.ErrID)
	}
	return reply{status: http.StatusOK, plain: true, body: []byte("transport deleted")}, a.delete(c, record)
}

func (a *api) deleteBatch(c *call) (reply, error) {
	ids, total, err := parseList(c.in.Bytes(), transport.ParseID)
	if err != nil {
		return reply{}, err
	}
	records, err := a.Directory.Find(c.r.Context(), ids...)
	if err != nil {
		return reply{}, err
	}
	records = slices.DeleteFunc(records, func(r store.Record) bool { return !r.HasEdge(c.signed.Signer) })
	if err := a.delete(c, records...); err != nil {
		return reply{}, err
	}
	return okJSON(struct {
		Deleted int `json:"deleted"`
		Skipped int `json:"skipped"`
	}{len(records), total - len(records)})
}

func (a *api) delete(c *call, records ...store.Record) error {
	ctx, err := a.commit(c, store.Advance)
	if err != nil {
		return err
	}
	return a.Directory.Delete(ctx, records)
}

func gone(*call) (reply, error) {
	return reply{}, &refusal{status: http.StatusGone, text: "statuses are no longer kept"}
}
