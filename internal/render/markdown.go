package render

import (
	"regexp"
	"slices"
	"strings"

	"github.com/hone/hone/internal/report"
)

// markdownOutline is the text of a pull request. It leaves out the paths of what hone saved, which mean nothing to a reviewer.
func markdownOutline(r *report.Report) blocks {
	done, undone := checks(r.Proof)
	return blocks{
		unfinished(r), conclusion(r), pgo(r.PGO),
		searchAnswer(r), history(r), tuning(r.Tuning),
		section{"Symptom", blocks{verdict(r.Verdict), breakdown(r.Verdict), service(r), totals(r), growthTables(r)}},
		section{"Diagnosis", blocks{census(r), overview(r.Findings, 0)}},
		section{"Root cause", blocks{rootCauses(r)}},
		section{"Fix", blocks{advice(r), changes(r, withFate), patchDiff(r)}},
		section{"Measured effect", blocks{measurements(r.Measurements), unmeasured(r)}},
		section{"What was checked", blocks{done}},
		section{"What was not checked", blocks{undone}},
		section{"Warnings", blocks{warnings(r)}},
		section{"What was saved", savedByCommand(r)},
		section{"To repeat this", blocks{repeating(r)}},
		nextStep(r),
	}
}

// rootCauses explains the findings. For a patch, those are the ones that it answers.
func rootCauses(r *report.Report) list {
	all := ranked(r.Findings, withEvidence)
	answered := list{}
	for i, f := range r.Findings {
		if isRewritten(r, f) {
			e := all.entries[i]
			e.marker = bullet
			answered.entries = append(answered.entries, e)
		}
	}
	if len(answered.entries) > 0 {
		return answered
	}
	return all
}

// advice says what to do about each finding, where there is no patch.
func advice(r *report.Report) list {
	open := slices.DeleteFunc(slices.Clone(r.Findings), func(f report.Finding) bool { return r.Patch != nil || isEmpty(remedy(f)) })
	return bullets(open, len(open), func(f report.Finding) line {
		if r.Changes != nil {
			f.Rule = "" // what became of the rule is among the changes
		}
		return append(line{position(f.File, f.Line), plain.of(": ")}, remedy(f)...)
	})
}

func unmeasured(r *report.Report) line {
	switch {
	case len(r.Measurements) > 0:
		return nil
	case r.Patch != nil || r.Proof != nil:
		return say("The change as a whole was not measured.")
	case r.Verdict != nil:
		return say("None: nothing was changed. The shares above are of the cost today, and are not a promise of gain.")
	}
	return nil
}

// savedByCommand lists the outputs where they are all that a command has to say.
func savedByCommand(r *report.Report) blocks {
	if r.Findings != nil || r.Proof != nil {
		return nil
	}
	return outputs(r)
}

func repeating(r *report.Report) verbatim { return verbatim{"sh", report.ShellLine(r.Invocation...)} }

// markdown prints blocks as GitHub Flavored Markdown.
func markdown(doc blocks) string {
	var parts []string
	for _, b := range doc.flat() {
		parts = append(parts, markdownBlock(b))
	}
	return strings.Join(parts, "\n")
}

func markdownBlock(b block) string {
	switch b := b.(type) {
	case section:
		return "## " + b.title + "\n\n" + markdown(b.body)
	case line:
		return markdownLine(b) + "\n"
	case list:
		return markdownList(b)
	case table:
		return markdownTable(b)
	case verbatim:
		text := strings.Join(b.lines(), "\n")
		fence := fenceFor(text, "```")
		return fence + b.language + "\n" + text + "\n" + fence + "\n"
	case excerpt:
		return markdownBlock(verbatim{"go", strings.TrimSpace(b.text)})
	}
	return ""
}

func markdownList(l list) string {
	var b strings.Builder
	for _, e := range l.entries {
		marker, title := "- ", e.title
		if strings.HasSuffix(e.marker.text, ".") {
			marker = e.marker.text + " "
		} else if e.marker != bullet {
			title = append(line{plain.of(e.marker.text + " ")}, title...)
		}
		b.WriteString(marker + markdownLine(title) + "\n")
		if body := markdown(e.body); body != "" {
			for text := range strings.Lines("\n" + body) {
				if text != "\n" {
					b.WriteString(strings.Repeat(" ", len(marker)))
				}
				b.WriteString(text)
			}
		}
	}
	return b.String()
}

func markdownTable(t table) string {
	var b strings.Builder
	row := func(cell func(i int) string) {
		for i := range t.align {
			b.WriteString("| " + strings.ReplaceAll(cell(i), "|", `\|`) + " ")
		}
		b.WriteString("|\n")
	}
	row(func(i int) string { return t.head[i] })
	row(func(i int) string { return map[byte]string{'l': "---", 'r': "--:"}[t.align[i]] })
	for _, cells := range t.rows {
		row(func(i int) string {
			if i >= len(cells) {
				return ""
			}
			return markdownSpans(cells[i : i+1])
		})
	}
	return b.String()
}

var (
	// active matches a word that Markdown, or the site that shows it, might take for markup, a link, a mention or an emoji.
	active = regexp.MustCompile("[\\\\`*\\[\\]<>|~$@#]|&#?\\w+;|(^|\\W)_|_(\\W|$)|://|(?i:www\\.|GH-\\d)|:[\\w+-]+:")
	// blockStart matches the start of a paragraph that would be read as a list or a rule.
	blockStart = regexp.MustCompile(`^(\d+)([.)])( |$)|^()([-+=])`)
)

func markdownLine(l line) string {
	return blockStart.ReplaceAllString(markdownSpans(l), `$1$4\$2$5$3`)
}

// markdownSpans sets as code every word that might be active. Unlike a backslash, that also disarms mentions and links.
func markdownSpans(l line) string {
	text := ""
	add := func(part string) {
		if strings.HasSuffix(text, "`") && strings.HasPrefix(part, "`") {
			text += " "
		}
		text += part
	}
	for _, s := range l {
		switch shown := s.shown(); {
		case s == gap:
			add(" · ")
		case s.style.isCode():
			add(codeSpan(shown))
		case strings.TrimSpace(shown) != "" && s.style != plain && s.style != faint && s.style != unsure:
			inner := strings.TrimSpace(shown)
			add(strings.Replace(shown, inner, "**"+markdownProse(inner)+"**", 1))
		default:
			add(markdownProse(shown))
		}
	}
	return strings.TrimSpace(text)
}

func markdownProse(text string) string {
	words := strings.Split(text, " ")
	for i, w := range words {
		if core := strings.TrimRight(w, ".,;"); active.MatchString(w) {
			words[i] = codeSpan(core) + w[len(core):]
		}
	}
	return strings.Join(words, " ")
}

func codeSpan(text string) string {
	if text == "" {
		return ""
	}
	fence := fenceFor(text, "`")
	if strings.Trim(text, "` ") != text {
		text = " " + text + " "
	}
	return fence + text + fence
}

// fenceFor lengthens a run of backticks until text does not hold it.
func fenceFor(text, fence string) string {
	for strings.Contains(text, fence) {
		fence += "`"
	}
	return fence
}
