package logs

import (
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"

	"kranz/journalread"
	"kranz/units/output/diagnose"
)

// grep matches a pattern against lines without their escape sequences. It is not safe for concurrent use.
type grep struct {
	pattern *regexp.Regexp
	// shown, if set, rules out JSON lines that cannot match as they read on a terminal.
	shown *grep
	// One of the needles is in every match. With none, any line could match.
	needles []needle
	// Floods tend to repeat one line, so the last answer is kept.
	last               string
	asked, lastMatched bool
}

// needle is a piece of literal text. If it folds case, it is in lower case and ASCII.
type needle struct {
	text  string
	folds bool
}

func newGrep(pattern *regexp.Regexp) *grep {
	g := &grep{pattern: pattern}
	tree, err := syntax.Parse(pattern.String(), syntax.Perl)
	if err == nil {
		g.needles = needlesOf(tree)
	}
	return g
}

func (g *grep) matches(raw string) bool {
	if !g.asked || raw != g.last {
		g.last, g.asked = raw, true
		g.lastMatched = g.pattern.MatchString(journalread.Plain(raw)) || g.mayMatchAsShown(raw) && matchesAsShown(g.pattern, raw)
	}
	return g.lastMatched
}

// Matches reports whether a pattern finds the line as it was printed or, if it is JSON, as it reads on a terminal.
func (e Event) Matches(pattern *regexp.Regexp) bool {
	return pattern.MatchString(e.Text) || matchesAsShown(pattern, e.Raw)
}

func matchesAsShown(pattern *regexp.Regexp, raw string) bool {
	entry, ok := diagnose.ParseJSON(raw)
	return ok && pattern.MatchString(entry.String())
}

// includeShown has the pattern also find a JSON line as it reads on a terminal. Each
// word of that is in the line as it was printed too, but for the name of its level.
func (g *grep) includeShown() {
	g.shown = &grep{}
	for _, n := range g.needles {
		longest := ""
		for word := range strings.FieldsFuncSeq(n.text, func(r rune) bool { return r > unicode.MaxASCII || !unicode.In(r, unicode.L, unicode.N) }) {
			if len(word) > len(longest) && !strings.Contains("debug info warn error", strings.ToLower(word)) {
				longest = word
			}
		}
		g.shown.needles = append(g.shown.needles, needle{text: longest, folds: n.folds})
	}
}

func (g *grep) mayMatchAsShown(raw string) bool {
	// An escape may stand for any character.
	return g.shown != nil && strings.Contains(raw, "{") && (strings.Contains(raw, `\u`) || g.shown.mayMatch(raw))
}

// mayMatch looks at many lines at once, far faster than the pattern could.
func (g *grep) mayMatch(raw string) bool {
	if g.needles == nil || g.mayMatchAsShown(raw) {
		return true
	}
	plain := journalread.PlainLines(raw)
	folded := ""
	return slices.ContainsFunc(g.needles, func(n needle) bool {
		if !n.folds {
			return strings.Contains(plain, n.text)
		}
		if folded == "" {
			// The long s is the one letter that folds to ASCII and is in lower case already.
			folded = strings.ReplaceAll(strings.ToLower(plain), "ſ", "s")
		}
		return strings.Contains(folded, n.text)
	})
}

// needlesOf returns texts of which every match has one, or nil.
func needlesOf(re *syntax.Regexp) (needles []needle) {
	switch re.Op {
	case syntax.OpLiteral:
		if re.Flags&syntax.FoldCase == 0 {
			return []needle{{text: string(re.Rune)}}
		}
		if slices.Max(re.Rune) <= unicode.MaxASCII {
			return []needle{{text: strings.ToLower(string(re.Rune)), folds: true}}
		}
	case syntax.OpCapture, syntax.OpPlus:
		return needlesOf(re.Sub[0])
	case syntax.OpConcat:
		for _, part := range re.Sub {
			if found := needlesOf(part); shortest(found) > shortest(needles) {
				needles = found
			}
		}
	case syntax.OpAlternate:
		for _, choice := range re.Sub {
			found := needlesOf(choice)
			if found == nil {
				return nil
			}
			needles = append(needles, found...)
		}
	}
	return needles
}

func shortest(needles []needle) (length int) {
	for i, n := range needles {
		if i == 0 || len(n.text) < length {
			length = len(n.text)
		}
	}
	return length
}
