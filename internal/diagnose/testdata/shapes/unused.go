package shapes

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"sort"
	"strconv"
)

type Entry struct {
	ID      string
	Size    int
	Latency float64
	Digest  [32]byte
	Label   string `json:"-"`
}

type Client interface {
	MGet(keys []string) ([]string, error)
	Put(data []byte) (string, error)
}

type Store struct {
	client Client
	last   [32]byte
	kept   []Entry
}

func (s *Store) overlay(entries []*Entry) error {
	keys := make([]string, len(entries))
	for i, e := range entries {
		keys[i] = e.ID
	}
	values, err := s.client.MGet(keys) // @mirror/0 calls example.org/kv.(*Conn).MGet @cleared/0 calls example.org/kv.(*Conn).MGet @served/0 calls example.org/kv.(*Conn).MGet
	if err != nil {
		return err
	}
	for i, e := range entries {
		e.Latency, _ = strconv.ParseFloat(values[i], 64)
	}
	return nil
}

func (s *Store) ByEdge(ids []string) ([]*Entry, error) {
	var entries []*Entry
	for _, id := range ids {
		entries = append(entries, &Entry{ID: id})
	}
	if err := s.overlay(entries); err != nil { // @mirror/1 want unused-work @cleared/1 @served/1
		return nil, err
	}
	return entries, nil
}

func (s *Store) Mirror(ids []string, w io.Writer) error {
	entries, err := s.ByEdge(ids) // @mirror/2
	if err != nil {
		return err
	}
	sort.Slice(entries, func(i, j int) bool { return entries[i].ID < entries[j].ID })
	publish(w, entries)
	return nil
}

func publish(w io.Writer, entries []*Entry) {
	for _, e := range entries {
		fmt.Fprintln(w, e.ID)
	}
}

func (s *Store) Cleared(ids []string) ([]byte, error) {
	entries, _ := s.ByEdge(ids) // @cleared/2
	for _, e := range entries {
		e.Latency = 0
	}
	return json.Marshal(entries)
}

func (s *Store) Served(ids []string) ([]byte, error) {
	entries, _ := s.ByEdge(ids) // @served/2
	return json.Marshal(entries)
}

func literal(data []byte) Entry {
	return Entry{Size: len(data), Digest: sha256.Sum256(data)} // @literal/0 calls crypto/sha256.Sum256 want unused-work
}

func passOn(data []byte) Entry { return literal(data) } // @literal/1

func Size(data []byte) int { return passOn(data).Size } // @literal/2

func looped(data []byte) (e Entry) {
	total := 0.0
	for _, b := range data {
		total += float64(b) // @looped/0 want unused-work
	}
	e.Size, e.Latency = len(data), total/2
	return e
}

func Looped(data []byte) int {
	e := looped(data) // @looped/1
	return e.Size
}

func hashed(data []byte) *Entry {
	h := sha256.New()
	h.Write(data) // @hashed/0 calls crypto/sha256.(*Digest).Write want unused-work
	e := &Entry{Size: len(data)}
	copy(e.Digest[:], h.Sum(nil))
	return e
}

func Hashed(data []byte) int { return hashed(data).Size } // @hashed/1

func labelled(n int) Entry {
	return Entry{Size: n, Label: fmt.Sprint(n)} // @tagged/0 calls fmt.Sprint want unused-work
}

func Tagged(n int) ([]byte, error) { return json.Marshal(labelled(n)) } // @tagged/1

func both(data []byte) (size int, digest [32]byte) {
	digest = sha256.Sum256(data) // @result/0 calls crypto/sha256.Sum256 want unused-work
	return len(data), digest
}

func Result(data []byte) int {
	size, _ := both(data) // @result/1
	return size
}

// The look-alikes.

func stat(data []byte) Entry {
	e := Entry{Size: len(data)}
	e.Digest = sha256.Sum256(data) // @read/0 calls crypto/sha256.Sum256 @helper/0 calls crypto/sha256.Sum256 @printed/0 calls crypto/sha256.Sum256 @stored/0 calls crypto/sha256.Sum256 @returned/0 calls crypto/sha256.Sum256 @compared/0 calls crypto/sha256.Sum256
	return e
}

func Read(data []byte) byte { return stat(data).Digest[0] } // @read/1

func (e *Entry) first() byte { return e.Digest[0] }

func Helper(data []byte) byte {
	e := stat(data) // @helper/1
	return e.first()
}

func consulted(data []byte) *Entry {
	e := &Entry{Digest: sha256.Sum256(data)} // @consulted/0 calls crypto/sha256.Sum256
	e.measure()
	return e
}

func (e *Entry) measure() { e.Size = int(e.first()) }

func Consulted(data []byte) int { return consulted(data).Size } // @consulted/1

func assigned(data []byte) (e Entry) {
	e.Digest = sha256.Sum256(data) // @assigned/0 calls crypto/sha256.Sum256
	e.Size = int(e.first())
	return e
}

func Assigned(data []byte) int { return assigned(data).Size } // @assigned/1

func (s *Store) digest(data []byte) { s.last = sha256.Sum256(data) } // @receiver/0 calls crypto/sha256.Sum256

func (s *Store) changed() bool { return s.last[0] != 0 }

func (s *Store) update(data []byte) (n int, err error) {
	s.digest(data) // @receiver/1
	if s.changed() {
		n++
	}
	return
}

func (s *Store) Updated(data []byte) {
	s.update(data) // @receiver/2
}

func Printed(data []byte) string { return fmt.Sprint(stat(data)) } // @printed/1

func (s *Store) Stored(data []byte) { s.kept = append(s.kept, stat(data)) } // @stored/1

func Returned(data []byte) Entry { return stat(data) } // @returned/1

func Compared(data []byte, old Entry) bool { return stat(data) == old } // @compared/1

func (s *Store) remembered(data []byte) Entry {
	digest := sha256.Sum256(data) // @effect/0 calls crypto/sha256.Sum256
	s.last = digest
	return Entry{Size: len(data), Digest: digest}
}

func (s *Store) Effect(data []byte) int { return s.remembered(data).Size } // @effect/1

func verified(data []byte) (Entry, bool) {
	e := Entry{Digest: sha256.Sum256(data)} // @checked/0 calls crypto/sha256.Sum256
	if e.Digest[0] == 0 {
		return e, false
	}
	return e, true
}

func Checked(data []byte) bool {
	_, ok := verified(data) // @checked/1
	return ok
}

func (s *Store) saved(data []byte) (Entry, error) {
	id, err := s.client.Put(data) // @written/0 calls example.org/kv.(*Conn).Put
	return Entry{ID: id, Size: len(data)}, err
}

func (s *Store) Written(data []byte) int {
	e, _ := s.saved(data) // @written/1
	return e.Size
}

func appendAll[T any](b []byte, items []T, add func(*T, []byte) []byte) []byte {
	for i := range items {
		b = add(&items[i], b)
	}
	return b
}

func (e *Entry) appendID(b []byte) []byte     { return append(b, e.ID...) }
func (e *Entry) appendDigest(b []byte) []byte { return append(b, e.Digest[:]...) }

func digested(data []byte) []Entry {
	return []Entry{{Digest: sha256.Sum256(data)}} // @ids/0 calls crypto/sha256.Sum256 want unused-work
}

func IDs(data []byte) []byte { return appendAll(nil, digested(data), (*Entry).appendID) } // @ids/1

func listAgain(data []byte) []Entry {
	return []Entry{{Digest: sha256.Sum256(data)}} // @digests/0 calls crypto/sha256.Sum256
}

func Digests(data []byte) []byte { return appendAll(nil, listAgain(data), (*Entry).appendDigest) } // @digests/1

func (s *Store) cached(data []byte) Entry {
	e := Entry{Size: len(data)}
	e.Digest = sha256.Sum256(data) // @cached/0 calls crypto/sha256.Sum256
	s.kept = append(s.kept, e)
	return e
}

func (s *Store) Cached(data []byte) int { return s.cached(data).Size } // @cached/1

func number(text string) (int, error) {
	n, err := strconv.Atoi(text) // @validated/0 calls strconv.Atoi
	return n, err
}

func Validated(text string) error {
	_, err := number(text) // @validated/1
	return err
}

func Collected(data []byte) *Entry {
	e := &Entry{}
	fill := func() {
		e.Digest = sha256.Sum256(data) // @closure/0 calls crypto/sha256.Sum256
	}
	fill() // @closure/1
	return e
}
