package flow

import (
	"go/types"
	"slices"
	"strings"

	"github.com/hone/hone/internal/rules/rule"
)

// functions gives the effect on each parameter that is a slice or a map.
// The last effect stands for the remaining parameters.
var functions = map[effectList][]string{
	{reads, reads}: {
		"bytes.Equal", "bytes.EqualFold", "bytes.Compare", "bytes.Contains*", "bytes.Count", "bytes.Has*", "bytes.Index*",
		"bytes.LastIndex*", "bytes.Join", "bytes.ToUpper", "bytes.ToLower", "bytes.Replace*", "bytes.Repeat", "bytes.Runes",
		"strings.Join", "unicode/utf8.Valid", "unicode/utf8.RuneCount", "unicode/utf8.Decode*",
		"slices.Contains*", "slices.Index*", "slices.Equal*", "slices.Compare*", "slices.BinarySearch*", "slices.IsSorted*",
		"slices.Sorted*", "slices.Collect", "slices.Min*", "slices.Max*", "sort.Search*", "maps.Equal*", "encoding/hex.EncodeToString", "encoding/binary.Uvarint",
		"encoding/binary.Varint", "(*encoding/base64.Encoding).EncodeToString", "(*encoding/base32.Encoding).EncodeToString",
		"(encoding/binary.bigEndian).Uint*", "(encoding/binary.littleEndian).Uint*", "crypto/sha256.Sum*", "crypto/sha512.Sum*",
		"crypto/sha1.Sum", "crypto/md5.Sum", "hash/adler32.Checksum", "hash/crc64.Checksum", "hash/maphash.Bytes",
		"crypto/subtle.ConstantTimeCompare", "crypto/hmac.Equal", "unicode/utf16.Encode", "unicode/utf16.Decode",
	},
	{escapes, escapes}:                   {"hash/crc32.Checksum*", "hash/crc32.Update", "os.WriteFile", "(*regexp.Regexp).Match"},
	{seesNil, seesNil}:                   {"bytes.Clone", "slices.Clone", "maps.Clone"},
	{writes | escapes, writes | escapes}: {"io.ReadFull", "io.ReadAtLeast", "io.CopyBuffer", "crypto/rand.Read"},
	{writes, reads}: {
		"slices.Sort", "slices.SortFunc", "slices.SortStableFunc", "slices.Reverse", "sort.Ints", "sort.Strings", "sort.Float64s",
		"maps.Copy", "maps.DeleteFunc", "encoding/hex.Encode", "encoding/hex.Decode", "(*encoding/base64.Encoding).Encode",
		"(*encoding/base64.Encoding).Decode", "unicode/utf8.EncodeRune", "encoding/binary.Put*", "crypto/subtle.XORBytes",
		"(encoding/binary.bigEndian).Put*", "(encoding/binary.littleEndian).Put*",
	},
	{shares, reads}:          {"bytes.Trim*", "bytes.Cut*", "bytes.NewReader", "slices.Clip", "slices.Values", "maps.Keys", "maps.Values"},
	{writes | shares, reads}: {"slices.Compact*", "slices.DeleteFunc"},
	{appends, reads}: {
		"strconv.Append*", "fmt.Append*", "unicode/utf8.AppendRune", "encoding/hex.AppendEncode", "encoding/binary.AppendUvarint",
		"encoding/binary.AppendVarint", "(encoding/binary.bigEndian).Append*", "(encoding/binary.littleEndian).Append*",
		"(*encoding/base64.Encoding).AppendEncode", "(time.Time).AppendFormat", "slices.Grow",
	},
	{appends | escapes, reads}: {"(hash.Hash).Sum"},
}

// An effectList is the effect on a function's first parameter, and on each of the others.
type effectList struct{ first, others effect }

// relays pass their bytes to a method of an interface.
var relays = map[string]string{
	"io.ReadFull": "Read", "io.ReadAtLeast": "Read", "io.CopyBuffer": "Write",
	"(*bytes.Buffer).WriteTo": "Write", "(*bytes.Buffer).ReadFrom": "Read",
}

func plainEffect(fn *types.Func, i int) (effect, bool) {
	for list, names := range functions {
		if !matches(names, fn.FullName()) {
			continue
		}
		if i == 0 {
			return list.first, true
		}
		return list.others, true
	}
	return 0, false
}

// Extends reports whether the named function returns its first argument, extended or shortened.
func Extends(name string) bool {
	return name == "append" || matches(functions[effectList{appends, reads}], name) || name == "slices.Compact"
}

// matches reports whether name is in the list, in which a final * stands for any ending.
func matches(list []string, name string) bool {
	return slices.ContainsFunc(list, func(pattern string) bool {
		prefix, open := strings.CutSuffix(pattern, "*")
		return name == pattern || open && strings.HasPrefix(name, prefix)
	})
}

var (
	printers = []string{"fmt.Sprint*", "fmt.Fprint*", "fmt.Print*", "fmt.Append*", "fmt.Errorf", "log.Print*", "encoding/json.Marshal", "encoding/json.MarshalIndent", "(*encoding/json.Encoder).Encode"}
	// streamers read or write their first argument, a buffer, while they run.
	streamers = []string{
		"fmt.Fprint*", "io.WriteString", "io.Copy", "io.CopyN", "encoding/binary.Write", "encoding/json.Compact", "encoding/json.Indent",
		"(*text/template.Template).Execute*", "(*html/template.Template).Execute*", "encoding/xml.EscapeText", "(*strings.Replacer).WriteString",
	}
	// wrappers return something that writes to their first argument, a buffer.
	wrappers = []string{
		"encoding/json.NewEncoder", "encoding/xml.NewEncoder", "encoding/csv.NewWriter", "encoding/gob.NewEncoder",
		"bufio.NewWriter", "compress/gzip.NewWriter", "compress/zlib.NewWriter",
	}
)

// boxedEffect is the effect on an argument that is passed as an interface or among variadic ones.
func boxedEffect(fn *types.Func, i int, arg types.Type, buffer bool) (effect, bool) {
	name := fn.FullName()
	stream := buffer && i == 0 && (isBuffer(arg) || types.IsInterface(arg))
	switch {
	case stream && matches(streamers, name):
		return writes | escapes, true
	case stream && matches(wrappers, name):
		return writes | escapes | shares, true
	case i == 0 && strings.HasPrefix(name, "sort.Slice"):
		return writes | escapes, true
	case !isPlain(arg):
		return 0, false // it has methods, or an address that can be printed
	case matches(printers, name):
		return escapes | seesNil, true
	case matches([]string{"path.Join", "path/filepath.Join"}, name):
		return reads, true
	}
	return 0, false
}

// methodEffect is the effect of a library's method on its receiver.
func methodEffect(fn *types.Func) (effect, bool) {
	switch types.TypeString(fn.Signature().Recv().Type(), nil) {
	case "*bytes.Buffer":
		switch fn.Name() {
		case "Bytes", "Next", "Peek":
			return writes | shares, true
		case "AvailableBuffer":
			return appends, true
		case "Cap", "Available":
			return seesCapacity, true
		case "WriteTo", "ReadFrom":
			return writes | escapes, true
		}
		return writes, true
	case "*encoding/json.Encoder", "*encoding/xml.Encoder", "*encoding/csv.Writer", "*encoding/gob.Encoder",
		"*bufio.Writer", "*compress/gzip.Writer", "*compress/zlib.Writer":
		return writes, true
	case "*regexp.Regexp":
		return reads, !slices.Contains([]string{"Longest", "UnmarshalText", "SubexpNames"}, fn.Name())
	case "*bytes.Reader":
		return reads, fn.Name() != "WriteTo"
	}
	return 0, false
}

// callsBackAtOnce reports whether the named function is done with its function arguments when it returns.
func callsBackAtOnce(name string) bool {
	return matches([]string{
		"sort.Slice*", "sort.Search", "sort.Find", "slices.SortFunc", "slices.SortStableFunc", "slices.IndexFunc", "slices.ContainsFunc",
		"slices.DeleteFunc", "slices.BinarySearchFunc", "strings.Map", "strings.IndexFunc", "strings.FieldsFunc", "strings.TrimFunc",
		"strings.ContainsFunc", "math/rand.Shuffle", "math/rand/v2.Shuffle", "(*regexp.Regexp).ReplaceAllStringFunc",
	}, name)
}

func isBuffer(t types.Type) bool { return rule.IsNamed(t, "*bytes.Buffer") }
