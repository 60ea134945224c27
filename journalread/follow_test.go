package journalread_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"kranz/journalread"
)

// children lists the journalctl processes that this one has started.
func children(t *testing.T) (pids []int) {
	lists, err := filepath.Glob("/proc/[0-9]*/stat")
	if err != nil {
		t.Fatal(err)
	}
	for _, path := range lists {
		stat, _ := os.ReadFile(path)
		if f := strings.Fields(string(stat)); len(f) > 3 && f[1] == "(journalctl)" && f[3] == strconv.Itoa(os.Getpid()) {
			pid, _ := strconv.Atoi(f[0])
			pids = append(pids, pid)
		}
	}
	return pids
}

func TestFollowGivesTheTailThenEveryLaterLine(t *testing.T) {
	c := newCheckout(t)
	c.send("api", 1, stdout("cut\nbacklog"))
	ctx, cancel := context.WithCancelCause(t.Context())
	defer cancel(nil)
	var got []string
	q := journalread.Query{Checkout: c.id, Targets: targets("api", "db"), Tail: 1}
	err := c.Follow(ctx, q, func(lines []journalread.Line) error {
		for _, line := range lines {
			got = append(got, line.Text)
		}
		switch got[len(got)-1] {
		case "backlog":
			c.send("other", 1, stdout("noise"))
			c.send("db", 1, stdout("live"))
		case "live":
			for _, pid := range children(t) {
				if err := syscall.Kill(pid, syscall.SIGKILL); err != nil {
					return err
				}
			}
			c.send("api", 1, stdout("resumed"))
		case "resumed":
			cancel(journalread.ErrEnded)
			c.send("api", 1, stdout("last"))
		}
		return nil
	})
	if want := []string{"backlog", "live", "resumed", "last"}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v, want %q", got, err, want)
	}
	if left := children(t); left != nil {
		t.Errorf("journalctl is still running: %v", left)
	}
}

func TestFollowStartsWithAnEmptyBatchAndStopsAtAnError(t *testing.T) {
	c := newCheckout(t)
	enough := errors.New("enough")
	var sizes []int
	err := c.Follow(t.Context(), journalread.Query{Checkout: c.id, Targets: targets("api")}, func(lines []journalread.Line) error {
		if sizes = append(sizes, len(lines)); len(sizes) > 1 {
			return enough
		}
		c.send("api", 1, stdout("first"))
		return nil
	})
	if !errors.Is(err, enough) || fmt.Sprint(sizes) != "[0 1]" {
		t.Errorf("got batches of %v and %v", sizes, err)
	}
}
