package journalread_test

import (
	"bytes"
	"encoding/binary"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"kranz/journalread"
)

func (c *checkout) lines(q journalread.Query) (lines []journalread.Line) {
	q.Checkout = c.id
	_, err := c.Read(c.t.Context(), q, func(line journalread.Line) error {
		lines = append(lines, line)
		return nil
	})
	must(c.t, err)
	return lines
}

// withClockAhead returns a copy of the overflow journal in which some lines were stored an hour later.
func (c *checkout) withClockAhead(lines []journalread.Line) journalread.Journal {
	stamp := func(t time.Time) []byte { return binary.LittleEndian.AppendUint64(nil, uint64(t.UnixMicro())) }
	dir := c.t.TempDir()
	files, err := filepath.Glob(c.OverflowDir + "/*.journal")
	must(c.t, err)
	for _, file := range files {
		data, err := os.ReadFile(file)
		must(c.t, err)
		for _, line := range lines {
			data = bytes.ReplaceAll(data, stamp(line.Time), stamp(line.Time.Add(time.Hour)))
		}
		must(c.t, os.WriteFile(filepath.Join(dir, filepath.Base(file)), data, 0o600))
	}
	return journalread.Journal{Dir: dir}
}

func TestPagesKeepTheirOrderWhereTheClockWasSetBack(t *testing.T) {
	c := newCheckout(t)
	c.nameOverflow()
	c.startOverflow()
	c.overflowing = true
	want := []string{"api", "db", "api", "db", "api", "db"}
	for _, target := range want {
		c.send(target, 1, stdout(target))
	}
	both := targets("api", "db")
	c.Journal = c.withClockAhead(c.lines(journalread.Query{Targets: both})[:3])
	all := c.lines(journalread.Query{Targets: both})
	if len(all) != len(want) || !all[2].Time.After(all[3].Time) {
		t.Fatalf("the copy has no step of the clock: %+v", all)
	}
	for i, anchor := range all {
		if got := c.lines(journalread.Query{Targets: both, Tail: 10, Before: &anchor}); !slices.Equal(got, all[:i]) {
			t.Errorf("before line %d: %+v", i, got)
		}
		if got := c.lines(journalread.Query{Targets: both, Following: &anchor}); !slices.Equal(got, all[i+1:]) {
			t.Errorf("after line %d: %+v", i, got)
		}
	}
}
