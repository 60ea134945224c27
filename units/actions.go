package units

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"kranz/journalread"
	"kranz/translate"
	"kranz/translate/config"
	"kranz/units/live"
	"kranz/units/state"
)

// Action is an action's description beside its latest result in this runtime.
type Action struct {
	ID               string           `json:"id"`
	Owner            string           `json:"owner"`
	OwnerKind        config.OwnerKind `json:"owner_kind"`
	OwnerDescription string           `json:"owner_description,omitempty"`
	Name             string           `json:"name"`
	Description      string           `json:"description,omitempty"`
	Interactive      bool             `json:"interactive"`
	Confirm          bool             `json:"confirm"`
	Schedule         string           `json:"schedule,omitempty"`
	NextRun          time.Time        `json:"next_run,omitzero"`
	State            Result           `json:"state"`
	// ParamsSchema is set by Project.Action alone.
	ParamsSchema json.RawMessage `json:"params_schema,omitempty"`

	// Definition is for its parameters, directory and timeout; Command is its text, masked.
	Definition *config.Action `json:"-"`
	Command    string         `json:"-"`
}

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
	// Truncated says that Stdout and Stderr are only the end of the output.
	Truncated      bool             `json:"truncated,omitempty"`
	Params         config.Arguments `json:"params,omitempty"`
	CommandPreview string           `json:"command_preview,omitempty"`
}

// Err returns the error that stands for a run that has not succeeded, or nil.
func (r Result) Err() error {
	code := map[Status]string{state.Failed: "action_failed", state.TimedOut: "action_timed_out", state.Cancelled: "action_cancelled"}[r.Status]
	if code == "" {
		return nil
	}
	return Errorf(code, "%s#%d %s", r.ID, r.Run, r.Error).
		WithHint("`kranz logs %s --run %d` has its output.", config.QuoteWords([]string{r.ID.String()}), r.Run).
		With(Details{Action: r.ID.String(), Run: r.Run, ExitCode: &r.ExitCode})
}

func resultOf(t Target, run *Run) Result {
	r := Result{ID: *t.Action, Status: state.NeverRun, ExitCode: -1}
	if run == nil {
		return r
	}
	r.Run, r.Status, r.PID, r.StartedAt, r.FinishedAt = run.Number, run.Status, run.PID, run.StartedAt, run.FinishedAt
	r.Params, r.CommandPreview = run.Params, run.CommandPreview
	if !run.FinishedAt.IsZero() {
		r.Duration = run.FinishedAt.Sub(run.StartedAt)
	}
	if run.ExitCode != nil {
		r.ExitCode = *run.ExitCode
	}
	if run.Cause != nil {
		r.Error = run.Cause.Message
	} else if run.Status == state.Cancelled {
		r.Error = "was cancelled"
	}
	return r
}

// Actions returns the actions of one service or group; all of them for "".
func (p *Project) Actions(ctx context.Context, owner string) ([]Action, error) {
	sc, err := p.lookConfigured(ctx)
	if err != nil {
		return nil, err
	}
	project := sc.cfg.Project
	actions := project.Actions()
	if owner != "" {
		owners := namesOf(sc.services)
		for _, g := range project.Groups {
			owners = append(owners, g.Name)
		}
		if !slices.Contains(owners, owner) {
			return nil, Errorf("owner_not_found", "there is no service or group %q", owner).
				WithHint("%s", suggestion(owner, owners, "`kranz actions` lists every action with its owner."))
		}
		actions = slices.DeleteFunc(actions, func(a *config.Action) bool { return a.Owner != owner })
	}
	return p.describeScheduled(ctx, sc, actions), nil
}

// Action returns one action, with the schema of its parameters.
func (p *Project) Action(ctx context.Context, id string) (Action, error) {
	sc, err := p.lookConfigured(ctx)
	if err != nil {
		return Action{}, err
	}
	a, err := sc.action(id)
	if err != nil {
		return Action{}, err
	}
	described := p.describeScheduled(ctx, sc, []*config.Action{a})[0]
	described.ParamsSchema = a.ParamsSchema()
	return described, nil
}

// lookConfigured is look for a call that history cannot answer.
func (p *Project) lookConfigured(ctx context.Context) (*scene, error) {
	sc, err := p.look(ctx)
	if err != nil {
		return nil, err
	}
	if sc.unloadable != nil {
		p.Warnings() // the error says it all
	} else if sc.rt != nil {
		p.warnIfStale(sc.rt, sc.cfg)
	}
	return sc, sc.unloadable
}

func (sc *scene) describeActions(actions []*config.Action) []Action {
	project := sc.cfg.Project
	owners := map[string]string{}
	for _, s := range sc.services {
		owners[s.name()] = s.def.Description
	}
	for _, g := range project.Groups {
		owners[g.Name] = g.Description
	}
	described := make([]Action, len(actions))
	for i, a := range actions {
		t := state.ActionTarget(a)
		command := a.Display()
		if len(a.Run) > 0 {
			command = config.QuoteWords(a.Run)
		}
		described[i] = Action{
			ID: a.ID(), Owner: a.Owner, OwnerKind: a.OwnerKind, OwnerDescription: project.Mask(owners[a.Owner]), Name: a.Name,
			Description: project.Mask(a.Description), Interactive: a.Interactive, Confirm: a.Confirm, Schedule: a.Schedule,
			State: resultOf(t, sc.record(t).Run), Definition: a, Command: project.Mask(command),
		}
	}
	return described
}

// action resolves OWNER/ACTION. The owner may go by its name before qualification.
func (sc *scene) action(id string) (*config.Action, error) {
	project := sc.cfg.Project
	if a := project.Action(id); a != nil {
		return a, nil
	}
	var matches []string
	for _, a := range project.Actions() {
		if strings.Contains(id, "/") && strings.HasSuffix(a.ID(), "/"+id) {
			matches = append(matches, a.ID())
		}
	}
	switch len(matches) {
	case 0:
		hint := suggestion(id, actionIDs(project), "`kranz actions` lists them, as OWNER/ACTION.")
		for _, a := range project.Actions() {
			if a.Name == id {
				hint = `Did you mean "` + a.ID() + `"?`
			}
		}
		return nil, Errorf("action_not_found", "there is no action %q", id).WithHint("%s", hint)
	case 1:
		return project.Action(matches[0]), nil
	}
	return nil, Errorf("ambiguous_action", "%q could be any of %s", id, list(matches)).
		WithHint("Use the full id, such as %q.", matches[0]).With(Details{Choices: matches})
}

func actionIDs(project *config.Project) []string {
	var ids []string
	for _, a := range project.Actions() {
		ids = append(ids, a.ID())
	}
	return ids
}

// ActionResult returns a run's result and executes nothing. A negative run counts
// back from the newest. MaxLines keeps the end of the output: 0 all of it, negative none.
func (p *Project) ActionResult(ctx context.Context, id string, run, maxLines int) (Result, error) {
	sc, err := p.look(ctx)
	if err != nil {
		return Result{}, err
	}
	t, err := p.actionTarget(sc, id)
	if err != nil {
		return Result{}, err
	}
	h, err := p.historyOf(sc, t)
	if err != nil {
		return Result{}, err
	}
	found, ok := h.find(run)
	if !ok {
		code, details := "action_run_not_found", Details{Owner: t.Action.Owner, Action: t.String(), Run: run, OldestRetainedRun: h.oldest()}
		if 0 < run && run <= h.evicted || run < 0 && -run <= len(h.runs)+h.evicted {
			code = "action_run_evicted"
		}
		return Result{}, Errorf(code, "there is no run %d of %s", run, t).WithHint("%s.", h.kept()).With(details)
	}
	result := resultOf(t, &found)
	if maxLines < 0 {
		return result, nil
	}

	hidden, err := p.checkout(sc.rt).Hidden()
	if err != nil {
		return result, err
	}
	sc.awaitOutput(ctx, t.Key())
	journal, journalID := p.journal(sc)
	// Each stream has a tail of its own, or a long stdout would hide the one line of stderr.
	for source, lines := range map[string]*[]string{journalread.Stdout: &result.Stdout, journalread.Stderr: &result.Stderr} {
		split := false
		read, err := journal.Read(ctx, journalread.Query{
			Checkout: journalID, Targets: []journalread.Selection{selection(t.Key(), found.Number, found.Number, hidden)},
			Sources: []string{source}, Tail: maxLines,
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
	if output := found.Output; result.Stdout == nil && result.Stderr == nil && output.State == state.OutputComplete && output.CapturedLines > 0 && !found.Live {
		result.Truncated = true
		p.warnRotated(t.String(), found.Number, output)
	}
	return result, nil
}

// actionTarget also finds an action that only history knows.
func (p *Project) actionTarget(sc *scene, id string) (Target, error) {
	a, err := sc.action(id)
	if err == nil {
		return state.ActionTarget(a), nil
	}
	if runs, _ := p.checkout(sc.rt).Runs(translate.ActionKey(id)); len(runs) > 0 { // err is the better answer
		return runs[0].Target, nil
	}
	return Target{}, err
}

// AwaitAction returns the result of the run that an outcome began, once it has
// ended. If ctx ends first the run goes on. MaxLines is as for ActionResult.
func (p *Project) AwaitAction(ctx context.Context, outcome *Outcome, maxLines int) (Result, error) {
	if _, err := p.awaitRun(ctx, outcome.rt, translate.ActionKey(outcome.Plan.Action), outcome.Run); err != nil && !HasCode(err, "runtime_not_found") {
		return Result{}, err
	}
	return p.ActionResult(ctx, outcome.Plan.Action, outcome.Run, maxLines)
}

// awaitRun waits for the end of an action's run, and returns the record as it then is.
func (p *Project) awaitRun(ctx context.Context, rt *live.Runtime, key string, run int) (r *live.Record, err error) {
	checked := time.Now()
	err = rt.TargetBell(key).Await(ctx, func() (bool, time.Duration, error) {
		if time.Since(checked) < time.Second {
			r, err = rt.Update(key, nil)
		} else {
			checked = time.Now()
			r, err = p.reconcile(ctx, rt, key)
		}
		return err == nil && !r.InRun(run), time.Second, err
	})
	return r, err
}

// CancelAction ends an action's run and all that it started. It reports whether one was running.
func (p *Project) CancelAction(ctx context.Context, id string) (action string, cancelled bool, err error) {
	sc, err := p.look(ctx)
	if err != nil {
		return "", false, err
	}
	t, err := p.actionTarget(sc, id)
	if err != nil {
		return "", false, err
	}
	r := sc.record(t)
	if !r.Live() {
		return t.String(), false, nil
	}
	return t.String(), true, p.cancel(ctx, sc.rt, r)
}
