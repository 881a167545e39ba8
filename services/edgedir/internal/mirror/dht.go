package mirror

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"strconv"
	"strings"
	"time"

	"github.com/hone/hone/services/edgedir/internal/transport"
)

const (
	salt = "tp"
	// refreshAfter is the age at which an unchanged value is signed anew.
	refreshAfter = time.Hour
	// headSize is enough of an item to hold all that precedes its value.
	headSize   = 256
	valueField = `,"v":"`
)

// Table holds the items that DHT nodes serve, by target.
type Table interface {
	// ItemHead returns the first n bytes of an item, or "" if there is none.
	ItemHead(ctx context.Context, target transport.Digest, n int) (string, error)
	// PutItem stores an item, and may keep the slice.
	PutItem(ctx context.Context, target transport.Digest, item []byte) error
	// DeleteItem reports whether there was an item to delete.
	DeleteItem(ctx context.Context, target transport.Digest) (bool, error)
	// ClaimSigner names the key that signs the items, unless one is named already. It returns the name that stands.
	ClaimSigner(ctx context.Context, name string) (string, error)
	// SetSigner names the key that signs the items.
	SetSigner(ctx context.Context, name string) error
}

// DHT is a Sink that writes signed items to a table. It runs no DHT node.
type DHT struct {
	table  Table
	signer *transport.Signer
	given  bool
}

// NewDHT returns a sink that signs as signer, or if that is nil, with a key that the table's instances share.
func NewDHT(table Table, signer *transport.Signer) *DHT {
	return &DHT{table: table, signer: signer, given: signer != nil}
}

// head is what precedes the value in an item.
type head struct {
	Signer    transport.Key       `json:"k"`
	Seq       uint64              `json:"seq"`
	Signature transport.Signature `json:"sig"`
}

// Mirror implements Sink. It asks the table, not its own memory, whether the value is there already:
// another instance may have replaced it, or Redis may have lost it.
func (d *DHT) Mirror(ctx context.Context, subject transport.Key, value []byte, seq uint64) (bool, error) {
	text, err := d.table.ItemHead(ctx, target(subject), headSize)
	if err != nil {
		return false, err
	}
	if old, ok := parseHead(text); ok {
		if d.isCurrent(old, value) {
			return false, nil
		}
		seq = max(seq, old.Seq+1) // readers ignore a lower one, whatever the clocks say
	}
	err = d.table.PutItem(ctx, target(subject), d.encode(value, seq))
	return err == nil, err
}

// Delete implements Sink.
func (d *DHT) Delete(ctx context.Context, subject transport.Key) (bool, error) {
	return d.table.DeleteItem(ctx, target(subject))
}

// isCurrent reports whether an item can stay. Its signature tells whether it holds value, without fetching the rest of it.
func (d *DHT) isCurrent(old head, value []byte) bool {
	fresh := time.Since(time.Unix(0, int64(old.Seq))) < refreshAfter
	return fresh && old.Signature == d.signer.Sign(itemDigest(value, old.Seq)) // signing is deterministic, and cheaper than verifying
}

func (d *DHT) encode(value []byte, seq uint64) []byte {
	b := make([]byte, 0, 2*headSize+base64.StdEncoding.EncodedLen(len(value)))
	b = d.signer.Key().AppendHex(append(b, `{"k":"`...))
	b = strconv.AppendUint(append(b, `","seq":`...), seq, 10)
	b = d.signer.Sign(itemDigest(value, seq)).AppendHex(append(b, `,"sig":"`...))
	b = base64.StdEncoding.AppendEncode(append(b, `"`+valueField...), value)
	b = base64.StdEncoding.AppendEncode(append(b, `","salt":"`...), []byte(salt))
	return append(b, `"}`...)
}

func parseHead(text string) (h head, ok bool) {
	fields, _, ok := strings.Cut(text, valueField)
	ok = ok && json.Unmarshal([]byte(fields+"}"), &h) == nil
	return h, ok
}

func target(subject transport.Key) transport.Digest {
	return sha256.Sum256(append(subject[:], salt...))
}

func itemDigest(value []byte, seq uint64) transport.Digest {
	h := sha256.New()
	h.Write(binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint64(nil, seq), uint32(len(value))))
	h.Write(value)
	h.Write(append(binary.BigEndian.AppendUint32(nil, uint32(len(salt))), salt...))
	return transport.Digest(h.Sum(nil))
}
