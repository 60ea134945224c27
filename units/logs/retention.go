package logs

import (
	"context"
	"time"

	"kranz/journalread"
	"kranz/units/lists"
	"kranz/units/output/stream"
	"kranz/units/record"
)

// This file tells the journal's reader which runs there were, since the journal drops its oldest without a trace.

// knownRuns returns the runs of some targets. History that cannot be read has none.
func (r *Reader) knownRuns(targets map[string]record.Target) (known []journalread.Run) {
	for _, t := range targets {
		known = append(known, lists.Map(r.RunsOf(t), r.knownRun)...)
	}
	return known
}

func (r *Reader) knownRun(run record.Run) journalread.Run {
	key := run.Target.Key()
	known := journalread.Run{
		Target: key, Number: run.Number,
		Lines: run.Output.CapturedLines, Started: run.StartedAt, Ended: run.FinishedAt,
	}
	if r.Runtime != nil {
		if progress, open := stream.ReadProgress(r.Runtime.StreamDir(key, run.Number)); open {
			known.Lines = max(known.Lines, progress.Totals.Lines)
			known.LastIndexed = progress.LastIndexed
			known.Ended = time.Time{} // its end may still be on the way
		}
	}
	return known
}

// checkRetention corrects the state of each run's output by what the journal still holds.
func (r *Reader) checkRetention(ctx context.Context, runs []record.Run) {
	retained, err := r.Journal.Retained(ctx, r.JournalID, lists.Map(runs, r.knownRun))
	if err != nil {
		r.Warn.Printf("cannot tell how much of the output is left: %v", err)
	}
	for i, retention := range retained {
		output := &runs[i].Output
		switch {
		case retention == journalread.Gone:
			output.State = record.OutputUnavailable
		case retention == journalread.Partial && output.State == record.OutputComplete:
			output.State = record.OutputPartial
		}
	}
}

// retention says how much is left of each run that a search names.
func (r *Reader) retention(ctx context.Context, search *logSearch, missing bool) (rows []RunRetention) {
	if missing && len(search.named) > 0 {
		r.checkRetention(ctx, search.named)
	}
	for _, run := range search.named {
		rows = append(rows, RunRetention{run.Target.String(), run.Number, run.Output, search.oldest[run.Target.Key()]})
	}
	return rows
}
