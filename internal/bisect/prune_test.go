package bisect

import (
	"strings"
	"testing"

	"github.com/hone/hone/internal/gocmd"
	"github.com/hone/hone/internal/source"
)

func TestPrune(t *testing.T) {
	// What is in «» goes.
	marked := map[string]string{
		"bench_test.go": `package shop

import (
	_ "embed"
	"testing"
	«"strings"»
	"example.com/yaml.v3"
)

//go:embed order.yaml
var order []byte

«//go:embed other.yaml
var other []byte»

func BenchmarkTotal(b *testing.B) { yaml.Load(order, cart()).exported() }

«func BenchmarkNew(b *testing.B) { NewFunction(strings.ToUpper(string(other))) }»
`,
		"helper_test.go": `package shop

import "io"
«import "github.com/stretchr/testify/assert"»

type sink struct{}

func (sink) Write([]byte) (int, error) { return 0, nil }

func cart() io.Writer { return sink{} }

func (c *Cart) exported() {}

«func (c *Cart) unused() { c.newMethod() }»

func init() { register() }

«func TestNew(t *testing.T) { assert.True(t, NewFunction("")) }»
`,
		"suite_test.go": "package shop\n\n«import . \"gopkg.in/check.v1\"»\n\n«func Test(t *T) {}»\n",
	}
	listed := map[string]*gocmd.Package{"testing": {Name: "testing"}, "io": {Name: "io"}, "strings": {Name: "strings"}, "example.com/yaml.v3": {Name: "yaml"}}
	var files []*source.File
	for name, text := range marked {
		files = append(files, source.ParseFile(name, []byte(strings.NewReplacer("«", "", "»", "").Replace(text))))
	}
	for name, got := range prune(files, []string{"BenchmarkTotal"}, listed) {
		blanking := false
		want := strings.Map(func(r rune) rune {
			switch {
			case r == '«' || r == '»':
				blanking = r == '«'
				return -1
			case blanking && r != '\n':
				return ' '
			}
			return r
		}, marked[name])
		if string(got) != want {
			t.Errorf("%s became:\n%s\nwant:\n%s", name, got, want)
		}
	}
}
