package logs

import (
	"regexp"
	"strings"

	"kranz/translate/ansi"
	"kranz/units/output/diagnose"
)

// matcher returns the test of a line, as it was printed, against Grep. It is not safe for concurrent use.
func (q Query) matcher() func(raw string) bool {
	required := requiredTexts(q.Grep)
	printed := required.inJSON()
	matches := func(raw string) bool {
		plain := ansi.Plain(raw)
		if required.foundIn(plain) && q.Grep.MatchString(plain) {
			return true
		}
		if !q.AsShown || !strings.Contains(raw, "{") {
			return false
		}
		// An escape may stand for any character.
		mayMatch := printed.foundIn(plain) || strings.Contains(raw, `\u`)
		return mayMatch && matchesAsShown(q.Grep, raw)
	}
	// Floods tend to repeat one line, so the last answer is kept.
	last := ""
	lastMatched := matches(last)
	return func(raw string) bool {
		if raw != last {
			last = raw
			lastMatched = matches(raw)
		}
		return lastMatched
	}
}

// Matches reports whether a pattern finds the line as it was printed or, if it is JSON, as it reads on a terminal.
func (e Event) Matches(pattern *regexp.Regexp) bool {
	return pattern.MatchString(e.Text) || matchesAsShown(pattern, e.Raw)
}

func matchesAsShown(pattern *regexp.Regexp, raw string) bool {
	entry, ok := diagnose.ParseJSON(raw)
	return ok && pattern.MatchString(entry.String())
}
