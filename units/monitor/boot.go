package monitor

import (
	"context"
	"time"

	"kranz/units/linux/usage"
	"kranz/units/live"
	"kranz/units/output/stream"
	"kranz/units/record"
)

// bootSample is how often a run that declares nothing is looked at while it boots.
const bootSample = 25 * time.Millisecond

// awaitBoot fires WentQuiet for a run that is ready by nothing else.
func (w *runWatch) awaitBoot(ctx context.Context) {
	switch {
	case !w.awaitQuiet(ctx):
	case w.meansToListen() && w.progress().LastLineIsError():
		// A reloader stays, with nothing behind it, when the application does not load.
		w.awaitSettling(ctx)
	default:
		w.fire(ctx, record.WentQuiet{Run: w.run})
	}
}

// meansToListen reports whether a run that declares no port is a server all the same, as a Procfile's web is.
func (w *runWatch) meansToListen() bool {
	r := w.record()
	return r.GivenPort != 0 && (r.Target.Name == "web" || w.start.PassesPort())
}

// awaitQuiet reports whether a run has gone quiet, or has worked for long, and is still booting.
func (w *runWatch) awaitQuiet(ctx context.Context) bool {
	activity := usage.NewActivity(w.members)
	defer activity.Close()
	started := w.record().Run.StartedAt
	// The first sample speaks for the time before it.
	period := usage.QuietPeriod{Since: time.Now()}
	if time.Since(started) < bootSample {
		period.Since = started
	}
	w.booting.Add(1)
	defer w.booting.Add(-1)
	for w.record().Booting() {
		// A crowd is looked at less often, or the looking would slow its boot.
		interval := max(bootSample, 2*time.Millisecond*time.Duration(w.booting.Load()))
		if live.Pause(ctx, min(interval, max(time.Millisecond, usage.Quiet-time.Since(period.Since)))) != nil {
			return false
		}
		quiet := period.Add(activity.Look())
		w.ports.update(ctx, w.listing.recent())
		if w.record().BootIsOver(quiet, time.Now()) {
			return true
		}
		if quiet {
			period = usage.QuietPeriod{Since: time.Now()} // its port does not answer yet, so the count starts again
		}
	}
	return false
}

func (w *runWatch) progress() stream.Progress {
	progress, _ := stream.ReadProgress(w.rt.StreamDir(w.key, w.run)) // a stream that is gone has no errors
	return progress
}

// awaitSettling fires SettlingSeen when a run that is not ready stops working on it, or goes on.
func (w *runWatch) awaitSettling(ctx context.Context) {
	activity := usage.NewActivity(w.members)
	defer activity.Close()
	dir := w.rt.StreamDir(w.key, w.run)
	written := stream.Written(dir)
	settling := record.Settling{LastWork: time.Now()}
	lastOutput := time.Now()
	for !w.record().WasReady() && live.Pause(ctx, tick/2) == nil {
		if now := stream.Written(dir); now != written {
			written = now
			lastOutput = time.Now()
		}
		progress := w.progress()
		look := record.SettlingLook{Busy: activity.Look().Busy(), LastOutput: lastOutput, LastLineIsError: progress.LastLineIsError()}
		if progress.Errors > 0 {
			look.LastError = time.UnixMicro(progress.LastErrorAt)
		}
		if settled := settling.Add(w.record(), look, time.Now()); settled != w.record().Settled {
			w.fire(ctx, record.SettlingSeen{Run: w.run, Settled: settled})
		}
	}
}

// awaitOutlasting ends a loop once the run has clearly outlasted the short ones before it.
func (w *runWatch) awaitOutlasting(ctx context.Context) {
	if live.Pause(ctx, time.Until(w.record().OutlastsLoopAt())) == nil {
		w.fire(ctx, record.LoopOutlasted{Run: w.run})
	}
}
