package units

import (
	"context"
	"slices"

	"kranz/translate"
	"kranz/units/checkout"
	"kranz/units/doctor"
	"kranz/units/logs"
	"kranz/units/record"
)

// Logs returns a reader of the project's output, runs and changes. It needs no runtime.
func (p *Project) Logs(ctx context.Context) (*logs.Reader, error) {
	obs, err := p.observe(ctx)
	if err != nil {
		return nil, err
	}
	obs.warnOfMonitor(ctx)
	return obs.logs(), nil
}

func (obs *observation) logs() *logs.Reader {
	p := obs.project
	r := &logs.Reader{
		Snapshot: obs.Snapshot, History: obs.checkout(),
		Warn:            p.Warn,
		SuggestRuntimes: func(err error) error { return suggestRuntimes(err, p.Directory) },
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
func (p *Project) ActionResult(ctx context.Context, id string, run, maxLines int) (logs.Result, error) {
	obs, err := p.observe(ctx)
	if err != nil {
		return logs.Result{}, err
	}
	reader := obs.logs()
	found, err := reader.ActionRun(id, run)
	if err != nil {
		return logs.Result{}, err
	}
	obs.warnIfAgentsEnviron(obs.Project.OwnerID(found.Target.Owner()), found.Cause)
	return reader.Result(ctx, found, maxLines)
}

// AwaitAction returns the result of a run, or with 0 of the latest, once it has
// ended. If ctx ends first the run goes on. MaxLines is as for ActionResult.
func (p *Project) AwaitAction(ctx context.Context, id string, run, maxLines int) (logs.Result, error) {
	e, err := p.Listed(ctx)
	if err == nil && run == 0 {
		var latest logs.Result
		latest, err = p.ActionResult(ctx, id, -1, -1)
		id = latest.ID.String()
		run = latest.Run
	}
	if err == nil && e != nil {
		_, err = e.AwaitRun(ctx, translate.ActionKey(id), run)
	}
	if checkout.UnlessGone(err) != nil {
		return logs.Result{}, err
	}
	result, err := p.ActionResult(ctx, id, run, maxLines)
	if result.Status == record.StatusFailed {
		doctor.BlameHost(p.Warn, func() []string {
			tail, _ := p.ActionResult(ctx, result.ID.String(), result.Run, logs.LastLines) // without it, the error is all there is to go by
			return slices.Concat([]string{result.Error}, tail.Stdout, tail.Stderr)
		})
	}
	return result, err
}
