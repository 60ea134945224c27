package units

import (
	"regexp"
	"testing"
)

func TestGrepPassesOverOnlyWhatCannotMatch(t *testing.T) {
	lines := []string{
		"", "y", "Connection REFUSED", "con\x1b[31mnection\x1b[0m refused", "GET /x 500", "warn: 12 ms", "a\rb",
		"\x1b]0;title", "claſs", "\u212aelvin", "ÉCHEC", "bad \xff byte",
	}
	for pattern, hasNeedles := range map[string]bool{
		`connection refused`: true, `(?i)Connection refused`: true, `(?i)error|warn`: true, `^GET .* 5\d\d$`: true,
		`(ms)+$`: true, `a b`: true, `(?i)class`: true, `(?i)kelvin`: true, `\x{FFFD} byte`: true,
		`(?i)échec`: false, `\d{3}`: false, `warn|`: false, `x?`: false, `(refused)*`: false, `^$`: false,
	} {
		g := newGrep(regexp.MustCompile(pattern))
		if got := !g.mayMatch("y\ny\ny"); got != hasNeedles {
			t.Errorf("%s passes over a flood: %v", pattern, got)
		}
		matched := false
		for _, line := range lines {
			if g.matches(line) {
				matched = true
				if !g.mayMatch("\x1b]0;open\n" + line + "\ny") {
					t.Errorf("%s passes over %q", pattern, line)
				}
			}
		}
		if !matched {
			t.Errorf("%s matches no line", pattern)
		}
	}
}
