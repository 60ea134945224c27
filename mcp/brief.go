package mcp

import (
	"slices"
	"time"

	"kranz/units"
	"kranz/units/assess"
	"kranz/units/lists"
	"kranz/units/logs"
	"kranz/units/plan"
	"kranz/units/record"
	"kranz/units/report"
)

// This file has the shapes that an answer has unless its call asks for detail.
// They leave out what says nothing, and what would mislead.

// service is a briefService, or with detail a report.Service.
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

// briefState has its own fields only where they apply.
type briefState struct {
	report.ServiceState
	ReadyBy  record.ReadyBy `json:"ready_by,omitempty"`
	ExitCode *int           `json:"exit_code,omitempty"`
}

func briefStateOf(s report.ServiceState) briefState {
	brief := briefState{ServiceState: s}
	brief.StartedAt, brief.ReadyAt, brief.FinishedAt = time.Time{}, time.Time{}, time.Time{}
	// The phase and the cause say these too.
	brief.Completed, brief.ExitError = false, ""
	if s.ErrorCount == 0 {
		brief.Verdict = ""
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
func (c *call) services(all []report.Service) []service {
	if whole := lists.Map(all, func(s report.Service) service { return s }); c.detail && fits(c, whole) {
		return fit(c, whole, "services")
	}
	if c.detail {
		c.warnf("the services are too large to show in detail; select fewer")
	}
	if listed := lists.Map(all, briefServiceOf); fits(c, listed) {
		return fit(c, listed, "services")
	}
	troubled := func(s report.Service) bool { return s.Assessment.Urgency() > 0 }
	all = slices.Concat(lists.Filter(all, troubled), slices.DeleteFunc(slices.Clone(all), troubled))
	return fit(c, lists.Map(all, briefServiceOf), "services, those in trouble first,")
}

func briefServiceOf(s report.Service) service {
	brief := briefService{
		Name: s.Name, State: briefStateOf(s.State), DeclaredPorts: s.DeclaredPorts, DetectedPorts: s.DetectedPorts,
		URL: s.URL, ProbeError: s.Health.Problem(), StartedBy: s.StartedBy, ExpiresAt: s.ExpiresAt,
	}
	if s.PendingRestart() {
		brief.ReloadState = s.ReloadState
	}
	return brief
}

// awaited gives one of the services of a failed wait.
func (c *call) awaited(s units.Awaited) service {
	if c.detail {
		return s
	}
	return briefService{Name: s.Name, State: briefStateOf(s.State), ProbeError: s.Health.Problem()}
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
	return briefPlan{p.Verb, fitHalf(c, p.Targets, "targets"), clip(p.CommandPreview, leastLine), fitHalf(c, p.Reasons, "reasons")}
}

// change is a briefChange, or with detail a record.Change.
type change any

// briefChange has its subject, its outcome and any cause in the summary.
type briefChange struct {
	At      time.Time `json:"at"`
	Run     int       `json:"run,omitempty"`
	Summary string    `json:"summary"`
}

func (c *call) change(whole record.Change) change {
	if c.detail {
		return whole
	}
	return briefChange{whole.At.Truncate(time.Second), whole.Run, whole.Summary}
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
	report.Action
	State *actionResult `json:"state,omitempty"`
}

func (c *call) action(a report.Action) action {
	if !c.detail && a.State.Run == 0 {
		return action{Action: a}
	}
	return action{a, c.result(a.State)}
}

// healthReport has a verdict only where there is a probe to give it, except in detail.
type healthReport struct {
	report.HealthReport
	Health health `json:"health"`
}

type health struct {
	assess.Health
	Ready *bool `json:"ready,omitempty"`
	Alive *bool `json:"alive,omitempty"`
}

func (c *call) health(r report.HealthReport) healthReport {
	ready, alive := r.Health.Probed()
	if c.detail {
		ready, alive = &r.Health.Ready, &r.Health.Alive
	}
	return healthReport{r, health{r.Health, ready, alive}}
}
