package report

import (
	"context"

	"kranz/units/logs"
)

// Logs returns a reader of the project's output, runs and changes. It needs no runtime.
func (p Reporter) Logs(ctx context.Context) (*logs.Reader, error) {
	obs, err := p.Observe(ctx)
	if err != nil {
		return nil, err
	}
	obs.WarnOfMonitor(ctx)
	return obs.Logs(), nil
}

// Logs returns a reader for the services and runs of this observation.
func (obs *Observation) Logs() *logs.Reader {
	p := obs.project
	r := &logs.Reader{
		Snapshot: obs.Snapshot, History: obs.state(),
		Warn:            p.Warn,
		SuggestRuntimes: func(err error) error { return SuggestRuntimes(err, p.Directory) },
	}
	if obs.Runtime != nil {
		r.Journal = obs.Runtime.Journal
		r.JournalID = obs.Runtime.JournalID
	} else {
		r.Journal = p.Profile().Journal
		r.JournalID = r.History.JournalID()
	}
	return r
}

// ActionResult returns a run's result and executes nothing. A negative run counts
// back from the newest. MaxLines keeps the end of the output: 0 all of it, negative none.
func (p Reporter) ActionResult(ctx context.Context, id string, run, maxLines int) (logs.Result, error) {
	obs, err := p.Observe(ctx)
	if err != nil {
		return logs.Result{}, err
	}
	reader := obs.Logs()
	found, err := reader.ActionRun(id, run)
	if err != nil {
		return logs.Result{}, err
	}
	obs.warnIfAgentsEnviron(obs.Project.OwnerID(found.Target.Owner()), found.Cause)
	return reader.Result(ctx, found, maxLines)
}
