package logs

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

func TestGrepFindsAJSONLineAsItIsShown(t *testing.T) {
	const line = `{"level":50,"msg":"no luck","status":500}`
	for pattern, want := range map[string]bool{
		`status=500`: true, `^ERROR no luck`: true, `(?i)error`: true, `"status":500`: true, `s=\d+`: true,
		`status=404`: false, `INFO`: false,
	} {
		g := newGrep(regexp.MustCompile(pattern))
		g.includeShown()
		if got := g.mayMatch("y\n"+line) && g.matches(line); got != want {
			t.Errorf("%s finds it: %v", pattern, got)
		}
	}
	g := newGrep(regexp.MustCompile(`user=alice`))
	g.includeShown()
	if g.mayMatch(line) || !g.matches(`{"msg":"in","user":"\u0061lice"}`) {
		t.Error("it does not pass over just the lines that lack its words")
	}
}
