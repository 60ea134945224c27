package assess

import (
	"slices"

	"kranz/units/fault"
	"kranz/units/output/diagnose"
	"kranz/units/plan"
	"kranz/units/record"
)

// Checked is the answer to "did my edit work?".
type Checked struct {
	OK       bool             `json:"ok"`
	Services []CheckedService `json:"services"`
	Requests []CheckedRequest `json:"requests,omitempty"`
	Command  *CheckedCommand  `json:"command,omitempty"`
	// Others is what is wrong beside the services, such as a configuration that does not load.
	Others []Explanation `json:"others,omitempty"`
}

// CheckedService is the verdict on one service.
type CheckedService struct {
	Service string       `json:"service"`
	Verdict Verdict      `json:"verdict"`
	Phase   record.Phase `json:"phase"`
	// Problem reads after the service's name, and is set if it is not ready or something is wrong around it.
	Problem string `json:"problem,omitempty"`
	// Unready says that it should be up, and is not ready.
	Unready bool `json:"-"`
	// Unloaded is a file whose edit it has not reacted to.
	Unloaded  string             `json:"unloaded,omitempty"`
	Errors    []diagnose.Problem `json:"errors,omitempty"`
	LastLines []string           `json:"last_lines,omitempty"`
	Hint      fault.Text         `json:"hint,omitzero"`
}

// CheckedRequest is a GET that a check has made. It has a Status or an Error.
type CheckedRequest struct {
	Service string    `json:"service"`
	Path    string    `json:"path"`
	Status  int       `json:"status,omitempty"`
	Error   string    `json:"error,omitempty"`
	Printed []Printed `json:"printed,omitempty"`
}

// Failed reports whether the server was to blame for the answer.
func (r CheckedRequest) Failed() bool { return Request{Path: r.Path, Status: r.Status}.Failed() }

// CheckedCommand is a command that a check has run.
type CheckedCommand struct {
	ExitCode int       `json:"exit_code"`
	Printed  []Printed `json:"printed,omitempty"`
}

// Printed is what a service has printed during a request or a command: its errors or, for want of any, its lines.
type Printed struct {
	Service string             `json:"service"`
	Errors  []diagnose.Problem `json:"errors,omitempty"`
	Lines   []string           `json:"lines,omitempty"`
}

// Conclude sets OK, and leaves the lines of each error only where it comes first, under its service.
func (c *Checked) Conclude() {
	commandFailed := c.Command != nil && c.Command.ExitCode != 0
	requestFailed := slices.ContainsFunc(c.Requests, CheckedRequest.Failed)
	serviceFailed := slices.ContainsFunc(c.Services, func(s CheckedService) bool { return s.Verdict == Broken || s.Unready })
	c.OK = len(c.Services) > 0 && len(c.Others) == 0 && !commandFailed && !requestFailed && !serviceFailed

	shown := map[string]bool{}
	showOnce := func(service string, errs []diagnose.Problem) {
		for i, p := range errs {
			if shown[service+" "+p.Key] {
				errs[i].Lines = []string{}
				errs[i].OmittedLines = 0
			}
			shown[service+" "+p.Key] = true
		}
	}
	for _, s := range c.Services {
		showOnce(s.Service, s.Errors)
	}
	for _, printed := range c.AllPrinted() {
		showOnce(printed.Service, printed.Errors)
	}
}

// AllPrinted returns what was printed during the requests and the command.
func (c *Checked) AllPrinted() (all []Printed) {
	for _, r := range c.Requests {
		all = append(all, r.Printed...)
	}
	if c.Command != nil {
		all = append(all, c.Command.Printed...)
	}
	return all
}

// CountsInCheck reports whether a service that the selectors cover gets a verdict. What is stopped
// or has done its work loads no code, so it counts only if it is asked about or out of date.
func CountsInCheck(s *plan.Service, outOfDate bool, selectors []string) bool {
	if s.Active() || s.Record.Cause() != nil || outOfDate || slices.Contains(selectors, s.Name()) {
		return true
	}
	// A tag asks about those of its services that should be up.
	return len(selectors) > 0 && !s.Record.Phase().Usable() && !s.Configured.Disabled
}

// CheckFacts is what a check has found out about a service, beyond its Assessment.
type CheckFacts struct {
	// Checked names all the services that the check is about.
	Checked []string
	// Explanation must be set if the service NeedsExplaining.
	Explanation Explanation
	// ProbeFailure is the error of a probe that has just been tried, or "".
	ProbeFailure string
	// Reloading says that the wait for its reload was cut short.
	Reloading bool
}

// CheckService draws a check's verdict on one service.
func CheckService(s *plan.Service, a Assessment, facts CheckFacts) CheckedService {
	checked := CheckedService{
		Service: s.Name(), Verdict: a.Code.Verdict, Phase: a.Phase, Unready: !a.Phase.Usable(),
		Unloaded: a.Code.Unloaded, Errors: a.Code.Errors, Hint: CodeStep(s, a.Code),
	}
	switch {
	case a.NeedsExplaining():
		checked.explain(a, facts)
	case facts.ProbeFailure != "":
		checked.Verdict = Broken
		checked.Problem = "does not answer now: " + facts.ProbeFailure
		if len(checked.Errors) == 0 {
			checked.Hint = fault.Textf("%v has its output.", fault.Try(fault.Logs, s.Name()))
		}
	case s.Record.Debugging():
		checked.Problem = a.Sentence()
	case !s.Record.Live():
		checked.Problem = a.Sentence()
		checked.Hint = fault.Text{}
	}
	if facts.Reloading {
		checked.Unready = true
		checked.Problem = "may still be reloading"
		checked.Hint = fault.Textf("%v asks again.", fault.Try(fault.Check, s.Name()))
		if checked.Verdict != Broken {
			checked.Verdict = Unconfirmed
		}
	}
	return checked
}

func (checked *CheckedService) explain(a Assessment, facts CheckFacts) {
	e := facts.Explanation
	isRootCause := len(e.Chain) == 1
	checked.Problem = a.Sentence()
	if e.ProbeError != "" && isRootCause {
		checked.Problem += " (" + e.ProbeError + ")"
	}
	// A root cause is told once, under its own name.
	toldElsewhere := !isRootCause && slices.Contains(facts.Checked, e.Root().Service)
	if len(checked.Errors) == 0 && !toldElsewhere {
		checked.Errors = e.Errors
		if len(e.Errors) == 0 { // else they would say the same
			checked.LastLines = e.LastLines
		}
	}
	// An error whose files are still as they were is the thing to mend, and CodeStep has said so.
	errorStands := len(a.Code.Errors) > 0 && a.Code.Verdict == Broken && !a.Code.Lead.Changed
	if !isRootCause || !errorStands {
		checked.Hint = e.Hint
	}
}
