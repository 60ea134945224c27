package journalread_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"kranz/contrib/harness"
	"kranz/journalread"
	"kranz/units/output/diagnose"
)

// levelOf reads the level of a test's line off its first letter.
func levelOf(text string) (diagnose.Level, bool) {
	return min(diagnose.Debug+diagnose.Level(strings.IndexByte("diweE", text[0])), diagnose.Error), text[0] == 'E'
}

func levelled(words string, packed, parted bool) journalread.Batch {
	batch := stdout(strings.ReplaceAll(words, " ", "\n"))
	batch.Packed, batch.Parted = packed, parted
	for word := range strings.FieldsSeq(words) {
		batch.Levels = batch.Levels.Add(levelOf(word))
	}
	return batch
}

// pick is what a query should give of one run's lines, with context in brackets.
func pick(lines []string, q journalread.Query) (want []string) {
	var matches []int
	for i, text := range lines {
		if level, _ := levelOf(text); level >= q.Level && (q.Match == nil || q.Match(text)) {
			matches = append(matches, i)
		}
	}
	from := 0
	if cut := len(matches) - q.Tail; q.Tail > 0 && cut > 0 {
		from, matches = matches[cut-1]+1, matches[cut:]
	}
	for i := from; i < len(lines); i++ {
		if slices.Contains(matches, i) {
			want = append(want, lines[i])
		} else if slices.ContainsFunc(matches, func(m int) bool { return max(m-i, i-m) <= q.Context }) {
			want = append(want, "("+lines[i]+")")
		}
	}
	return want
}

func shown(line journalread.Line) string {
	if line.Context {
		return "(" + line.Text + ")"
	}
	return line.Text
}

func TestLevelsAndContextDoNotDependOnPacking(t *testing.T) {
	c := newCheckout(t)
	random := rand.New(rand.NewPCG(1, 2))
	var lines []string
	for i := range 40 {
		letters := []string{"i", "id", "iiiiiiwEe"}[random.IntN(3)]
		start := len(lines)
		for range 1 + random.IntN(12) {
			lines = append(lines, fmt.Sprintf("%c%d", letters[random.IntN(len(letters))], len(lines)))
		}
		batch := levelled(strings.Join(lines[start:], " "), i%3 > 0, i%3 > 1)
		lastIndexed := c.lastIndexed["api/1"]
		c.send("api", 1, batch)
		if i%7 == 0 {
			// A relay that was killed sends the batch again, perhaps packed otherwise.
			c.numbered["api/1"] -= uint64(batch.Lines())
			c.lastIndexed["api/1"] = lastIndexed
			batch.Packed, batch.Parted = true, false
			c.send("api", 1, batch)
		}
	}
	has77 := func(text string) bool { return strings.Contains(text, "77") }
	for _, q := range []journalread.Query{{}, {Level: diagnose.Info}, {Level: diagnose.Warn}, {Level: diagnose.Error}, {Match: has77}} {
		for _, q.Context = range []int{0, 3} {
			for _, q.Tail = range []int{0, 1, 9} {
				q.Checkout, q.Targets = c.id, targets("api")
				var got []string
				_, err := c.Read(t.Context(), q, func(line journalread.Line) error {
					if level, begins := levelOf(line.Text); line.Level != level || line.Begins != begins || lines[line.Sequence-1] != line.Text {
						t.Errorf("got %+v", line)
					}
					got = append(got, shown(line))
					return nil
				})
				if want := pick(lines, q); err != nil || !slices.Equal(got, want) {
					t.Errorf("level %v, context %d, tail %d:\n got %v, %v\nwant %v", q.Level, q.Context, q.Tail, got, err, want)
				}
			}
		}
	}
}

func TestPriorityThreeIsForErrorsAlone(t *testing.T) {
	c := newCheckout(t)
	c.send("api", 1, levelled("d1 i1 w1 E1 e1", false, false))
	c.send("api", 1, levelled("d2 i2 E2 e2 i3", true, true))
	c.send("api", 1, levelled("i4 E3 i5 E4", true, false))
	for priority, want := range map[string]string{"3": "E1 e1 E2 e2 E3 E4", "4": "w1", "6": "i1 d2 i2 i3 i4 E3 i5 E4", "7": "d1"} {
		args := append(c.Arguments(c.id, nil, 0), "--output=cat", "--priority="+priority+".."+priority)
		out, err := exec.Command("journalctl", args...).Output()
		if got := strings.Join(strings.Fields(string(out)), " "); err != nil || got != want {
			t.Errorf("priority %s has %q, %v, want %q", priority, got, err, want)
		}
	}
}

func TestASearchForErrorsReadsOnlyTheirEntriesAndSeesALostStart(t *testing.T) {
	c := newCheckout(t)
	c.lose("api", 1, levelled("E0", false, false))
	c.send("api", 1, levelled("E1 e1"+strings.Repeat(" d i", 100), false, false))
	for _, tail := range []int{0, 50} {
		entries := 0
		got, _ := c.read(journalread.Query{Targets: targets("api"), Level: diagnose.Error, Tail: tail, Progress: func(time.Time) { entries++ }})
		if len(got) != 3 || !strings.HasPrefix(got[0], "Earlier lines are missing") || entries != 2 {
			t.Errorf("tail %d: got %q from %d entries", tail, got, entries)
		}
	}
}

// In a script, commas join the lines of a packed batch, a minus loses it, "$" is the end,
// and "<" and ">" are Since and Until. In what is wanted, "?" is an announcement.
func TestASearchByLevelAnnouncesTheLossOfItsLines(t *testing.T) {
	for _, test := range []struct{ script, errors, warnings string }{
		{"i -E1 i $", "?", "?"},
		{"i -w1 i E1 $", "E1", "? E1"},
		{"i E1 -i i E2 $", "E1 E2", "E1 E2"},
		{"i E1 -e1 i E2 $", "E1 ? E2", "E1 ? E2"},
		{"i i,E1,i -i,E2,i i,w1,E3,i $", "E1 ? E3", "E1 ? w1 E3"},
		{"i E1 i", "E1", "E1"},
		{"i E1 -E2 i", "E1 ?", "E1 ?"},
		{"i -E1 i < i E2 $", "E2", "E2"},
		{"i E1 < -E2 i $", "?", "?"},
		{"i E1 < -E2", "?", "?"},
		{"i -E1 < i", "", ""},
		{"i -E1 i > i $", "?", "?"},
		{"i E1 > E2 -E3 $", "E1", "E1"},
		{"i E1 > E2", "E1", "E1"},
	} {
		c := newCheckout(t)
		run := journalread.Run{Target: "api", Number: 1, Started: time.Now(), Lines: 1}
		query := journalread.Query{Targets: targets("api"), Runs: func() []journalread.Run { return []journalread.Run{run} }}
		for word := range strings.FieldsSeq(test.script) {
			words := strings.ReplaceAll(word, ",", " ")
			switch word[0] {
			case '<':
				query.Since = time.Now()
			case '>':
				query.Until = time.Now()
			case '$':
				run.Ended = time.Now()
				c.send("api", 1, journalread.Batch{Source: journalread.Kranz, Mark: journalread.MarkEnd})
			case '-':
				c.lose("api", 1, levelled(words[1:], true, false))
			default:
				c.send("api", 1, levelled(words, true, false))
			}
			time.Sleep(time.Millisecond)
		}
		run.LastIndexed = c.lastIndexed["api/1"]
		for level, want := range map[diagnose.Level]string{diagnose.Error: test.errors, diagnose.Warn: test.warnings} {
			for _, tail := range []int{0, 50} {
				q := query
				q.Level, q.Tail = level, tail
				got, result := c.read(q)
				for i, text := range got {
					if strings.Contains(text, "missing here") {
						got[i] = "?"
					}
				}
				if strings.Join(got, " ") != want || result.Truncated != strings.Contains(want, "?") {
					t.Errorf("%s, level %v, tail %d: got %q, %+v, want %q", test.script, level, tail, got, result, want)
				}
				q.After = result.Cursor
				if again, _ := c.read(q); again != nil && q.Until.IsZero() {
					t.Errorf("%s, level %v, tail %d: then came %q", test.script, level, tail, again)
				}
			}
		}
	}
}

func TestUntilEndsARead(t *testing.T) {
	c := newCheckout(t)
	c.send("api", 1, stdout("a\nb"))
	until := time.Now()
	c.send("api", 1, stdout("c"))
	for tail, want := range map[int]string{0: "a b", 1: "b"} {
		if got, _ := c.read(journalread.Query{Targets: targets("api"), Until: until, Tail: tail}); strings.Join(got, " ") != want {
			t.Errorf("tail %d: got %q", tail, got)
		}
	}
}

func TestAFollowerGoesOnWithItsFilters(t *testing.T) {
	for want, q := range map[string]journalread.Query{
		"E1 E2":                          {Level: diagnose.Error, Tail: 5},
		"(i1) E1 (i2) (i3) (i4) E2 (i5)": {Level: diagnose.Error, Tail: 5, Context: 2},
		"(i1) E1 (i2) (i4) E2 (i5)":      {Level: diagnose.Error, Tail: 5, Context: 1},
	} {
		for _, backlog := range []int{2, 3, 5} {
			c := newCheckout(t)
			lines := strings.Fields("i1 E1 i2 i3 i4 E2 i5")
			c.send("api", 1, levelled(strings.Join(lines[:backlog], " "), false, false))
			ctx, cancel := context.WithCancelCause(t.Context())
			q.Checkout, q.Targets = c.id, targets("api")
			var got []string
			err := c.Follow(ctx, q, func(batch []journalread.Line) error {
				if got == nil {
					c.send("api", 1, levelled(strings.Join(lines[backlog:], " "), true, false))
					cancel(journalread.ErrEnded)
				}
				for _, line := range batch {
					got = append(got, shown(line))
				}
				return nil
			})
			cancel(nil)
			if err != nil || strings.Join(got, " ") != want {
				t.Errorf("after %d lines: got %q, %v, want %q", backlog, got, err, want)
			}
		}
	}
}

// sendUnlevelled writes a line as the first release did.
func (c *checkout) sendUnlevelled(sequence int, source, text string) {
	conn, err := net.Dial("unixgram", c.Socket)
	if err != nil {
		c.t.Fatal(err)
	}
	_, err = fmt.Fprintf(conn, "PRIORITY=7\nKRANZ_CHECKOUT=%[1]s\nKRANZ_SERVICE=api\nKRANZ_RUN=1\nKRANZ_TARGET_ID=%[1]s/api\n"+
		"KRANZ_RUN_ID=%[1]s/api/1\nKRANZ_SOURCE=%s\nKRANZ_SEQUENCE=%d\nKRANZ_PREVIOUS=0\nMESSAGE=%s\n", c.id, source, sequence, text)
	if err := errors.Join(err, conn.Close()); err != nil {
		c.t.Fatal(err)
	}
}

func TestEntriesWithoutLevelsReadWholeAsInfo(t *testing.T) {
	c := newCheckout(t)
	c.sendUnlevelled(1, journalread.Kranz, "[Kranz] started run 1")
	old := []string{"calm", "TypeError: x", "    at f (/a.js:1:2)", "GET /api/error 200"}
	for i, text := range old {
		c.sendUnlevelled(i+2, journalread.Stdout, text)
	}
	c.send("api", 2, levelled("i1 E1", false, false))
	harness.Eventually(t, "the entries", func() bool {
		got, _ := c.read(journalread.Query{Targets: targets("api")})
		return len(got) == 7
	})
	all := slices.Concat([]string{"[Kranz] started run 1"}, old, []string{"i1", "E1"})
	for level, want := range map[diagnose.Level][]string{0: all, diagnose.Info: all, diagnose.Error: {"E1"}} {
		for _, tail := range []int{0, 50} {
			got, result := c.read(journalread.Query{Targets: targets("api"), Level: level, Tail: tail})
			if !slices.Equal(got, want) || result.Truncated {
				t.Errorf("level %d, tail %d: got %q, %+v", level, tail, got, result)
			}
		}
	}
}
