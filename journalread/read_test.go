package journalread_test

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"kranz/contrib/harness"
	"kranz/journalread"
)

// checkout writes to a real journal under an id of its own.
type checkout struct {
	journalread.Journal
	t           *testing.T
	id          string
	numbered    map[string]uint64
	previous    map[string]time.Time
	lastIndexed map[string]journalread.LastIndexed
	// overflowing sends to the overflow journal, and moves counts each run's changes.
	overflowing bool
	moves       map[string]int
}

func newCheckout(t *testing.T) *checkout {
	m := harness.Manager(t)
	return &checkout{
		Journal: journalread.Journal{Dir: m.JournalDir, Socket: m.JournalSocket},
		t:       t, id: rand.Text(), numbered: map[string]uint64{}, previous: map[string]time.Time{}, moves: map[string]int{},
		lastIndexed: map[string]journalread.LastIndexed{},
	}
}

// lose numbers a batch and does not send it.
func (c *checkout) lose(target string, run int, batch journalread.Batch) journalread.Batch {
	key := fmt.Sprint(target, "/", run)
	batch.Sequence, batch.Began, batch.Previous = c.numbered[key]+1, time.Now(), c.previous[key]
	c.numbered[key] += uint64(batch.Lines())
	c.previous[key] = batch.Began
	batch.LastIndexed = c.lastIndexed[key]
	c.lastIndexed[key] = batch.LastIndexedAfter()
	batch.Moved = c.overflowing != (c.moves[key]%2 == 1)
	if batch.Moved {
		c.moves[key]++
	}
	batch.Moves = c.moves[key]
	return batch
}

func (c *checkout) send(target string, run int, batch journalread.Batch) {
	c.t.Helper()
	journal := c.Journal
	if c.overflowing {
		journal = c.Overflow()
	}
	sender, err := journal.Dial()
	if err != nil {
		c.t.Fatal(err)
	}
	origin := journalread.Origin{Checkout: c.id, Runtime: "shop", Target: target, Name: target, Unit: "kranz-" + c.id + "@" + target + ".service", Run: run}
	if err := errors.Join(sender.Send(c.t.Context(), origin, c.lose(target, run, batch)), sender.Close()); err != nil {
		c.t.Fatal(err)
	}
}

func stdout(text string) journalread.Batch {
	return journalread.Batch{Source: journalread.Stdout, Text: []byte(text)}
}

func (c *checkout) read(q journalread.Query) ([]string, journalread.Result) {
	c.t.Helper()
	q.Checkout = c.id
	var texts []string
	result, err := c.Read(c.t.Context(), q, func(line journalread.Line) error {
		texts = append(texts, line.Text)
		return nil
	})
	if err != nil {
		c.t.Fatal(err)
	}
	return texts, result
}

func targets(names ...string) (selections []journalread.Selection) {
	for _, name := range names {
		selections = append(selections, journalread.Selection{Target: name})
	}
	return selections
}

func TestReadAppliesEachFilter(t *testing.T) {
	c := newCheckout(t)
	c.send("api", 1, stdout("a1\na2"))
	c.send("db", 1, stdout("d1"))
	middle := time.Now()
	c.send("api", 2, journalread.Batch{Source: journalread.Stderr, Text: []byte("b1\nb2"), Packed: true})
	c.send("api", 3, stdout("c1"))
	c.send("db", 1, stdout("d2"))
	c.send("db", 1, journalread.Batch{Source: journalread.Kranz, Mark: journalread.MarkEnd})

	type query = journalread.Query
	type selections = []journalread.Selection
	both := targets("api", "db")
	for want, q := range map[string]query{
		"":                     {},
		"a1 a2 d1 b1 b2 c1 d2": {Targets: both},
		"d1 d2":                {Targets: targets("db")},
		"b1 b2":                {Targets: both, Sources: []string{journalread.Stderr}},
		"b1 b2 c1 d2":          {Targets: both, Since: middle},
		"a2 b2 d2":             {Targets: both, Match: func(text string) bool { return text[1] == '2' }},
		"b1 b2 c1":             {Targets: selections{{Target: "api", FirstRun: 2}}},
		"b2 c1":                {Targets: selections{{Target: "api", FirstRun: 2, FirstLine: 2}}},
		"c1":                   {Targets: selections{{Target: "api", FirstRun: 2, FirstLine: 3}}},
		"a1 a2 c1":             {Targets: selections{{Target: "api", SkipRuns: []int{2}}}},
		"d1 b1 b2 d2":          {Targets: selections{{Target: "api", FirstRun: 2, LastRun: 2}, {Target: "db"}}},
		"a1 a2 b1 b2 c1 d2":    {Targets: selections{{Target: "api"}, {Target: "db", Since: middle}}},
	} {
		for _, q.Tail = range []int{0, 2} {
			want := strings.Fields(want)
			cut := q.Tail > 0 && len(want) > q.Tail
			if cut {
				want = want[len(want)-q.Tail:]
			}
			if got, result := c.read(q); !slices.Equal(got, want) || result.Truncated != cut {
				t.Errorf("%+v: got %q, truncated %v, want %q", q, got, result.Truncated, want)
			}
		}
	}
}

func TestSendWaitsWhileJournaldsQueueIsFull(t *testing.T) {
	c := newCheckout(t)
	for lines := 1; lines <= 40; lines++ {
		c.send("api", 1, stdout(strings.Repeat("\n", lines-1)))
	}
	if got, _ := c.read(journalread.Query{Targets: targets("api")}); len(got) != 40*41/2 {
		t.Errorf("got %d lines", len(got))
	}
}

func TestCursorFetchesOnlyLaterLines(t *testing.T) {
	c := newCheckout(t)
	for _, tail := range []int{0, 10} {
		target := fmt.Sprint("api", tail)
		q := journalread.Query{Targets: targets(target), Tail: tail}
		for _, written := range [][]string{nil, {"one", "two"}, nil, {"three"}} {
			for _, text := range written {
				c.send(target, 1, stdout(text))
			}
			c.send("other", 1, stdout("noise"))
			got, result := c.read(q)
			if !slices.Equal(got, written) || result.Truncated || result.Cursor == "" {
				t.Fatalf("tail %d: got %q, %+v, want %q", tail, got, result, written)
			}
			q.After = result.Cursor
		}
		q.Checkout = "another"
		if _, err := c.Read(t.Context(), q, nil); !errors.Is(err, journalread.ErrBadCursor) {
			t.Errorf("a cursor of another checkout gave %v", err)
		}
	}
}

func TestMissingLinesAreAnnouncedOnlyWithinTheQuery(t *testing.T) {
	c := newCheckout(t)
	c.lose("api", 1, stdout("1\n2\n3"))
	c.send("api", 1, stdout("4"))
	middle := time.Now()
	c.send("api", 1, stdout("5"))
	c.lose("api", 1, stdout("6"))
	c.send("api", 1, journalread.Batch{Source: journalread.Kranz, Mark: journalread.MarkEnd})

	const missing = " missing here: the journal dropped or no longer holds that output"
	all := []string{"3 lines are" + missing, "4", "5", "1 line is" + missing}
	for _, tail := range []int{0, 10} {
		for since, want := range map[time.Time][]string{{}: all, middle: all[2:]} {
			got, result := c.read(journalread.Query{Targets: targets("api"), Tail: tail, Since: since})
			if !slices.Equal(got, want) || !result.Truncated {
				t.Errorf("tail %d since %v: got %q, %+v", tail, since, got, result)
			}
		}
	}
}

func TestTailFindsQuietOutputBehindAFlood(t *testing.T) {
	c := newCheckout(t)
	flood := func(target string, run int) {
		for range 40 {
			c.send(target, run, journalread.Batch{Source: journalread.Stdout, Text: make([]byte, 60_000), Packed: true})
		}
	}
	c.send("api", 1, stdout("first run"))
	flood("api", 2)
	c.send("t7", 1, stdout("quiet"))
	flood("cleared", 1)
	cleared := time.Now()
	c.send("cleared", 1, stdout("after clearing"))
	flood("hidden", 1)
	c.send("hidden", 1, stdout("line 41"))
	flood("unselected", 1)
	c.send("api", 3, stdout("third run"))

	selections := []journalread.Selection{{Target: "api", SkipRuns: []int{2}}, {Target: "cleared", Since: cleared}, {Target: "hidden", FirstRun: 1, FirstLine: 41}}
	for i := range 1000 {
		selections = append(selections, journalread.Selection{Target: fmt.Sprint("t", i)})
	}
	for _, tail := range []int{0, 50} {
		got, result := c.read(journalread.Query{Targets: selections, Tail: tail})
		if diff := cmp.Diff([]string{"first run", "quiet", "after clearing", "line 41", "third run"}, got); diff != "" || result.Truncated {
			t.Errorf("tail %d: %+v\n%s", tail, result, diff)
		}
	}
}

func TestAJournalThatDoesNotExistYetIsEmpty(t *testing.T) {
	for _, dir := range []string{t.TempDir(), filepath.Join(t.TempDir(), "missing")} {
		c := checkout{Journal: journalread.Journal{Dir: dir}, t: t, id: "c"}
		for _, tail := range []int{0, 5} {
			if got, _ := c.read(journalread.Query{Targets: targets("api"), Tail: tail}); got != nil {
				t.Errorf("%s holds %q", dir, got)
			}
		}
	}
}

func TestReadable(t *testing.T) {
	c := newCheckout(t)
	for journal, want := range map[journalread.Journal]bool{
		c.Journal:                            true,
		{Dir: t.TempDir(), Socket: c.Socket}: false,
		{Dir: c.Dir, Socket: filepath.Join(t.TempDir(), "none")}: false,
	} {
		if got := journal.Readable(t.Context()); got != want {
			t.Errorf("%+v: got %v", journal, got)
		}
	}
}

func TestJournalctlShowsTheLines(t *testing.T) {
	c := newCheckout(t)
	c.send("api", 1, stdout("one"))
	c.send("api", 1, journalread.Batch{Source: journalread.Kranz, Mark: journalread.MarkEnd})
	c.send("api", 2, stdout("two"))
	c.send("db", 1, stdout("three"))
	byUnit := []string{"--user-unit=kranz-" + c.id + "@*"}
	if c.Dir != "" {
		byUnit = append(byUnit, "--directory="+c.Dir)
	}
	for _, test := range []struct {
		want string
		args []string
	}{
		{"one\ntwo\nthree\n", byUnit},
		{"one\ntwo\nthree\n", c.Arguments(c.id, nil, 0)},
		{"one\nthree\n", c.Arguments(c.id, nil, 1)},
		{"one\ntwo\n", c.Arguments(c.id, []string{"api"}, 0)},
		{"two\n", c.Arguments(c.id, []string{"api", "db"}, 2)},
		{"one\n", append(c.Arguments(c.id, []string{"api"}, 1), "--lines=1")},
	} {
		out, err := exec.Command("journalctl", append(test.args, "--quiet", "--output=cat")...).CombinedOutput()
		if err != nil || string(out) != test.want {
			t.Errorf("journalctl %q: %v\n%s", test.args, err, out)
		}
	}
}
