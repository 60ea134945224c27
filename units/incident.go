package units

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"kranz/translate"
	"kranz/units/assess"
	"kranz/units/live"
	"kranz/units/logs"
	"kranz/units/plan"
	"kranz/units/record"
	"kranz/units/words"
)

const (
	// A repeat is passed over for firstQuiet, and for twice as long each time that it has been told.
	firstQuiet   = time.Minute
	longestQuiet = 16 * time.Minute
	maxRepeats   = 64
)

// Incident is a crash, a spell of bad health, the end of one, or errors in a service's output. Secrets are masked.
type Incident struct {
	Service string
	// Summary reads after the service's name.
	Summary string
	// Quote is one line of what the service printed or answered, if there is one.
	Quote string

	severity assess.Severity
}

// incidentFinder compares one observation with what a subscriber has been told.
type incidentFinder struct {
	obs     *observation
	now     time.Time
	repeats []live.Repeat
}

// find returns what is new with a service, or nil, and brings notified up to date.
func (f *incidentFinder) find(ctx context.Context, s *plan.Service, notified *live.NotifiedService) *Incident {
	r := s.Record
	before := *notified
	if crashed := lastCrashAt(r); crashed.After(notified.Crash) {
		notified.Crash = crashed
	}
	erred := logs.Tally(f.obs.Runtime, s).LastErrorAt
	hasNewError := erred.After(notified.Error) && erred.UnixMicro() != notified.ErrorStamp
	if hasNewError {
		notified.Error = slices.MinFunc([]time.Time{erred, time.Now()}, time.Time.Compare)
		notified.ErrorStamp = erred.UnixMicro()
	}
	// While it is on its way somewhere, the trouble is neither over nor new.
	a := f.obs.assess(s)
	if trouble := a.Trouble(); trouble != "" || !a.Changing() {
		notified.Trouble = trouble
	}
	worsened := notified.Trouble != "" && notified.Trouble != before.Trouble

	var crash, printed *Incident
	if notified.Crash.After(before.Crash) || worsened && r.Cause() != nil {
		crash = f.crash(ctx, s, worsened)
	}
	if hasNewError {
		printed = f.errors(ctx, s, before.Error)
	}
	switch {
	case crash != nil:
		return crash
	case worsened && printed != nil:
		return f.incident(s, f.obs.assess(s).Reason.Sentence, printed.Quote)
	case worsened:
		return f.incident(s, f.obs.assess(s).Reason.Sentence, f.obs.health(s).Problem())
	case printed != nil:
		return printed
	case before.Trouble != "" && a.Phase.Usable():
		return f.incident(s, f.obs.assess(s).Reason.Sentence, "")
	}
	return nil
}

func (f *incidentFinder) incident(s *plan.Service, summary, quote string) *Incident {
	return &Incident{Service: s.Name(), Summary: f.obs.Project.Mask(summary), Quote: f.obs.Project.Mask(quote), severity: f.obs.assess(s).Severity}
}

// errors returns those that the live run has printed since a time, or nil if all are repeats.
func (f *incidentFinder) errors(ctx context.Context, s *plan.Service, since time.Time) *Incident {
	summary := fmt.Sprintf("is %s, and has printed ", s.Record.Phase())
	found := f.obs.logs().Errors(ctx, s, since)
	problems := found.Problems
	if len(problems) == 0 && ctx.Err() != nil && f.isDue(s, "unread") {
		return f.incident(s, summary+"errors", "")
	}
	var due []Problem
	for _, p := range problems {
		if f.isDue(s, p.Key) {
			due = append(due, p)
		}
	}
	if len(due) == 0 {
		return nil
	}
	if len(found.Incomplete) > 0 {
		summary += "at least "
	}
	return f.incident(s, summary+countErrors(due, f.now), due[0].Summary)
}

// crash describes a service's latest run that ended badly. For a repeat it returns nil, unless things have worsened.
func (f *incidentFinder) crash(ctx context.Context, s *plan.Service, worsened bool) *Incident {
	runs := f.obs.logs().RunsOf(s.Record.Target) // with none, the record's own summary will do
	for _, run := range slices.Backward(runs) {
		if run.Cause == nil {
			continue
		}
		last := f.lastWords(ctx, s, run)
		due := f.isDue(s, f.obs.assess(s).Trouble(), run.Cause.Message, last.Key)
		switch {
		case !due && !worsened:
			return nil
		case s.Record.Cause() == nil && !s.Record.Looping():
			return f.incident(s, run.Cause.Message+" and was restarted", last.Summary)
		}
		return f.incident(s, f.obs.assess(s).Reason.Sentence, last.Summary)
	}
	return f.incident(s, f.obs.assess(s).Sentence(), "")
}

// lastWords returns the latest error of a run that has ended or, with no Key, its last line.
func (f *incidentFinder) lastWords(ctx context.Context, s *plan.Service, run record.Run) Problem {
	end := f.obs.quoter().quote(ctx, s, s.Key(), run.Number)
	if fatal := end.FatalError(run.FinishedAt); fatal.Key != "" {
		return fatal
	}
	for _, line := range slices.Backward(end.Lines) {
		if strings.TrimSpace(line) != "" {
			return Problem{Summary: line}
		}
	}
	return Problem{}
}

// isDue reports whether something about a service is to be told now. After a start that someone asked for, all is new.
func (f *incidentFinder) isDue(s *plan.Service, what ...string) (due bool) {
	digest := translate.Digest(fmt.Sprintf("%q %d %q", s.Name(), s.Record.StartRequestedAt.UnixMicro(), what))
	f.repeats, due = noteRepeat(f.repeats, digest, f.now)
	return due
}

// noteRepeat reports whether something is due to be told, and if so begins its next quiet time.
func noteRepeat(repeats []live.Repeat, digest string, now time.Time) (_ []live.Repeat, due bool) {
	next := live.Repeat{Digest: digest, At: now, Quiet: firstQuiet}
	if i := slices.IndexFunc(repeats, func(r live.Repeat) bool { return r.Digest == digest }); i >= 0 {
		if now.Sub(repeats[i].At) < repeats[i].Quiet {
			return repeats, false
		}
		next.Quiet = min(2*repeats[i].Quiet, longestQuiet)
		repeats = slices.Delete(repeats, i, i+1)
	}
	repeats = append(repeats, next)
	return repeats[max(len(repeats)-maxRepeats, 0):], true
}

func blockedByDependency(r *record.Record) bool {
	return r.Cause() != nil && r.Cause().Type == record.DependencyFailed
}

// lastCrashAt returns when a service last ended badly, or zero if someone has started or stopped it since.
func lastCrashAt(r *record.Record) time.Time {
	switch {
	case r.State == record.Failed && !blockedByDependency(r):
		return r.Run.FinishedAt
	case r.CrashedAt.After(r.StartRequestedAt) && r.Active():
		return r.CrashedAt
	}
	return time.Time{}
}

// countErrors ends with the age of the first problem, which a reloading server may have mended since.
func countErrors(problems []Problem, now time.Time) string {
	count := 0
	for _, p := range problems {
		count += p.Count
	}
	age := words.Duration(max(now.Sub(problems[0].LastAt).Truncate(time.Second), time.Second))
	if count == 1 {
		return fmt.Sprintf("an error %s ago", age)
	}
	return fmt.Sprintf("%d errors, one of them %s ago", count, age)
}
