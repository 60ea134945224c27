package mcp

import (
	"slices"
	"time"

	"kranz/units"
	"kranz/units/assess"
	"kranz/units/logs"
	"kranz/units/plan"
	"kranz/units/record"
)

// This file has the shapes that an answer has unless its call asks for detail.
// They leave out what says nothing, and what would mislead.

// service is a briefService, or with detail a units.Service.
type service any

type briefService struct {
	Name          string     `json:"name"`
	State         briefState `json:"state"`
	DeclaredPorts []int      `json:"declared_ports,omitempty"`
	DetectedPorts []int      `json:"detected_ports,omitempty"`
	URL           string     `json:"url,omitempty"`
	ProbeError    string     `json:"probe_error,omitempty"`
	// ReloadState is left out while it is current.
	ReloadState string    `json:"reload_state,omitempty"`
	StartedBy   string    `json:"started_by,omitempty"`
	ExpiresAt   time.Time `json:"expires_at,omitzero"`
}

type briefState struct {
	Status       record.Status  `json:"status"`
	Phase        record.Phase   `json:"phase"`
	ReadyBy      record.ReadyBy `json:"ready_by,omitempty"`
	Run          int            `json:"run,omitempty"`
	PID          int            `json:"pid,omitempty"`
	ExitCode     *int           `json:"exit_code,omitempty"`
	RestartCount int            `json:"restart_count,omitempty"`
	Cause        *record.Cause  `json:"cause,omitempty"`
	StoppedBy    string         `json:"stopped_by,omitempty"`
	WaitingFor   string         `json:"waiting_for,omitempty"`
	Problem      string         `json:"problem,omitempty"`
	Concerns     []string       `json:"concerns,omitempty"`
	Loop         string         `json:"loop,omitempty"`
	// Verdict is left out unless it is due to errors.
	Verdict assess.Verdict `json:"verdict,omitempty"`
	assess.ErrorTally
}

func briefStateOf(s units.ServiceState) briefState {
	brief := briefState{
		Status: s.Status, Phase: s.Phase, Run: s.Run, PID: s.PID, RestartCount: s.RestartCount, Cause: s.Cause,
		StoppedBy: s.StoppedBy, WaitingFor: s.WaitingFor, Problem: s.Problem, Concerns: s.Concerns, Loop: s.Loop, ErrorTally: s.ErrorTally,
	}
	if s.ErrorCount > 0 {
		brief.Verdict = s.Verdict
	}
	if s.Live {
		brief.ReadyBy = s.ReadyBy
	}
	if s.Exited {
		brief.ExitCode = &s.ExitCode
	}
	return brief
}

// services puts those in trouble ahead of the cut, if the list needs one. A list that is too long in detail is given in brief.
func (c *call) services(all []units.Service) []service {
	var whole, listed, troubled, well []service
	for _, s := range all {
		brief := briefService{
			Name: s.Name, State: briefStateOf(s.State), DeclaredPorts: s.DeclaredPorts, DetectedPorts: s.DetectedPorts,
			URL: s.URL, ProbeError: s.Health.Problem(), StartedBy: s.StartedBy, ExpiresAt: s.ExpiresAt,
		}
		if s.PendingRestart() {
			brief.ReloadState = s.ReloadState
		}
		whole = append(whole, s)
		listed = append(listed, brief)
		if s.Assessment.Urgency() > 0 {
			troubled = append(troubled, brief)
		} else {
			well = append(well, brief)
		}
	}
	if c.detail && fits(c, whole) {
		return fit(c, whole, "services")
	}
	if c.detail {
		c.warnf("the services are too large to show in detail; select fewer")
	}
	if fits(c, listed) {
		return fit(c, listed, "services")
	}
	return fit(c, slices.Concat(troubled, well), "services, those in trouble first,")
}

// awaited gives the services of a failed wait.
func (c *call) awaited(all []units.Awaited) []service {
	var listed []service
	for _, s := range all {
		if c.detail {
			listed = append(listed, s)
		} else {
			listed = append(listed, briefService{Name: s.Name, State: briefStateOf(s.State), ProbeError: s.Health.Problem()})
		}
	}
	return fit(c, listed, "services of the error")
}

// planShape is a briefPlan, or with detail a plan.Plan.
type planShape any

type briefPlan struct {
	Verb           plan.Verb `json:"operation"`
	Targets        []string  `json:"targets"`
	CommandPreview string    `json:"command_preview,omitempty"`
	Reasons        []string  `json:"confirmation_reasons,omitempty"`
}

func (c *call) plan(p *plan.Plan) planShape {
	if c.detail {
		return p
	}
	brief := briefPlan{Verb: p.Verb, CommandPreview: clip(p.CommandPreview, leastLine)}
	c.inHalf(func() { brief.Targets = fit(c, p.Targets, "targets") })
	c.inHalf(func() { brief.Reasons = fit(c, p.Reasons, "reasons") })
	return brief
}

// change is a briefChange, or with detail a record.Change.
type change any

// briefChange has its subject, its outcome and any cause in the summary.
type briefChange struct {
	At      time.Time `json:"at"`
	Run     int       `json:"run,omitempty"`
	Summary string    `json:"summary"`
}

func (c *call) changes(all []record.Change) []change {
	listed := make([]change, len(all))
	for i, whole := range all {
		listed[i] = whole
		if !c.detail {
			listed[i] = briefChange{whole.At.Truncate(time.Second), whole.Run, whole.Summary}
		}
	}
	return fitFrom(c, listed, newestItems, "changes")
}

// actionResult is a run of an action. Its exit code is -1 in detail until it is known, and otherwise left out.
type actionResult struct {
	logs.Result
	ExitCode *int `json:"exit_code,omitempty"`
}

// closingLines is how much of each stream comes with a run's failures: enough for the tally that a test runner ends with.
const closingLines = 3

// result gives a run's failures if it has printed any, and otherwise, or in detail, the end of its output.
func (c *call) result(r logs.Result) *actionResult {
	c.clipInvocation(&r.CommandPreview, r.Params)
	c.spent += size(r.CommandPreview) + size(r.Params)
	if len(r.Errors) > 0 {
		fitProblems(r.Errors, c.room()/2) // omitted_lines tells of a cut
		kept, used := trim(r.Errors, c.room()*5/6, firstItems)
		c.spent += used
		r.OmittedErrors += len(r.Errors) - len(kept)
		r.Errors = kept
	}
	fitLines := func(lines *[]string) {
		if len(r.Errors) > 0 && !c.detail && len(*lines) > closingLines {
			*lines = (*lines)[len(*lines)-closingLines:]
			r.Truncated = true
		}
		kept, cut := c.fitLines(*lines)
		*lines = kept
		r.Truncated = r.Truncated || cut
	}
	c.inHalf(func() { fitLines(&r.Stderr) })
	fitLines(&r.Stdout)
	if r.Truncated {
		c.warnf("this is only the end of the output; %s has more", toolCall("logs", hintArguments{Selectors: []string{r.ID.String()}, Run: r.Run, Runtime: c.runtime}))
	}
	if c.detail || r.ExitCode >= 0 {
		return &actionResult{r, &r.ExitCode}
	}
	return &actionResult{Result: r}
}

// action has no state if it has never run, except in detail.
type action struct {
	units.Action
	State *actionResult `json:"state,omitempty"`
}

func (c *call) action(a units.Action) action {
	if !c.detail && a.State.Run == 0 {
		return action{Action: a}
	}
	return action{a, c.result(a.State)}
}

// healthReport has a verdict only where there is a probe to give it, except in detail.
type healthReport struct {
	units.HealthReport
	Health health `json:"health"`
}

type health struct {
	assess.Health
	Ready *bool `json:"ready,omitempty"`
	Alive *bool `json:"alive,omitempty"`
}

func (c *call) health(r units.HealthReport) healthReport {
	h := health{Health: r.Health}
	if c.detail || h.Observed && h.Readiness.Configured {
		h.Ready = &r.Health.Ready
	}
	if c.detail || h.Observed && h.Liveness.Configured {
		h.Alive = &r.Health.Alive
	}
	return healthReport{r, h}
}
