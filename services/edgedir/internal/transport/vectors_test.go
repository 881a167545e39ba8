package transport_test

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"os"
	"slices"
	"testing"

	"github.com/hone/hone/services/edgedir/internal/edgetest"
	"github.com/hone/hone/services/edgedir/internal/transport"
	"github.com/hone/hone/services/internal/testpeer"
)

// TestVectors checks values that were recorded from Skywire's own client.
func TestVectors(t *testing.T) {
	var v struct {
		Keys []struct {
			Seed string
			Key  transport.Key `json:"public_key"`
		}
		Requests []struct {
			Body, SHA256 string
			Nonce        uint64        `json:",string"`
			Key          transport.Key `json:"public_key"`
			Signature    transport.Signature
		} `json:"request_signatures"`
		IDs []struct {
			A    transport.Key `json:"edge_a"`
			B    transport.Key `json:"edge_b"`
			ID   string        `json:"transport_id"`
			Type string
		} `json:"transport_ids"`
		Registration struct{ Body string }
		SignedBytes  string `json:"entry_signed_bytes_hex"`
	}
	err := json.Unmarshal(edgetest.Must(os.ReadFile(testpeer.Shared(t, "specs", "edgedir-vectors.json"))), &v)
	if err != nil || len(v.Keys) == 0 || len(v.Requests) == 0 || len(v.IDs) == 0 {
		t.Fatalf("the vectors are incomplete: %v", err)
	}
	for _, k := range v.Keys {
		edgetest.Equal(t, k.Seed, transport.SeededSigner(k.Seed).Key(), k.Key)
	}
	for _, r := range v.Requests {
		digest := transport.RequestDigest([]byte(r.Body), r.Nonce)
		edgetest.Equal(t, "digest", hex.EncodeToString(digest[:]), r.SHA256)
		edgetest.Equal(t, "signature", r.Signature.Verify(r.Key, digest), true)
	}
	for _, id := range v.IDs {
		edgetest.Equal(t, "id", transport.NewID(id.A, id.B, id.Type).String(), id.ID)
	}

	var registered [1]transport.SignedEntry
	edgetest.Equal(t, "error", json.Unmarshal([]byte(v.Registration.Body), &registered), nil)
	e := registered[0].Entry
	message := slices.Concat(e.ID[:], e.Edges[0][:], e.Edges[1][:], []byte(e.Type))
	edgetest.Equal(t, "signed bytes", hex.EncodeToString(message), v.SignedBytes)
	for i, signature := range registered[0].Signatures {
		edgetest.Equal(t, "entry signature", signature.Verify(e.Edges[i], sha256.Sum256(message)), true)
	}
}
