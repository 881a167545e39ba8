package profile

import (
	"bufio"
	"errors"
	"io"
	"regexp"
	"strconv"
	"strings"
)

// GoStatement is the name of a frame that stands for a go statement. The frames beyond it, towards the root, are
// those that started the goroutine.
const GoStatement = "(go)"

// maxPreamble is how much other text, such as a program's log, may come before the first goroutine of a dump.
const maxPreamble = 64 << 20

var (
	dumpHeader   = regexp.MustCompile(`goroutine (\d+)(?: [a-z]+=\w+)* \[([^\],]+?)(?:(?:,| labels:).*)?\]( \{.*\})?:$`)
	dumpPosition = regexp.MustCompile(`^(.+):(\d+)(?: (?:\+0x|fp=|pc=).*)?$`)

	errNoDump = errors.New("no goroutine")
)

// waitFunctions gives, by the start of a goroutine's state, the runtime's function that a dump leaves out.
var waitFunctions = [][2]string{
	{"chan send", "runtime.chansend"}, {"chan receive", "runtime.chanrecv"}, {"select", "runtime.selectgo"},
}

// A dumpDecoder reads the stacks of all goroutines as a traceback prints them: for debug=2, SIGQUIT or a crash.
type dumpDecoder struct {
	all, leaked *Builder
	seen        map[string]bool
	repeated    int
	current     *dumpedGoroutine
}

type dumpedGoroutine struct {
	id, state string
	labels    Labels
	margin    int // the width of what a logger put before each line
	builder   *Builder
	stack     []LocationID
	function  string // whose position is the next line
	created   bool
}

func decodeDump(r io.Reader) (*Profile, error) {
	d := dumpDecoder{all: NewBuilder(NewHeader(Goroutine)), leaked: NewBuilder(NewHeader(Leaked)), seen: map[string]bool{}}
	lines := bufio.NewScanner(r)
	lines.Buffer(nil, maxField)
	for read := 0; (read < maxPreamble || len(d.seen) > 0) && lines.Scan(); read += len(lines.Bytes()) + 1 {
		if err := d.line(strings.TrimRight(lines.Text(), " \t\r")); err != nil {
			return nil, err
		}
	}
	switch last := d.current; {
	case len(d.seen) == 0:
		return nil, errNoDump
	case errors.Is(lines.Err(), bufio.ErrTooLong):
		return nil, limitError("a line that is too long", "16 MiB")
	case lines.Err() != nil:
		return nil, lines.Err()
	case last != nil && last.isCut():
		return nil, errCutShort
	case d.repeated > len(d.seen)/2:
		return nil, errConcatenated
	}
	d.flush()
	// The runtime marks goroutines as leaked only when it is asked for those.
	if leaked := d.leaked.Profile(); leaked.Len() > 0 {
		return leaked, nil
	}
	if len(d.all.profile.Functions) == 0 {
		return nil, errCutShort
	}
	return d.all.Profile(), nil
}

// isCut reports whether the stack lacks its end. All but the first goroutine end with their creator.
func (g *dumpedGoroutine) isCut() bool {
	return g.function != "" || len(g.stack) == 0 || !g.created && g.id != "1" && g.id != "0"
}

func (d *dumpDecoder) line(line string) error {
	if strings.HasSuffix(line, ":") {
		if m := dumpHeader.FindStringSubmatchIndex(line); m != nil {
			d.flush()
			return d.start(line[m[2]:m[3]], line[m[4]:m[5]], line[m[5]:], m[0])
		}
	}
	g := d.current
	if g == nil {
		return nil
	}
	line = strings.TrimSpace(line[min(g.margin, len(line)):])
	creator, isCreator := strings.CutPrefix(line, "created by ")
	switch {
	case len(g.stack) > MaxDepth:
		return errTooDeep
	case g.function != "":
		if m := dumpPosition.FindStringSubmatch(line); m != nil {
			number, _ := strconv.ParseInt(m[2], 10, 32) // out of range, it is the nearest that fits
			g.stack, g.function = append(g.stack, g.builder.Line(g.function, m[1], int(number))), ""
		}
	case line == "" || g.created: // what follows the creator is of the goroutine's ancestors, or not of the dump
		d.flush()
	case isCreator:
		g.function, _, _ = strings.Cut(creator, " in goroutine ")
		g.stack, g.created = append(g.stack, g.builder.Line(GoStatement, "", 0)), true
	case strings.HasSuffix(line, ")") && strings.Contains(line, "("):
		g.function = line[:strings.LastIndexByte(line, '(')]
	case !strings.HasPrefix(line, "...") && len(g.stack) > 0 && g.id == "1": // "...9 frames elided..." is part of a stack
		d.flush()
	}
	return nil
}

func (d *dumpDecoder) start(id, state, rest string, margin int) error {
	if len(d.seen) > MaxEntries {
		return limitError("too many goroutines", strconv.Itoa(MaxEntries))
	}
	g := &dumpedGoroutine{id: id, state: state, labels: parseLabels(rest), margin: margin, builder: d.all}
	if strings.Contains(state, "(leaked)") {
		g.builder = d.leaked
	}
	for _, wait := range waitFunctions {
		if strings.HasPrefix(state, wait[0]) {
			g.stack = append(g.stack, g.builder.Line("runtime.gopark", "", 0), g.builder.Line(wait[1], "", 0))
		}
	}
	// Each thread's own stack is goroutine 0, and a crash may print a goroutine once for each thread.
	if d.seen[id] && id != "0" {
		d.repeated++
		return nil
	}
	d.seen[id], d.current = true, g
	return nil
}

func (d *dumpDecoder) flush() {
	if g := d.current; g != nil && g.id != "0" {
		g.builder.AddLabeled(g.stack, g.labels, 1)
	}
	d.current = nil
}
