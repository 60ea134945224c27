package monitor

import (
	"context"
	"time"

	"kranz/units/linux/usage"
	"kranz/units/live"
	"kranz/units/output/stream"
	"kranz/units/record"
)

const (
	// bootSample is how often a run that declares nothing is looked at while it boots.
	bootSample = 25 * time.Millisecond
	// It is ready once it has been quiet, or has worked for bootLimit.
	bootLimit = 15 * time.Second
	// settleTime is how long a run that lacks its port must be idle before waits give up on it.
	settleTime = 10 * time.Second
)

// awaitBoot fires WentQuiet for a run that is ready by nothing else.
func (s *supervisor) awaitBoot(ctx context.Context) {
	switch {
	case !s.awaitQuiet(ctx):
	case s.meansToListen() && s.progress().LastLineIsError():
		// A reloader stays, with nothing behind it, when the application does not load.
		s.awaitSettling(ctx)
	default:
		s.fire(ctx, record.WentQuiet{Run: s.run})
	}
}

// meansToListen reports whether a run that declares no port is a server all the same, as a Procfile's web is.
func (s *supervisor) meansToListen() bool {
	r := s.record()
	return r.GivenPort != 0 && (r.Target.Name == "web" || s.start.PassesPort())
}

// awaitQuiet reports whether a run has gone quiet, or has worked for long, and is still booting.
func (s *supervisor) awaitQuiet(ctx context.Context) bool {
	activity := usage.NewActivity(s.members)
	defer activity.Close()
	started := s.record().Run.StartedAt
	// The first sample speaks for the time before it.
	period := usage.QuietPeriod{Since: time.Now()}
	if time.Since(started) < bootSample {
		period.Since = started
	}
	s.booting.Add(1)
	defer s.booting.Add(-1)
	for s.record().Booting() {
		// A crowd is looked at less often, or the looking would slow its boot.
		interval := max(bootSample, 2*time.Millisecond*time.Duration(s.booting.Load()))
		if live.Pause(ctx, min(interval, max(time.Millisecond, usage.Quiet-time.Since(period.Since)))) != nil {
			return false
		}
		quiet := period.Add(activity.Look())
		s.ports.update(ctx, s.listing.recent())
		if quiet || time.Since(started) >= bootLimit {
			// A Postgres that recovers can be idle for a while, and is no more ready for that.
			if s.record().PortError == "" || time.Since(started) >= bootLimit {
				return true
			}
			period = usage.QuietPeriod{Since: time.Now()}
		}
	}
	return false
}

func (s *supervisor) progress() stream.Progress {
	progress, _ := stream.ReadProgress(s.rt.StreamDir(s.key, s.run)) // a stream that is gone has no errors
	return progress
}

// awaitSettling says when a run that is not ready has stopped working on it: it has long been
// idle, and listens in the wrong place or has an error as its last word, as a reloader does after a bad import.
func (s *supervisor) awaitSettling(ctx context.Context) {
	activity := usage.NewActivity(s.members)
	defer activity.Close()
	dir := s.rt.StreamDir(s.key, s.run)
	written := stream.Written(dir)
	lastWork := time.Now()
	lastOutput := lastWork
	wasBusy := false
	for !s.record().WasReady() && live.Pause(ctx, tick/2) == nil {
		if now := stream.Written(dir); now != written {
			written = now
			lastOutput = time.Now()
		}
		progress := s.progress()
		// A word may follow the error at once, such as "waiting for changes".
		justAfterError := progress.Errors > 0 && lastOutput.Sub(time.UnixMicro(progress.LastErrorAt)) < tick
		endsInError := (justAfterError || progress.LastLineIsError()) && time.Since(lastOutput) > tick
		// A reloader that polls its files is busy now and then.
		busy := activity.Look().Busy()
		if busy && wasBusy || !s.record().HasPortMismatch() && (!endsInError || s.record().Rules.MeantToEnd) {
			lastWork = time.Now()
		}
		wasBusy = busy
		if settled := time.Since(lastWork) >= settleTime; settled != s.record().Settled {
			s.fire(ctx, record.SettlingSeen{Run: s.run, Settled: settled})
		}
	}
}

// awaitOutlasting ends a loop once the run has clearly outlasted the short ones before it.
func (s *supervisor) awaitOutlasting(ctx context.Context) {
	if live.Pause(ctx, time.Until(s.record().OutlastsLoopAt())) == nil {
		s.fire(ctx, record.LoopOutlasted{Run: s.run})
	}
}
