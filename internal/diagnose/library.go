package diagnose

import (
	"strings"

	"github.com/hone/hone/internal/profile"
	"github.com/hone/hone/internal/report"
)

// A use is a known reason for the time or memory that a line spends in the runtime or a library.
type use struct {
	cause report.Cause
	// depth is zero for a use that counts only when the user's line calls it
	// itself. Any other counts however far down it is, and the highest wins.
	depth int
	// names are functions without type arguments: whole, or prefixes that end in "*".
	names string
	// summary has a %s for the function that the line calls, unless that is the runtime's.
	summary, advice string
}

// The uses that other files single out.
var (
	useNone = &use{cause: report.Compute, summary: "the time is in %s",
		advice: "Call it less often: keep its result, or skip it when its input has not changed."}
	useSelf = &use{cause: report.Compute, summary: "the time is in this function's own code",
		advice: "No known pattern wastes time here. Look for a way to do less: a better algorithm, a cache, or fewer calls from its callers."}
	useAllocate = &use{cause: report.Allocation, names: "runtime.newobject runtime.newarray runtime.makeslice* runtime.mallocgc* runtime.makemap* runtime.makechan internal/runtime/maps.New* internal/runtime/maps.new*",
		summary: "this line allocates", advice: "Reuse the memory: keep it in the receiver or a sync.Pool, or let the caller supply it."}
	useRefill = &use{cause: report.Allocation, summary: "a sync.Pool was empty, so its New function allocates",
		advice: "That is normal while the load grows. If it goes on, check that every path puts the object back; each collection also drops the objects that lay idle."}
	useBox = &use{cause: report.Escape, names: "runtime.convT*",
		summary: "a value is copied to the heap to be held in an interface", advice: "Use a concrete type or a type parameter, or pass a pointer to a value that is on the heap already."}
	useLock = &use{cause: report.Contention, depth: 7,
		names:   "sync.(*Mutex).* sync.(*RWMutex).* internal/sync.(*Mutex).*",
		summary: "goroutines wait for a lock", advice: "Hold the lock for less time, split what it guards into shards, or use an atomic if it guards one word."}
	useSend = &use{cause: report.Contention, names: "runtime.chansend*",
		summary: "senders wait for a channel", advice: "Send items in batches. If senders wait for room, the receiver is the limit: make it faster, or run several."}
	useReceive = &use{cause: report.Contention, names: "runtime.chanrecv* runtime.selectgo runtime.selectnb*",
		summary: "goroutines hand values over a channel one at a time", advice: "Send items in batches, or give the channel a buffer, so that each wake-up carries more work."}
	useClient = &use{cause: report.RoundTrips, depth: 8,
		names: `net/http.(*Client).* net/http.(*Transport).RoundTrip database/sql.(*DB).* database/sql.(*Tx).* database/sql.(*Stmt).* database/sql.(*Conn).*
			net/rpc.(*Client).Call net.Dial* net.(*Dialer).Dial* net.(*Resolver).Lookup* google.golang.org/grpc.(*ClientConn).Invoke
			github.com/redis/go-redis/* github.com/go-redis/redis* github.com/redis/rueidis.(*mux).Do* github.com/redis/rueidis.(*pipe).Do* github.com/redis/rueidis.(*clusterClient).Do*
			github.com/valkey-io/valkey-go.(*pipe).Do* github.com/gomodule/redigo/redis.(*conn).Do* github.com/jackc/pgx/v5.(*Conn).*
			github.com/bradfitz/gomemcache/memcache.(*Client).* github.com/twmb/franz-go/pkg/kgo.(*Client).ProduceSync go.mongodb.org/mongo-driver/*`,
		summary: "%s makes a request and waits for the reply", advice: "Ask for more in each request, send independent requests together, or cache the replies."}
	useNetRead = &use{cause: report.Syscalls, depth: 5, names: "net.(*conn).Read net.(*netFD).read* net.(*netFD).Read* net.(*UDPConn).Read* net.(*pipe).Read",
		summary: "%s reads from the network, one system call at a time", advice: "Read more with each call: wrap the connection in a bufio.Reader, or receive datagrams in batches (recvmmsg)."}
	useNetWrite = &use{cause: report.Syscalls, depth: 5, names: "net.(*conn).Write net.(*netFD).write* net.(*netFD).Write* net.(*UDPConn).Write* net.(*pipe).Write",
		summary: "%s writes to the network, one system call at a time", advice: "Write more with each call: wrap the connection in a bufio.Writer and flush when there is nothing more to send, or use net.Buffers."}
	useFileWrite = &use{cause: report.Syscalls, depth: 5, names: "os.(*File).Write* os.(*File).write",
		summary: "%s makes a write system call each time", advice: "Write through a bufio.Writer, and call Flush at the end."}
	useFileRead = &use{cause: report.Syscalls, depth: 5, names: "os.(*File).Read os.(*File).ReadAt os.(*File).read",
		summary: "%s makes a read system call each time", advice: "Read through a bufio.Reader, or read the whole file at once."}
	useOpen = &use{cause: report.Syscalls, depth: 5, names: "os.OpenFile",
		summary: "%s opens a file each time", advice: "If it is always the same file, open it once and keep it, or keep what was read from it."}
	useSleep = &use{cause: report.Compute, names: "time.Sleep",
		summary: "%s puts the goroutine to sleep", advice: "Faster code will not help. Sleep less often, or wait for the event itself, on a channel."}
	useStandIn = &use{cause: report.Compute,
		summary: "this line waits for %s, in a test file", advice: "Faster code will not help. Make fewer of these calls, or make independent ones at the same time."}
	useFlush = &use{cause: report.Syscalls, names: "bufio.(*Writer).Flush",
		summary: "%s makes a write system call each time", advice: "Flush less often: only when there is nothing more to send."}
	useBuffered = &use{cause: report.Syscalls,
		summary: "%s fills or empties its buffer with a system call", advice: "The I/O is buffered already. A larger buffer makes fewer calls; the rest is the kernel's work."}
	useSyscall = &use{cause: report.Syscalls, depth: 4,
		summary: "%s spends its time in the kernel", advice: "No rewrite of the Go code around it will help. Make fewer calls, or ask the kernel for less in each."}
)

var uses = []*use{
	useAllocate, useBox, useLock, useSend, useReceive, useClient, useNetRead, useNetWrite, useFileWrite, useFileRead, useOpen, useSleep, useFlush,

	{report.RepeatedSetup, 9, "regexp.compile regexp.Compile* regexp.MustCompile*",
		"%s compiles a regular expression on every call", "Compile it once, in a package-level variable, and keep the *regexp.Regexp."},
	{report.RepeatedSetup, 9, "strings.NewReplacer strings.(*Replacer).build*",
		"%s builds a strings.Replacer's tables on every call", "Make the Replacer once, in a package-level variable: it is safe for concurrent use."},
	{report.RepeatedSetup, 9, "text/template.(*Template).Parse* html/template.(*Template).Parse* text/template.New html/template.New text/template.Parse* html/template.Parse* html/template.escapeTemplate",
		"%s prepares a template on every call", "Parse the template once, at start-up, and only execute it here."},
	{report.RepeatedSetup, 9, "compress/flate.NewWriter* compress/flate.NewReader* github.com/klauspost/compress/flate.NewWriter* github.com/klauspost/compress/zstd.NewWriter github.com/klauspost/compress/zstd.NewReader",
		"%s sets up a new compressor, with its large tables, on every call", "Keep compressors in a sync.Pool, and Reset one for each stream."},
	{report.RepeatedSetup, 9, "time.LoadLocation hash/crc32.MakeTable hash/crc64.MakeTable crypto/x509.SystemCertPool crypto/tls.LoadX509KeyPair crypto/tls.X509KeyPair",
		"%s loads or builds the same thing on every call", "Do it once, at start-up or with sync.OnceValue, and keep the result."},
	{report.RepeatedSetup, 0, "math/rand.NewSource math/rand.(*Rand).Seed math/rand.Seed",
		"%s seeds a generator on every call", "Keep one generator, or use the functions of math/rand/v2."},
	{report.RepeatedSetup, 0, "crypto/aes.NewCipher crypto/cipher.NewGCM* crypto/hmac.New",
		"%s expands a key on every call", "If the key does not change, set up once and keep the result."},

	{report.Reflection, 3, "encoding/json.* encoding/json/v2.*",
		"%s walks its value by reflection on every call", "Give the type generated or hand-written methods that append to a buffer (easyjson generates them), or encode once and keep the bytes if the value repeats."},
	{report.Reflection, 3, "google.golang.org/protobuf/encoding/protojson.* google.golang.org/protobuf/encoding/prototext.* github.com/golang/protobuf/jsonpb.*",
		"%s walks the message by reflection on every call", "Generate JSON methods for it (protobuf-go-lite does), write an appender by hand, or send the binary form, with MarshalVT from vtprotobuf."},
	{report.Reflection, 3, "google.golang.org/protobuf/proto.Size google.golang.org/protobuf/proto.MarshalOptions.Size",
		"%s walks the whole message through reflection tables on every call", "If this checks a batch that keeps growing, the work is quadratic: keep a running total of each item's size. Otherwise generate SizeVT with vtprotobuf."},
	{report.Reflection, 3, "google.golang.org/protobuf/proto.* github.com/golang/protobuf/proto.*",
		"%s walks the message through reflection tables on every call", "Generate MarshalVT, UnmarshalVT and CloneVT with vtprotobuf, and call those."},
	{report.Reflection, 3, "encoding/binary.Read encoding/binary.Write encoding/binary.Size",
		"%s boxes its value, and reflects on all but the plainest", "Use the byte order's own methods on a buffer, such as binary.LittleEndian.AppendUint32 and Uint32."},
	{report.Reflection, 3, "reflect.DeepEqual", "%s compares by reflection", "Compare with ==, slices.Equal, maps.Equal or an Equal method written for the type."},
	{report.Reflection, 3, "text/template.(*Template).Execute* html/template.(*Template).Execute*",
		"%s interprets a template by reflection", "Cache the output if it repeats, or use templates that compile to Go, such as templ or quicktemplate."},
	{report.Reflection, 3, "encoding/xml.Marshal* encoding/xml.Unmarshal encoding/xml.(*Encoder).Encode* encoding/xml.(*Decoder).Decode* encoding/gob.* gopkg.in/yaml* go.yaml.in/yaml* github.com/mitchellh/mapstructure.* github.com/go-viper/mapstructure*",
		"%s walks its value by reflection on every call", "Write or generate the conversion for this one type, or do it once and keep the result."},
	{report.Reflection, 0, "reflect.*", "calls %s each time", "Work out what reflection tells you once for each type and cache it, or use a type switch or generics."},

	{report.Formatting, 0, "fmt.Errorf", "%s formats a message for every error", "If callers only test the error, return one that is declared once, or a type that formats itself in its Error method."},
	{report.Formatting, 0, "fmt.Sscan* fmt.Fscan*", "%s parses a format and its input by reflection", "Cut the text with strings.Cut, and parse the parts with strconv."},
	{report.Formatting, 0, "fmt.*", "%s boxes its operands and formats them by their dynamic type", "Append the parts to one buffer with strconv's Append functions, or join strings with +."},
	useLog,
	{report.Formatting, 0, "encoding/hex.EncodeToString encoding/hex.Encode encoding/base64.(*Encoding).EncodeToString",
		"%s encodes into a new string each time", "Append with AppendEncode into the buffer that needs the text, or encode each value once and keep the string. As a map key, the raw bytes will do."},
	{report.Formatting, 0, "strconv.Itoa strconv.Format* strconv.Quote* time.Time.Format time.Time.String net.IP.String net/netip.Addr.String net/netip.AddrPort.String",
		"%s makes a new string each time", "Use its Append form, such as strconv.AppendInt or AppendFormat, on the buffer that needs the text."},

	{report.StringBuilding, 0, "runtime.concatstring* runtime.concatbyte*",
		"concatenation allocates a new string each time", "Append the parts to a reused []byte, or write them one by one to where they are going. As a map key, a struct of the parts needs no string."},
	{report.StringBuilding, 0, "strings.Join strings.Repeat strings.Replace* strings.(*Replacer).Replace strings.Map bytes.Join bytes.Replace* path.Join path/filepath.Join",
		"%s builds a new string each time", "Write the result straight into its destination, or work on the original in one pass without making the copy."},
	{report.Conversion, 0, "runtime.slicebytetostring runtime.stringtoslice* runtime.slicerunetostring runtime.intstring",
		"converting between string and slice copies the text", "Keep the text in one form: package bytes mirrors package strings, and m[string(b)] or string(b) == s makes no copy."},
	{report.Conversion, 0, "strings.ToLower strings.ToUpper bytes.ToLower bytes.ToUpper",
		"%s makes a copy in another case each time", "Change the case once, where the text comes in, or compare with strings.EqualFold, which differs for a few letters outside ASCII."},
	{report.Conversion, 0, "encoding/hex.DecodeString encoding/base64.(*Encoding).DecodeString",
		"%s decodes into a new slice each time", "Decode into an array or a reused buffer, with Decode or AppendDecode."},
	{report.Splitting, 0, "strings.Split strings.SplitN strings.SplitAfter strings.SplitAfterN strings.Fields strings.FieldsFunc bytes.Split bytes.SplitN bytes.SplitAfter bytes.Fields bytes.FieldsFunc regexp.(*Regexp).Split",
		"%s scans all of its input and allocates a slice of the parts", "Take the parts one at a time with Cut, SplitSeq or FieldsSeq, which allocate nothing."},

	{report.Growth, 0, "runtime.growslice*", "a slice outgrows its capacity, and is allocated again and copied", "Give the slice its capacity when it is made, or keep it between calls and empty it with [:0]."},
	useBufferGrowth,
	{report.Allocation, 0, "strings.(*Builder).Grow bytes.(*Buffer).Grow slices.Grow",
		"%s makes room for all that will be added", "That is one allocation at most. To spare it too, let the caller supply a slice to append to, or reuse the buffer."},
	useMapGrowth,
	{report.Copying, 0, "runtime.memmove runtime.duffcopy runtime.typedmemmove runtime.typedslicecopy runtime.wbMove",
		"copies a large value or many bytes", "Pass a pointer, range by index, or keep a slice of the original rather than a copy."},
	{report.Copying, 0, "maps.Clone maps.Copy", "%s copies a whole map each time", "Share the map: keep only the entries that differ in a small map of their own, and look there first."},
	{report.Copying, 0, "slices.Clone bytes.Clone strings.Clone slices.Concat slices.Insert slices.Delete", "%s copies its items each time", "Share the original if nothing changes it, or copy into a buffer that is reused."},

	{report.Compute, 0, "regexp.(*Regexp).*", "%s runs a regular expression", "Go's regular expressions are slow beside a loop. Scan with strings.Index, Cut or a loop over the bytes; if the text is a template, parse it once into its parts."},
	{report.Compute, 0, "sort.Slice* sort.Sort sort.Stable", "%s sorts through an interface", "slices.SortFunc is faster, and allocates nothing. If only the first few are needed, select them with a heap."},
	{report.Compute, 0, "time.Now time.Since", "%s reads the clock each time", "Read the clock once for a batch, or time only a sample of the calls."},
	{report.Compute, 0, "github.com/prometheus/client_golang/prometheus.(*CounterVec).With* github.com/prometheus/client_golang/prometheus.(*GaugeVec).With* github.com/prometheus/client_golang/prometheus.(*HistogramVec).With* github.com/prometheus/client_golang/prometheus.(*SummaryVec).With*",
		"%s hashes its labels to find the metric each time", "Look the metric up once, outside the hot path, and keep it."},
	{report.Compute, 2, "crypto/tls.(*Conn).Handshake* crypto/tls.(*Conn).handshakeContext",
		"%s makes a TLS handshake", "Make fewer connections: keep them alive, and let sessions resume. An ECDSA certificate is far cheaper to serve than an RSA one."},
	{report.Compute, 1, "crypto/rsa.Sign* crypto/rsa.(*PrivateKey).Sign crypto/rsa.Decrypt* crypto/rsa.GenerateKey",
		"%s uses an RSA private key, which takes about a millisecond each time", "Keep and reuse what was signed, or change to an ECDSA or Ed25519 key, which signs tens of times faster."},
	{report.Compute, 0, "crypto/sha* crypto/md5.* hash/*", "%s hashes its input", "Keep the digest for as long as the input is unchanged. Where it need not resist an attacker, hash/maphash or CRC-32C is several times faster."},
	{report.Compute, 0, "compress/*", "the time is in %s", "Use a lower level, compress once and keep the result, or try github.com/klauspost/compress, which has the same API."},
	{report.Compute, 0, "runtime.cgocall", "calls C", "Each call into C has a fixed cost, and hone cannot see inside it: pass more work in each call."},
	{report.Compute, 0, "runtime.newproc", "starts a goroutine each time", "Give each goroutine a batch of work, or feed a fixed set of workers."},
	useMap,
}

var (
	useLog = &use{report.Formatting, 0, "log.* log/slog.* go.uber.org/zap.* github.com/sirupsen/logrus.*",
		"%s formats a log line each time", "Log less on this path: check the level before building the arguments, or sample."}
	useLogWrite = &use{cause: report.Syscalls,
		summary: "%s makes a write system call for each line", advice: "Log less on this path, or give the logger a buffered writer that is flushed on a timer and at exit."}
	useBufferGrowth = &use{report.Growth, 0, "strings.(*Builder).Write* bytes.(*Buffer).Write* bytes.(*Buffer).ReadFrom io.ReadAll slices.Collect",
		"%s fills a buffer that has to grow", "Start the buffer at its final size with Grow, or reuse it between calls."}
	useMapGrowth = &use{report.Growth, 1, "runtime.hashGrow runtime.growWork* internal/runtime/maps.(*table).rehash internal/runtime/maps.(*Map).growTo*",
		"a map outgrows its table, and is rebuilt", "Give the map its size when it is made, or keep it between calls and clear it."}
	useMap = &use{report.Compute, 0, "runtime.mapaccess* runtime.mapassign* runtime.mapdelete* runtime.mapiter* runtime.mapIter* internal/runtime/maps.*",
		"the time is in map operations", "Look each key up once and keep the result. For small integer keys a slice is faster, and for a few fixed ones a switch."}
)

// useIndex finds uses by name. Where prefixes overlap, the earlier use wins.
type useIndex struct {
	whole    map[string]*use
	prefixes []usePrefix
}

type usePrefix struct {
	prefix string
	use    *use
}

func newUseIndex() useIndex {
	index := useIndex{whole: map[string]*use{}}
	for _, u := range uses {
		for name := range strings.FieldsSeq(u.names) {
			if prefix, ok := strings.CutSuffix(name, "*"); ok {
				index.prefixes = append(index.prefixes, usePrefix{prefix, u})
			} else {
				index.whole[name] = u
			}
		}
	}
	return index
}

// find returns the use of a function that is not the user's, or nil.
func (index useIndex) find(name string, class profile.Class) *use {
	if class == profile.ClassSyscall {
		return useSyscall
	}
	if u := index.whole[name]; u != nil {
		return u
	}
	for _, p := range index.prefixes {
		if strings.HasPrefix(name, p.prefix) {
			return p.use
		}
	}
	return nil
}

// isIO reports whether a use is a system call or a request.
func (u *use) isIO() bool { return u.cause == report.Syscalls || u.cause == report.RoundTrips }

// isPause reports whether a use waits with no sign of what for.
func (u *use) isPause() bool { return u == useSleep || u == useReceive || u == useStandIn }

func (u *use) namesCallee() bool { return strings.Contains(u.summary, "%s") }

// describe returns u's summary for a line that calls a function, which may be nil.
func (u *use) describe(callee *function) string {
	if callee == nil {
		return strings.Replace(u.summary, "%s", "this line", 1)
	}
	return strings.Replace(u.summary, "%s", shortName(callee.name), 1)
}

// plainUse returns the most general use with a cause.
func plainUse(cause report.Cause) *use {
	for _, u := range uses {
		if u.cause == cause && !u.namesCallee() {
			return u
		}
	}
	return &use{cause: cause, summary: "this line does avoidable work each time"}
}
