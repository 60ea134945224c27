package assess

import (
	"slices"
	"time"

	"kranz/translate"
	"kranz/units/fault"
	"kranz/units/output/diagnose"
	"kranz/units/plan"
	"kranz/units/record"
)

// Explanation says why one service is not well.
type Explanation struct {
	Service string       `json:"service"`
	Phase   record.Phase `json:"phase"`
	// Verdict is that on its code.
	Verdict Verdict `json:"verdict,omitempty"`
	// Chain leads from the service to the root cause.
	Chain      []Link `json:"chain"`
	ProbeError string `json:"probe_error,omitempty"`
	// LastLines are from the run named by LastLinesOf, as TARGET#N.
	LastLines   []string `json:"last_lines"`
	LastLinesOf string   `json:"last_lines_of,omitempty"`
	// Crashes are those of the root cause in the last minute that a restart policy has dealt with, oldest first.
	Crashes []Crash `json:"crashes,omitempty"`
	// Errors are those in the output of the service's live run, and then
	// the last of the root cause's run, which name their Target and Run.
	Errors []diagnose.Problem `json:"errors,omitempty"`
	Hint   fault.Text         `json:"hint"`
}

// Link is one service in a chain of causes.
type Link struct {
	Service string       `json:"service"`
	Phase   record.Phase `json:"phase"`
	// Cause is nil for a service that has not failed, such as one that is still starting.
	Cause *record.Cause `json:"cause"`
	// Summary reads after the service's name, and is always set.
	Summary string `json:"summary"`
}

// Crash is a run that has ended badly.
type Crash struct {
	Run     int       `json:"run"`
	At      time.Time `json:"at"`
	Message string    `json:"message"`
	// Error is the summary of the error that it printed as it ended.
	Error     string   `json:"error,omitempty"`
	LastLines []string `json:"last_lines,omitempty"`
}

// ExplainOther is the explanation of something that is not a service, such as the monitor.
func ExplainOther(subject, summary string, hint fault.Text) Explanation {
	link := Link{Service: subject, Phase: record.PhaseUnknown, Summary: summary}
	return Explanation{Service: subject, Phase: link.Phase, Chain: []Link{link}, LastLines: []string{}, Hint: hint}
}

// ExplainErrors is the explanation of a service that has errors, and is otherwise well.
func ExplainErrors(service string, a Assessment, errs []diagnose.Problem, hint fault.Text) Explanation {
	link := Link{Service: service, Phase: a.Phase, Summary: "is " + string(a.Phase) + ", but has printed errors"}
	if word := a.Code.ErrorWord(); word != "" {
		link.Summary += ": " + word
	}
	return Explanation{Service: service, Phase: a.Phase, Verdict: a.Code.Verdict, Chain: []Link{link}, LastLines: []string{}, Errors: errs, Hint: hint}
}

// AddErrors puts the errors of the service's live run before those of the root cause.
func (e *Explanation) AddErrors(errs []diagnose.Problem) {
	e.Errors = slices.Concat(errs, slices.DeleteFunc(e.Errors, func(p diagnose.Problem) bool {
		return slices.ContainsFunc(errs, func(other diagnose.Problem) bool { return other.Key == p.Key })
	}))
}

// Root returns the end of the chain, where the trouble began.
func (e Explanation) Root() Link { return e.Chain[len(e.Chain)-1] }

// RunToQuote names the run whose output shows what went wrong with a service.
func RunToQuote(snap *plan.Snapshot, s *plan.Service) (name, key string, run int) {
	r := s.Record
	if cause := r.Cause(); cause != nil && cause.Type == record.PrerequisiteFailed {
		return cause.Action, translate.ActionKey(cause.Action), cause.ActionRun
	}
	if r.Pending() && r.Cause() == nil {
		key := translate.ActionKey(r.Request.Waiting)
		if prerequisite := snap.Records[key]; prerequisite != nil {
			return r.Request.Waiting, key, prerequisite.RunNumber()
		}
		return "", "", 0
	}
	if r.Phase() == record.PhaseStopped || r.Phase() == record.PhaseReady && len(r.Closed) == 0 {
		return "", "", 0
	}
	return s.Name(), s.Key(), r.RunNumber()
}
