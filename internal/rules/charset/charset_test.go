package charset

import (
	"fmt"
	"go/constant"
	"go/token"
	"go/types"
	"math/rand/v2"
	"testing"
)

func TestATestHoldsForJustTheMembers(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 60 {
		var s Set
		for range 1 + random.IntN(3) {
			first := []int{0, random.IntN(128), 120}[random.IntN(3)]
			for c := first; c < min(128, first+1+random.IntN(12)); c++ {
				s.ASCII[c] = true
			}
		}
		if s.Wide = random.IntN(2) == 0; random.IntN(2) == 0 {
			s = s.Not()
		}
		for c := range 130 {
			test := "true && " + s.Operand(fmt.Sprint(c))
			got, err := types.Eval(token.NewFileSet(), nil, token.NoPos, test)
			if want := c >= 128 && s.Wide || c < 128 && s.ASCII[c]; err != nil || constant.BoolVal(got.Value) != want {
				t.Fatalf("%s is %v (%v) for %q, wide %v", test, got.Value, err, s.Chars(), s.Wide)
			}
		}
	}
}
