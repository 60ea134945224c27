package logs

import (
	"regexp"
	"strings"

	"kranz/translate/ansi"
	"kranz/units/output/diagnose"
)

// matcher returns the test of a line, as it was printed, against Grep, and a quicker one
// that rules out many lines at once. They are not safe for concurrent use.
func (q Query) matcher() (match, mayMatch func(raw string) bool) {
	required := requiredTexts(q.Grep)
	printed := required.inJSON()
	mayMatchAsShown := func(raw, plain string) bool {
		// An escape may stand for any character.
		return q.AsShown && strings.Contains(raw, "{") && (printed.foundIn(plain) || strings.Contains(raw, `\u`))
	}
	matches := func(raw string) bool {
		plain := ansi.Plain(raw)
		return required.foundIn(plain) && q.Grep.MatchString(plain) || mayMatchAsShown(raw, plain) && matchesAsShown(q.Grep, raw)
	}
	// Floods tend to repeat one line, so the last answer is kept.
	last := ""
	lastMatched := matches(last)
	match = func(raw string) bool {
		if raw != last {
			last = raw
			lastMatched = matches(raw)
		}
		return lastMatched
	}
	return match, func(lines string) bool {
		return !isPlainASCII(lines) || required.foundIn(lines) || mayMatchAsShown(lines, lines)
	}
}

// isPlainASCII reports whether lines read as they were printed. A colour may stand in the middle of a word.
func isPlainASCII(lines string) bool {
	for _, c := range []byte(lines) {
		if (c < ' ' || c > '~') && c != '\n' && c != '\t' {
			return false
		}
	}
	return true
}

// Matches reports whether a pattern finds the line as it was printed or, if it is JSON, as it reads on a terminal.
func (e Event) Matches(pattern *regexp.Regexp) bool {
	return pattern.MatchString(e.Text) || matchesAsShown(pattern, e.Raw)
}

func matchesAsShown(pattern *regexp.Regexp, raw string) bool {
	entry, ok := diagnose.ParseJSON(raw)
	return ok && pattern.MatchString(entry.String())
}
