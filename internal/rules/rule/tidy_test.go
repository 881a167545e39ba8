package rule

import "testing"

func TestStandardImportsStandApart(t *testing.T) {
	add := []importSpec{{"sync", "sync"}, {"stdmaps", "maps"}}
	const want = "package p\n\nimport (\n\tstdmaps \"maps\"\n\t\"sync\"\n\n\t\"example.com/html\" // why\n)"
	for _, header := range []string{
		"package p\n\nimport \"example.com/html\" // why",
		"package p\n\nimport (\n\t\"example.com/html\" // why\n)",
	} {
		if got, err := editHeader(header, add, nil); got != want || err != nil {
			t.Errorf("%s\nbecame\n%s\nwith error %v", header, got, err)
		}
	}
}
