package computed

import (
	"fmt"
	"strconv"
	"strings"
)

func Flags(n int64, small int8, u uint16, s string, x float64) string {
	return fmt.Sprintf("%+d %+5d %#x %+v %+v %+v", n, small, u, s, n, x)
}

func SignedPrefix(n int) string    { return fmt.Sprintf("%#x", n) }
func PaddedPrefix(n uint8) string  { return fmt.Sprintf("%#6x", n) }
func SignedFloat(x float64) string { return fmt.Sprintf("%+.1f", x) }

func InAVariable(n int) string {
	format := "#%d"
	return fmt.Sprintf(format, n)
}

func Chosen(x float64, unit string) string {
	f := "%.0f %s"
	if x < 10 {
		f = "%.1f %s"
	}
	return fmt.Sprintf(f, x, unit)
}

func ChosenWidth(n int32, wide bool) string {
	f := "%2d|%04x"
	if wide {
		f = "%2d|%012x"
	}
	return fmt.Sprintf(f, n, n)
}

func ChosenText(n int, many bool) string {
	f := "%d-1 item"
	if many {
		f = "%d-2 item"
	}
	return fmt.Sprintf(f, n)
}

func ChosenFlag(n int, zeros bool) string {
	f := "%4d"
	if zeros {
		f = "%04d"
	}
	return fmt.Sprintf(f, n)
}

func ChosenAndPrinted(x float64) string {
	f := "%.0f"
	if x < 10 {
		f = "%.1f"
	}
	return fmt.Sprintf(f, x) + f
}

// Digits may be negative.
func Built(x float64, digits int, unit string) string {
	outer := "%%.%df %%s"
	f := fmt.Sprintf(outer, digits)
	return fmt.Sprintf(f, x, unit)
}

func BuiltWidths(names []string, width int, id uint32) string {
	var sb strings.Builder
	for _, name := range names {
		fmt.Fprintf(&sb, "%-"+strconv.Itoa(width)+"s|", name)
	}
	fmt.Fprintf(&sb, fmt.Sprintf("%%0%dd", width), id)
	return sb.String()
}

func ChangedMeanwhile(x float64, digits int) string {
	f := fmt.Sprintf("%%.%df", digits)
	digits++
	return fmt.Sprintf(f, x*float64(digits))
}

func NumberInText(n int, s string) string { return fmt.Sprintf(fmt.Sprintf("%d: %%s", n), s) }

func BuiltUpperHex(width uint8, id uint32) string {
	return fmt.Sprintf("%"+strconv.Itoa(int(width))+"X|", id)
}
