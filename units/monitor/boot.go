package monitor

import (
	"context"
	"time"

	"kranz/units/linux/usage"
	"kranz/units/live"
	"kranz/units/output/stream"
	"kranz/units/record"
)

// bootSample is how often a run is looked at early in its boot.
const bootSample = 25 * time.Millisecond

// awaitBoot shows record.Boot what a run's processes do, until the run is ready.
func (w *runWatch) awaitBoot(ctx context.Context) {
	activity := usage.NewActivity(w.members)
	started := w.record().Run.StartedAt
	// The first sample speaks for the time before it.
	period := usage.QuietPeriod{Since: time.Now()}
	if time.Since(started) < bootSample {
		period.Since = started
	}
	var boot record.Boot
	if w.record().Booting() {
		history, _ := w.rt.Checkout().Runs(w.key) // with no history, it is as a first run
		boot.WasServer = w.record().ListenedLast(history)
	}
	w.booting.Add(1)
	defer w.booting.Add(-1)
	for !w.record().WasReady() {
		// A crowd is looked at less often, or the looking would slow its boot. So is a run that has been stuck for long.
		interval := max(bootSample, 2*time.Millisecond*time.Duration(w.booting.Load()), min(time.Since(started)/100, usage.Quiet))
		if untilQuiet := usage.Quiet - time.Since(period.Since); untilQuiet > 0 {
			interval = min(interval, untilQuiet)
		}
		if live.Pause(ctx, interval) != nil {
			return
		}
		work := activity.Look()
		look := record.BootLook{Quiet: period.Add(work), ProcessStarted: work.ProcessStarted, ProcessEnded: work.ProcessEnded, ThreadEnded: work.ThreadEnded}
		if progress, _ := stream.ReadProgress(w.rt.StreamDir(w.key, w.run)); progress.Errors > 0 { // a stream that is gone has none
			look.LastError = time.UnixMicro(progress.LastErrorAt)
			look.LastOutput = time.UnixMicro(progress.Previous)
		}
		if w.record().Booting() {
			w.ports.update(ctx, w.listing.recent())
		}
		if event := boot.Add(w.record(), look, time.Now()); event != nil {
			w.fire(ctx, event)
		}
	}
}

// awaitOutlasting ends a loop once the run has clearly outlasted the short ones before it.
func (w *runWatch) awaitOutlasting(ctx context.Context) {
	if live.Pause(ctx, time.Until(w.record().OutlastsLoopAt())) == nil {
		w.fire(ctx, record.LoopOutlasted{InRun: record.InRun(w.run)})
	}
}
