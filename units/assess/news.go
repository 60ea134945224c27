package assess

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"kranz/translate"
	"kranz/units/lists"
	"kranz/units/plan"
	"kranz/units/record"
	"kranz/units/words"
)

// This file decides what to tell someone who is told each thing once, such as a coding agent.

// Told holds digests of a service's troubles: those that a subscriber has
// been told of, and those that it was reminded of as it was about to stop.
type Told struct {
	Troubles []string `json:"troubles,omitempty"`
	Reminded []string `json:"reminded,omitempty"`
	Down     bool     `json:"down,omitempty"`
}

// Update is what there is to tell of a service, and what has been told after that.
type Update struct {
	Told Told
	// IsNews says that it has a new trouble, or is no longer down.
	IsNews bool
	// NewError is the index in Judgement.Standing of the first new trouble, and negative if that is no error.
	NewError int
}

// Update compares a service with what has been told. A subscriber that is
// about to stop work is told only of what is broken, and of that once more.
func (before Told) Update(a Assessment, aboutToStop bool) Update {
	troubles := lists.Map(a.Troubles(), translate.Digest)
	// While it is on its way somewhere, a trouble is neither over nor new.
	undecided := a.Changing() && len(troubles) == 0
	if undecided || aboutToStop && a.Code.Verdict != Broken {
		return Update{Told: before, NewError: -1}
	}
	now := Told{Troubles: troubles, Reminded: before.Reminded, Down: a.Down()}
	known := before.Troubles
	if aboutToStop {
		known = before.Reminded
		now.Reminded = troubles
	}
	firstNew := slices.IndexFunc(troubles, func(trouble string) bool { return !slices.Contains(known, trouble) })
	isBack := before.Down && len(before.Troubles) > 0 && a.Phase.Usable()
	firstError := len(troubles) - len(a.Code.Standing()) // the errors come last
	return Update{Told: now, IsNews: firstNew >= 0 || isBack, NewError: firstNew - firstError}
}

// Incident is a new trouble of a service, or the end of its being down.
type Incident struct {
	Service string
	// Summary reads after the service's name.
	Summary string
	// Quote is one line of what the service printed or answered, if there is one.
	Quote    string
	Severity Severity
}

// IncidentFacts is what there is to quote of a service.
type IncidentFacts struct {
	// NewError is as in Update.
	NewError int
	// BadRun is its last run that has a cause, if it has EndedBadly.
	BadRun     *Crash
	ProbeError string
}

// EndedBadly reports whether the end of one of its runs is a service's trouble.
func EndedBadly(r *record.Record, a Assessment, now time.Time) bool {
	return a.InTrouble() && (r.Cause() != nil || r.Looping() || r.CrashedLately(now))
}

// IncidentOf words how a service is doing.
func IncidentOf(s *plan.Service, a Assessment, facts IncidentFacts) Incident {
	i := Incident{Service: s.Name(), Summary: a.Sentence(), Severity: a.Severity}
	errs := a.Code.Standing()
	switch run := facts.BadRun; {
	case facts.NewError >= 0 && a.Phase == record.PhaseReady:
		i.Summary = "is ready, and has printed an error"
		if count := errs[facts.NewError].Count; count > 1 {
			i.Summary = "is ready, and has printed " + words.Count(count, "error")
		}
		if word := a.Code.ErrorWord(); word != "" {
			i.Summary += " (" + word + ")"
		}
		i.Quote = errs[facts.NewError].Headline()
	case run != nil:
		if s.Record.Cause() == nil && !s.Record.Looping() {
			i.Summary = run.Message + " and was restarted"
		}
		i.Quote = run.Error
		for _, line := range slices.Backward(run.LastLines) {
			i.Quote = cmp.Or(i.Quote, strings.TrimSpace(line))
		}
	case len(errs) > 0:
		i.Quote = errs[max(facts.NewError, 0)].Headline()
	default:
		i.Quote = facts.ProbeError
	}
	return i
}
