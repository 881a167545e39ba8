package inputs

import (
	"go/types"
	"slices"

	"github.com/hone/hone/internal/change"
)

// A recipe makes a value of the standard library's from basic ones. Its source
// has import paths in «guillemets», and $0, $1... for its parameters.
type recipe struct {
	result  string
	expr    string
	params  []types.Type
	methods []string // those that the result has or, for readAll, needs
	decl    string   // a declaration that expr relies on
	role    role
	context bool // it makes a web framework's
}

type role int

const (
	plain  role = iota
	source      // it is used up, and how far is not compared
	sink        // what it is given is output
	failingSink
)

var (
	text  = []types.Type{types.Typ[types.String]}
	small = []types.Type{types.Typ[types.Uint8]}
	whole = []types.Type{types.Typ[types.Int64]}
	boxed = []types.Type{types.Universe.Lookup("any").Type()}
)

var streamMethods = map[string]string{
	"Read":        "func([]byte, -> int, -> error)",
	"ReadAt":      "func([]byte, int64, -> int, -> error)",
	"ReadByte":    "func(-> byte, -> error)",
	"ReadRune":    "func(-> rune, -> int, -> error)",
	"UnreadByte":  "func(-> error)",
	"UnreadRune":  "func(-> error)",
	"Seek":        "func(int64, int, -> int64, -> error)",
	"Write":       "func([]byte, -> int, -> error)",
	"WriteByte":   "func(byte, -> error)",
	"WriteRune":   "func(rune, -> int, -> error)",
	"WriteString": "func(string, -> int, -> error)",
	"Close":       "func(-> error)",
}

func isStreamMethod(m *types.Func) bool {
	return streamMethods[m.Name()] == change.Spelling(withReceiver(m, nil))
}

// satisfies reports whether r's result implements an interface that is about r's main method.
func (r *recipe) satisfies(t *types.Interface) bool {
	methods := slices.Collect(t.Methods())
	return !slices.ContainsFunc(methods, func(m *types.Func) bool { return !slices.Contains(r.methods, m.Name()) || !isStreamMethod(m) }) &&
		slices.ContainsFunc(methods, func(m *types.Func) bool { return m.Name() != "Close" }) &&
		(r != duplex && r.decl != readerDecl || len(methods) > 1)
}

// accepts reports whether an interface has the one method that r needs.
func (r *recipe) accepts(t *types.Interface) bool {
	return slices.ContainsFunc(slices.Collect(t.Methods()), func(m *types.Func) bool { return m.Name() == r.methods[0] && isStreamMethod(m) })
}

const writerDecl = `// honeWriter fails once it has been given more than Room bytes.
type honeWriter struct {
	Room    int
	Written []byte
	Closed  bool
	closing error
}

func (w *honeWriter) Write(p []byte) (int, error) {
	if left := w.Room - len(w.Written); len(p) > left {
		w.Written = append(w.Written, p[:left]...)
		return left, «io».ErrClosedPipe
	}
	w.Written = append(w.Written, p...)
	return len(p), nil
}

func (w *honeWriter) Close() error {
	w.Closed = true
	return w.closing
}
`

const readerDecl = `// honeReader notes that it was closed.
type honeReader struct {
	r      «io».Reader
	Closed bool
	closing error
}

func (r *honeReader) Read(p []byte) (int, error) { return r.r.Read(p) }

func (r *honeReader) Close() error {
	r.Closed = true
	return r.closing
}
`

// The readers that are hard on their callers.
const (
	slowReader    = "«testing/iotest».OneByteReader(«strings».NewReader($0))"
	abruptReader  = "«testing/iotest».DataErrReader(«strings».NewReader($0))"
	failingReader = "«io».MultiReader(«strings».NewReader($0), «testing/iotest».ErrReader(«io».ErrClosedPipe))"
)

func reader(expr string) *recipe {
	return &recipe{result: "«io».Reader", expr: expr, params: text, methods: []string{"Read"}, role: source}
}

func readCloser(expr string) *recipe {
	return &recipe{result: "*honeReader", expr: "&honeReader{r: " + expr + "}", params: text, decl: readerDecl, methods: []string{"Read", "Close"}, role: source}
}

var (
	readAll = &recipe{result: "([]byte, error)", expr: "«io».ReadAll($0)", methods: []string{"Read"}}
	duplex  = &recipe{
		result: "*«bytes».Buffer", expr: "«bytes».NewBufferString($0)", params: text, role: source,
		methods: []string{"Read", "Write", "ReadByte", "WriteByte", "WriteString"},
	}
)

// streams are tried for any interface. The plainest reader and writer come first.
var streams = []*recipe{
	{
		result: "*«strings».Reader", expr: "«strings».NewReader($0)", params: text, role: source,
		methods: []string{"Read", "ReadAt", "ReadByte", "ReadRune", "UnreadByte", "UnreadRune", "Seek"},
	},
	reader(slowReader), reader(abruptReader), reader(failingReader),
	readCloser("«strings».NewReader($0)"), readCloser(slowReader), readCloser(abruptReader), readCloser(failingReader),
	readCloser("«strings».NewReader($0), closing: «io».ErrClosedPipe"),
	{result: "*«bytes».Buffer", expr: "new(«bytes».Buffer)", role: sink, methods: []string{"Write", "WriteByte", "WriteRune", "WriteString"}},
	{result: "*honeWriter", expr: "&honeWriter{Room: 1 << 30}", decl: writerDecl, role: sink, methods: []string{"Write", "Close"}},
	{result: "*honeWriter", expr: "&honeWriter{Room: int($0)}", params: small, decl: writerDecl, role: failingSink, methods: []string{"Write", "Close"}},
	{result: "*honeWriter", expr: "&honeWriter{Room: 1 << 30, closing: «io».ErrClosedPipe}", decl: writerDecl, role: sink, methods: []string{"Write", "Close"}},
	duplex,
}

var failures = []*recipe{
	{result: "error", expr: "«errors».New($0)", params: text},
	{result: "error", expr: "«io».EOF"},
	{result: "error", expr: `«fmt».Errorf("%s: %w", $0, «io».EOF)`, params: text},
}

var (
	live = &recipe{result: "«context».Context", expr: "«context».Background()"}
	// ending is never drawn: it takes the place of live in a case that has worked.
	ending = &recipe{result: "«context».Context", expr: "«harness».EndingContext()"}
)

var canceled = &recipe{
	result: "«context».Context",
	expr:   "func() «context».Context { ctx, cancel := «context».WithCancel(«context».Background()); cancel(); return ctx }()",
}

// file works only where a call has a scratch folder.
var file = &recipe{
	result: "(*«os».File, error)", expr: "honeFile($0)", params: text, role: source,
	decl: `func honeFile(content string) (*«os».File, error) {
	if err := «os».WriteFile("file", []byte(content), 0o666); err != nil {
		return nil, err
	}
	return «os».OpenFile("file", «os».O_RDWR, 0)
}
`,
}

// parsers holds the recipes that read back a recorded value, for the types whose standard ones do not.
var parsers = map[string]*recipe{
	"time.Time":      {result: "(«time».Time, error)", expr: "«time».Parse(«time».RFC3339Nano, $0)", params: text},
	"math/big.Int":   {result: "(*«math/big».Int, bool)", expr: "new(«math/big».Int).SetString($0, 10)", params: text},
	"net/netip.Addr": {result: "(«net/netip».Addr, error)", expr: "«net/netip».ParseAddr($0)", params: text},
}

var hashes = []*recipe{{result: "«hash».Hash64", expr: "«hash/fnv».New64a()"}}

// standard holds the recipes for types that have no useful literal, by qualified name.
var standard = map[string][]*recipe{
	"context.Context": {live, canceled},
	"time.Time": {
		{result: "«time».Time", expr: "«time».Unix(1700000000+int64($0), 0).UTC()", params: []types.Type{types.Typ[types.Int32]}},
		{
			result: "«time».Time", expr: `«time».Unix(int64($0), int64($1)).In(«time».FixedZone("", 900*int($2%56)))`,
			params: []types.Type{types.Typ[types.Int32], types.Typ[types.Uint32], types.Typ[types.Int8]},
		},
		{result: "«time».Time", expr: "«time».Time{}"},
	},
	"os.File":         {file},
	"time.Location":   {{result: "*«time».Location", expr: `«time».FixedZone("", 900*int($0%56))`, params: small}},
	"bytes.Buffer":    {{result: "*«bytes».Buffer", expr: "«bytes».NewBufferString($0)", params: text, role: sink}},
	"bytes.Reader":    {{result: "*«bytes».Reader", expr: "«bytes».NewReader([]byte($0))", params: text, role: source}},
	"strings.Reader":  {{result: "*«strings».Reader", expr: "«strings».NewReader($0)", params: text, role: source}},
	"strings.Builder": {{result: "*«strings».Builder", expr: "new(«strings».Builder)", role: sink}},
	"bufio.Reader": {
		{result: "*«bufio».Reader", expr: "«bufio».NewReader(«strings».NewReader($0))", params: text, role: source},
		{result: "*«bufio».Reader", expr: "«bufio».NewReaderSize(«testing/iotest».OneByteReader(«strings».NewReader($0)), 16)", params: text, role: source},
	},
	"bufio.Scanner":  {{result: "*«bufio».Scanner", expr: "«bufio».NewScanner(«strings».NewReader($0))", params: text, role: source}},
	"bufio.Writer":   {{result: "*«bufio».Writer", expr: "«bufio».NewWriter(new(«bytes».Buffer))", role: sink}},
	"math/big.Int":   {{result: "*«math/big».Int", expr: "«math/big».NewInt($0)", params: whole}, {result: "*«math/big».Int", expr: "new(«math/big».Int).SetBytes([]byte($0))", params: text}},
	"math/big.Rat":   {{result: "*«math/big».Rat", expr: "«math/big».NewRat($0, 1+int64($1))", params: slices.Concat(whole, small)}},
	"math/big.Float": {{result: "*«math/big».Float", expr: "«math/big».NewFloat($0)", params: []types.Type{types.Typ[types.Float64]}}},
	"math/rand.Rand": {{result: "*«math/rand».Rand", expr: "«math/rand».New(«math/rand».NewSource($0))", params: whole}},
	"math/rand/v2.Rand": {
		{result: "*«math/rand/v2».Rand", expr: "«math/rand/v2».New(«math/rand/v2».NewPCG(uint64($0), 1))", params: small},
	},
	"hash.Hash":     hashes,
	"hash.Hash64":   hashes,
	"hash.Hash32":   {{result: "«hash».Hash32", expr: "«hash/fnv».New32a()"}},
	"reflect.Value": {{result: "«reflect».Value", expr: "«reflect».ValueOf($0)", params: boxed}},
	"reflect.Type":  {{result: "«reflect».Type", expr: "«reflect».TypeOf($0)", params: boxed}},
	"regexp.Regexp": {{result: "(*«regexp».Regexp, error)", expr: "«regexp».Compile($0)", params: text}},
	"log.Logger":    {{result: "*«log».Logger", expr: `«log».New(«log».Writer(), "", 0)`}},
	"log/slog.Logger": {
		{result: "*«log/slog».Logger", expr: "«log/slog».New(«log/slog».NewTextHandler(«log».Writer(), nil))"},
	},
	"net.IP": {
		{result: "«net».IP", expr: "«net».IPv4(192, 0, $0, $1)", params: slices.Concat(small, small)},
		{result: "«net».IP", expr: "«net».IPv4(10, 0, $0, $1).To4()", params: slices.Concat(small, small)},
		{result: "«net».IP", expr: "«net».ParseIP($0)", params: text},
	},
	"net/netip.Addr": {
		{result: "«net/netip».Addr", expr: "«net/netip».AddrFrom4($0)", params: []types.Type{types.NewArray(types.Typ[types.Byte], 4)}},
		{result: "«net/netip».Addr", expr: "«net/netip».AddrFrom16($0)", params: []types.Type{types.NewArray(types.Typ[types.Byte], 16)}},
	},
	"net/url.URL":      {{result: "(*«net/url».URL, error)", expr: "«net/url».Parse($0)", params: text}},
	"net/http.Handler": {nextHandler},
	requestType: {
		{
			result: "*«net/http».Request", role: source, params: slices.Concat(text, text),
			expr: `«net/http/httptest».NewRequest("GET", "/?"+«net/url».Values{$0: {$1}}.Encode(), nil)`,
		},
		{
			result: "*«net/http».Request", role: source, params: slices.Concat(text, text),
			expr: "honeRequestWithHeader($0, $1)", decl: `func honeRequestWithHeader(name, value string) *«net/http».Request {
	r := «net/http/httptest».NewRequest("GET", "/", nil)
	r.Header.Set(name, value)
	return r
}
`,
		},
		{
			result: "*«net/http».Request", role: source, params: slices.Concat(text, text, text, text, text),
			expr: "honeRequest($0, $1, $2, $3, $4)", decl: `func honeRequest(method, target, header, value, body string) *«net/http».Request {
	r := «net/http/httptest».NewRequest("POST", "/"+«strings».TrimPrefix(target, "/"), «strings».NewReader(body))
	if method != "" && method == «strings».ToUpper(method) {
		r.Method = method
	}
	r.Header.Set(header, value)
	return r
}
`,
		},
	},
	// The header stops the recorder from guessing a type by the first write, whose size is not behavior.
	writerType: {{
		result: "*«net/http/httptest».ResponseRecorder", role: sink,
		expr: `&«net/http/httptest».ResponseRecorder{Code: 200, HeaderMap: «net/http».Header{"Content-Type": nil}, Body: new(«bytes».Buffer)}`,
	}},
}

func (c *Catalog) recipe(r *recipe) *Func {
	f, isNew := c.register(r.expr, &Func{Name: r.expr, recipe: r, results: c.shapes[:1:1]})
	if !isNew {
		return f
	}
	if r == live {
		c.recipe(ending)
	}
	if r == readAll {
		f.params = c.shapes[:1:1]
	}
	for _, param := range r.params {
		f.params = append(f.params, c.shape(param))
	}
	if r.result[0] == '(' {
		f.results = append(f.results, c.shapes[0])
	}
	return f
}
