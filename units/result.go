package units

import (
	"context"
	"time"

	"kranz/journalread"
	"kranz/translate"
	"kranz/translate/config"
	"kranz/units/fault"
	"kranz/units/record"
)

// Result is how one run of an action went.
type Result struct {
	ID         ActionID      `json:"id"`
	Run        int           `json:"run"`
	Status     Status        `json:"status"`
	PID        int           `json:"pid,omitempty"`
	StartedAt  time.Time     `json:"started_at,omitzero"`
	FinishedAt time.Time     `json:"finished_at,omitzero"`
	Duration   time.Duration `json:"duration,omitempty"`
	// ExitCode is -1 until it is known.
	ExitCode int      `json:"exit_code"`
	Error    string   `json:"error,omitempty"`
	Stdout   []string `json:"stdout,omitempty"`
	Stderr   []string `json:"stderr,omitempty"`
	// Errors are the last that a run printed before it failed or timed out.
	Errors []Problem `json:"errors,omitempty"`
	// Truncated says that Stdout and Stderr are only the end of the output.
	Truncated      bool             `json:"truncated,omitempty"`
	Params         config.Arguments `json:"params,omitempty"`
	CommandPreview string           `json:"command_preview,omitempty"`
}

// Err returns the error that stands for a run that has not succeeded, or nil.
func (r Result) Err() error {
	var code fault.Code
	switch r.Status {
	case ActionFailed:
		code = fault.ActionFailed
	case ActionTimedOut:
		code = fault.ActionTimedOut
	case ActionCancelled:
		code = fault.ActionCancelled
	default:
		return nil
	}
	return fault.New(code, "%s#%d %s", r.ID, r.Run, r.Error).
		WithHint("%v has its output.", fault.Step{Command: fault.Logs, Targets: []string{r.ID.String()}, Run: r.Run}).
		With(fault.Facts{Action: r.ID.String(), Run: r.Run, ExitCode: &r.ExitCode})
}

func resultOf(t Target, run *Run) Result {
	r := Result{ID: *t.Action, Status: record.StatusNeverRun, ExitCode: -1}
	if run == nil {
		return r
	}
	r = Result{
		ID: *t.Action, Run: run.Number, Status: run.Status, PID: run.PID, StartedAt: run.StartedAt, FinishedAt: run.FinishedAt,
		ExitCode: -1, Error: run.Problem(), Params: run.Params, CommandPreview: run.CommandPreview,
	}
	if !run.FinishedAt.IsZero() {
		r.Duration = run.FinishedAt.Sub(run.StartedAt)
	}
	if run.ExitCode != nil {
		r.ExitCode = *run.ExitCode
	}
	return r
}

// ActionResult returns a run's result and executes nothing. A negative run counts
// back from the newest. MaxLines keeps the end of the output: 0 all of it, negative none.
func (p *Project) ActionResult(ctx context.Context, id string, run, maxLines int) (Result, error) {
	obs, err := p.observe(ctx)
	if err != nil {
		return Result{}, err
	}
	t, err := obs.actionTarget(id)
	if err != nil {
		return Result{}, err
	}
	h, err := obs.historyOf(t)
	if err != nil {
		return Result{}, err
	}
	found, ok := h.find(run)
	if !ok {
		code := fault.ActionRunNotFound
		facts := fault.Facts{Owner: t.Action.Owner, Action: t.String(), Run: run, OldestRetainedRun: h.oldest()}
		if 0 < run && run <= h.evicted || run < 0 && -run <= len(h.runs)+h.evicted {
			code = fault.ActionRunEvicted
		}
		return Result{}, fault.New(code, "there is no run %d of %s", run, t).WithHint("%s.", h.kept()).With(facts)
	}
	obs.warnIfAgentsEnviron(obs.Project.OwnerID(t.Owner()), found.Cause)
	result := resultOf(t, &found)
	if maxLines < 0 {
		return result, nil
	}

	hidden, err := obs.checkout().Hidden()
	if err != nil {
		return result, err
	}
	obs.awaitOutput(ctx, t.Key())
	if result.Status == ActionFailed || result.Status == ActionTimedOut {
		result.Errors = obs.readEnding(ctx, t.Key(), found.Number, nil, nil).errors
	}
	journal, journalID := obs.journal()
	// Each stream has a tail of its own, or a long stdout would hide the one line of stderr.
	for source, lines := range map[string]*[]string{journalread.Stdout: &result.Stdout, journalread.Stderr: &result.Stderr} {
		split := false
		read, err := journal.Read(ctx, journalread.Query{
			Checkout: journalID, Targets: []journalread.Selection{selection(t.Key(), found.Number, found.Number, hidden)},
			Sources: []string{source}, Tail: maxLines,
			Runs: func() []journalread.Run { return []journalread.Run{obs.knownRun(found)} },
		}, func(l journalread.Line) error {
			switch {
			case l.Lost:
				p.warnf("%s#%d: %s", t, found.Number, l.Text)
				return nil
			case split:
				(*lines)[len(*lines)-1] += journalread.Plain(l.Text)
			default:
				*lines = append(*lines, journalread.Plain(l.Text))
			}
			split = l.Split && maxLines == 0
			return nil
		})
		if err != nil {
			return result, err
		}
		result.Truncated = result.Truncated || read.Truncated
	}
	return result, nil
}

// actionTarget also finds an action that only history knows.
func (obs *observation) actionTarget(id string) (Target, error) {
	a, err := obs.Action(id)
	if err == nil {
		return record.ActionTarget(a), nil
	}
	if runs, _ := obs.checkout().Runs(translate.ActionKey(id)); len(runs) > 0 { // err is the better answer
		return runs[0].Target, nil
	}
	return Target{}, err
}

// AwaitAction returns the result of a run, or with 0 of the latest, once it has
// ended. If ctx ends first the run goes on. MaxLines is as for ActionResult.
func (p *Project) AwaitAction(ctx context.Context, id string, run, maxLines int) (Result, error) {
	e, err := p.listed(ctx)
	if err == nil && run == 0 {
		var latest Result
		latest, err = p.ActionResult(ctx, id, -1, -1)
		id = latest.ID.String()
		run = latest.Run
	}
	if err == nil && e != nil {
		_, err = e.AwaitRun(ctx, translate.ActionKey(id), run)
	}
	if unlessGone(err) != nil {
		return Result{}, err
	}
	result, err := p.ActionResult(ctx, id, run, maxLines)
	blameHostForAction(ctx, p, result)
	return result, err
}
