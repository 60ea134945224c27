package translate

import (
	"flag"
	"log"
	"math"
	"os/exec"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"kranz/translate/config"
)

func TestMain(m *testing.M) {
	// Before the flags are parsed, so that -rapid.seed still chooses another.
	if err := flag.Set("rapid.seed", "1"); err != nil {
		log.Fatal(err)
	}
	m.Run()
}

// Of systemd's rules for a name: its characters, whole escapes, and one @ at most with text on both sides.
var (
	validUnit  = regexp.MustCompile(`^([\w:.-]|\\x[0-9a-f]{2})+(@([\w:.-]|\\x[0-9a-f]{2})+)?\.(service|slice|socket|timer)$`)
	validSlice = regexp.MustCompile(`^[^-@]+(-[^-@]+)*\.slice$`)
)

// subject is a service or action in a runtime.
type subject struct{ runtime, name string }

// units returns the names that are this subject's alone.
func (s subject) units() []string {
	return []string{
		OrderSlice(s.runtime, s.name), ServiceUnit(s.runtime, s.name),
		HelperUnit(s.runtime, RoleSchedule, s.name, ".service"), HelperUnit(s.runtime, RoleDemand, s.name, ".socket"),
		JobUnit(s.runtime, RoleAction, s.name, 1), JobUnit(s.runtime, RoleAction, s.name, 11),
		JobUnit(s.runtime, RoleTerminal, s.name, math.MaxInt),
	}
}

func parentOf(slice string) string { return slice[:strings.LastIndexByte(slice, '-')] + ".slice" }

func matches(runtime, unit string) bool {
	return slices.ContainsFunc(Patterns(runtime), func(pattern string) bool {
		matched, _ := path.Match(pattern, unit)
		return matched
	})
}

func checkNames(fatalf func(format string, args ...any), a, b subject) {
	names := append(a.units(), Slice(a.runtime), MonitorUnit(a.runtime))
	if a != b {
		names = append(names, b.units()...)
	}
	if a.runtime != b.runtime {
		names = append(names, Slice(b.runtime), MonitorUnit(b.runtime))
	}
	for i, name := range names {
		if len(name) > 255 || !validUnit.MatchString(name) || path.Ext(name) == ".slice" && !validSlice.MatchString(name) {
			fatalf("%q is not a unit name", name)
		}
		if slices.Contains(names[:i], name) {
			fatalf("%q stands for two things, given %q and %q", name, a, b)
		}
	}
	if slice, gate := Slice(a.runtime), OrderSlice(a.runtime, a.name); parentOf(slice) != RootSlice || parentOf(gate) != slice {
		fatalf("%s and %s nest wrongly", slice, gate)
	}
	for _, name := range append(a.units()[1:], Slice(a.runtime), MonitorUnit(a.runtime)) {
		if !matches(a.runtime, name) || a.runtime != b.runtime && matches(b.runtime, name) {
			fatalf("%s must match the patterns of %s, and not those of %s", name, a.runtime, b.runtime)
		}
	}
}

func TestNamesAreValidAndDistinct(t *testing.T) {
	runtimes := rapid.OneOf(rapid.StringMatching(`[a-z0-9][a-z0-9_.-]{0,62}`), rapid.StringMatching(`a[a-]{0,3}`), rapid.StringMatching(`a-{55}[a-]{0,7}`))
	// Pieces that look like one another once they are escaped.
	pieces := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "-", `\x2d`, `\`, "x2d", ":", ":1", "@", ".", ".service", "/", "é", "\xff", " "}), 1, 4)
	tails := rapid.OneOf(rapid.StringN(1, 300, -1), rapid.Map(pieces, func(p []string) string { return strings.Join(p, "") }))
	rapid.Check(t, func(t *rapid.T) {
		// A shared head takes names to either side of where they are cut.
		head := strings.Repeat("a", rapid.SampledFrom([]int{0, 0, 80, 81, 82, 83, 96, 99, 300}).Draw(t, "head"))
		a := subject{runtimes.Draw(t, "runtime"), head + tails.Draw(t, "name")}
		b := subject{runtimes.Draw(t, "other runtime"), head + tails.Draw(t, "other name")}
		checkNames(t.Fatalf, a, b)
		checkNames(t.Fatalf, a, subject{a.runtime, b.name})
		checkNames(t.Fatalf, a, subject{b.runtime, a.name})
	})
}

func FuzzNames(f *testing.F) {
	long := strings.Repeat("é", 200)
	f.Add("shop", "dev-api", "shop-dev", "api")
	f.Add("shop", "db", "shop", "db-init")
	f.Add("shop", "a b", "shop", `a\x20b`)
	f.Add("a"+strings.Repeat("-", 62), long+"a", "a"+strings.Repeat("-", 61), long+"b")
	f.Add("shop", long, "shop", Escape(long, ""))
	f.Fuzz(func(t *testing.T, runtime, name, otherRuntime, otherName string) {
		if config.ValidRuntimeName(runtime) && config.ValidRuntimeName(otherRuntime) && name != "" && otherName != "" {
			checkNames(t.Fatalf, subject{runtime, name}, subject{otherRuntime, otherName})
		}
	})
}

func TestSystemdReadsOurEscapes(t *testing.T) {
	for _, name := range []string{"db-init", "a b/c", `back\slash`, "café@1:2", ".hidden", "%i$x"} {
		out, err := exec.Command("systemd-escape", "--unescape", "--", Escape(name, "-")).Output()
		if err != nil || string(out) != name+"\n" {
			t.Errorf("systemd reads %s as %q, not %q: %v", Escape(name, "-"), out, name, err)
		}
	}
}
