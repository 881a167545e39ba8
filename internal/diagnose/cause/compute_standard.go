package cause

import (
	"fmt"
	"go/ast"
	"go/constant"
	"strings"

	"github.com/hone/hone/internal/diagnose/syntax"
)

const slowDefer = "Its defer takes the slow path, as it does in a loop or in a function with many returns, and each return then pays, even with nothing deferred. Move what it covers into a function of its own, and defer around the call or, if it need not run on a panic, do its work by hand."

// standardAdvice is for functions of the standard library and the runtime that waste nothing, but for which something cheaper often does.
// The names are prefixes, and the first that fits counts. Those of package strings stand for package bytes too.
var standardAdvice = []struct{ names, advice string }{
	{"strings.(*Builder).WriteByte strings.(*Builder).WriteRune strings.(*Buffer).WriteByte strings.(*Buffer).WriteRune bufio.(*Writer).WriteByte bufio.(*Writer).WriteRune",
		"Each write has a fixed cost. If most of the text is copied unchanged, write each such run in one piece. Otherwise append to a []byte, which checks less."},
	{"strings.(*Builder).Write strings.(*Buffer).Write bufio.(*Writer).Write",
		"Each write has a fixed cost, and copies its text. If there are many small ones, append them to a []byte. If this buffer is copied again, write straight to where the text ends up."},
	{"io.WriteString", "Each call asks the writer for its WriteString method, and calls that through an interface. If the writer is always of one type, take it by that type. If many pieces go to a slow writer, gather them in one []byte and write it once."},
	{"io.ReadFull io.ReadAtLeast bufio.(*Reader).Read strings.(*Reader).Read",
		"Each read has a fixed cost. If the reads are small, and reading ahead does no harm, read a large block once and take the pieces from that."},
	{"bufio.NewReader bufio.NewWriter", "Each has a buffer of its own. Keep them in a sync.Pool, and Reset one for each stream."},
	{"encoding/csv.NewReader encoding/csv.NewWriter", "It makes a buffer of 4 KiB unless it is given one. If there are many streams, pass it a bufio.Reader or Writer that you keep, and Reset for each."},
	{"encoding/csv.(*Reader).Read", "If no record is kept past the next, read them one at a time with ReuseRecord set. Lines with no quotes can be cut with strings.Cut."},
	{"encoding/xml.(*Decoder).Token", "If namespaces need no translating, and end tags no checking, RawToken does less. If whole elements are not needed, cut them from the text before it is decoded."},
	{"strings.IndexAny strings.ContainsAny strings.LastIndexAny", "It goes through its set of characters anew on each call. If the set is fixed, mark it in a [256]bool once, and loop over the bytes."},
	{"strings.IndexFunc strings.ContainsFunc strings.LastIndexFunc strings.TrimFunc strings.TrimLeftFunc strings.TrimRightFunc",
		"It calls a function value for each character. If the text is mostly ASCII, write the loop out, over the bytes, and decode only those from utf8.RuneSelf up."},
	{"strings.Trim", "If there is seldom anything to trim, test the first and last bytes yourself, and skip the call. If the same text is trimmed again, do that only once."},
	{"strings.Index strings.LastIndex strings.Contains strings.Count strings.Cut",
		"If the same text is searched more than once, find all that is needed in one pass, or go on from the last position. If it is only a few bytes, or a loop nearby reads it anyway, test the bytes in a plain loop."},
	{"strings.HasPrefix strings.HasSuffix", "It is only one comparison. If a text is tested against many, choose among them by one of its bytes first."},
	{"strings.Compare", "Each call has a fixed cost. If the texts are short and of one length, compare them in your own code, as big-endian words."},
	{"encoding/hex.Encode", "Each call has a fixed cost. If several short pieces are encoded, write all their digits in one loop, from a table."},
	{"strings.EqualFold", "If the same texts are compared again, put them in one case once, where they come in, and then compare them with == or look them up in a map."},
	{"strconv.ParseInt strconv.ParseUint", "If most numbers are short and decimal, read those with a loop over their digits, and keep this call for the rest."},
	{"strconv.Atoi strconv.ParseFloat", "If most are plain integers, add up their digits in the loop that finds them, and keep this call for the rest. If the same text is parsed again, keep the number."},
	{"strconv.AppendFloat", "If many are whole numbers, append those with strconv.AppendInt, which is much faster. If a value does not change, keep its text."},
	{"strconv.AppendInt strconv.AppendUint", "If many are below 10, append those as the byte '0'+n. If a value does not change, keep its text."},
	{"time.Time.AppendFormat", "It interprets its layout on each call. If that shows whole seconds, keep the text for as long as the second is the same. If it is fixed, append the numbers from Date and Clock yourself."},
	{"time.Date time.Time.AddDate time.Time.Year time.Time.Month time.Time.Day time.Time.Weekday time.Time.Hour time.Time.Minute time.Time.Second",
		"Each call converts between an instant and the calendar. If there are several, take Date and Clock once, work on those numbers, and make a Time only at the end."},
	{"unicode/utf8.Decode", "If a character is decoded again later, pass the rune and its size on. If it is only compared with another, or skipped, work on its bytes instead."},
	{"unicode/utf8.RuneCount unicode/utf8.Valid", "It reads all of the text. If it is asked again of the same text, keep the answer; if a loop reads the text anyway, do it there."},
	{"unicode.", "If most characters are ASCII, look those up in a [128] table of your own, and make this call only for the others."},
	{"slices.Sort sort.Ints sort.Strings sort.Float64s",
		"If the same items are sorted again, sort them once and keep the result. If only the first few are needed, select them with a heap."},
	{"sort.Search sort.Find slices.BinarySearchFunc", "It calls a function value for each step. Write the halving loop out, with the comparison in it."},
	{"container/heap.", "Each comparison and swap goes through an interface. Write the two sifting loops for your own slice type."},
	{"container/list.", "Each item has an Element of its own. If the items are of your type, put the links in them, or keep them in a slice."},
	{"math/big.(*Int).SetString", "It reads one digit at a time, through an interface. If the numbers are decimal, parse up to 19 digits at once into a uint64, and join those with Mul and Add."},
	{"math/big.(*Int).Mul", "It allocates if its destination is too small, or is an operand too: if so, multiply into a separate value that is kept. If all that is wanted is a power, Exp gets there by squaring. If the values often fit in an int64, keep them in one, and turn to math/big only on overflow."},
	{"math/big.", "If the values often fit in an int64, keep them in one, and turn to math/big only on overflow. If results are soon dropped, compute them into one that is kept, which allocates only while it is too small."},
	{"math.Pow math.Log math.Exp", "If the power is whole, multiply, or keep a table; the last bits may differ. If only a magnitude is wanted, compare with such a table, or use bits.Len."},
	{"math/rand.", "If the sequence may change, use a generator of math/rand/v2 for each goroutine, and cut several small values from one Uint64."},
	{"context.WithValue", "Each call allocates a context. If several values are added, put them in one struct, and add that once. If nothing will read this one, leave it out."},
	{"net/url.Parse net/url.(*URL).Query", "It parses the text anew on each call. If that is the same text, do it once, and pass the result on."},
	{"errors.New", "If the message is constant, declare the error once, at package level."},
	{"sync.(*Pool).", "If there is a batch of work, take one object for all of it and pass that down. If it is small and stays in this call, an array on the stack is cheaper than a pool."},
	{"sync.(*Map).", "If the same entry is looked up again, keep it. If the map is seldom written, a plain one behind an atomic.Pointer is faster to read."},
	{"runtime.(*_panic). runtime.deferreturn runtime.deferproc", slowDefer},
	{"runtime.getitab runtime.assertE2I runtime.typeAssert runtime.interfaceSwitch runtime.(*itabTableType).",
		"An assertion to an interface looks the type up in a table. If a few concrete types are common, test for those first. If the same value is asserted again, keep the result."},
	{"runtime.cmpstring cmpbody", "Much of it is putting texts in order. If they mostly differ in their first eight bytes, after any that all share, keep those beside each as a big-endian number, and compare that first."},
	{"runtime.memequal memeqbody", "Much of it is comparing texts. If both are made long before, and compared again and again, number them when they are made, and compare the numbers."},
	{"runtime.memclr runtime.duffzero", "Much of it is clearing memory. If a large array or struct is not always needed, declare it only on the path that needs it. If only a part was used, zero only that."},
	{"runtime.decoderune", "Much of it is decoding UTF-8. If the characters themselves seldom matter, work on the bytes."},
	{"sync/atomic.", "If it counts, add up the changes in a local and apply them once for a batch, or give each goroutine a counter of its own. If it only reads, load once and pass the value on."},
}

// adviceForStandard returns the advice for a function, or "".
func adviceForStandard(name string) string {
	if rest, ok := strings.CutPrefix(name, "bytes."); ok {
		name = "strings." + rest
	}
	for _, row := range standardAdvice {
		if syntax.HasAnyPrefix(name, strings.Fields(row.names)...) {
			return row.advice
		}
	}
	return ""
}

// adviceByOperands returns the advice for a call whose constant operands rule the usual one out, or "".
func adviceByOperands(f syntax.Frame, call *ast.CallExpr) string {
	if len(call.Args) < 2 || f.Info.Types[call.Args[1]].Value == nil {
		return ""
	}
	switch name, second := f.Callee.String(), f.Info.Types[call.Args[1]].Value; {
	case name == "math.Pow" && constant.ToInt(second).Kind() != constant.Int:
		return fmt.Sprintf("If %s takes few values, keep their powers in a table. If it is always positive, Exp of %s times its Log skips Pow's special cases; the last bits may differ.", syntax.Text(call.Args[0]), syntax.Text(call.Args[1]))
	case name != "strconv.ParseInt" && name != "strconv.ParseUint":
		return ""
	case second.String() == "0":
		return "If most numbers are short, and start with a digit from 1 to 9, read those with a loop over their digits. Keep this call for the rest: with base 0, a leading zero means another base."
	case second.String() != "10":
		return fmt.Sprintf("If most numbers are short, read their digits, of base %s, with a loop and a table, and keep this call for the rest.", second)
	}
	return ""
}
