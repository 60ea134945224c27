package logs

import (
	"context"
	"time"

	"kranz/journalread"
	"kranz/translate/ansi"
	"kranz/translate/config"
	"kranz/units/fault"
	"kranz/units/output/diagnose"
	"kranz/units/record"
)

// Result is how one run of an action went.
type Result struct {
	ID         record.ActionID `json:"id"`
	Run        int             `json:"run"`
	Status     record.Status   `json:"status"`
	PID        int             `json:"pid,omitempty"`
	StartedAt  time.Time       `json:"started_at,omitzero"`
	FinishedAt time.Time       `json:"finished_at,omitzero"`
	Duration   time.Duration   `json:"duration,omitempty"`
	// ExitCode is -1 until it is known.
	ExitCode int    `json:"exit_code"`
	Error    string `json:"error,omitempty"`
	// Errors are those of a run that has failed or timed out, and OmittedErrors counts any beyond them.
	Errors        []diagnose.Problem `json:"errors,omitempty"`
	OmittedErrors int                `json:"omitted_errors,omitempty"`
	Stdout        []string           `json:"stdout,omitempty"`
	Stderr        []string           `json:"stderr,omitempty"`
	// Truncated says that Stdout and Stderr are only the end of the output.
	Truncated      bool             `json:"truncated,omitempty"`
	Params         config.Arguments `json:"params,omitempty"`
	CommandPreview string           `json:"command_preview,omitempty"`
}

// Err returns the error that stands for a run that has not succeeded, or nil.
func (r Result) Err() error {
	var code fault.Code
	switch r.Status {
	case record.StatusFailed:
		code = fault.ActionFailed
	case record.StatusTimedOut:
		code = fault.ActionTimedOut
	case record.StatusCancelled:
		code = fault.ActionCancelled
	default:
		return nil
	}
	return fault.New(code, "%s#%d %s", r.ID, r.Run, r.Error).
		WithHint("%v has its output.", fault.Step{Command: fault.Logs, Targets: []string{r.ID.String()}, Run: r.Run}).
		With(fault.Facts{Action: r.ID.String(), Run: r.Run, ExitCode: &r.ExitCode})
}

// ResultOf returns the result of an action's run, without its output. The run is nil if there has been none.
func ResultOf(t record.Target, run *record.Run) Result {
	if run == nil {
		return Result{ID: *t.Action, Status: record.StatusNeverRun, ExitCode: -1}
	}
	r := Result{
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

// ActionRun finds a run of an action. A negative run counts back from the newest.
func (r *Reader) ActionRun(id string, run int) (record.Run, error) {
	t, err := r.ActionTarget(id)
	if err != nil {
		return record.Run{}, err
	}
	h, err := r.historyOf(t)
	if err != nil {
		return record.Run{}, err
	}
	found, ok := h.find(run)
	if !ok {
		code := fault.ActionRunNotFound
		facts := fault.Facts{Owner: t.Action.Owner, Action: t.String(), Run: run, OldestRetainedRun: h.oldest()}
		if 0 < run && run <= h.evicted || run < 0 && -run <= len(h.runs)+h.evicted {
			code = fault.ActionRunEvicted
		}
		return record.Run{}, fault.New(code, "there is no run %d of %s", run, t).WithHint("%s.", h.kept()).With(facts)
	}
	return found, nil
}

// Result returns how a run of an action went. MaxLines keeps the end of the output: 0 all of it, negative none.
func (r *Reader) Result(ctx context.Context, found record.Run, maxLines int) (Result, error) {
	t := found.Target
	result := ResultOf(t, &found)
	if maxLines < 0 {
		return result, nil
	}

	query, err := r.runQuery(t.Key(), found.Number)
	if err != nil {
		return result, err
	}
	r.awaitOutput(ctx, t.Key())
	if result.Status == record.StatusFailed || result.Status == record.StatusTimedOut {
		if err := r.addErrors(ctx, &result, query); err != nil {
			return result, err
		}
	}
	query.Tail = maxLines
	query.Runs = func() []journalread.Run { return []journalread.Run{r.knownRun(found)} }
	// Each stream has a tail of its own, or a long stdout would hide the one line of stderr.
	for source, lines := range map[string]*[]string{journalread.Stdout: &result.Stdout, journalread.Stderr: &result.Stderr} {
		split := false
		query.Sources = []string{source}
		read, err := r.Journal.Read(ctx, query, func(l journalread.Line) error {
			switch {
			case l.Lost:
				r.Warn.Printf("%s#%d: %s", t, found.Number, l.Text)
				return nil
			case split:
				(*lines)[len(*lines)-1] += ansi.Plain(l.Text)
			default:
				*lines = append(*lines, ansi.Plain(l.Text))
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

// addErrors gives a result the errors of its whole run, since each may be a test that has failed.
func (r *Reader) addErrors(ctx context.Context, result *Result, query journalread.Query) error {
	query.OnCut = func() { r.Warn.Printf("only the last %d lines of errors of %s are counted", maxErrorLines, result.ID) }
	folder, _, err := r.readErrors(ctx, query, func(journalread.Line) bool { return false })
	var dir string
	if action := r.Config.Project.Action(result.ID.String()); action != nil {
		dir = action.Dir
	}
	problems, omitted := folder.Problems()
	result.Errors = r.locate(problems, dir, nil)
	result.OmittedErrors = omitted
	return err
}
