package environ

import (
	"flag"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/sirupsen/logrus"
	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	// The command line is parsed later, so -rapid.seed still overrides this.
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

func sample(name string) (string, bool) {
	return Inherit([]string{"A=1", "EMPTY=", "DOLLAR=$A", "BIG=" + strings.Repeat("x", 100_000)}).Lookup(name)
}

func TestExpand(t *testing.T) {
	for _, c := range []struct{ text, want, unset, err string }{
		{text: "$A ${A}b $$A", want: "1 1b $A"},
		{text: "$DOLLAR", want: "$A"},
		{text: "^ready$ 5$ $1", want: "^ready$ 5$ $1"},
		{text: "${NO:-d} ${EMPTY:-e} ${EMPTY-f}${NO:-${A}}", want: "d e 1"},
		{text: "a${NO}b$NO$NONE", want: "ab", unset: "NO NONE"},
		{text: "${NO:-$NONE}", unset: "NONE"},
		{text: "${NO:?set it}", err: "NO is missing a value: set it"},
		{text: "hunter2${", err: `write "$$" for a literal`},
		{text: "$${A^^} ${NO^^}", want: "${A^^} ", unset: "NO"},
		{text: "${A:1:hunter2}", err: "must start a reference"},
		{text: "${A#${NO:?set it}}", err: "set it"},
		{text: "${BIG//x/xx}", err: "longer than 128 KiB"},
		{text: "$BIG$BIG", err: "longer than 128 KiB"},
		{text: strings.Repeat("${A:-x}", 257), err: "more than 256"},
	} {
		got, unset, err := Expand(c.text, sample)
		if got != c.want || strings.Join(unset, " ") != c.unset || (err == nil) != (c.err == "") ||
			err != nil && (!strings.Contains(err.Error(), c.err) || strings.Contains(err.Error(), "hunter2")) {
			t.Errorf("%.40q gives %.40q, %v, %v", c.text, got, unset, err)
		}
	}
	if logrus.StandardLogger().Out == os.Stderr {
		t.Error("the template library can still print")
	}
}

func TestScript(t *testing.T) {
	for text, want := range map[string]string{
		`for i in 1; do echo $i ${X:-y} $?; done | awk '{print $2}'`: `for i in 1; do echo $i ${X:-y} $?; done | awk '{print $2}'`,
		`$$a $$1 $$_ $${x} $$(y) $$? $$! $$@ $$# $$*`:                `$a $1 $_ ${x} $(y) $? $! $@ $# $*`,
		`kill $$; echo "$$" $$.log $$`:                               `kill $$; echo "$$" $$.log $$`,
		`$$$a`:                                                       `$$$a`,
	} {
		if got := Script(text); got != want {
			t.Errorf("Script(%s) = %s, want %s", text, got, want)
		}
	}
}

// checkDollars holds what is true of any text.
func checkDollars(t rapid.TB, text string) {
	if len(text) > 200 {
		return
	}
	if got, unset, err := Expand(strings.ReplaceAll(text, "$", "$$"), sample); got != text || unset != nil || err != nil {
		t.Fatalf("escaped %q gives %q, %v, %v", text, got, unset, err)
	}
	if got, _, err := Expand("<${V}>", Inherit([]string{"V=" + text}).Lookup); got != "<"+text+">" || err != nil {
		t.Fatalf("the value %q became %q, %v", text, got, err)
	}
	if _, unset, _ := Expand(text, sample); slices.Contains(unset, "A") {
		t.Fatalf("%q calls A unset", text)
	}
	script := Script(text)
	if strings.ReplaceAll(script, "$", "") != strings.ReplaceAll(text, "$", "") || !strings.Contains(text, "$$") && script != text {
		t.Fatalf("Script(%q) = %q", text, script)
	}
	var pieces strings.Builder
	for _, s := range statements(text) {
		pieces.WriteString(s.text)
		if vars, _, err := s.evaluate(sample); err != nil && vars != nil {
			t.Fatalf("%q both fails and sets %v", s.text, vars)
		}
	}
	if !strings.Contains(text, "#") && strings.Count(pieces.String(), "=") != strings.Count(text, "=") {
		t.Fatalf("statements of %q lose text: %q", text, pieces.String())
	}
}

func TestDollarProperties(t *testing.T) {
	piece := rapid.SampledFrom([]string{"$", "$$", "${", "}", "{", "A", "NO", ":-", ":?", "+", "^", "#", "%", "/", ":1", "*", "[", "]", "=", " ", "\n", "'", `"`, `\`, "é"})
	rapid.Check(t, func(t *rapid.T) { checkDollars(t, strings.Join(rapid.SliceOf(piece).Draw(t, "pieces"), "")) })
}

func FuzzDollars(f *testing.F) {
	for _, seed := range []string{"${A:-${B:?x}} $$ $C", "${A^^}${A%[!a]*}${A//1/${A:0:1}}", "export A=\"x\n${B}\" # c\nB='$'\nC"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) { checkDollars(t, text) })
}
