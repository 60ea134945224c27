package logs

import (
	"regexp"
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
	} {
		matches := Query{Grep: regexp.MustCompile(c.pattern), AsShown: c.asShown}.matcher()
		if first, again := matches(c.line), matches(c.line); first != c.want || again != c.want {
			t.Errorf("%s in %q: %v, then %v", c.pattern, c.line, first, again)
		}
	}
}
