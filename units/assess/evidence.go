package assess

import (
	"slices"
	"time"

	"kranz/units/output/diagnose"
)

// An error belongs to the code that was loaded when it was printed, and not to a window of time.
// This file has what is kept of a service's loads and errors, and rules.go how that changes.

// Verdict says whether the code of a service works, as it is saved now.
type Verdict string

// The verdicts.
const (
	// Broken has an error that nothing has mended, or is down.
	Broken Verdict = "broken"
	// Unconfirmed had an error, and its code has changed, but nothing has shown the error to be gone.
	Unconfirmed Verdict = "unconfirmed"
	// Clean has loaded with no error since the last edit.
	Clean Verdict = "clean"
	// NotReloaded has no error, and has shown no sign of noticing the last edit.
	NotReloaded Verdict = "not_reloaded"
	// Note is said of an error, never of a service: it cannot be laid to the user's code.
	Note Verdict = "note"
)

// fadeAfter is when an error that is not of the latest load becomes a note, and when a note is forgotten.
const fadeAfter = time.Hour

// Evidence is what a service has shown of its code.
type Evidence struct {
	// Load is the latest.
	Load Load `json:"load"`
	// Unloaded are the latest edits that it has not reacted to, oldest first.
	Unloaded []Edited `json:"unloaded,omitempty"`
	// RequestedSince says that kranz has made a request since then, so that output is no longer a reaction to them.
	RequestedSince bool `json:"requested_since,omitempty"`
	// Errors are those that are not mended, oldest first.
	Errors []Error `json:"errors,omitempty"`
	// HasListened says that a load of this run has left a port open.
	HasListened bool `json:"has_listened,omitempty"`
	// StoppingAt is when this run was asked to end, or zero.
	StoppingAt time.Time `json:"stopping_at,omitzero"`
	// Routine is kept in the monitor's memory alone.
	Routine Routine `json:"-"`
	// Omitted counts the errors that were dropped to make room for others.
	Omitted int `json:"omitted,omitempty"`
}

// Load is the time in which a service reads its code: its boot, or its reaction to an edit.
type Load struct {
	Run int `json:"run"`
	// Began is the time of the start, or of the edit. File is "" for a start.
	Began time.Time `json:"began"`
	File  string    `json:"file,omitempty"`
	// Retry says that a restart policy has begun it, with the same code as before.
	Retry bool `json:"retry,omitempty"`
	// Outcome is nil until the load is over.
	Outcome *Outcome `json:"outcome,omitempty"`
}

// Outcome is how a load has left a service.
type Outcome struct {
	// Listening says that it has a port open, and Reopened that this is not the socket of before.
	Listening bool `json:"listening,omitempty"`
	Reopened  bool `json:"reopened,omitempty"`
	// Ready says that it was a boot, and that the run became ready.
	Ready bool `json:"ready,omitempty"`
	// StillBusy says that kranz gave up waiting for it to go quiet.
	StillBusy bool `json:"still_busy,omitempty"`
}

// Error is one error with its repeats.
type Error struct {
	Problem diagnose.Problem `json:"problem"`
	// Key and Files are the Problem's, whose JSON is for users and leaves them out.
	Key   string   `json:"key"`
	Files []string `json:"files,omitempty"`
	// Request is the one that caused it, if that is known.
	Request Request `json:"request,omitzero"`
	// OnlyStatus says that the request's failure is all that is known.
	OnlyStatus bool `json:"only_status,omitempty"`
	// OfLoad says that it was printed in a load, or while an error of one stood.
	OfLoad bool `json:"of_load,omitempty"`
	// Edit is the file whose edit began its load. A failing test names only itself, and not what broke it.
	Edit string `json:"edit,omitempty"`
	// Recurred says that it came again after a change. The mend has failed, or a cache still holds the old code.
	Recurred bool `json:"recurred,omitempty"`
	// Saved is a time up to which every edit is in the code that printed it.
	Saved time.Time `json:"saved"`
	// Changed says that a file which it names has changed since, or any file if it names none, or that Edit has been reloaded.
	Changed bool `json:"changed,omitempty"`
	// Superseded says that the code has been loaded again since.
	Superseded bool `json:"superseded,omitempty"`
	// Left is how its load left the service, once another has followed. A later boot that became ready takes that place.
	Left Outcome `json:"left,omitzero"`
}

// ofLatestLoad reports whether the error is of the load that the service now runs by.
func (err Error) ofLatestLoad() bool { return err.OfLoad && !err.Superseded }

// ofEarlierLoad reports whether the error is of a load that another has followed.
func (err Error) ofEarlierLoad() bool { return err.OfLoad && err.Superseded }

// unattributed reports whether the error names no file of the checkout, and has failed no request.
func (err Error) unattributed() bool { return len(err.Files) == 0 && !err.Request.Failed() }

// Request is an HTTP request and its answer. Status is 0 if there was none.
type Request struct {
	Method string `json:"method"`
	Path   string `json:"path"`
	Status int    `json:"status"`
}

// Failed reports whether the server was to blame for the answer.
func (r Request) Failed() bool { return r.Path != "" && (r.Status == 0 || r.Status >= 500) }

// Reloading reports whether the service is in the midst of reacting to an edit.
func (e Evidence) Reloading() bool { return e.Load.File != "" && e.Load.Outcome == nil }

// StillBusy reports whether kranz has given up waiting for the latest load to end.
func (e Evidence) StillBusy() bool { return e.Load.Outcome != nil && e.Load.Outcome.StillBusy }

// Plain reports whether there is nothing to tell: the service is judged as one with no evidence.
func (e Evidence) Plain() bool {
	return len(e.Errors)+len(e.Unloaded) == 0 && !e.Reloading() && !e.StillBusy()
}

// verdictOn says what an error means for the service.
func (e Evidence) verdictOn(err Error, now time.Time) Verdict {
	current := err.ofLatestLoad()
	leftNoPort := e.Load.Outcome != nil && !e.Load.Outcome.Listening
	switch {
	case err.unattributed() && !err.Superseded && (!current || !leftNoPort):
		return Note
	case current, err.OfLoad && e.Load.Outcome == nil:
		return Broken
	case now.Sub(err.Problem.LastAt) > fadeAfter:
		return Note
	case err.Changed || err.Superseded:
		return Unconfirmed
	}
	return Broken
}

// Judgement is the verdict on a service's code, with the errors that stand.
type Judgement struct {
	Verdict Verdict
	// Errors have the gravest first. Each has its own verdict.
	Errors []diagnose.Problem
	// Lead is the first of them, or nil.
	Lead *Error
	// Unloaded is the latest file whose edit the service has not reacted to. One that Lead names goes before others.
	Unloaded string
	// Reloaded says that its latest load followed an edit, and StillBusy is as in Outcome.
	Reloaded  bool
	StillBusy bool
	// LostPort says that its latest load has left it with no port, where it had one.
	LostPort bool
	// Omitted is as in Evidence.
	Omitted int
}

// Judge draws the verdict.
func (e Evidence) Judge(now time.Time) Judgement {
	j := Judgement{Verdict: Clean, Reloaded: e.Load.File != "", Omitted: e.Omitted, StillBusy: e.StillBusy()}
	j.LostPort = e.HasListened && e.Load.Outcome != nil && !e.Load.Outcome.Listening
	if len(e.Unloaded) > 0 {
		j.Verdict = NotReloaded
		j.Unloaded = e.Unloaded[len(e.Unloaded)-1].File
	}
	if j.StillBusy {
		j.Verdict = Unconfirmed
	}
	for _, verdict := range []Verdict{Broken, Unconfirmed, Note} {
		for _, err := range e.inOrderOfUse() {
			if e.verdictOn(err, now) != verdict || verdict == Note && now.Sub(err.Problem.LastAt) > forgetAfter(err) {
				continue
			}
			if j.Lead == nil {
				j.Lead = &err
				if verdict != Note {
					j.Verdict = verdict
				}
			}
			j.Errors = append(j.Errors, err.shown(verdict))
		}
	}
	for _, edit := range e.Unloaded {
		if j.Lead != nil && slices.Contains(j.Lead.Files, edit.File) {
			j.Unloaded = edit.File
		}
	}
	return j
}

// forgetAfter gives an error that has faded its own hour as a note.
func forgetAfter(err Error) time.Duration {
	if err.unattributed() {
		return fadeAfter
	}
	return 2 * fadeAfter
}

// inOrderOfUse puts those of a load first and as they were printed, since later ones tend to
// follow from the first. Then come the others, the latest first, and last the bare statuses.
func (e Evidence) inOrderOfUse() []Error {
	var ofLoad, others, bare []Error
	for _, err := range e.Errors {
		switch {
		case err.OnlyStatus:
			bare = slices.Insert(bare, 0, err)
		case err.OfLoad:
			ofLoad = append(ofLoad, err)
		default:
			others = slices.Insert(others, 0, err)
		}
	}
	return slices.Concat(ofLoad, others, bare)
}

func (err Error) shown(verdict Verdict) diagnose.Problem {
	p := err.Problem
	p.Key = err.Key
	p.Verdict = string(verdict)
	if err.Request.Path != "" && !err.OnlyStatus {
		p.Request = err.Request.Method + " " + err.Request.Path
	}
	return p
}

// ErrorWord is the verdict if that is due to its errors, and otherwise "".
func (j Judgement) ErrorWord() string {
	if len(j.Errors) > 0 && (j.Verdict == Broken || j.Verdict == Unconfirmed) {
		return string(j.Verdict)
	}
	return ""
}

// Standing returns the errors but for those that may have been mended.
func (j Judgement) Standing() []diagnose.Problem {
	return slices.DeleteFunc(slices.Clone(j.Errors), func(p diagnose.Problem) bool { return Verdict(p.Verdict) == Unconfirmed })
}

// Label gives errors that were read from the journal the verdicts of those that stand.
func (j Judgement) Label(printed []diagnose.Problem) []diagnose.Problem {
	for i, p := range printed {
		if at := slices.IndexFunc(j.Errors, func(other diagnose.Problem) bool { return other.Key == p.Key }); at >= 0 {
			printed[i].Verdict = j.Errors[at].Verdict
		}
	}
	return printed
}

// Tally counts the errors that stand.
func (j Judgement) Tally() ErrorTally {
	var tally ErrorTally
	for _, p := range j.Errors {
		tally.ErrorCount += p.Count
		if p.LastAt.After(tally.LastErrorAt) {
			tally.LastErrorAt = p.LastAt
		}
	}
	return tally
}
