package render

import (
	"slices"
	"strings"

	"github.com/hone/hone/internal/report"
)

// firstFindings is how many findings share one screen with the verdict.
const firstFindings = 3

// textOutline begins with the answer, and ends with the next step.
func textOutline(r *report.Report, screen bool) blocks {
	done, undone := checks(r.Proof)
	proof := blocks{
		section{"Checks", blocks{list{entries: append(done.entries, undone.entries...)}}},
		section{"Measurements", blocks{measurements(r.Measurements)}},
	}
	notes := section{"Warnings", blocks{warnings(r)}}
	if answer := searchAnswer(r); answer != nil {
		return blocks{answer, history(r), tuning(r.Tuning), proof, notes, nextStep(r)}
	}
	if r.Changes == nil {
		return blocks{
			outcome(r), verdict(r.Verdict), census(r), breakdown(r.Verdict), pgo(r.PGO), service(r), totals(r), growthTables(r),
			textFindings(r, screen, inFull), setup(r), proof, notes, outputs(r), nextStep(r),
		}
	}
	return blocks{
		conclusion(r),
		section{"What was slow", blocks{verdict(r.Verdict), census(r), textFindings(r, screen || r.Patch != nil, forFix(r))}},
		section{"Changes", changes(r, withFate)},
		section{"Patch", blocks{patchDiff(r)}},
		proof, notes, outputs(r), applying(r), nextStep(r),
	}
}

// conclusion sums up fix and its proof in one paragraph.
func conclusion(r *report.Report) line {
	l := tally(r)
	if r.Patch != nil && !slices.ContainsFunc(r.Changes, isKept) {
		return l // which says that nothing was measured
	}
	if len(l) > 0 {
		l = append(l, plain.of(" "))
	}
	return append(l, outcome(r)...)
}

// textFindings describes the findings or, to be short, only the first of them.
func textFindings(r *report.Report, short bool, describe func(report.Finding) blocks) blocks {
	if !short || r.Verdict == nil || len(r.Findings) <= firstFindings+1 {
		return blocks{ranked(r.Findings, describe)}
	}
	rest := overview(r.Findings, firstFindings)
	rest.head = nil
	all := blocks{ranked(r.Findings[:firstFindings], describe), rest}
	if r.Changes == nil {
		all = append(all, line{faint.of("To read these in full, use -open, or a pipe such as | less.")})
	}
	return all
}

// A textPrinter prints blocks for a terminal.
type textPrinter struct {
	strings.Builder
	terminal
}

func (t terminal) text(doc blocks) string {
	p := &textPrinter{terminal: t}
	p.blocks(doc, "", true)
	return p.String()
}

func (p *textPrinter) println(indent, text string) {
	p.WriteString(strings.TrimRight(indent+text, " "))
	p.WriteByte('\n')
}

func (p *textPrinter) blocks(all blocks, indent string, loose bool) {
	afterLine := false
	for i, b := range all.flat() {
		_, isLine := b.(line)
		if loose && i > 0 && (!isLine || !afterLine) {
			p.println("", "")
		}
		afterLine = isLine
		p.block(b, indent)
	}
}

func (p *textPrinter) block(b block, indent string) {
	switch b := b.(type) {
	case section:
		p.println(indent, p.paint(strong, strings.ToUpper(b.title)))
		p.blocks(b.body, indent, true)
	case line:
		p.wrap(b, indent, indent)
	case list:
		p.list(b, indent)
	case table:
		p.table(b, indent)
	case verbatim:
		p.verbatim(b, indent)
	case excerpt:
		margin := faint.f("%d │ ", b.number).text
		source := symbol.of(strings.ReplaceAll(strings.TrimSpace(b.text), "\t", " ")).shown()
		p.println(indent, p.paint(faint, margin)+truncate(source, 2*p.width))
	}
}

func (p *textPrinter) list(l list, indent string) {
	for i, e := range l.entries {
		if l.loose && i > 0 {
			p.println("", "")
		}
		inner := indent + strings.Repeat(" ", columns(e.marker.text)+1)
		p.wrap(e.title, indent+p.paint(e.marker.style, e.marker.text)+" ", inner)
		p.blocks(e.body, inner, false)
	}
}

// verbatim leaves a diff at the margin, so that it can be copied.
func (p *textPrinter) verbatim(v verbatim, indent string) {
	if v.language != "diff" {
		indent += "    "
	}
	lines := v.lines()
	for i, style := range v.styles(lines) {
		if lines[i] != "" {
			p.WriteString(indent + p.paint(style, lines[i]))
		}
		p.WriteByte('\n')
	}
}

// A word is text that is not broken across lines, and the space before it.
type word struct {
	space, painted string
	width          int
}

// shortField is the length below which a field of a title is one word.
const shortField = 32

func (p *textPrinter) words(l line) []word {
	words := []word{{}}
	for _, s := range l {
		parts := []string{s.shown()}
		if field := s != gap && len(s.text) < shortField && slices.Contains(l, gap); !field && !s.style.isCode() {
			parts = strings.Split(parts[0], " ")
		}
		for i, part := range parts {
			if i > 0 && words[len(words)-1].width > 0 {
				words = append(words, word{})
			}
			last := &words[len(words)-1]
			if i > 0 {
				last.space += " "
			}
			last.painted += p.paint(s.style, part)
			last.width += columns(part)
		}
	}
	return words
}

// wrap prints a paragraph after first, and its later lines after indent, which is as wide.
func (p *textPrinter) wrap(l line, first, indent string) {
	text, used := first, len(indent)
	for i, w := range p.words(l) {
		if i > 0 && w.width > 0 && used+len(w.space)+w.width > p.width {
			p.println("", p.join(text))
			text, used = indent, len(indent)
		} else if i > 0 {
			text, used = text+w.space, used+len(w.space)
		}
		text, used = text+w.painted, used+w.width
	}
	p.println("", p.join(text))
}

func (p *textPrinter) table(t table, indent string) {
	rows := t.rows
	if t.head != nil {
		var head []span
		for _, name := range t.head {
			head = append(head, faint.of(name))
		}
		rows = append([][]span{head}, rows...)
	}
	widths, inner := make([]int, len(t.align)), indent
	for _, row := range rows {
		if len(row) == 1 {
			inner = indent + "  "
			continue
		}
		for i, cell := range row {
			widths[i] = max(widths[i], columns(cell.shown()))
		}
	}
	for _, row := range rows {
		if len(row) == 1 {
			p.println(indent, row[0].shown())
			continue
		}
		cells := make([]string, len(row))
		for i, cell := range row {
			text, padding := p.paint(cell.style, cell.shown()), strings.Repeat(" ", widths[i]-columns(cell.shown()))
			if cells[i] = text + padding; t.align[i] == 'r' {
				cells[i] = padding + text
			}
		}
		p.println(inner, strings.Join(cells, "  "))
	}
}
