package logs

import (
	"context"
	"time"

	"kranz/journalread"
	"kranz/translate/ansi"
	"kranz/units/output/diagnose"
	"kranz/units/plan"
	"kranz/units/probe"
)

const (
	// LastLines is how many lines an Ending has.
	LastLines = 12
	// lastErrors is how many errors come with them. A wrapper, such as npm, adds its own after the one that matters.
	lastErrors = 3
	// fatalWithin is how long before the end of a run an error is still taken for its cause.
	fatalWithin = 10 * time.Second
)

// Ending is what a run printed last.
type Ending struct {
	Lines []string
	// Errors are the latest few, in the order of [diagnose.Folder.Problems].
	Errors []diagnose.Problem
}

// FatalError returns the error that most likely ended a run at a time, or the zero Problem.
func (e Ending) FatalError(at time.Time) diagnose.Problem {
	for _, p := range e.Errors {
		if at.Sub(p.LastAt) < fatalWithin {
			return p
		}
	}
	return diagnose.Problem{}
}

// Ending returns the end of a run of a service or of its prerequisite, whose key is given.
// Lines that the service printed about kranz's own probes are left out.
func (r *Reader) Ending(ctx context.Context, s *plan.Service, key string, run int) Ending {
	r.awaitOutput(ctx, key)
	query, _ := r.runQuery(key, run) // showing too much is better than no answer
	query.Tail = LastLines
	if probePaths := probe.Paths(s.InForce.Readiness, s.InForce.Liveness); len(probePaths) > 0 {
		query.Match = func(text string) bool { return !probe.IsAccessLine(ansi.Plain(text), probePaths) }
	}
	lines := []string{}
	_, err := r.Journal.Read(ctx, query, func(l journalread.Line) error {
		const most = 500
		text := []rune(ansi.Plain(l.Text))
		if len(text) > most {
			text = append(text[:most], '…')
		}
		lines = append(lines, string(text))
		query.Since = l.Time.Add(-5 * time.Minute) // older errors have little to do with how it ended
		return nil
	})
	folder := &diagnose.Folder{}
	if err == nil && len(lines) > 0 {
		byProbes := probe.CausedErrorsOf(s.InForce)
		booting := func() bool { return false } // it matters only for the access lines of probes, and Match has left those out
		folder, _, err = r.readErrors(ctx, query, func(l journalread.Line) bool { return byProbes.Has(ansi.Plain(l.Text), booting) })
	}
	if err != nil && ctx.Err() == nil {
		r.Warn.Printf("cannot read the journal: %v", err)
	}
	problems, _ := folder.Problems() // those that it omits are the oldest
	return Ending{Lines: lines, Errors: r.locate(problems[:min(len(problems), lastErrors)], s.InForce.StartDir(), s.InForce.Mounts())}
}
