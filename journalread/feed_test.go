package journalread_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"kranz/journalread"
)

func TestAFollowerReadsForItselfWhatJournalctlHoldsBack(t *testing.T) {
	c := newCheckout(t)
	// This journalctl follows nothing, as one does that has looked at the wrong instant.
	dir := t.TempDir()
	script := "#!/bin/sh\ncase \"$*\" in *--follow*) exec sleep 600;; esac\nPATH=${PATH#*:} exec journalctl \"$@\"\n"
	if err := os.WriteFile(filepath.Join(dir, "journalctl"), []byte(script), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))

	feed := &journalread.Feed{
		Dir:    filepath.Join(dir, "links"),
		Listen: func(_ context.Context, stored func()) { stored() },
		Latest: func(func(string, int) bool) []journalread.Line {
			return []journalread.Line{{Target: "api", Run: 1, Sequence: 2, Time: time.Now()}}
		},
	}
	c.send("api", 1, stdout("backlog"))
	enough := errors.New("enough")
	var got []string
	err := c.Follow(t.Context(), journalread.Query{Checkout: c.id, Targets: targets("api"), Feed: feed}, func(lines []journalread.Line) error {
		for _, line := range lines {
			got = append(got, line.Text)
		}
		if len(got) > 1 {
			return enough
		}
		c.send("api", 1, stdout("held"))
		return nil
	})
	if !errors.Is(err, enough) || !slices.Equal(got, []string{"backlog", "held"}) {
		t.Errorf("got %q, %v", got, err)
	}
}
