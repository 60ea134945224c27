package judge

import (
	"slices"
	"time"

	"kranz/units/assess"
	"kranz/units/linux/usage"
)

// wait is the time after an edit or a request in which a service may be reloading.
type wait struct {
	assess.Wait
	run      Run
	activity *usage.Activity
	quiet    usage.QuietPeriod
	// awake counts the samples in a row that have found it wanting a core.
	awake int
	// sockets are those of the last sample, at sampled.
	sockets []uint64
	sampled time.Time
	over    bool
	// requests are judged at its end.
	requests []assess.Answered
}

// await has a service wait until a time at least, and then until it is quiet.
func (j *Judge) await(s *service, until time.Time, concerned bool) {
	run := j.runOf(s.key)
	if run == nil {
		return
	}
	if s.wait == nil {
		s.wait = &wait{run: run}
	}
	s.wait.Until = latest(s.wait.Until, until)
	s.wait.Concerned = s.wait.Concerned || concerned
	s.wait.over = false
}

// sample looks at the services that wait. It reports whether a wait is over, and when to call it again.
func (j *Judge) sample(services []*service, now time.Time) (over bool, next time.Time) {
	waiting := slices.DeleteFunc(services, func(s *service) bool { return s.wait == nil })
	// A crowd is sampled less often, or the sampling would slow its reloads.
	interval := max(25*time.Millisecond, time.Duration(len(waiting))*time.Millisecond)
	for _, s := range waiting {
		w := s.wait
		due := latest(w.sampled.Add(interval), w.Until.Add(-usage.Quiet))
		if !due.After(now) {
			j.sampleOne(s, now)
			due = now.Add(interval)
		}
		over = over || w.over
		if next.IsZero() || due.Before(next) {
			next = due
		}
	}
	return over, next
}

func (j *Judge) sampleOne(s *service, now time.Time) {
	w := s.wait
	w.sampled = now
	if j.runOf(s.key) != w.run {
		w.over = true // a new run has a load of its own
		return
	}
	if w.activity == nil {
		w.activity = usage.NewActivity(w.run.Members())
		w.quiet.Since = now
		return
	}
	w.QuietFor = 0
	if w.quiet.Add(w.look()) {
		w.QuietFor = now.Sub(w.quiet.Since)
	}
	w.sockets = w.run.Sockets()
	w.Listened = len(s.sockets) > 0
	w.Listening = len(w.sockets) > 0
	w.over = w.Over(s.evidence, now)
}

// look passes over a run that is only caught awake. A watcher that polls its files often is, on a loaded machine.
func (w *wait) look() usage.Work {
	work := w.activity.Look()
	w.awake++
	if !work.Runnable {
		w.awake = 0
	}
	work.Runnable = w.awake >= 3
	return work
}

// outcome is for a wait that is over.
func (s *service) outcome() assess.Outcome {
	w := s.wait
	isNew := func(inode uint64) bool { return !slices.Contains(s.sockets, inode) }
	return assess.Outcome{
		Listening: w.Listening, Reopened: slices.ContainsFunc(w.sockets, isNew),
		StillBusy: w.Concerned && w.QuietFor == 0,
	}
}
