package assess

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"kranz/units/output/diagnose"
	"kranz/units/record"
)

const (
	// NoticeTime is how long after an edit a service may take to show a first sign of it. Some poll each second.
	NoticeTime = 1250 * time.Millisecond
	// ReactionTime is how long after an edit output still counts as a reaction to it.
	ReactionTime = 2 * time.Second
	// sameRequest is how close an error and a failed request must be for the one to explain the other.
	sameRequest = 500 * time.Millisecond
	// stopTime is how long after a stop was asked for an error is taken to be caused by it, as Python's KeyboardInterrupt is.
	stopTime    = 500 * time.Millisecond
	maxErrors   = 20
	maxUnloaded = 8
)

// Event is something that has happened to a service or its files, at a time.
type Event struct {
	At   time.Time
	What any
}

// What can happen.
type (
	// Started is the beginning of a run.
	Started struct {
		Run    int
		Reason record.Reason
	}
	// Stopping says that the run has been asked to end.
	Stopping struct{}
	// Booted says that the run has become ready, or has ended. It comes again if the run listens only later.
	Booted struct {
		Run              int
		Ready, Listening bool
	}
	// Edited is a change to one of the service's files.
	Edited struct {
		File string    `json:"file"`
		At   time.Time `json:"at"`
	}
	// OwnFile says that a file is written by a service, so that its change was no edit after all.
	OwnFile struct{ File string }
	// Modified gives the time of the last change to a file that an error names.
	Modified struct{ File string }
	// Reacted is a line that is no access line, by its ShapeOf.
	Reacted struct{ Shape string }
	// Settled says that the service has gone quiet after an edit.
	Settled struct{ Outcome }
	// Erred is an error in a run's output.
	Erred struct {
		Run     int
		Problem diagnose.Problem
	}
	// Unfinished takes back one Erred with this key, whose lines have gone on. A new one has them all.
	Unfinished struct{ Key string }
	// Requesting says that kranz is about to make a request, or to run a command that may.
	Requesting struct{}
	// Answered is a request that has been served. Began is set if kranz itself made it.
	Answered struct {
		Request
		Began time.Time
	}
	// Dismissed says that a person has cleared the errors.
	Dismissed struct{}
)

// Replay returns the evidence after some events, in the order of their times, and what history should keep of them.
func Replay(before Evidence, events []Event) (Evidence, []record.Change) {
	e := &replay{Evidence: before}
	e.Errors = slices.Clone(e.Errors)
	e.Unloaded = slices.Clone(e.Unloaded)
	e.Routine = Routine{}
	maps.Copy(e.Routine, before.Routine)
	for _, event := range slices.SortedStableFunc(slices.Values(events), func(a, b Event) int { return a.At.Compare(b.At) }) {
		e.now = event.At
		switch what := event.What.(type) {
		case Started:
			e.started(what)
		case Stopping:
			e.StoppingAt = e.now
		case Booted:
			if what.Run == e.Load.Run && e.Load.File == "" {
				e.endLoad(Outcome{Listening: what.Listening, Reopened: what.Listening, Ready: what.Ready})
			}
		case Edited:
			e.edited(what)
		case OwnFile:
			e.Unloaded = slices.DeleteFunc(e.Unloaded, func(edit Edited) bool { return edit.File == what.File })
		case Modified:
			e.markChanged(func(err Error) bool { return slices.Contains(err.Files, what.File) })
		case Reacted:
			e.printed(what.Shape)
		case Settled:
			e.settled(what.Outcome)
		case Erred:
			e.erred(what)
		case Unfinished:
			e.takeBack(what.Key)
		case Requesting:
			e.RequestedSince = true
		case Answered:
			e.answered(what)
		case Dismissed:
			e.Errors = nil
		}
	}
	if len(e.Errors) == 0 {
		e.Omitted = 0
	}
	return e.Evidence, e.changes
}

type replay struct {
	Evidence
	now     time.Time
	changes []record.Change
}

func (e *replay) forget(gone func(Error) bool) { e.Errors = slices.DeleteFunc(e.Errors, gone) }

func (e *replay) forgetNotes() {
	e.forget(func(err Error) bool { return e.verdictOn(err, e.now) == Note })
}

func (e *replay) started(s Started) {
	if s.Run <= e.Load.Run {
		return
	}
	edited := len(e.Unloaded) > 0 || e.Reloading()
	e.beginLoad(Load{Run: s.Run, Began: e.now, Retry: s.Reason == record.Automatic && !edited})
	e.HasListened = false
	e.StoppingAt = time.Time{}
	e.Routine = Routine{}
	e.forget(Error.unattributed)
	for i, err := range e.Errors {
		// An error that has not kept the service from becoming ready may be a job's, which a boot does not run again.
		e.Errors[i].OfLoad = err.OfLoad && !err.Left.Ready
		// What was mended may be in no file, as when a database is back.
		e.Errors[i].Superseded = err.Superseded || s.Reason.Asked()
	}
}

func (e *replay) beginLoad(load Load) {
	e.forgetNotes()
	left := *cmp.Or(e.Load.Outcome, &Outcome{Listening: e.HasListened})
	for i, err := range e.Errors {
		if err.ofLatestLoad() || err.OfLoad && left.Ready {
			e.Errors[i].Superseded = true
			e.Errors[i].Left = left
		}
		if load.File != "" && slices.ContainsFunc(e.Unloaded, func(edit Edited) bool { return edit.File == err.Edit }) {
			e.Errors[i].Changed = true
		}
	}
	e.Load = load
	e.Unloaded = nil
}

func (e *replay) edited(edit Edited) {
	if edit.At.Before(e.Load.Began) {
		return // the load has read it
	}
	e.forgetNotes()
	e.markChanged(func(err Error) bool { return len(err.Files) == 0 })
	e.RequestedSince = false
	e.Unloaded = append(e.Unloaded[max(len(e.Unloaded)+1-maxUnloaded, 0):], edit)
}

func (e *replay) markChanged(concerned func(Error) bool) {
	for i, err := range e.Errors {
		e.Errors[i].Changed = err.Changed || concerned(err) && e.now.After(err.Saved)
	}
}

// printed takes a line for routine, or for a reaction to an edit. A worker that is at its jobs may
// print anything, so there only a line of its boot counts.
func (e *replay) printed(shape string) {
	booting := e.Load.File == "" && e.inLoad()
	edit, follows := e.awaitedEdit()
	switch {
	case e.Routine.has(shape, e.now), !follows && (booting || !e.inLoad()):
		e.Routine.add(shape, e.now, booting)
	case follows && (e.HasListened || e.Routine[shape].ofBoot || e.Routine.silent(e.Load.Began, e.now)):
		e.reload(edit)
	}
}

// inLoad reports whether what the service prints now belongs to its latest load.
func (e *replay) inLoad() bool { return e.Load.Outcome == nil || e.now.Sub(e.Load.Began) < NoticeTime }

// awaitedEdit returns the last edit that is not loaded, and whether output may now be a reaction to it.
func (e *replay) awaitedEdit() (Edited, bool) {
	if len(e.Unloaded) == 0 {
		return Edited{}, false
	}
	edit := e.Unloaded[len(e.Unloaded)-1]
	return edit, !e.RequestedSince && e.now.Sub(edit.At) <= ReactionTime
}

func (e *replay) reload(edit Edited) {
	e.beginLoad(Load{Run: e.Load.Run, Began: edit.At, File: edit.File})
}

func (e *replay) settled(outcome Outcome) {
	if outcome.Reopened && len(e.Unloaded) > 0 {
		e.reload(e.Unloaded[len(e.Unloaded)-1])
	}
	if e.StillBusy() {
		outcome.Reopened = outcome.Reopened || e.Load.Outcome.Reopened
		e.endLoad(outcome)
	}
	if !e.Reloading() {
		return
	}
	e.endLoad(outcome)
	verdict := e.Judge(e.now).Verdict
	e.changes = append(e.changes, record.Change{
		At: e.now, Kind: record.ServiceReload, Run: e.Load.Run, File: e.Load.File, To: string(verdict),
		Summary: fmt.Sprintf("reloaded after %s changed: %s", e.Load.File, verdict),
	})
}

// endLoad settles the errors of earlier loads. They give way to one of this load, and are
// mended if there is reason to think that the program has read the mend.
func (e *replay) endLoad(outcome Outcome) {
	e.Load.Outcome = &outcome
	e.HasListened = e.HasListened || outcome.Listening
	mended := func(err Error) bool { return err.ofEarlierLoad() && (err.Changed || e.Load.gotFurtherThan(err.Left)) }
	if e.loadIsBroken() || !outcome.StillBusy && slices.ContainsFunc(e.Errors, mended) {
		e.forget(Error.ofEarlierLoad)
	}
}

// gotFurtherThan reports whether a load that is over has opened a port where an earlier one did not.
// A boot opens a new one in any case, so there the earlier load must have left none.
func (l Load) gotFurtherThan(earlier Outcome) bool {
	if l.File == "" {
		return l.Outcome.Listening && !earlier.Listening && !l.Retry
	}
	return l.Outcome.Reopened && !earlier.Reopened
}

func (e *replay) loadIsBroken() bool {
	return slices.ContainsFunc(e.Errors, func(err Error) bool {
		return err.ofLatestLoad() && e.verdictOn(err, e.now) == Broken
	})
}

func (e *replay) erred(event Erred) {
	if event.Run < e.Load.Run || e.now.Before(e.StoppingAt.Add(stopTime)) {
		return // the last words of a run that has been replaced, or told to stop
	}
	if edit, follows := e.awaitedEdit(); follows {
		e.reload(edit)
	}
	p := event.Problem
	err := Error{Problem: p, Key: p.Key, Files: p.Files, Saved: e.now}

	// Some servers log the request first and its error after.
	follows := func(other Error) bool { return other.OnlyStatus && e.now.Sub(other.Problem.LastAt) < sameRequest }
	if at := slices.IndexFunc(e.Errors, follows); at >= 0 {
		err.Request = e.Errors[at].Request
		e.Errors = slices.Delete(e.Errors, at, at+1)
	}
	if e.inLoad() && !err.Request.Failed() || e.loadIsBroken() {
		err.OfLoad = true
		err.Saved = e.Load.Began
		err.Edit = e.Load.File
	}
	e.add(err)
}

func (e *replay) takeBack(key string) {
	if at := slices.IndexFunc(e.Errors, func(err Error) bool { return err.Key == key }); at >= 0 {
		e.Errors[at].Problem.Count--
		e.forget(func(err Error) bool { return err.Key == key && err.Problem.Count == 0 })
	}
}

// add counts a repeat, or takes a new error in place of those that it makes obsolete.
func (e *replay) add(err Error) {
	at := slices.IndexFunc(e.Errors, func(old Error) bool { return old.Key == err.Key })
	repeat := at >= 0 && !e.Errors[at].Changed && !e.Errors[at].Superseded
	err.Recurred = at >= 0 && (e.Errors[at].Changed || e.Errors[at].Recurred)
	if repeat {
		old := e.Errors[at]
		err.Problem.Count += old.Problem.Count
		err.Problem.FirstAt = old.Problem.FirstAt
		err.Request = cmp.Or(err.Request, old.Request)
		err.OfLoad = err.OfLoad || old.OfLoad
	}
	if repeat && err.OfLoad {
		e.Errors[at] = err
		return
	}
	breaksLoad := err.OfLoad && len(err.Files) > 0
	e.forget(func(old Error) bool {
		sameFile := slices.ContainsFunc(old.Files, func(file string) bool { return slices.Contains(err.Files, file) })
		// Nothing can show an error with no request to be mended, so it gives way to the next in its file.
		givesWay := sameFile && old.Request.Path == "" && (!old.OfLoad && old.Changed || old.Superseded)
		return old.Key == err.Key || givesWay || breaksLoad && old.ofEarlierLoad()
	})
	e.Errors = append(e.Errors, err)
	if len(e.Errors) > maxErrors {
		e.dropLeastUseful()
	} else if !repeat && !err.OnlyStatus {
		e.changes = append(e.changes, record.Change{
			At: e.now, Kind: record.ServiceError, Run: e.Load.Run, File: err.Problem.Location, To: "error",
			Summary: "new error: " + err.Problem.Headline(),
		})
	}
}

func (e *replay) dropLeastUseful() {
	at := slices.IndexFunc(e.Errors, func(err Error) bool { return e.verdictOn(err, e.now) == Note })
	if at < 0 {
		at = slices.IndexFunc(e.Errors, func(err Error) bool { return !err.OfLoad })
	}
	if at < 0 {
		at = len(e.Errors) - 1
	}
	e.Omitted += e.Errors[at].Problem.Count
	e.Errors = slices.Delete(e.Errors, at, at+1)
}

func (e *replay) answered(a Answered) {
	if a.Path == "" {
		return // a command, whose errors speak for themselves
	}
	// kranz's own request explains whatever was printed while it ran, since a lazy compiler may print an error and answer 200.
	from := cmp.Or(a.Began, e.now.Add(-sameRequest))
	caused := func(err Error) bool { return !err.Problem.LastAt.Before(from) && (a.Failed() || !a.Began.IsZero()) }
	same := func(err Error) bool { return err.Request.Method == a.Method && err.Request.Path == a.Path }

	if !a.Failed() {
		// A good status says nothing of an error that came with one. That takes a change, and then a request that prints no error.
		mended := func(err Error) bool {
			return same(err) && !caused(err) && !err.ofLatestLoad() && (err.Request.Failed() || !a.Began.IsZero() && (err.Changed || err.Superseded))
		}
		if slices.ContainsFunc(e.Errors, func(err Error) bool { return mended(err) && (err.Changed || err.Recurred) }) {
			e.Unloaded = nil
		}
		e.forget(mended)
	}

	e.forget(func(err Error) bool { return same(err) && !caused(err) && err.Changed && !err.OfLoad && a.Failed() })
	explained := false
	standing := slices.ContainsFunc(e.Errors, func(err Error) bool {
		return err.ofLatestLoad() && len(err.Files) > 0 && err.Problem.FirstAt.Before(from)
	})
	for i, err := range e.Errors {
		if caused(err) && (!err.OnlyStatus || same(err) && !a.Began.IsZero()) {
			explained = true
			e.Errors[i].Request = a.Request
			// A handler that raises during a load says nothing of the load.
			e.Errors[i].OfLoad = err.OfLoad && standing
		}
	}
	// With no answer at all, the state of its port says more.
	if a.Status >= 500 && !explained {
		line := fmt.Sprintf("%s %s %d", a.Method, a.Path, a.Status)
		p := diagnose.Problem{Summary: line, Count: 1, FirstAt: e.now, LastAt: e.now, Lines: []string{line}}
		e.add(Error{Problem: p, Key: line, Request: a.Request, OnlyStatus: true, OfLoad: standing, Saved: e.now})
	}
}

// Concerns reports whether an edit of a file is one of the service that runs in dir, among services that run in dirs.
// It is, unless the file is in another's directory that is closer to it. All paths are relative to the checkout.
func Concerns(file, dir string, dirs []string) bool {
	depth := func(dir string) int {
		if dir != "." && strings.HasPrefix(file, dir+"/") {
			return len(dir)
		}
		return 0
	}
	return depth(dir) > 0 || !slices.ContainsFunc(dirs, func(other string) bool { return depth(other) > 0 })
}
