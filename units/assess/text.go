package assess

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"kranz/units/output/diagnose"
	"kranz/units/record"
	"kranz/units/words"
)

// Phrase is a piece of a line of text. It may hold anything that a service has printed.
type Phrase struct {
	Text string
	// Tone, if set, is the phase whose colour it takes.
	Tone  record.Phase
	Muted bool
}

// Line is one line of what a person reads about explanations. Lead is its indent.
type Line struct {
	Lead    Phrase
	Phrases []Phrase
	// Quoted says that it is a line of output.
	Quoted bool
}

// Text gives the evidence for each root cause once, however many services it holds up.
// It leaves out a first line that would only repeat the headline above it.
func Text(explanations []Explanation, headline string, now time.Time) []Line {
	text := page{now: now}
	explained, linked := map[string]bool{}, map[string]bool{}
	for i, e := range explanations {
		repeats := i == 0 && headline == e.Chain[0].Service+" "+e.Chain[0].Summary
		if !repeats && (i > 0 || headline != "") {
			text.add("")
		}
		for depth, link := range e.Chain {
			if depth == 0 && repeats {
				continue
			}
			if depth > 0 && linked[link.Service] {
				break // the line above has named it
			}
			lead := ""
			if depth > 0 {
				lead = strings.Repeat("   ", depth-1) + "└─ "
			}
			text.add(lead, Phrase{Text: link.Service, Tone: link.Phase}, Phrase{Text: " " + link.Summary})
		}
		for _, link := range e.Chain {
			linked[link.Service] = true
		}
		root := e.Root().Service
		quoted := text.problems(e, !explained[root])
		if explained[root] {
			continue
		}
		explained[root] = true
		if e.ProbeError != "" {
			text.say("Last probe: %s", e.ProbeError)
		}
		text.crashes(e, quoted)
		if lines := unquoted(e.LastLines, quoted); len(lines) > 0 {
			text.say("Last lines of %s:", e.LastLinesOf)
			text.quote(lines)
		}
		text.say("%s", e.Hint.String())
	}
	return text.lines
}

// problemHeadline sums up an error and its repeats.
func problemHeadline(p diagnose.Problem, now time.Time) []Phrase {
	when := words.Ago(p.LastAt, now)
	if p.Count > 1 {
		when = fmt.Sprintf("%d times, last %s", p.Count, when)
	}
	if p.Request != "" {
		when = p.Request + ", " + when
	}
	if Verdict(p.Verdict) == Unconfirmed {
		when += ", perhaps mended"
	}
	where := " "
	if p.Location != "" && !strings.Contains(p.Summary, p.Location) {
		where = " at " + p.Location + " "
	}
	return []Phrase{{Text: p.Summary, Tone: record.PhaseFailed}, {Text: where}, {Text: "(" + when + ")", Muted: true}}
}

// page gathers the lines of a text.
type page struct {
	lines []Line
	now   time.Time
}

func (t *page) add(lead string, phrases ...Phrase) {
	t.lines = append(t.lines, Line{Lead: Phrase{Text: lead}, Phrases: phrases})
}

func (t *page) say(format string, args ...any) {
	t.add("  ", Phrase{Text: fmt.Sprintf(format, args...)})
}

func (t *page) quote(lines []string) {
	for _, line := range lines {
		t.lines = append(t.lines, Line{Lead: Phrase{Text: "  │ ", Muted: true}, Phrases: []Phrase{{Text: line}}, Quoted: true})
	}
}

// problems shows the errors of a service and, if asked, of its root cause. It returns the lines that it has shown.
// One of a single line needs only its summary, and so does a lone one that is whole in the last lines.
func (t *page) problems(e Explanation, ofRoot bool) (quoted []string) {
	heading := ""
	for _, p := range e.Errors {
		if p.Target != "" && !ofRoot {
			break
		}
		source := e.Service
		if p.Target != "" {
			source = fmt.Sprintf("%s#%d", p.Target, p.Run)
		}
		// Under a service that stands alone, the errors of its latest run need no heading.
		obvious := len(e.Chain) == 1 && heading == "" && (p.Target == "" || p.Target == e.Service && source == e.LastLinesOf)
		switch {
		case source == heading:
		case source == e.LastLinesOf && !overlaps(e.LastLines, p.Lines):
			t.say("Earlier errors of %s, which may be unrelated:", source)
		case !obvious:
			t.say("Errors of %s:", source)
		}
		heading = source
		t.add("  ", problemHeadline(p, t.now)...)
		switch {
		case len(p.Lines) == 1:
			quoted = append(quoted, p.Summary)
		case len(e.Errors) > 1 || source != e.LastLinesOf || len(unquoted(p.Lines, e.LastLines)) > 0:
			t.quote(p.Lines)
			quoted = append(quoted, p.Lines...)
		}
	}
	return quoted
}

// crashes gives crashes in a row that ended alike once, and leaves out lines that follow anyway.
func (t *page) crashes(e Explanation, quoted []string) {
	for rest := e.Crashes; len(rest) > 0; {
		first := rest[0]
		alike := 1
		for alike < len(rest) && rest[alike].Message == first.Message && rest[alike].Error == first.Error && slices.Equal(rest[alike].LastLines, first.LastLines) {
			alike++
		}
		last := rest[alike-1]
		rest = rest[alike:]
		runs := fmt.Sprint("Run ", first.Run)
		if alike > 1 {
			runs = fmt.Sprintf("Runs %d to %d each", first.Run, last.Run)
		}
		t.say("%s %s, %s.", runs, first.Message, words.Ago(last.At, t.now))
		if first.Error != "" && !slices.ContainsFunc(e.Errors, func(p diagnose.Problem) bool { return p.Summary == first.Error }) {
			t.add("  ", Phrase{Text: first.Error, Tone: record.PhaseFailed})
		}
		if !slices.Equal(first.LastLines, e.LastLines) {
			t.quote(unquoted(first.LastLines, quoted))
		}
	}
}

// overlaps reports whether one of a run's last lines is among those of an error.
func overlaps(last, ofError []string) bool {
	return slices.ContainsFunc(last, func(line string) bool {
		return strings.TrimSpace(line) != "" && unquoted([]string{line}, ofError) == nil
	})
}

// unquoted returns lines from the first that is not among those quoted. One that was cut counts by its start.
func unquoted(lines, quoted []string) []string {
	for i, line := range lines {
		start, cut := strings.CutSuffix(strings.TrimSpace(line), "…")
		shows := func(other string) bool {
			other = strings.TrimSpace(other)
			return other == start || cut && strings.HasPrefix(other, start)
		}
		if start != "" && !slices.ContainsFunc(quoted, shows) {
			return lines[i:]
		}
	}
	return nil
}
