package assess

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"kranz/units/fault"
	"kranz/units/output/diagnose"
	"kranz/units/record"
)

// Text says it for a person. The services with nothing to tell share a line: the clean ones, and those that have missed the same edit.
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

	var clean []string
	missed := map[string][]string{} // the services, by the file that they have not loaded
	for _, s := range c.Services {
		switch {
		case s.Problem != "" || len(s.Errors) > 0 || s.Verdict == Unconfirmed || s.Verdict == Broken:
			text.checked(s)
		case s.Verdict == Clean:
			clean = append(clean, s.Service)
		default:
			missed[s.Unloaded] = append(missed[s.Unloaded], s.Service)
		}
	}
	if len(clean) > 0 {
		text.add("", Phrase{Text: "Loaded with no error", Tone: record.PhaseReady}, Phrase{Text: ": " + fault.List(clean) + "."})
	}
	for _, file := range slices.Sorted(maps.Keys(missed)) {
		unmoved := missed[file]
		restart := fault.Try(fault.Restart, "SERVICE")
		if len(unmoved) == 1 {
			restart.Targets = unmoved
		}
		text.add("", Phrase{Text: fmt.Sprintf("Not reloaded since %s changed: %s.", file, fault.List(unmoved))},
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
