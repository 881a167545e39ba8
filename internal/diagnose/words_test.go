package diagnose

import (
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/hone/hone/internal/profile"
	"github.com/hone/hone/internal/record"
	"github.com/hone/hone/internal/report"
)

// TestNoFalseSentence has a line for each way in which words that suit most lines were false of one.
func TestNoFalseSentence(t *testing.T) {
	line := func(text string) string { return " " + at(t, "words", "words.go", text) }
	shape := func(text string) string { return " " + at(t, "words", "shapes.go", text) }
	own := func(text string) string { return " " + at(t, "words", "own.go", text) }
	more := func(text string) string { return " " + at(t, "words", "more.go", text) }
	lineOf := func(frame string) string { return " " + frame[strings.LastIndexByte(frame, ':')+1:] }
	heap := func(samples ...string) *profile.Profile { return build(profile.Heap, samples...) }
	cpu := func(samples ...string) *profile.Profile { return build(profile.CPU, samples...) }
	type profiles = []*profile.Profile
	const unlock, match = "900 sync.(*Mutex).Unlock", " example.org/re.(*Regexp).Match"
	cases := map[string]struct {
		profiles     profiles
		says, unsaid string // phrases of the first finding, between bars
	}{
		"a package is not a cause": {
			profiles{cpu("100 strconv.ParseInt encoding/json.Number.Int64" + line("n.Int64()"))}, "compute|json.Number.Int64", "reflection"},
		"decoding into any": {
			profiles{cpu("100 encoding/json.Unmarshal" + line("json.Unmarshal"))}, "decodes into any|decode into a struct", "generate|encode once"},
		"a type that encodes itself": {
			profiles{cpu("100 encoding/json.Marshal" + line("json.Marshal(t)"))}, "call MarshalJSON directly", "walks"},
		"an encoder inside a library": {
			profiles{cpu("100 encoding/json.Marshal example.org/api.Send" + line("n.Int64()"))}, "api.Send calls json.Marshal|inside the library", "easyjson"},
		"an argument of package reflect": {
			profiles{cpu("100 reflect.(*rtype).Field" + line("t.Field(i)"))}, "once for each struct type", "walks int"},
		"a map that has its size": {
			profiles{build(profile.Heap, "9000"+line("index[name] = i"))}, "already, by make(map[string]int, len(names))", "Give the map|Raise"},
		"a field that has a capacity": {
			profiles{cpu("100 runtime.growslice" + line("append(q.items"))}, "make([]int, 0, 8): if that is usually too small", "Give"},
		"a rule for another call on the line": {
			profiles{cpu("100 strings.ToValidUTF8" + line("ToValidUTF8"))}, "compute|the time is in strings.ToValidUTF8", "capacity|presize"},
		"a read that is buffered": {
			profiles{cpu("100 syscall.Syscall net.(*conn).Read bufio.(*Reader).fill bufio.(*Reader).ReadString" + line("ReadString"))}, "buffered already", "wrap"},
		"a result that must not be kept": {
			profiles{cpu("100 crypto/internal/sysrand.Read io.ReadFull" + line("io.ReadFull"))}, "random bytes", "keep"},
		"a callback under a lock": {
			profiles{build(profile.Mutex, unlock+line("around a callback"))}, "DB.Mutex|across do", "only reads|RWMutex"},
		"the work under a lock": {
			profiles{build(profile.Mutex, unlock+line("around a sort")), cpu("90 sort.Sort"+line("sort.Sort(")+line("db.rank()"), "5"+line("len(db.scores)")+line("db.small()"), "400 example.org/lib.pump")},
			"sort.Sort runs while DB.Mutex is held|95%", "small"},
		"a wrapper of a mutex": {
			profiles{build(profile.Mutex, unlock+line("w.mu.Unlock()")+line("l.guard.Unlock()"))}, "(*Logger).Log|Logger.guard|shards", "only reads"},
		"a library's lock": {
			profiles{build(profile.Mutex, unlock+" log.Print"+line("n.Int64()"))}, "a lock inside log.Print|the library's own", "Hold the lock"},
		"a constant key": {
			profiles{cpu("100 encoding/json.Marshal" + line("json.Marshal(l.lines)"))}, "reflection|call those directly", "quadratic"},
		"a deletion": {
			profiles{cpu("100 runtime.memmove" + line("parts[:i]"))}, "moves the rest of parts|n deletions", "grows"},
		"the end of a search": {
			profiles{cpu("100 strings.ToTitle" + line("ToTitle"))}, "strings.ToTitle", "quadratic|searches"},
		"inside a library": {
			profiles{cpu(
				"60 example.org/re.scan"+match+line("rule.Match")+line(`First(rules, "func")`),
				"40 runtime.memmove example.org/re.push"+match+line("rule.Match")+line(`First(rules, "//")`))},
			"60% in re.scan, 40% in re.push|until one succeeds|60% of the line's cost comes through this line of words.Keyword", "less often"},
		"a search by a predicate": {
			profiles{cpu("100" + line("rule.Match"))}, "until one succeeds", "map by key"},
		"a plain pattern": {
			profiles{cpu("100 regexp.(*Regexp).ReplaceAllString" + line("separators.Replace"))}, "[,;]+|only a set of characters", "cheap test"},
		"a loop over bytes": {
			profiles{cpu("60"+line("func Quoted"), "40"+line("if s[i] =="))}, "40% of it in the loop over s|[256]", "no way"},
		"C": {
			profiles{cpu("100 runtime.cgocall example.org/db._Cfunc_step example.org/db.(*Rows).Next" + line("n.Int64()"))}, "db.(*Rows).Next: 100% in C.step", "cgocall"},
		"constructors": {
			profiles{build(profile.Heap, "3000"+line("&Text{}"), "2000"+line("&Link{}"), "2000"+line("new(Paragraph)"), "4000 strings.Fields"+line("strings.Fields"))},
			"allocation|NewText|2 other functions", "Fields"},
		"an error path under a lock": {
			profiles{build(profile.Mutex, unlock+shape("around a check"))}, "Logger.guard|shards", "Errorf|across"},
		"a channel with no buffer": {
			profiles{cpu("100 runtime.send runtime.chansend1" + shape("l.items <- item"))}, "passing values|has no buffer", "releasing"},
		"a loop whose items must all pass": {
			profiles{cpu("100" + shape("!each.Match"))}, "each.Match through an interface", "until one succeeds"},
		"one of several kinds of item searches": {
			profiles{cpu("100" + shape("name == string(a)") + shape("s.Selects(n)"))}, "compute|searches n.attrs", "quadratic|for each item"},
		"a line outside the hot loop": {
			profiles{cpu("40"+shape("before the loop"), "30"+shape("n *= 57"), "30"+shape("n += uint64"))}, "60% of it in the loop over s|index its bytes", "skip to|no way"},
		"the runtime's work in a loop": {
			profiles{cpu("70 runtime.decoderune"+shape("_, c := range s"), "30"+shape("n *= 57"))}, "at a time; that includes|70% in runtime.decoderune", "decoderune, which"},
		"a write has no result to keep": {
			profiles{cpu("100 io.WriteString" + shape("io.WriteString"))}, "write it once", "keep"},
		"a call for its effect": {
			profiles{cpu("100 net/http.(*Request).SetPathValue" + shape("SetPathValue"))}, "for its effect", "keep it|cheap look"},
		"a write barrier is no allocation": {
			profiles{cpu("100 runtime.wbBufFlush strings.(*Builder).WriteString" + shape("b.WriteString(s)"))}, "compute", "allocat"},
		"a header's key": {
			profiles{cpu("100 net/http.Header.Get" + shape("x-method"))}, `h["X-Method"]`, `"x-method"`},
		"an append inside strconv": {
			profiles{heap("9000 strconv.AppendInt" + shape("strconv.AppendInt"))}, "growth|no room in text", "len(parts)|Skip the call"},
		"a buffer that the caller makes": {
			profiles{heap("9000 bytes.(*Buffer).WriteString" + shape("out.WriteString") + shape("escape(&tmp"))}, "Escaped passes its tmp|tmp.Grow|makes tmp", "out.Grow"},
		"a buffer that is grown": {
			profiles{heap("9000 strings.(*Builder).WriteString" + shape("b.WriteString(s)"))}, "b.Grow(8) gives it: raise", "reuse|Where it is declared"},
		"appends outside a loop": {
			profiles{heap("9000" + shape("append(joined, one)"))}, "make([]string, 0, len(all)+1)", "usual length"},
		"a merge is no clone": {
			profiles{cpu("100 runtime.mapassign_faststr" + shape("union[k]"))}, "several maps", "maps.Clone"},
		"a concatenation that is no key": {
			profiles{cpu("100 runtime.concatstring2" + shape("func Pad"))}, "It is the result", "key"},
		"runes that are changed": {
			profiles{cpu("100 runtime.stringtoslicerune" + shape("[]rune(s)"))}, "The slice itself is used", "rather than make"},
		"parts that must be strings": {
			profiles{cpu("100 runtime.slicebytetostring" + shape("SplitN"))}, "convert that once|on the heap too", "bytes.SplitN"},
		"a value that is kept": {
			profiles{cpu("100 reflect.New" + shape("reflect.New"))}, "cannot be reused", "SetZero"},
		"a layout that fits": {
			profiles{cpu("100 time.Parse" + shape("time.Parse"))}, "call time.Date", "error|tried"},
		"layouts that do not fit": {
			profiles{cpu("60 time.Parse"+shape("time.Parse"), "40 time.newParseError time.Parse"+shape("time.Parse"))}, "40% of that goes into errors", "time.Date"},
		"a pattern that is put together": {
			profiles{cpu("100 regexp.(*Regexp).FindAllStringSubmatch" + shape("span.Find"))}, `Every match contains ".."`, "only a set"},
		"an object that holds a boxed value": {
			profiles{heap("9000" + shape("&Step{"))}, "a new Step|other values", "interface"},
		"a call that is always made": {
			profiles{heap("9000" + shape("func Read"))}, "io.ReadAtLeast may keep it", "seldom|branch"},
		"an operand that is boxed already": {
			profiles{cpu("100 fmt.Sprintf" + shape("func Print"))}, "type switch", "boxes|Append the parts"},
		"appends to a named result": {
			profiles{heap("9000" + shape("second...)"))}, "len(first)+len(second)", "usual length"},
		"an object that is stored": {
			profiles{heap("9000" + shape("planted :="))}, "a new Step", "does not keep it"},
		"a library behind a function value": {
			profiles{cpu("100 cmp.Compare" + shape("t.compare(a, b)"))}, "the function value t.compare", "less often"},
		"runes that are passed on": {
			profiles{cpu("100 runtime.stringtoslicerune" + shape("func Halves"))}, "The slice itself is used", "rather than make"},
		"the string of an array": {
			profiles{cpu("100 runtime.slicebytetostring" + shape("string(id[:])"))}, "only the string is allocated", "Builder"},
		"bytes that are stored": {
			profiles{cpu("100 runtime.stringtoslicebyte" + shape("[]byte(date)"))}, "If nothing changes the bytes", "one form"},
		"a loop that only searches": {
			profiles{cpu("100" + shape("from the back"))}, "searches backwards|no way", "tight inner loop|IndexByte"},
		"a loop of fixed turns": {
			profiles{cpu("100" + shape("digits[place]"))}, "write them out", "Move out|leave it"},
		"an inner loop that stops already": {
			profiles{cpu("100" + shape("a[d] != b[x]"))}, "multiply|mostly takes many turns|may read b", "leave the inner|searches|block"},
		"decoding one string": {
			profiles{cpu("100 encoding/json.Unmarshal" + shape("Unmarshal(quoted"))}, "for one string", "easyjson"},
		"an interface that is the result": {
			profiles{cpu("100 reflect.Value.Interface" + shape("v.Interface()"))}, "the hot callers", "TypeAssert"},
		"a capacity that is fixed": {
			profiles{heap("9000" + shape("func Tokens"))}, "room for 100 items", "cut many"},
		"a node of a list": {
			profiles{heap("9000" + shape("&Cell{next"))}, "reuse the removed one", "interface"},
		"digits for a big number": {
			profiles{cpu("100 math/big.(*Int).SetString" + line("n.Int64()"))}, "19 digits", "overflow"},
		"a set that is searched for a character": {
			profiles{cpu("100 strings.ContainsRune" + shape("func InSet"))}, "searches set for r", "last position"},
		"a text that is searched once": {
			profiles{cpu("100 strings.ContainsRune" + shape("func HasDot"))}, "If the same text is searched more than once", "scans the text again"},
		"a loop over a constant set": {
			profiles{cpu("100" + shape("c == mark"))}, "a constant set|in a table", "no way"},
		"a function of one character": {
			profiles{cpu("100" + shape("func Dropped"))}, "depends only on r", "no way"},
		"characters in hexadecimal": {
			profiles{cpu("100" + shape("b >= 0x30"))}, "[256] table", "no way"},
		"an index that seldom moves": {
			profiles{cpu("100" + shape("pattern[next]"))}, "the loop over text", "read pattern"},
		"a map that is the result": {
			profiles{heap("9000" + shape("blocks := "))}, "It is the result", "clear"},
		"an entry that is written back": {
			profiles{cpu("100 runtime.mapassign_faststr" + shape("all[key] = step"))}, "hashes the key twice", "first appears"},
		"a size spares no deletion": {
			profiles{cpu("100 runtime.mapdelete" + shape("func Evict"))}, "each entry's place", "size"},
		"a value whose type is known": {
			profiles{cpu("100 reflect.ValueOf" + shape("func Key"))}, "put name in an interface", "type switch"},
		"a result that is discarded": {
			profiles{cpu("100 example.org/codec.Encode" + shape("func Hex"))}, "for its effect", "keep it by"},
		"a buffer behind a writer": {
			profiles{cpu("100 runtime.memmove bytes.growSlice bufio.(*Writer).Write" + shape("func Sent"))}, "growth of a bytes.Buffer", "fixed cost"},
		"a rule for the operand of a match": {
			profiles{cpu("100 regexp.(*Regexp).Match" + shape("func Robot"))}, "compute|Every match", "without copying"},
		"a string that is the result": {
			profiles{cpu("100 runtime.slicebytetostring" + shape("string(digits)"))}, "It is the result", "larger text"},
		"a coarser time changes behavior": {
			profiles{cpu("100 time.Now" + shape("func Moment"))}, "If a time that is a little old will do", "Read the clock"},
		"a copy that others may read": {
			profiles{cpu("100 maps.Clone" + shape("func Copied"))}, "If the copy is seldom changed|and to the original", "Share"},
		"a pattern behind a function value": {
			profiles{cpu("100 regexp.Compile" + shape("func Compiled"))}, "If the pattern is constant", "Compile it"},
		"groups that may all be read": {
			profiles{cpu("100 regexp.(*Regexp).FindStringSubmatch" + shape("func Groups"))}, "If a group is not read", "Write groups"},
		"keys that may be kept": {
			profiles{cpu("100 reflect.Value.MapKeys" + line("t.Field(i)"))}, "If no key is kept past its turn", "Assert"},
		"a library that reads the stack": {
			profiles{cpu("100 runtime.Callers example.org/stack.Caller" + line("n.Int64()"))}, "stack.Caller reads the call stack", "no way"},
		"a copy of bytes": {
			profiles{cpu("100 runtime.memmove" + shape("copy(queue"))}, "copies item into queue", "pointer"},
		"a closure is never called directly": {
			profiles{cpu("100"+shape("t.compare(a, b)"), "50 example.org/lib.Less.func1"+shape("t.compare(a, b)"))}, "is in lib.Less.func1|in a switch", "pgo"},
		"a function behind a function value": {
			profiles{cpu("100"+shape("t.compare(a, b)"), "50 example.org/lib.Less"+shape("t.compare(a, b)"))}, "is in lib.Less|hone pgo", "in a switch"},
		"a getter behind an interface": {
			profiles{cpu("100" + own("func (l *Leaf) Weight") + own("n.Weight()"))}, "much of its cost is the call, in Weigh|n.Weight through an interface", "inline|commonest"},
		"the rest of a call goes with most of it": {
			profiles{cpu("60 runtime.Callers example.org/stack.Caller"+line("n.Int64()"), "40 runtime.mallocgc example.org/stack.Caller"+line("n.Int64()"))}, "reads the call stack|share 1", "allocating"},
		"a listing is more than the kernel's time": {
			profiles{cpu("60 syscall.Syscall os.ReadDir"+line("n.Int64()"), "40 slices.SortFunc os.ReadDir"+line("n.Int64()"))}, "lists a whole directory|share 1", "kernel"},
		"a signature is not to be kept": {
			profiles{cpu("100 crypto/internal/fips140/nistec.(*P521Point).Add crypto/ecdsa.Sign" + line("n.Int64()"))}, "P-256", "keep"},
		"an atomic operation has no frame": {
			profiles{cpu("100" + own("} // after a store"))}, "atomic operation atomic.StoreUint64|Load it first", "entering"},
		"a defer is sampled at the end": {
			profiles{cpu("60 runtime.wbBufFlush runtime.(*_panic).nextDefer"+own("} // runs the defer"), "40"+own("before a defer"))}, "60% of it in looking for what is deferred|slow path|if it need not run on a panic", "commonest"},
		"a loop that fills a table": {
			profiles{cpu("100" + own("if a[i] != b[j]"))}, "compute|multiply", "quadratic|searches"},
		"a binary search": {
			profiles{cpu("100" + own("table[middle] < key"))}, "binary search|in an array", "no way"},
		"two slices in step": {
			profiles{cpu("100" + own("a[n] != b[n]"))}, "compares a with b|a block", "only searches"},
		"characters in decimal": {
			profiles{cpu("100" + own("c != 32"))}, "[256] table", "no way"},
		"a count is no character": {
			profiles{cpu("100" + own("digits[i] = byte"))}, "divides by base", "character"},
		"a switch that reads no text": {
			profiles{cpu("100" + own("switch op"))}, "follow one another", "run of input"},
		"a loop with no way": {
			profiles{cpu("100" + own("sum ^= word"))}, "no way", "fewer turns|If"},
		"room on the stack is cleared": {
			profiles{cpu("100" + own("make([]string, 0, 9)"))}, "clears 144 bytes", "no way"},
		"bytes that are stored one by one": {
			profiles{cpu("100" + own("to[0], to[1]"))}, "stores 8 bytes", "no way"},
		"a range that has the value": {
			profiles{cpu("100 runtime.mapIterNext" + own("for key := range counts"))}, "looks up counts[key]", "in a slice"},
		"a key that is an interface": {
			profiles{cpu("100 runtime.mapaccess1" + own("c.byKey[key]"))}, "are interfaces", "pack"},
		"a map that is merged into": {
			profiles{cpu("100 runtime.mapassign_faststr" + own("c.byName[k] = v"))}, "adds every entry of other to c.byName", "share it|copies the whole"},
		"a map that is made again": {
			profiles{heap("9000" + own("c.byName[name] = 1"))}, "makes c.byName with no room at" + lineOf(own("// again")), "Give"},
		"a slice that is reused already": {
			profiles{heap("9000" + own("append(c.order"))}, "reused already", "[:0]"},
		"a slice that is often on the stack": {
			profiles{heap("9000" + own("make([]int, size)"))}, "On another path", "start it in an array"},
		"a branch that ends its loop": {
			profiles{heap("9000" + own("&Leaf{"))}, "a new Leaf each time", "in the loop"},
		"digits of another base": {
			profiles{cpu("100 strconv.ParseUint" + own("text, 16, 8"))}, "of base 16", "decimal"},
		"a base that the text gives": {
			profiles{cpu("100 strconv.ParseInt" + own("text, 0, 64"))}, "leading zero", "decimal"},
		"a power that is not whole": {
			profiles{cpu("100 math.Pow" + own("math.Pow"))}, "Exp of 2.4", "is whole"},
		"a product is not computed in place": {
			profiles{cpu("100 math/big.(*Int).Mul" + line("n.Int64()"))}, "an operand too|If all that is wanted is a power", "receiver"},
		"readers that do not wait": {
			profiles{cpu("100 sync.(*RWMutex).RLock" + own("c.mu.RLock"))}, "If several cores read at once", "uncontended|will not help"},
		"a method that is chosen at run time": {
			profiles{cpu("100 reflect.Value.Call" + line("t.Field(i)"))}, "whose name and type are fixed", "If it is a method,"},
		"a decoder that is not given ASCII": {
			profiles{cpu("100 unicode/utf8.DecodeRuneInString" + line("n.Int64()"))}, "work on its bytes", "ASCII"},
		"a map on the stack": {
			profiles{cpu("60"+own("days := make"), "40 runtime.mapassign_fast64"+own("days[day%31]"))}, "compute", "llocat|pool-buffer"},
		"a map that others may write to": {
			profiles{heap("9000" + own("Fields: make"))}, "all that writes to it is your own code", "give it less"},
		"a sort's comparison": {
			profiles{cpu("100" + more("p[i].x < p[j].x") + " sort.insertionSort sort.Sort" + more("sort.Sort(p)"))}, "sort.Sort calls for each comparison, in Points.Order", "callers|slices.Sort"},
		"a function on one line": {
			profiles{cpu("100" + more("func Halve"))}, "own code", "entering"},
		"a loop that has pieces read": {
			profiles{cpu("100" + more("a whole member"))}, "the loop", "character"},
		"a switch whose cases return": {
			profiles{cpu("100" + more("by its first"))}, "most return|before the switch", "run of input"},
		"a search for a rune": {
			profiles{cpu("100" + more("r == wanted"))}, "wanted is not utf8.RuneError, strings.IndexRune", "cheaper test"},
		"a sum of floats": {
			profiles{cpu("100" + more("total += x"))}, "addition to total waits|last bits", "no way"},
		"sums in an array": {
			profiles{cpu("100" + more("rgb[1] +="))}, "items of rgb", "rule out"},
		"long arithmetic": {
			profiles{cpu("100" + more("carry % 58"))}, "more digits in each", "rule out"},
		"a large assignment": {
			profiles{cpu("100" + more("stack[top] ="))}, "a whole Call, 80 bytes", "no way"},
		"a search that ends in a call": {
			profiles{cpu("100" + more("child.fits"))}, "until one succeeds", "in a switch"},
		"a lock that is a shard's": {
			profiles{build(profile.Mutex, unlock+more("shard.Unlock"))}, "If it is a shard's|If updates may show late", "split"},
		"a lock on the line of a channel": {
			profiles{build(profile.Mutex, unlock+" context.(*cancelCtx).Done"+more("ctx.Done"))}, "a lock inside", "channel|batches"},
		"a value that is tested for a method": {
			profiles{cpu("100 reflect.Value.Interface" + more("interface{ Reset() }"))}, "Type.Implements", "Kind"},
		"bytes that a callee asks for": {
			profiles{cpu("100 runtime.stringtoslicebyte" + more("into.UnmarshalText"))}, "takes bytes|never keeps", "one form"},
		"bytes that are not allocated": {
			profiles{cpu("100 runtime.slicebytetostring" + more("string(buf[:n])"))}, "allocated for it alone|keep their strings", "on the heap too"},
		"a map of one entry": {
			profiles{sized(288, "9000"+more("pair[key] ="))}, "room for eight", "give the map|presize|no room"},
		"a key with an interface in it": {
			profiles{cpu("100 runtime.mapassign" + more("for the first time"))}, "an interface in them, kind", "pack|more than one place"},
		"the bits of a hash": {
			profiles{cpu("100 runtime.mapaccess1_fast64" + more("func Hashed"))}, "vary within this map", "low bits"},
		"a result that is spread": {
			profiles{cpu("100 example.org/dom.MapKeys" + more("MapKeys()..."))}, "only copied", "no way"},
		"write barriers": {
			profiles{cpu("70 runtime.wbBufFlush1"+own("switch op"), "30"+own("switch op"))}, "write barriers", "follow one another"},
		"a search in items whose order matters": {
			profiles{cpu("100" + shape("name == string(a)"))}, "if its order does not matter", "quadratic"},
		"an append inside another": {
			profiles{heap("9000" + more("append(key, end...)"))}, "no room in key,", "in keys"},
		"an append to what is shared": {
			profiles{heap("9000" + more("append(s.pairs"))}, "copying|is no cure", "usual number|[:0]"},
		"a slice that is in a field already": {
			profiles{heap("9000" + more("s.stack = make"))}, "It is stored", "on the stack|field of the receiver"},
		"a loop that stops at a constant error": {
			profiles{cpu("100" + more("text[place]"))}, "the loop over places", "until one succeeds"},
		"loops whose turns add up": {
			profiles{cpu("100" + more("min(least, n)"))}, "the loop over list", "multiply"},
		"a loop that counts to eight": {
			profiles{cpu("100" + more("out |= table"))}, "write them out", "no way"},
		"a cache that is filled on a miss": {
			profiles{cpu("100 runtime.mapaccess2" + more("ok := texts[x]"))}, "floating-point", "more than one place"},
		"the line that has the bytes": {
			profiles{mergedOrFail(t, sized(32, "1010"+more("&Sketch{}")), sized(65536, "1000"+more("s.registers =")))}, "a new []byte", "a new Sketch"},
		"a map that outgrows its first room": {
			profiles{sized(112, "90000"+more("set[name] = true"))}, "as they are added", "seldom grows"},
		"a hasher that is only made": {
			profiles{cpu("100 crypto/md5.New" + line("n.Int64()"))}, "a new hasher", "in hashing"},
		"texts that are ordered": {
			profiles{cpu("100 cmpbody" + line("n.Int64()"))}, "in order", "number them"},
		"a table that a library rebuilds": {
			profiles{cpu("60 example.org/set.(*Set).rehash example.org/set.(*Set).Add"+line("n.Int64()"), "40 example.org/set.(*Set).Add"+line("n.Int64()"))}, "be given a size", "no way"},
		"a buffer that is passed in": {
			profiles{heap("9000 bytes.(*Buffer).Write" + line("n.Int64()"))}, "If it grows more than once|that benchmark's own", "If its final"},
		"a map in each node": {
			profiles{cpu("100 runtime.mapaccess1_fast32" + more("t.children[r]"))}, "a slice of pairs", "an array"},
		"a loop that is tight already": {
			profiles{cpu("100" + more("its end"))}, "only scans|are long", "tight inner loop"},
		"a make that gives only a length": {
			profiles{heap("9000" + more("append(whole"))}, "a capacity too", "raise it"},
		"a rule for a minor line": {
			profiles{heap("90000"+more("new(Trie)"), "9000"+more("scratch := make"))}, "a new Trie", "-buffer"},
		"a generated file": {
			profiles{cpu("100 strings.Split " + at(t, "words", "made.go", "func Columns"))}, "what it is generated from", "avoid-split"},
		"a grammar's union may be small": {
			profiles{cpu("100 example.com/words.yyParse@/build/grammar.pb.go:9" + line("n.Int64()"))}, "If the %union is large", "so make"},
	}
	var workloads []*record.Workload
	for _, name := range slices.Sorted(maps.Keys(cases)) {
		workloads = append(workloads, &record.Workload{Origin: record.FromBenchmark, Name: name, Profiles: cases[name].profiles})
	}
	var findings []report.Finding
	for _, batch := range batchesOf(workloads) {
		findings = append(findings, diagnoseOrFail(t, moduleAt(t, "testdata/words"), &record.Recording{Workloads: batch}, Options{Top: 1000}).Findings...)
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			f := firstOf(t, &Result{Findings: findings}, func(f report.Finding) bool { return f.Workload == name })
			text := fmt.Sprintln(f.Cause, f.Function, f.Summary, f.Advice, f.Rule, "share", f.Share)
			for _, related := range f.Related {
				text += fmt.Sprintln(related.Note, "at", related.Line)
			}
			wantText(t, text, strings.Split(c.says, "|")...)
			for phrase := range strings.SplitSeq(c.unsaid, "|") {
				if strings.Contains(text, phrase) {
					t.Errorf("%q is in %q", phrase, text)
				}
			}
		})
	}
}

// batchesOf gathers workloads that can be diagnosed together, as reading the source is what takes the time. Two that share a function could share a finding.
func batchesOf(workloads []*record.Workload) (batches [][]*record.Workload) {
	free := map[string]int{} // by function, the first batch that is without it
	for _, w := range workloads {
		var names []string
		for _, p := range w.Profiles {
			for _, fn := range p.Functions {
				names = append(names, fn.Name)
			}
		}
		i := 0
		for _, name := range names {
			i = max(i, free[name])
		}
		for _, name := range names {
			free[name] = i + 1
		}
		if i == len(batches) {
			batches = append(batches, nil)
		}
		batches[i] = append(batches[i], w)
	}
	return batches
}

func TestWorkloadsThatDifferGetAVerdictEach(t *testing.T) {
	recording := &record.Recording{}
	for i, samples := range [][]string{{"100" + work, "900" + collector}, {"900" + work, "100" + collector}, {"1000" + work}} {
		recording.Workloads = append(recording.Workloads, &record.Workload{Origin: record.FromBenchmark, Name: fmt.Sprint("Benchmark", i), Profiles: []*profile.Profile{build(profile.CPU, samples...)}})
	}
	v := diagnoseOrFail(t, nil, recording, Options{}).Verdict
	if v.Bound != report.BoundCPU || len(v.Workloads) != 3 || v.Workloads[0].Bound != report.BoundGC || v.Workloads[1].Ceiling != 0.9 {
		t.Fatalf("got %+v", v)
	}
	wantText(t, v.Summary, "Benchmark0: Allocation and garbage collection take 90%", "Benchmark1, Benchmark2: ", "10% to 100% of the CPU time")
}

func TestTheCeilingCountsALinesGarbage(t *testing.T) {
	cpu := build(profile.CPU, "200 fmt.Sprintf"+work, "400"+collector, "400 example.org/lib.pump")
	heap := build(profile.Heap, "5000 fmt.Sprintf"+work, "5000 example.org/lib.pump")
	result := diagnoseOrFail(t, nil, recordingOf(record.FromBenchmark, cpu, heap), Options{})
	if got := result.Findings[0].Ceiling; math.Abs(got-0.4) > 1e-9 || result.Verdict.Ceiling != got {
		t.Errorf("got %v and %v, want 0.2 of its own and half of the collector's 0.4", got, result.Verdict.Ceiling)
	}
}

func TestPreemptedSamplesKeepTheirOwnLines(t *testing.T) {
	cpu := build(profile.CPU, "100 runtime.asyncPreempt"+serve, "300 runtime.asyncPreempt"+work)
	if f := diagnoseOrFail(t, nil, recordingOf(record.FromFiles, cpu), Options{}).Findings[0]; f.Function != "app.work" || f.Share != 0.75 {
		t.Errorf("got %s at %v, want app.work at 0.75", f.Function, f.Share)
	}
}

func TestARuleIsNamedOnlyForTheFindingsOwnFunction(t *testing.T) {
	// The two make one finding, and the rule can rewrite only the lighter.
	heavy, light := at(t, "words", "shapes.go", "func Pad"), at(t, "words", "shapes.go", "func Entry")
	cpu := build(profile.CPU, "30 runtime.concatstring2 "+heavy, "20 runtime.concatstring3 "+light, "50 example.org/lib.pump")
	result := diagnoseOrFail(t, moduleAt(t, "testdata/words"), recordingOf(record.FromBenchmark, cpu), Options{})
	if f := result.Findings[0]; f.Function != "example.com/words.Pad" || len(f.Related) != 1 || f.Rule != "" || len(result.Sites) != 1 {
		t.Errorf("got %+v, and the sites %+v", f, result.Sites)
	}
}

func TestTheLineOfAnInlinedFunctionIsNoSignOfAnEdit(t *testing.T) {
	caller, callee := at(t, "words", "shapes.go", "func Emit"), at(t, "words", "shapes.go", "func Route")
	stray := caller[:strings.LastIndexByte(caller, ':')] + callee[strings.LastIndexByte(callee, ':'):]
	cpu := build(profile.CPU, "100 "+stray, "10 "+callee)
	for i, frame := range []string{caller, callee} {
		cpu.Functions[i].StartLine, _ = strconv.Atoi(frame[strings.LastIndexByte(frame, ':')+1:])
	}
	result := diagnoseOrFail(t, moduleAt(t, "testdata/words"), recordingOf(record.FromBenchmark, cpu), Options{})
	if hasWarning(result, "source-mismatch") || !strings.HasPrefix(result.Findings[0].Source, "func Emit") {
		t.Errorf("got %v and %+v", result.Warnings, result.Findings[0])
	}
}

func TestTheGarbageOfSetUpIsNotTheLoops(t *testing.T) {
	test := func(text string) string { return " " + at(t, "shop", "shop_test.go", text) }
	before, timed := work+test("NewCart"), work+test(`Valid("1")`)
	recording := recordingOf(record.FromBenchmark, build(profile.CPU, "500"+timed, "500"+collector), build(profile.Heap, "9000"+before, "1000"+timed))
	if v := diagnoseOrFail(t, moduleAt(t, "testdata/shop"), recording, Options{}).Verdict; v.Bound != report.BoundCPU {
		t.Errorf("got %s: %s", v.Bound, v.Summary)
	}
}

func TestABufferThatAllocatesOnceIsNotToldToGrow(t *testing.T) {
	heap := sized(64, "900000 bytes.(*Buffer).WriteString "+at(t, "words", "shapes.go", "out.WriteString"))
	f := diagnoseOrFail(t, moduleAt(t, "testdata/words"), recordingOf(record.FromBenchmark, heap), Options{}).Findings[0]
	if wantText(t, f.Summary, "seldom grows"); strings.Contains(f.Advice, "Grow") {
		t.Errorf("got %q", f.Advice)
	}
}

func TestValuesMadeForDifferentEndsAreNotOneFinding(t *testing.T) {
	made := " reflect.New "
	cpu := build(profile.CPU, "20"+made+at(t, "words", "shapes.go", "func Fill"), "30"+made+at(t, "words", "shapes.go", "func Tested"), "50 example.org/lib.pump")
	findings := diagnoseOrFail(t, moduleAt(t, "testdata/words"), recordingOf(record.FromBenchmark, cpu), Options{}).Findings
	if got := outline(findings); !slices.Equal(got, []string{"reflection words.Tested", "reflection words.Fill"}) {
		t.Errorf("got %q", got)
	}
}

func TestACountThatMissesSmallValuesIsLeftOut(t *testing.T) {
	for allocs, want := range map[float64]float64{1: 1, 2: 0} {
		recording := recordingOf(record.FromBenchmark, sized(16, "1000"+work))
		recording.Workloads[0].HeapIterations, recording.Workloads[0].PerOp = 1000, map[string]float64{"allocs/op": allocs, "B/op": 16}
		if got := diagnoseOrFail(t, nil, recording, Options{}).Findings[0].Costs[0]; got.Metric != report.AllocObjects || got.PerOp != want {
			t.Errorf("with %v allocs/op: got %+v, want %v for each", allocs, got, want)
		}
	}
}

func TestInlinedCopiesOfAClosureAreOneFunction(t *testing.T) {
	cpu := build(profile.CPU, "50 app.Parse.only.func2@app/parse.go:8", "50 app.Check.only.func3@app/parse.go:8")
	for i := range cpu.Functions {
		cpu.Functions[i].StartLine = 7
	}
	if findings := diagnoseOrFail(t, nil, recordingOf(record.FromFiles, cpu), Options{}).Findings; len(findings) != 1 || findings[0].Share != 1 {
		t.Errorf("got %+v", findings)
	}
}

func TestALoopThatAllocatesNothingIsNotBoundByTheCollector(t *testing.T) {
	recording := recordingOf(record.FromBenchmark, build(profile.CPU, "400"+work, "600"+collector))
	recording.Workloads[0].PerOp = map[string]float64{"B/op": 0}
	if v := diagnoseOrFail(t, nil, recording, Options{}).Verdict; v.Bound != report.BoundCPU {
		t.Errorf("got %s: %s", v.Bound, v.Summary)
	}
}

func TestABenchmarkOfTestCodeIsLeftOutOfTheVerdict(t *testing.T) {
	recording := recordingOf(record.FromBenchmark, build(profile.CPU, "1000"+work))
	peer := build(profile.CPU, "300 app.BenchmarkPeer@app/peer_test.go:9", "700"+collector)
	recording.Workloads = append(recording.Workloads, &record.Workload{Origin: record.FromBenchmark, Name: "BenchmarkPeer", Profiles: []*profile.Profile{peer}})
	if v := diagnoseOrFail(t, nil, recording, Options{}).Verdict; v.Bound != report.BoundCPU || strings.Contains(v.Summary, "Peer") || strings.Contains(v.Summary, "mean") {
		t.Errorf("got %s: %s", v.Bound, v.Summary)
	}
}

func TestABriefWaitIsNotListedAsACost(t *testing.T) {
	mutex := build(profile.Mutex, "1"+work)
	mutex.Duration = time.Hour
	f := diagnoseOrFail(t, nil, recordingOf(record.FromBenchmark, build(profile.CPU, "1000"+work), mutex), Options{}).Findings[0]
	if len(f.Costs) != 1 {
		t.Errorf("got %+v", f.Costs)
	}
}

func TestAdviceSaysWhatNeedsANewerGo(t *testing.T) {
	for version, says := range map[string]bool{"1.17": true, "1.18": false} {
		dir := t.TempDir()
		for name, text := range map[string]string{
			"go.mod": "module example.com/old\ngo " + version,
			"old.go": "package old\nimport \"strings\"\nfunc Count(s string) int { return len(strings.Split(s, \",\")) }",
		} {
			if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666); err != nil {
				t.Fatal(err)
			}
		}
		cpu := build(profile.CPU, "100 strings.Split example.com/old.Count@/build/old.go:3")
		advice := diagnoseOrFail(t, moduleAt(t, dir), recordingOf(record.FromBenchmark, cpu), Options{}).Findings[0].Advice
		if strings.Contains(advice, "Cut needs 1.18") != says {
			t.Errorf("with Go %s: got %q", version, advice)
		}
	}
}

func TestACostWithNoRemedyYieldsToALikeOneWithSome(t *testing.T) {
	cpu := build(profile.CPU, "55"+work, "45 time.Now"+serve)
	if got := outline(diagnoseOrFail(t, nil, recordingOf(record.FromBenchmark, cpu), Options{Top: 1}).Findings); !slices.Equal(got, []string{"compute app.serve"}) {
		t.Errorf("got %q", got)
	}
}

func TestALineAllocatesNoMoreThanItsBenchmark(t *testing.T) {
	recording := recordingOf(record.FromBenchmark, sized(100, "1000"+work))
	recording.Workloads[0].HeapIterations, recording.Workloads[0].PerOp = 1000, map[string]float64{"allocs/op": 1, "B/op": 80}
	if got := diagnoseOrFail(t, nil, recording, Options{}).Findings[0].Costs[1]; got.Metric != report.AllocSpace || got.PerOp != 80 {
		t.Errorf("got %+v", got)
	}
}

func TestAFindingOfAllocationListsTheLineWithItsTime(t *testing.T) {
	cpu := build(profile.CPU, "600 fmt.Sprintf app.work@/src/app/app.go:77", "400"+collector)
	heap := build(profile.Heap, "9000 fmt.Sprintf app.work@/src/app/app.go:70")
	f := diagnoseOrFail(t, nil, recordingOf(record.FromBenchmark, cpu, heap), Options{}).Findings[0]
	if f.Line != 70 || len(f.Related) != 1 || f.Related[0].Line != 77 || f.Related[0].Note != "has 60% of the CPU time" {
		t.Errorf("got %+v", f)
	}
}

func TestAFindingListsItsLinesInOtherWorkloads(t *testing.T) {
	recording := recordingOf(record.FromBenchmark, build(profile.CPU, "30 time.Now"+work, "70 example.org/lib.pump"))
	other := build(profile.CPU, "20 time.Now"+serve, "80 example.org/lib.pump")
	recording.Workloads = append(recording.Workloads, &record.Workload{Origin: record.FromBenchmark, Name: "BenchmarkServe", Profiles: []*profile.Profile{other}})
	f := diagnoseOrFail(t, nil, recording, Options{}).Findings[0]
	if len(f.Related) != 1 || f.Related[0].Function != "app.serve" || f.Related[0].Note != "also hot, in BenchmarkServe" {
		t.Errorf("got %+v", f)
	}
}

func TestPausingTheTimerIsNoPartOfABenchmark(t *testing.T) {
	cpu := build(profile.CPU, "100"+work, "200 runtime.ReadMemStats testing.(*B).StopTimer app.BenchmarkWork@app/app_test.go:9", "700 runtime.futex runtime.schedule")
	result := diagnoseOrFail(t, nil, recordingOf(record.FromBenchmark, cpu), Options{})
	if result.Verdict.Bound != report.BoundCPU || result.Findings[0].Share != 1 {
		t.Errorf("got %s, and %+v", result.Verdict.Summary, result.Findings)
	}
}

func mergedOrFail(t *testing.T, parts ...*profile.Profile) *profile.Profile {
	t.Helper()
	merged, err := profile.Merge(parts...)
	if err != nil {
		t.Fatal(err)
	}
	return merged
}
