package journalread_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"kranz/journalread"
)

func (c *checkout) expectRetained(runs []journalread.Run, want ...journalread.Retention) {
	c.t.Helper()
	if got, err := c.Retained(c.t.Context(), c.id, runs); err != nil || !slices.Equal(got, want) {
		c.t.Errorf("retained are %v, %v, want %v", got, err, want)
	}
}

// play makes a run of single lines and an end, written as "$". What has a minus before it is lost.
func (c *checkout) play(target string, number int, script string) journalread.Run {
	run := journalread.Run{Target: target, Number: number, Started: time.Now()}
	for word := range strings.FieldsSeq(script) {
		text, lost := strings.CutPrefix(word, "-")
		batch := stdout(text)
		if text == "$" {
			batch, run.Ended = journalread.Batch{Source: journalread.Kranz, Mark: journalread.MarkEnd}, time.Now()
		} else {
			run.Lines++
		}
		if lost {
			c.lose(target, number, batch)
		} else {
			c.send(target, number, batch)
		}
	}
	return run
}

func TestRunsThatTheJournalDroppedAreAnnouncedInTheirPlace(t *testing.T) {
	c := newCheckout(t)
	runs := []journalread.Run{
		c.play("api", 1, "-a -$"), c.play("api", 2, "-b -$"), c.play("db", 1, "c $"), c.play("api", 3, "-d e $"),
		c.play("api", 4, "f -g -$"), c.play("api", 5, "h $"), c.play("api", 6, "-$"),
	}
	middle := time.Now()
	runs = append(runs, c.play("db", 2, "i -j"), c.play("web", 1, "k"), c.play("api", 7, "-l -$"))
	read := func(q journalread.Query) (string, journalread.Result) {
		q.Runs = func() []journalread.Run { return runs }
		texts, result := c.read(q)
		return strings.ReplaceAll(strings.Join(texts, "|"), " missing here: the journal dropped or no longer holds that output", ""), result
	}

	all := targets("api", "db", "web")
	const late = "i|k|All of run 7 is|The last lines of run 2 are"
	for _, tail := range []int{0, 100} {
		for want, q := range map[string]journalread.Query{
			"Runs 1 to 2 are|c|1 line is|e|f|The last lines of run 4 are|h|" + late: {Targets: all},
			late:              {Targets: all, Since: middle},
			"All of run 2 is": {Targets: []journalread.Selection{{Target: "api", FirstRun: 2, LastRun: 2}}},
			"h":               {Targets: []journalread.Selection{{Target: "api", FirstRun: 5, SkipRuns: []int{7}}}},
		} {
			q.Tail = tail
			got, result := read(q)
			if got != want || result.Truncated != (want != "h") {
				t.Errorf("tail %d: got %q, %+v, want %q", tail, got, result, want)
			}
			q.After, q.Since = result.Cursor, time.Time{}
			if again, result := read(q); again != "" || result.Truncated {
				t.Errorf("tail %d: after %q came %q", tail, got, again)
			}
		}
	}

	const whole, partial, gone = journalread.Whole, journalread.Partial, journalread.Gone
	want := []journalread.Retention{gone, gone, whole, partial, partial, whole, whole}
	c.expectRetained(runs[:len(want)], want...)
	c.expectRetained(runs[8:], whole, gone)

	// Many runs, with the oldest behind many that are not asked for.
	for number := range 300 {
		c.play("other", number+1, "x $")
	}
	for number := range 40 {
		runs, want = slices.Insert(runs, 0, c.play("task", number+1, "x $")), slices.Insert(want, 0, whole)
	}
	c.expectRetained(runs[:len(want)], want...)
}
