package transport_test

import (
	"encoding/json"
	"flag"
	"strings"
	"testing"

	"github.com/decred/dcrd/dcrec/secp256k1/v4"
	"pgregory.net/rapid"

	"github.com/hone/hone/services/edgedir/internal/edgetest"
	"github.com/hone/hone/services/edgedir/internal/transport"
)

func TestVerify(t *testing.T) {
	signer, digest := edgetest.Visor(0), transport.RequestDigest([]byte("[]\n"), 7)
	signature := signer.Sign(digest)
	edgetest.Equal(t, "genuine", signature.Verify(signer.Key(), digest), true)
	edgetest.Equal(t, "other key", signature.Verify(edgetest.Visor(1).Key(), digest), false)
	edgetest.Equal(t, "other nonce", signature.Verify(signer.Key(), transport.RequestDigest([]byte("[]\n"), 8)), false)
	edgetest.Equal(t, "zeros", transport.Signature{}.Verify(transport.Key{}, digest), false)

	highS := signature
	var s secp256k1.ModNScalar
	s.SetByteSlice(signature[32:64])
	s.Negate().PutBytesUnchecked(highS[32:64])
	highS[64] ^= 1
	edgetest.Equal(t, "negated S", highS.Verify(signer.Key(), digest), false)

	for id := range 256 {
		other := signature
		other[64] = byte(id)
		edgetest.Equal(t, "another recovery id", other.Verify(signer.Key(), digest), other == signature)
	}
}

func TestParseKey(t *testing.T) {
	key := edgetest.Visor(0).Key()
	for text, want := range map[string]bool{
		key.String():                   true,
		strings.ToUpper(key.String()):  true,
		"":                             false,
		key.String()[:64]:              false,
		key.String() + "00":            false,
		"zz" + key.String()[2:]:        false,
		"04" + key.String()[2:]:        false,
		strings.Repeat("0", 66):        false,
		"02" + strings.Repeat("f", 64): false,
	} {
		parsed, err := transport.ParseKey(text)
		edgetest.Equal(t, text, err == nil && parsed.OnCurve(), want)
	}
}

func TestParseSigner(t *testing.T) {
	const generator = "0279be667ef9dcbbac55a06295ce870b07029bfcdb2dce28d959f2815b16f81798"
	edgetest.Equal(t, "the key of 1", edgetest.Must(transport.ParseSigner(strings.Repeat("0", 63)+"1")).Key().String(), generator)
	for _, text := range []string{"", "01", strings.Repeat("0", 64), strings.Repeat("f", 64)} {
		if _, err := transport.ParseSigner(text); err == nil {
			t.Errorf("accepted %q", text)
		}
	}
}

func TestNormalizePutsTheLowerEdgeFirst(t *testing.T) {
	want := edgetest.Link(0, 1, transport.DMSG).Entry
	got := want
	got.Edges = [2]transport.Key{want.Edges[1], want.Edges[0]}
	edgetest.Equal(t, "error", got.Normalize(), nil)
	edgetest.Equal(t, "entry", got, want)
}

func TestAppendJSONAgreesWithEncodingJSON(t *testing.T) {
	signed := edgetest.Link(0, 1, transport.SUDPH)
	signed.Signatures[1] = edgetest.Visor(1).Sign(transport.Digest{1})
	edgetest.Equal(t, "seeding", flag.Set("rapid.seed", "1"), nil)
	rapid.Check(t, func(t *rapid.T) {
		signed.Entry.Label, signed.Version = rapid.String().Draw(t, "label"), rapid.String().Draw(t, "version")
		signed.Latency.Avg = rapid.Int64Min(0).Draw(t, "latency")
		if got, want := signed.AppendJSON(nil, 0), edgetest.Must(json.Marshal(signed)); string(got) != string(want) {
			t.Fatalf("got %s, want %s", got, want)
		}
		got, want := signed.Entry.AppendJSON(nil, signed.Latency.Avg), edgetest.Must(json.Marshal(struct {
			transport.Entry
			Latency float64 `json:"latency_ms,omitempty"`
		}{signed.Entry, float64(signed.Latency.Avg) / 1000}))
		if string(got) != string(want) {
			t.Fatalf("got %s, want %s", got, want)
		}
	})
}

func TestEncodingAndParsingDoNotAllocate(t *testing.T) {
	entry, buf := edgetest.Link(0, 1, transport.STCPR).Entry, make([]byte, 0, 512)
	key, id := entry.Edges[0].String(), entry.ID.String()
	edgetest.Equal(t, "allocations", testing.AllocsPerRun(100, func() {
		entry.Edges[0], entry.ID = edgetest.Must(transport.ParseKey(key)), edgetest.Must(transport.ParseID(id))
		buf = entry.AppendJSON(buf[:0], 1500)
	}), 0)
}
