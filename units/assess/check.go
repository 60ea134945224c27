package assess

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"kranz/units/fault"
	"kranz/units/output/diagnose"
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
	// Unloaded is the latest file whose edit it has not reacted to.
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
	c.OK = len(c.Services) > 0 && len(c.Others) == 0 && (c.Command == nil || c.Command.ExitCode == 0) &&
		!slices.ContainsFunc(c.Requests, CheckedRequest.Failed) &&
		!slices.ContainsFunc(c.Services, func(s CheckedService) bool { return s.Verdict == Broken || s.Unready })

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

// Text says it for a person. The services with nothing to tell share a line for each verdict.
func (c *Checked) Text(now time.Time) []Line {
	text := page{now: now}
	for _, r := range c.Requests {
		outcome := Phrase{Text: fmt.Sprint(r.Status), Tone: record.PhaseReady}
		if r.Status == 0 {
			outcome.Text = r.Error
		}
		if r.Failed() {
			outcome.Tone = record.PhaseFailed
		}
		text.add("", Phrase{Text: fmt.Sprintf("GET %s of %s: ", r.Path, r.Service)}, outcome)
		text.printed(r.Printed)
	}
	if c.Command != nil && (c.Command.ExitCode != 0 || len(c.Command.Printed) > 0) {
		text.add("", Phrase{Text: fmt.Sprintf("The command exited with code %d.", c.Command.ExitCode)})
		text.printed(c.Command.Printed)
	}

	var clean, unmoved []string
	for _, s := range c.Services {
		switch {
		case s.Problem != "" || len(s.Errors) > 0 || s.Verdict == Unconfirmed || s.Verdict == Broken:
			text.checked(s)
		case s.Verdict == Clean:
			clean = append(clean, s.Service)
		default:
			unmoved = append(unmoved, s.Service)
		}
	}
	if len(clean) > 0 {
		text.add("", Phrase{Text: "Loaded with no error", Tone: record.PhaseReady}, Phrase{Text: ": " + fault.List(clean) + "."})
	}
	if len(unmoved) > 0 {
		first := c.Services[slices.IndexFunc(c.Services, func(s CheckedService) bool { return s.Service == unmoved[0] })]
		restart := fault.Try(fault.Restart, "SERVICE")
		if len(unmoved) == 1 {
			restart.Targets = unmoved
		}
		text.add("", Phrase{Text: fmt.Sprintf("Not reloaded since %s changed: %s.", first.Unloaded, fault.List(unmoved))},
			Phrase{Text: fmt.Sprintf(" If it needs that file, %v.", restart), Muted: true})
	}
	return append(text.lines, Text(c.Others, "", now)...)
}

func (t *page) checked(s CheckedService) {
	tone := record.PhaseStarting
	if s.Verdict == Broken {
		tone = record.PhaseFailed
	}
	rest := ""
	if s.Problem != "" {
		rest = "; it " + s.Problem
	}
	t.add("", Phrase{Text: s.Service + ": "}, Phrase{Text: strings.ReplaceAll(string(s.Verdict), "_", " "), Tone: tone}, Phrase{Text: rest})
	t.errors(s.Errors)
	t.quote(s.LastLines)
	if !s.Hint.IsZero() {
		t.say("%s", s.Hint.String())
	}
}

func (t *page) errors(errs []diagnose.Problem) {
	for _, p := range errs {
		t.add("  ", problemHeadline(p, t.now)...)
		if len(p.Lines) > 1 {
			t.quote(p.Lines)
		}
	}
}

func (t *page) printed(all []Printed) {
	for _, p := range all {
		t.say("%s printed meanwhile:", p.Service)
		t.errors(p.Errors)
		t.quote(p.Lines)
	}
}

// PrintedText says for a person what services have printed during a command.
func PrintedText(all []Printed, now time.Time) []Line {
	text := page{now: now}
	text.printed(all)
	return text.lines
}
