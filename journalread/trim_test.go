package journalread_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"kranz/contrib/harness"
	"kranz/journalread"
)

func (c *checkout) overflowSize() (total int64) {
	files, err := filepath.Glob(filepath.Join(c.OverflowDir, "*.journal"))
	must(c.t, err)
	for _, file := range files {
		info, err := os.Stat(file)
		must(c.t, err)
		total += info.Sys().(*syscall.Stat_t).Blocks * 512
	}
	return total
}

func TestTrimmingTakesFromTheLargestFlood(t *testing.T) {
	c := newCheckout(t)
	c.nameOverflow()
	journald := c.startOverflow()
	c.overflowing = true
	files := 0
	fill := func(lines map[string]string) {
		for target, text := range lines {
			c.send(target, 1, stdout(text))
		}
		files++
		must(t, journald.Signal(syscall.SIGUSR2))
		harness.Eventually(t, "the journal to be rotated", func() bool {
			// An unprivileged user's entries have files of their own.
			system, _ := filepath.Glob(filepath.Join(c.OverflowDir, "system@*"))
			user, _ := filepath.Glob(filepath.Join(c.OverflowDir, "user-*@*"))
			return max(len(system), len(user)) >= files && c.Overflow().Readable(t.Context())
		})
	}
	fill(map[string]string{"small": "kept", "flood": "1"})
	for i := 2; i <= 6; i++ {
		fill(map[string]string{"flood": fmt.Sprint(i)})
	}
	// Once journald has gone, the sizes of its files hold still.
	must(t, journald.Signal(syscall.SIGTERM))
	_, err := journald.Wait()
	must(t, err)
	runs := []journalread.Run{{Target: "small", Number: 1, Lines: 1}, {Target: "flood", Number: 1, Lines: 6}}
	texts := func() []string {
		got, _ := c.read(journalread.Query{Targets: targets("flood", "small")})
		got = slices.DeleteFunc(got, func(text string) bool { return strings.Contains(text, "missing here") })
		return slices.Sorted(slices.Values(got))
	}
	must(t, c.TrimOverflow(t.Context(), c.overflowSize()))
	c.expectRetained(runs, journalread.Whole, journalread.Whole)

	for len(texts()) > 5 {
		limit := c.overflowSize() - 1
		must(t, c.TrimOverflow(t.Context(), limit))
		if c.overflowSize() > limit {
			t.Fatalf("the journal takes %d bytes, over its limit", c.overflowSize())
		}
	}
	if got := texts(); !slices.Equal(got, []string{"1", "4", "5", "6", "kept"}) {
		t.Errorf("left are %q", got)
	}
	c.expectRetained(runs, journalread.Whole, journalread.Partial)
	if got, _ := c.read(journalread.Query{Targets: targets("flood")}); !strings.HasPrefix(got[1], "2 lines are missing") {
		t.Errorf("the flood reads %q", got)
	}

	// Age ends a claim, but the newest file is always kept.
	archived, err := filepath.Glob(filepath.Join(c.OverflowDir, "*@*"))
	must(t, err)
	for _, file := range archived {
		info, err := os.Stat(file)
		must(t, err)
		must(t, os.Chtimes(file, time.Time{}, info.ModTime().AddDate(0, -1, 0)))
	}
	for len(texts()) == 5 {
		must(t, c.TrimOverflow(t.Context(), c.overflowSize()-1))
	}
	if got := texts(); !slices.Equal(got, []string{"4", "5", "6"}) {
		t.Errorf("of the stale files there are %q", got)
	}
	must(t, c.TrimOverflow(t.Context(), 0))
	c.expectRetained(runs, journalread.Gone, journalread.Partial)
	if got := texts(); !slices.Equal(got, []string{"6"}) {
		t.Errorf("with no room there are %q", got)
	}
}
