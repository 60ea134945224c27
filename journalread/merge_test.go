package journalread_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"kranz/contrib/harness"
	"kranz/journalread"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// nameOverflow gives the checkout an overflow journal that does not exist yet.
func (c *checkout) nameOverflow() {
	dir := harness.TempDir(c.t)
	c.OverflowDir, c.OverflowSocket = filepath.Join(dir, "log"), filepath.Join(dir, "socket")
}

func (c *checkout) startOverflow() *os.Process {
	must(c.t, os.MkdirAll(c.OverflowDir, 0o700))
	cmd := exec.Command("/lib/systemd/systemd-journald", "kranz-test")
	cmd.Env = []string{"RUNTIME_DIRECTORY=" + filepath.Dir(c.OverflowSocket), "LOGS_DIRECTORY=" + c.OverflowDir}
	must(c.t, cmd.Start())
	c.t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	harness.Eventually(c.t, "journald to answer", func() bool { return c.Overflow().Readable(c.t.Context()) })
	return cmd.Process
}

// scatter sends batches of two targets to either journal, and returns their lines.
func (c *checkout) scatter(random *rand.Rand, batches int) (lines []string) {
	for range batches {
		target := []string{"api", "db"}[random.IntN(2)]
		first := c.numbered[target+"/1"] + 1
		texts := []string{fmt.Sprint(target, first), fmt.Sprint(target, first+1)}
		c.overflowing = random.IntN(2) == 0
		c.send(target, 1, journalread.Batch{Source: journalread.Stdout, Text: []byte(strings.Join(texts, "\n")), Packed: random.IntN(2) == 0})
		lines = append(lines, texts...)
	}
	return lines
}

func TestBothJournalsReadAsOne(t *testing.T) {
	c := newCheckout(t)
	c.nameOverflow()
	c.startOverflow()
	random := rand.New(rand.NewPCG(1, 2))
	all := c.scatter(random, 30)
	both := targets("api", "db")
	if got, result := c.read(journalread.Query{Targets: both}); !slices.Equal(got, all) || result.Truncated {
		t.Errorf("got %q, %+v, want %q", got, result, all)
	}

	var paged []string
	for q := (journalread.Query{Checkout: c.id, Targets: both, Tail: 7}); len(paged) < len(all); {
		var page []string
		_, err := c.Read(t.Context(), q, func(line journalread.Line) error {
			if page == nil {
				q.Before = &line
			}
			page = append(page, line.Text)
			return nil
		})
		if err != nil || page == nil {
			t.Fatalf("the page before %q is empty: %v", paged, err)
		}
		paged = append(page, paged...)
	}
	if !slices.Equal(paged, all) {
		t.Errorf("paging back gave %q, want %q", paged, all)
	}

	// Neither a tail nor a time lets the next read go back to what they left out.
	for _, first := range []journalread.Query{{Targets: both, Since: time.Now()}, {Targets: both, Tail: 1}} {
		_, result := c.read(first)
		for round := range 6 {
			want := c.scatter(random, round)
			var got []string
			got, result = c.read(journalread.Query{Targets: both, After: result.Cursor, Tail: round % 2 * 100})
			if !slices.Equal(got, want) || result.Truncated {
				t.Fatalf("after the cursor came %q, %+v, want %q", got, result, want)
			}
		}
	}
}

func TestFollowKeepsEachRunInOrderAcrossJournals(t *testing.T) {
	c := newCheckout(t)
	c.nameOverflow()
	c.send("api", 1, stdout("api1"))
	want := []string{"api1"}
	random := rand.New(rand.NewPCG(1, 2))
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	var got []string
	err := c.Follow(ctx, journalread.Query{Checkout: c.id, Targets: targets("api", "db"), Tail: 1}, func(lines []journalread.Line) error {
		for _, line := range lines {
			got = append(got, line.Text)
		}
		if len(want) == 1 {
			c.startOverflow()
		}
		if len(got) >= len(want) && ctx.Err() == nil {
			want = append(want, c.scatter(random, 10)...)
			if len(want) > 80 {
				end(journalread.ErrEnded)
			}
		}
		return nil
	})
	must(t, err)
	byTarget := func(a, b string) int { return int(a[0]) - int(b[0]) }
	slices.SortStableFunc(got, byTarget)
	slices.SortStableFunc(want, byTarget)
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestFollowWaitsAtAnOverflowJournalWithNoFiles(t *testing.T) {
	c := newCheckout(t)
	c.OverflowDir = t.TempDir()
	ctx, cancel := context.WithTimeout(t.Context(), 1500*time.Millisecond)
	defer cancel()
	err := c.Follow(ctx, journalread.Query{Checkout: c.id, Targets: targets("api")}, func([]journalread.Line) error { return nil })
	if ctx.Err() == nil {
		t.Errorf("it ended early: %v", err)
	}
}

func TestEntriesOfFormat1Read(t *testing.T) {
	c := newCheckout(t)
	c.nameOverflow()
	c.startOverflow()
	conn, err := net.Dial("unixgram", c.Socket)
	must(t, err)
	shared := strings.ReplaceAll("PRIORITY=7\nKRANZ_CHECKOUT=ID\nKRANZ_SERVICE=api\nKRANZ_RUN=1\nKRANZ_TARGET_ID=ID/api\nKRANZ_RUN_ID=ID/api/1\n", "ID/", c.id+"/")
	shared = strings.Replace(shared, "=ID\n", "="+c.id+"\n", 1)
	for _, own := range []string{
		"KRANZ_SOURCE=stdout\nKRANZ_SEQUENCE=1\nKRANZ_PREVIOUS=0\nMESSAGE=old\n",
		"KRANZ_SOURCE=kranz\nKRANZ_MARK=end\nKRANZ_SEQUENCE=2\nKRANZ_PREVIOUS=1\n",
	} {
		_, err := conn.Write([]byte(shared + own))
		must(t, err)
	}
	must(t, conn.Close())
	c.send("api", 2, stdout("new"))
	runs := []journalread.Run{{Target: "api", Number: 1, Lines: 1, Started: time.Now().Add(-time.Hour), Ended: time.Now().Add(-time.Minute)}}
	got, result := c.read(journalread.Query{Targets: targets("api"), Runs: func() []journalread.Run { return runs }})
	if !slices.Equal(got, []string{"old", "new"}) || result.Truncated {
		t.Errorf("got %q, %+v", got, result)
	}
	c.expectRetained(runs, journalread.Whole)
}
