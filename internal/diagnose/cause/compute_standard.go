package cause

import (
	"strings"

	"github.com/hone/hone/internal/diagnose/syntax"
)

// standardAdvice is for functions of the standard library and the runtime that waste nothing, but for which something cheaper often does.
// The names are prefixes, and the first that fits counts. Those of package strings stand for package bytes too.
var standardAdvice = []struct{ names, advice string }{
	{"strings.(*Builder).WriteByte strings.(*Builder).WriteRune strings.(*Buffer).WriteByte strings.(*Buffer).WriteRune bufio.(*Writer).WriteByte bufio.(*Writer).WriteRune",
		"Each write has a fixed cost. Write a whole run of text that needs no change in one piece, or append to a []byte, which the compiler inlines."},
	{"strings.(*Builder).Write strings.(*Buffer).Write bufio.(*Writer).Write",
		"Each write has a fixed cost, and copies its text. Append to a []byte, which the compiler inlines, and write straight to the last destination rather than to a buffer that is copied again."},
	{"io.WriteString", "Each call asks the writer for its WriteString method, and calls that through an interface. If the writer is always of one type, take it by that type. If many pieces go to a slow writer, gather them in one []byte and write it once."},
	{"io.ReadFull io.ReadAtLeast bufio.(*Reader).Read strings.(*Reader).Read",
		"Each read has a fixed cost. Read a large block into a slice that you keep, and take the pieces from that."},
	{"bufio.NewReader bufio.NewWriter", "Each has a buffer of its own. Keep them in a sync.Pool, and Reset one for each stream."},
	{"encoding/csv.NewReader encoding/csv.NewWriter", "It makes a buffer of 4 KiB unless it is given one: pass it a bufio.Reader or Writer that you keep, and Reset for each stream."},
	{"encoding/csv.(*Reader).Read", "If no record is kept past the next, read them one at a time with ReuseRecord set. Lines with no quotes can be cut with strings.Cut."},
	{"strings.IndexAny strings.ContainsAny strings.LastIndexAny", "It goes through its set of characters anew on each call. Put the set in a [256]bool once, and loop over the bytes."},
	{"strings.IndexFunc strings.ContainsFunc strings.LastIndexFunc strings.TrimFunc strings.TrimLeftFunc strings.TrimRightFunc",
		"It calls a function value for each character. Write the loop out, over the bytes, and decode only those from utf8.RuneSelf up."},
	{"strings.Trim", "Trim the text once, where it comes in, or skip the call when its first and last bytes show that there is nothing to trim."},
	{"strings.Index strings.LastIndex strings.Contains strings.Count strings.Cut",
		"Each call scans the text again. Find all that is needed in one pass, or keep the position and go on from there; on a few bytes a plain loop is faster."},
	{"strings.EqualFold", "Put the texts in one case once, where they come in, and then compare them with == or look them up in a map."},
	{"strconv.ParseInt strconv.ParseUint", "Read short decimal numbers with a loop over their digits, and leave other bases, signs and long numbers to this call."},
	{"strconv.Atoi strconv.ParseFloat", "Add up the digits of a plain integer in the loop that finds them, and keep this call for the rest; or parse each text once, and keep the number."},
	{"strconv.AppendFloat", "Append whole numbers with strconv.AppendInt, which is much faster, and keep the text of a value that does not change."},
	{"strconv.AppendInt strconv.AppendUint", "Append a number below 10 as the byte '0'+n, and keep the text of a value that does not change."},
	{"time.Time.AppendFormat", "It interprets its layout on each call. Keep the text for as long as the second is the same, or append the numbers from Date and Clock yourself."},
	{"time.Date time.Time.AddDate time.Time.Year time.Time.Month time.Time.Day time.Time.Weekday time.Time.Hour time.Time.Minute time.Time.Second",
		"Each call converts between an instant and the calendar. Take Date and Clock once, work on those numbers, and make a Time only at the end."},
	{"unicode/utf8.Decode", "Decode each character only once: pass the rune and its size on, rather than the text."},
	{"unicode/utf8.RuneCount unicode/utf8.Valid", "It reads all of the text. Do that once and keep the answer with the text, or do it in a loop that reads the text anyway."},
	{"unicode.", "Settle ASCII first, with a comparison or a [128] table, and make this call only for the other characters."},
	{"slices.Sort sort.Ints sort.Strings sort.Float64s",
		"If the same items are sorted again, sort them once and keep the result. If only the first few are needed, select them with a heap."},
	{"container/heap.", "Each comparison and swap goes through an interface. Write the two sifting loops for your own slice type."},
	{"container/list.", "Each item has an Element of its own. Put the links in the items themselves, or keep the items in a slice."},
	{"math/big.(*Int).SetString", "It reads one digit at a time, through an interface. Parse up to 19 digits at once into a uint64, and join those with Mul and Add."},
	{"math/big.", "If the values often fit in an int64, keep them in one, and turn to math/big only on overflow. Where there are temporaries, reuse each as the receiver of the next operation."},
	{"math.Pow math.Log math.Exp", "For whole powers, multiply, or keep them in a table. To find a magnitude, compare with such a table, or use bits.Len."},
	{"math/rand.", "Use a generator of math/rand/v2 for each goroutine, and cut several small values from one Uint64."},
	{"context.WithValue", "Each call allocates a context. Put the values in one struct, and add that once."},
	{"net/url.Parse net/url.(*URL).Query", "It parses the text anew on each call. Do that once, and pass the result on."},
	{"errors.New", "If the message is constant, declare the error once, at package level."},
	{"sync.(*Pool).", "Take one object for a whole batch and pass it down. If it is small and stays in this call, an array on the stack is cheaper than a pool."},
	{"sync.(*Map).", "Look the entry up once and carry it along. If it is seldom written, a plain map behind an atomic.Pointer is faster to read."},
	{"runtime.(*_panic). runtime.deferreturn runtime.deferproc",
		"Its defer takes the slow path, as it does in a loop or in a function with many returns. Move the body into a function of its own and defer around the call, or do the deferred work by hand."},
	{"runtime.getitab runtime.assertE2I runtime.typeAssert runtime.interfaceSwitch runtime.(*itabTableType).",
		"An assertion to an interface looks the type up in a table. Test for the commonest concrete types first, or assert once and keep the result."},
	{"runtime.memequal memeqbody runtime.cmpstring cmpbody", "Much of it is comparing texts. Number them once and compare the numbers, or compare the lengths and first bytes before the rest."},
	{"runtime.memclr runtime.duffzero", "Much of it is clearing memory. Declare large arrays and structs only on the path that needs them, and clear only the part that was used."},
	{"runtime.decoderune", "Much of it is decoding UTF-8. Work on the bytes, and decode only where the character itself matters."},
	{"sync/atomic.", "Add up changes in a local and apply them once for a batch, or give each goroutine a value of its own."},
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
