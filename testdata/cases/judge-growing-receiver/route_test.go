package route

import (
	"fmt"
	"math/rand"
	"testing"
)

func TestName(t *testing.T) {
	if got := NewNamer("shop").Name("/cart/17"); got != `shop "/cart/:id"` {
		t.Fatalf("got %s", got)
	}
}

// A few products get most of the requests.
func BenchmarkName(b *testing.B) {
	popular := rand.NewZipf(rand.New(rand.NewSource(1)), 1.8, 1, 1e6)
	paths := make([]string, 3000)
	for i := range paths {
		paths[i] = fmt.Sprintf("/api/v2/products/%d/reviews", 100000+popular.Uint64())
	}
	n := NewNamer("shop")
	for i := 0; b.Loop(); i++ {
		n.Name(paths[i%len(paths)])
	}
}
