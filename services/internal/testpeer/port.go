package testpeer

import (
	"math/rand/v2"
	"net"
	"strconv"
	"sync/atomic"
	"testing"
)

// The ports lie below those that the system hands out, in blocks of four.
const firstPort, blocks = 12000, 4000

var (
	firstBlock  = rand.IntN(blocks)
	blocksTried atomic.Int32
)

// Port reserves a loopback port and the two above it until the test ends. No other test gets them, even in another
// process, so a server may bind them late or twice. A program that is no test may still hold one.
func Port(t testing.TB) int {
	t.Helper()
	var err error
	for range blocks {
		port := firstPort + 4*((firstBlock+int(blocksTried.Add(1)))%blocks)
		var claim net.Listener // whoever listens on a block's last port owns the block
		if claim, err = net.Listen("tcp", "127.0.0.1:"+strconv.Itoa(port+3)); err == nil {
			t.Cleanup(func() { claim.Close() })
			return port
		}
	}
	t.Fatal(err)
	return 0
}
