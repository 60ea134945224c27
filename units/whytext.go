package units

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// Phrase is a piece of a line of text. It may hold anything that a service has printed.
type Phrase struct {
	Text string
	// Tone, if set, is the phase whose colour it takes.
	Tone  Phase
	Muted bool
}

// WhyLine is one line of what a person reads about explanations. Lead is its indent.
type WhyLine struct {
	Lead    Phrase
	Phrases []Phrase
	// Quoted says that it is a line of output.
	Quoted bool
}

// WhyText gives the evidence for each root cause once, however many services it holds up.
// It leaves out a first line that would only repeat the headline above it.
func WhyText(explanations []Explanation, headline string) []WhyLine {
	var text whyText
	explained := map[string]bool{}
	for i, e := range explanations {
		repeats := i == 0 && headline == e.Chain[0].Service+" "+e.Chain[0].Summary
		if !repeats && (i > 0 || headline != "") {
			text.add("")
		}
		for depth, link := range e.Chain {
			if depth == 0 && repeats {
				continue
			}
			lead := ""
			if depth > 0 {
				lead = strings.Repeat("   ", depth-1) + "└─ "
			}
			text.add(lead, Phrase{Text: link.Service, Tone: link.Phase}, Phrase{Text: " " + link.Summary})
		}
		text.problems(e)
		root := e.Chain[len(e.Chain)-1].Service
		if explained[root] {
			continue
		}
		explained[root] = true
		if e.ProbeError != "" {
			text.say("Last probe: %s", e.ProbeError)
		}
		text.crashes(e)
		if lines := unquoted(e); len(lines) > 0 {
			text.say("Last lines of %s:", e.LastLinesOf)
			text.quote(lines)
		}
		text.say("%s", e.Hint.String())
	}
	return text
}

// problemHeadline sums up an error and its repeats.
func problemHeadline(p Problem) []Phrase {
	when := Ago(p.LastAt)
	if p.Count > 1 {
		when = fmt.Sprintf("%d times, last %s", p.Count, when)
	}
	return []Phrase{{Text: p.Summary, Tone: PhaseFailed}, {Text: " "}, {Text: "(" + when + ")", Muted: true}}
}

// Ago says how long ago a time was, in whole seconds.
func Ago(t time.Time) string {
	return FormatDuration(max(time.Since(t).Truncate(time.Second), time.Second)) + " ago"
}

type whyText []WhyLine

func (t *whyText) add(lead string, phrases ...Phrase) {
	*t = append(*t, WhyLine{Lead: Phrase{Text: lead}, Phrases: phrases})
}

func (t *whyText) say(format string, args ...any) {
	t.add("  ", Phrase{Text: fmt.Sprintf(format, args...)})
}

func (t *whyText) quote(lines []string) {
	for _, line := range lines {
		*t = append(*t, WhyLine{Lead: Phrase{Text: "  │ ", Muted: true}, Phrases: []Phrase{{Text: line}}, Quoted: true})
	}
}

// problems shows the errors in a service's output. One of a single line needs only its summary.
func (t *whyText) problems(e Explanation) {
	if len(e.Errors) > 0 && len(e.Chain) > 1 {
		t.say("Errors of %s:", e.Service)
	}
	for _, p := range e.Errors {
		t.add("  ", problemHeadline(p)...)
		if len(p.Lines) > 1 {
			t.quote(p.Lines)
		}
	}
}

// crashes gives crashes in a row that ended alike once, and leaves out lines that follow anyway.
func (t *whyText) crashes(e Explanation) {
	for rest := e.Crashes; len(rest) > 0; {
		first := rest[0]
		alike := 1
		for alike < len(rest) && rest[alike].Message == first.Message && slices.Equal(rest[alike].LastLines, first.LastLines) {
			alike++
		}
		last := rest[alike-1]
		rest = rest[alike:]
		runs := fmt.Sprint("Run ", first.Run)
		if alike > 1 {
			runs = fmt.Sprintf("Runs %d to %d each", first.Run, last.Run)
		}
		t.say("%s %s, %s.", runs, first.Message, Ago(last.At))
		if !slices.Equal(first.LastLines, e.LastLines) {
			t.quote(first.LastLines)
		}
	}
}

// unquoted returns an explanation's last lines, or none if its errors show them all.
func unquoted(e Explanation) []string {
	for _, line := range e.LastLines {
		line = strings.TrimRight(line, " ")
		shows := func(p Problem) bool { return slices.Contains(p.Lines, line) }
		if line != "" && !slices.ContainsFunc(e.Errors, shows) {
			return e.LastLines
		}
	}
	return nil
}
