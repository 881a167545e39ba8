package agent

import (
	"strings"
	"testing"

	"github.com/hone/hone/internal/propose"
	"github.com/hone/hone/internal/variant"
)

const shop = `package shop

import (
	"fmt"
)

type Set struct{ items []int }

func (s *Set) Add(n int) {
	s.items = append(s.items, n)
}

func (s *Set) Has(n int) bool {
	return scan(s.items, n)
}

func Label(n int) string {
	return fmt.Sprint(n)
}

func Double(n int) int {
	return n * 2
}
`

func partsOf(edits ...string) *propose.Offer {
	change := variant.FileChange{Path: "shop.go", Old: []byte(shop), New: []byte(strings.NewReplacer(edits...).Replace(shop))}
	return newParts([]variant.FileChange{change}, "shop.go", 18).offer(propose.Proposal{})
}

func TestHunksThatMayNeedEachOtherStayTogether(t *testing.T) {
	for name, edits := range map[string][]string{
		"one field":    {"append(s.items, n)", "insert(s.items, n)", "scan(s.items, n)", "search(s.items, n)"},
		"a new helper": {"fmt.Sprint(n)", "itoa(n)", "return n * 2\n}\n", "return n * 2\n}\n\nfunc itoa(int) string { return fmt.Sprint() }\n"},
		"a new lock":   {"type Set", "var mu Mutex\n\ntype Set", "\treturn n * 2", "\tmu.Lock()\n\treturn n * 2", "\treturn fmt", "\tmu.Unlock()\n\treturn fmt"},
	} {
		if n := len(partsOf(edits...).Proposals); n != 1 {
			t.Errorf("%s: %d parts", name, n)
		}
	}
}

func TestAPartHasTheImportsThatItNeeds(t *testing.T) {
	offer := partsOf(`"fmt"`, "\"math/bits\"\n\t\"strconv\"", "fmt.Sprint(n)", "strconv.Itoa(n)", "n * 2", "int(bits.RotateLeft(uint(n), 1))")
	if len(offer.Proposals) != 2 {
		t.Fatalf("%d parts", len(offer.Proposals))
	}
	for i, edits := range [][]string{
		{"(\n\t\"fmt\"\n)", `"strconv"`, "fmt.Sprint(n)", "strconv.Itoa(n)"},
		{`"fmt"`, "\"fmt\"\n\t\"math/bits\"", "n * 2", "int(bits.RotateLeft(uint(n), 1))"},
	} {
		files, err := offer.Edits(offer.Proposals[i : i+1])
		if got := string(files["shop.go"]); err != nil || got != strings.NewReplacer(edits...).Replace(shop) {
			t.Errorf("part %d is\n%s", i, got)
		}
	}
}
