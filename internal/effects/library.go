package effects

import (
	"strings"
	"sync"
)

// A Use is what a function of the standard library may do with one input, besides reading it.
// A function that it is given is called before it returns, unless it Keeps that.
type Use uint16

// The uses.
const (
	Writes      Use = 1 << iota
	Shares          // its results refer to the input's memory
	Splits          // the elements of its result do
	Wraps           // its result holds on to the input, and has no way to let go of it
	Extends         // it appends to the input
	Stores          // its receiver holds on to the input
	Keeps           // anything else may hold on to the input
	Prints          // it calls the methods of the input, and of what that refers to
	Streams         // it calls Read or Write of the input
	Escapes         // the compiler cannot see that it keeps nothing
	SeesNil         // it tells nil from empty
	SeesRoom        // it tells the capacity
	Deletes         // it takes keys out of a map
	LendsToRead     // it passes the input's bytes to a Read method
	LendsToWrite

	reads   Use = 0
	appends     = Writes | Shares | Extends
	prints      = Prints | Escapes | SeesNil
	streams     = Streams | Writes | Escapes
	fills       = LendsToRead | SeesRoom // each Read is asked for as much as there is room
)

// A Trait is what a function does apart from its inputs.
type Trait uint8

// The traits.
const (
	Total   Trait = 1 << iota // it cannot panic
	Syncs                     // it may wait for another goroutine, or let one go on
	Outside                   // it reaches files, the network, the clock or a source of chance
	Relays                    // it runs code that its receiver was given earlier
)

// A Summary is all that a function of the standard library does.
type Summary struct {
	Traits Trait
	inputs []Use // the receiver first; the last stands for all that follow
}

// Input returns the use of the i'th input, where a receiver counts as the first.
func (s *Summary) Input(i int) Use { return s.inputs[min(i, len(s.inputs)-1)] }

// library is what is known of the standard library. A final * stands for any ending, and the
// longest match counts. A name that starts with a dot has the package or receiver of the one before.
var library = []struct {
	traits Trait
	inputs []Use
	names  string
}{
	// Functions that only compute.
	{0, []Use{reads}, `strings.* strconv.* unicode.* unicode/utf8.* math.* math/bits.* path.* html.* cmp.* (*strings.Replacer).Replace
		bytes.Equal* .Compare .Contains* .Count .Has* .Index* .LastIndex* .Join .ToUpper .ToLower .Replace* .Repeat .Runes
		slices.Contains* .Index* .Equal* .Compare* .BinarySearch* .IsSorted* .Sorted* .Collect .Min* .Max* maps.Equal* sort.Search* .Find
		encoding/binary.Uvarint .Varint (encoding/binary.bigEndian).Uint* (encoding/binary.littleEndian).Uint* unicode/utf16.Encode .Decode
		encoding/hex.DecodeString .EncodedLen .DecodedLen (*encoding/base64.Encoding).EncodeToString .DecodeString .EncodedLen .DecodedLen
		(*encoding/base32.Encoding).EncodeToString crypto/sha256.Sum* crypto/sha512.Sum* crypto/sha1.Sum crypto/md5.Sum crypto/hmac.Equal
		crypto/subtle.ConstantTimeCompare hash/adler32.Checksum hash/crc64.Checksum hash/maphash.Bytes .String
		regexp.MustCompile* .Compile* .QuoteMeta .MatchString net/url.QueryUnescape .PathUnescape
		path/filepath.Base .Join .Dir .Ext .Clean (*strings.Builder).Len .String (*bytes.Buffer).Len .String (*bytes.Reader).Len .Size
		(reflect.Value).Len .NumField (reflect.Type).NumField (time.Time).* (time.Duration).* (net/netip.Addr).* (*regexp.Regexp).MatchString .FindString* .FindAllString* .ReplaceAllString*
		.ReplaceAllLiteralString .Split .String .NumSubexp .SubexpIndex .LiteralPrefix .Copy`},
	{Total, []Use{reads}, `errors.New strconv.Itoa .Quote .FormatBool encoding/hex.EncodeToString unicode.Is* .To* unicode/utf8.RuneCount*
		math.Abs .Floor .Ceil .Round .Sqrt .Cbrt .Hypot .Pow .Exp .Log* .Sin* .Cos* .Tan* .Atan* .IsNaN net/url.QueryEscape .PathEscape path.Join .Clean
		strings.ToLower .ToUpper .TrimSpace .Trim .TrimLeft .TrimRight .TrimPrefix .TrimSuffix .Join .HasPrefix .HasSuffix .Contains .ContainsRune
		.Count .Index .ReplaceAll .EqualFold .Split .Fields
		(reflect.Kind).String (time.Duration).String (time.Month).String (time.Weekday).String (time.Time).String .Format (net.IP).String (net.HardwareAddr).String
		(net/netip.Addr).String (net/netip.AddrPort).String (net/netip.Prefix).String`},
	{0, []Use{Keeps}, `bytes.* (net.IP).* unicode.Is .IsOneOf strings.FieldsFuncSeq`},
	{0, []Use{Escapes}, `hash/crc32.Checksum* .Update (*regexp.Regexp).Match .FindIndex .FindSubmatchIndex .FindAllIndex .ReplaceAll .ReplaceAllLiteral`},
	{0, []Use{reads, Keeps}, `(*regexp.Regexp).Find .FindSubmatch .FindAll .FindAllSubmatch .ReplaceAllFunc`},
	{0, []Use{SeesNil}, `bytes.Clone slices.Clone maps.Clone`},
	{0, []Use{SeesRoom}, `(*bytes.Buffer).Cap .Available (*strings.Builder).Cap`},

	// Views.
	{0, []Use{Shares, reads}, `bytes.Trim* .Cut* .NewReader slices.Clip .Values .All .Backward maps.Keys .Values .All
		(*bytes.Buffer).Bytes .Peek (*regexp.Regexp).SubexpNames io.NopCloser`},
	{0, []Use{Splits, reads}, `bytes.Split .SplitN .SplitAfter .SplitAfterN .Fields .FieldsFunc`},
	{0, []Use{Shares | Keeps}, `bytes.NewBuffer`},

	// Functions that change an input.
	{0, []Use{Writes, reads}, `slices.Sort .SortFunc .SortStableFunc .Reverse sort.Ints .Strings .Float64s maps.Copy
		encoding/hex.Encode .Decode unicode/utf8.EncodeRune encoding/binary.Put* crypto/subtle.XORBytes (*regexp.Regexp).Longest
		(*strings.Builder).* (*bytes.Buffer).* (*bytes.Reader).ReadByte .ReadRune .UnreadByte .Seek`},
	{0, []Use{Writes | Deletes, reads}, `maps.DeleteFunc`},
	{0, []Use{Writes | Escapes, reads}, `sort.Slice*`},
	{0, []Use{Writes}, `(*bytes.Buffer).Read (*bytes.Reader).Read .ReadAt (*strings.Reader).Read .ReadAt`},
	{0, []Use{reads, Writes, reads}, `(*encoding/base64.Encoding).Encode .Decode (encoding/binary.bigEndian).Put* (encoding/binary.littleEndian).Put*`},
	{0, []Use{Writes | Shares, reads}, `slices.Compact* .Delete* (*bytes.Buffer).Next`},
	{0, []Use{appends, reads}, `strconv.Append* unicode/utf8.AppendRune encoding/hex.Append* encoding/binary.AppendUvarint .AppendVarint
		slices.Grow (*bytes.Buffer).AvailableBuffer`},
	{0, []Use{reads, appends, reads}, `(encoding/binary.bigEndian).Append* (encoding/binary.littleEndian).Append* (time.Time).Append*
		(net/netip.Addr).Append* (net.IP).Append* (*encoding/base64.Encoding).Append* (*encoding/base32.Encoding).Append* (*regexp.Regexp).Expand*`},
	{Relays, []Use{Keeps, appends | Escapes}, `(hash.Hash).Sum`},

	// Printing and streams.
	{Total, []Use{prints}, `fmt.Sprint* .Errorf`},
	{0, []Use{prints}, `encoding/json.Marshal .MarshalIndent`},
	{0, []Use{appends, prints}, `fmt.Append*`},
	{Outside, []Use{prints}, `fmt.Print* log.Print* os.WriteFile`},
	{0, []Use{streams, prints}, `fmt.Fprint* io.WriteString encoding/binary.Write encoding/xml.EscapeText`},
	{0, []Use{Writes, reads}, `encoding/json.Compact .Indent`},
	{0, []Use{reads, streams, reads}, `(*strings.Replacer).WriteString (*regexp.Regexp).MatchReader .FindReader*`},
	{Relays, []Use{Keeps, streams, Keeps}, `(*text/template.Template).Execute* (*html/template.Template).Execute*`},
	{0, []Use{streams | fills, streams | LendsToWrite, Writes | Escapes | LendsToRead}, `io.Copy .CopyN .CopyBuffer`},
	{0, []Use{streams, Writes | Escapes | LendsToRead}, `io.ReadFull .ReadAtLeast .ReadAll`},
	{0, []Use{Writes | Escapes | LendsToWrite, streams}, `(*bytes.Buffer).WriteTo (*bytes.Reader).WriteTo`},
	{0, []Use{Writes | Escapes | fills, streams}, `(*bytes.Buffer).ReadFrom`},
	{0, []Use{streams | Shares}, `encoding/csv.NewWriter bufio.NewWriter compress/gzip.NewWriter compress/zlib.NewWriter`},
	{0, []Use{streams | Wraps}, `encoding/json.NewEncoder .NewDecoder encoding/xml.NewEncoder .NewDecoder encoding/gob.NewEncoder .NewDecoder`},
	{Relays, []Use{Writes, Keeps}, `(*encoding/json.Encoder).* (*encoding/xml.Encoder).* (*encoding/gob.Encoder).* (*encoding/csv.Writer).*
		(*bufio.Writer).* (*compress/gzip.Writer).* (*compress/zlib.Writer).*`},
	{Relays, []Use{Writes, prints}, `(*encoding/json.Encoder).Encode (*encoding/csv.Writer).Write (*bufio.Writer).WriteString`},
	{Relays, []Use{Writes, Escapes | LendsToWrite}, `(*bufio.Writer).Write (*compress/gzip.Writer).Write (*compress/zlib.Writer).Write`},

	// Containers.
	{0, []Use{Writes, Stores}, `(*container/list.List).PushBack .PushFront`},
	{Relays, []Use{Writes | Keeps, Stores}, `container/heap.Push`},
	{0, []Use{Keeps, Keeps, Wraps | Keeps}, `context.WithValue`},
	{Relays, []Use{reads, reads, Wraps | Keeps}, `net/http.NewRequest`},
	{Relays, []Use{Keeps, reads, reads, Wraps | Keeps}, `net/http.NewRequestWithContext`},

	// Other goroutines, and the world.
	{Syncs, []Use{Keeps}, `(*sync.Mutex).* (*sync.RWMutex).* (*sync.WaitGroup).* (*sync.Cond).* (*sync.Once).* (*sync.Map).Load .Range
		sync/atomic.Load* (*sync/atomic.Bool).Load (*sync/atomic.Int32).Load (*sync/atomic.Int64).Load (*sync/atomic.Uint32).Load
		(*sync/atomic.Uint64).Load (*sync/atomic.Value).Load (*sync/atomic.Pointer[T]).Load`},
	{Syncs, []Use{Writes | Keeps, Keeps}, `(*sync.* sync/atomic.* (*sync/atomic.*`},
	{Syncs, []Use{Writes | Keeps, Stores}, `(*sync/atomic.Value).Store (*sync/atomic.Pointer[T]).Store`},
	{Syncs, []Use{Writes | Keeps, Keeps, Stores}, `(*sync.Map).Store`},
	{Outside, []Use{Writes | Escapes}, `crypto/rand.Read`},
	{Outside, []Use{reads}, `time.Now .Since .Until math/rand.Int* .Float* .Uint* .Shuffle math/rand/v2.Int* .Float* .Uint* .Shuffle os.Getenv .LookupEnv`},
	{Outside | Syncs | Relays, []Use{Writes | Keeps}, `os.* (*os.* os/exec.* (*os/exec.* net.Dial* .Listen* .Lookup* syscall.* time.Sleep log.* (*log.*`},
}

// Standard returns the summary of a function of the standard library, given as [types.Func.FullName]
// spells it. It returns nil if nothing is known of it.
func Standard(name string) *Summary {
	summaries := byName()
	if s := summaries[name]; s != nil {
		return s
	}
	for end := len(name); end > 0; end-- {
		if s := summaries[name[:end]+"*"]; s != nil {
			return s
		}
	}
	return nil
}

var byName = sync.OnceValue(func() map[string]*Summary {
	summaries := map[string]*Summary{}
	for _, row := range library {
		owner := ""
		for name := range strings.FieldsSeq(row.names) {
			if name[0] == '.' {
				name = owner + name
			}
			owner = name[:strings.LastIndexByte(name, '.')]
			summaries[name] = &Summary{row.traits, row.inputs}
		}
	}
	return summaries
})
