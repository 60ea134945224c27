package mcp

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"kranz/translate/config"
	"kranz/units/assess"
	"kranz/units/report"
)

func TestClipKeepsWholeCharacters(t *testing.T) {
	if got := clip("aéé", 2); got != "a…[4 more bytes]" {
		t.Errorf("got %q", got)
	}
}

func TestOutputLosesLongLinesEndsBeforeWholeLines(t *testing.T) {
	fitLines := func(lines ...string) ([]string, bool) {
		return fitOutput(&call{spent: briefBudget - 10_000}, lines, func(line *string) []*string { return []*string{line} })
	}
	if kept, cut := fitLines(strings.Repeat("x", 9000), "end"); cut || len(kept[0]) != 9000 {
		t.Errorf("what fits was cut to %d bytes", len(kept[0]))
	}
	if kept, cut := fitLines("start", strings.Repeat("x", 64<<10), "end"); !cut || len(kept) != 3 || size(kept) > 10_000 {
		t.Errorf("one long line left %d lines of %d bytes", len(kept), size(kept))
	}
	// Each of these takes six bytes of JSON.
	many := append(slices.Repeat([]string{strings.Repeat("\x01", 500)}, 100), "end")
	if kept, cut := fitLines(many...); !cut || kept[len(kept)-1] != "end" || size(kept) > 10_000 {
		t.Errorf("many lines left %d lines of %d bytes", len(kept), size(kept))
	}
}

func TestAHugeListKeepsTheServicesInTrouble(t *testing.T) {
	all := make([]report.Service, 2000)
	for i := range all {
		all[i].Name, all[i].Definition.Service = fmt.Sprint("service-", i), &config.Service{}
	}
	all[1999].Assessment.Severity = assess.Failed
	c := &call{}
	listed := c.services(all)
	if first := listed[0].(briefService); first.Name != "service-1999" || size(listed) > briefBudget+2 {
		t.Errorf("the list begins with %s and has %d bytes", first.Name, size(listed))
	}
	if !strings.Contains(strings.Join(c.warnings, " "), "of 2000 services") {
		t.Errorf("the warnings are %q", c.warnings)
	}
}

func TestTrimKeepsOneSide(t *testing.T) {
	for _, c := range []struct {
		room int
		from side
		want []int
	}{
		{-1, newestItems, nil}, {5, firstItems, []int{1, 22}}, {5, newestItems, []int{333}}, {9, newestItems, []int{1, 22, 333}},
	} {
		if got, used := trim([]int{1, 22, 333}, c.room, c.from); !slices.Equal(got, c.want) || used > max(c.room, 0) {
			t.Errorf("the %s in %d bytes are %v, of %d bytes", c.from, c.room, got, used)
		}
	}
}
