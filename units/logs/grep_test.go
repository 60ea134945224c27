package logs

import (
	"regexp"
	"slices"
	"testing"
)

func TestGrepFindsALineAsItReads(t *testing.T) {
	const json = `{"level":50,"msg":"no luck","status":500,"user":"\u0061lice"}`
	for _, c := range []struct {
		pattern, line string
		asShown, want bool
	}{
		{`connection refused`, "con\x1b[31mnection\x1b[0m refused", false, true},
		{`31m`, "\x1b[31mred", false, false},
		{`^$`, "", false, true},
		{`x`, "", false, false},
		{`"status":500`, json, true, true},
		{`status=500`, json, false, false},
		{`status=500`, json, true, true},
		{`^ERROR no luck`, json, true, true},
		{`user=alice`, json, true, true},
		{`status=404`, json, true, false},
		{`(?i)error`, json, true, true},
		{`s=\d+`, json, true, true},
		{`(?i)Connection refused`, "connection REFUSED", false, true},
		{`(?i)error|warn`, "Warning", false, true},
		{`(?i:get) /X|POST`, "Get /X", false, true},
		{`(?i:get) /X|POST`, "Get /x", false, false},
		{`^GET .* 5\d\d$`, "GET /x 500", false, true},
		{`(?i)class`, "claſs", false, true},
		{`(?i)kelvin`, "\u212aelvin", false, true},
		{`(?i)échec`, "ÉCHEC", false, true},
		{`\x{FFFD} byte`, "bad \xff byte", false, true},
		{`warn|`, "y", false, true},
		{`warn|\d`, "7", false, true},
		{`(refused)*y`, "y", false, true},
	} {
		matches, mayMatch := Query{Grep: regexp.MustCompile(c.pattern), AsShown: c.asShown}.matcher()
		if c.want && !mayMatch("one\n"+c.line+"\nthree") {
			t.Errorf("%s is ruled out for %q", c.pattern, c.line)
		}
		if first, again := matches(c.line), matches(c.line); first != c.want || again != c.want {
			t.Errorf("%s in %q: %v, then %v", c.pattern, c.line, first, again)
		}
	}
}

func TestAPatternRequiresItsLongestText(t *testing.T) {
	for pattern, want := range map[string][]string{
		`^GET .* timed out$`: {" timed out"},
		`(?i)Error|(warn)+`:  {"error", "warn"},
		`\d{3}`:              {""},
		`warn|x?`:            {"warn", ""},
	} {
		if got := requiredTexts(regexp.MustCompile(pattern)).texts; !slices.Equal(got, want) {
			t.Errorf("%s requires one of %q, want %q", pattern, got, want)
		}
	}
}
