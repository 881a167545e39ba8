package mirror

import (
	"testing"
	"time"

	"github.com/hone/hone/services/edgedir/internal/edgetest"
	"github.com/hone/hone/services/edgedir/internal/transport"
)

func BenchmarkMirrorUnchanged(b *testing.B) {
	dht := NewDHT(&world{items: map[transport.Digest]string{}}, edgetest.Visor(0))
	value, seq := make([]byte, 8<<10), uint64(time.Now().UnixNano())
	edgetest.Must(dht.Mirror(b.Context(), hub, value, seq))
	for b.Loop() {
		if edgetest.Must(dht.Mirror(b.Context(), hub, value, seq)) {
			b.Fatal("an unchanged value was written again")
		}
	}
}
