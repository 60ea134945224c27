package live

import (
	"cmp"
	"context"
	"strconv"
	"strings"
	"time"

	"kranz/journalread"
	"kranz/translate"
	"kranz/units/lists"
	"kranz/units/output/stream"
	"kranz/units/record"
)

// NotePrefix sets our lines apart from a service's own, in journalctl too.
const NotePrefix = "[Kranz] "

func streamName(key string, run int) string { return key + "." + strconv.Itoa(run) }

// StreamDir returns the directory through which a run's output passes.
func (rt *Runtime) StreamDir(key string, run int) string {
	return rt.Path("streams", streamName(key, run))
}

// Streams lists the streams that are still being relayed, by the name that StreamChanged carries.
func (rt *Runtime) Streams() []string { return names(rt.Path("streams")) }

func (rt *Runtime) openStream(r *record.Record, run int) error {
	key := r.Target.Key()
	origin := journalread.Origin{Checkout: rt.JournalID, Runtime: rt.Name, Target: key, Name: r.Target.String(), Unit: r.Unit, Run: run}
	if r.Target.Kind == record.ServiceKind {
		// A detached service has no such unit, but journalctl finds its lines by the name.
		origin.Unit = translate.ServiceUnit(rt.Name, r.Target.Name)
	}
	if dir := rt.StreamDir(key, run); !exists(dir) {
		if err := stream.Create(dir, origin); err != nil {
			return err
		}
	}
	rt.Tell(StreamChanged, streamName(key, run))
	return nil
}

// Note adds a line of ours to the log of a run.
func (rt *Runtime) Note(key string, run int, text string) {
	if stream.Note(rt.StreamDir(key, run), NotePrefix+text) == nil {
		rt.Tell(StreamChanged, streamName(key, run))
	}
}

func (rt *Runtime) closeStream(key string, end record.CloseStream) error {
	finish := stream.Finish
	if end.Failed {
		finish = stream.Fail
	}
	defer rt.Tell(StreamChanged, streamName(key, end.Run))
	return finish(rt.StreamDir(key, end.Run), lists.Map(end.Notes, func(note string) string { return NotePrefix + note })...)
}

// OutputWakeup wakes followers whenever more output can be read.
func (rt *Runtime) OutputWakeup() Wakeup { return Wakeup(rt.Path("output-wakeup")) }

// Feed returns what lets a follower of the journal keep up with the relay.
func (rt *Runtime) Feed() *journalread.Feed {
	listen := func(ctx context.Context, stored func()) {
		// Any service's flood would wake every follower hundreds of times a second. So each
		// wake-up moves a deadline on by cost, and pauses once that is more than a second away.
		const cost, ahead = 10 * time.Millisecond, time.Second
		var busyUntil time.Time
		// It fails only with ctx or the runtime, and the follower ends with those too.
		_ = rt.OutputWakeup().Await(ctx, func() (bool, time.Duration, error) {
			busyUntil = time.Now().Add(max(time.Until(busyUntil), 0) + cost)
			var err error
			if early := time.Until(busyUntil) - ahead; early > 0 {
				err = Pause(ctx, early)
			}
			stored()
			return false, 0, err
		})
	}
	return &journalread.Feed{Listen: listen, Latest: rt.latestLines, Dir: rt.Path("host-journal")}
}

func (rt *Runtime) latestLines(wanted func(key string, run int) bool) (lines []journalread.Line) {
	for _, name := range rt.Streams() {
		key, number, _ := strings.Cut(name, ".")
		run, err := strconv.Atoi(number)
		if err != nil || !wanted(key, run) {
			continue
		}
		progress, ok := stream.ReadProgress(rt.Path("streams", name))
		if ok {
			lines = append(lines, journalread.Line{Target: key, Run: run, Sequence: progress.Numbered, Time: time.UnixMicro(progress.Previous)})
		}
	}
	return lines
}

// OutputOf sums up a stream for a run's summary.
func OutputOf(totals stream.Totals) record.Output {
	output := record.Output{State: record.OutputComplete, CapturedLines: totals.Lines, CapturedBytes: totals.Bytes}
	if totals.Lost {
		output.State = record.OutputPartial
	}
	return output
}

// AwaitOutput waits, briefly, until the output of runs that have only just
// ended can be read: it is on its way through the monitor and journald.
func (rt *Runtime) AwaitOutput(ctx context.Context, records ...*record.Record) {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	for _, r := range records {
		// After a quick restart, the run that has just ended is the one before the latest.
		if r == nil || r.LastDrained >= r.LastEnded || time.Since(cmp.Or(r.Run.FinishedAt, r.Run.StartedAt)) > time.Minute {
			continue
		}
		key := r.Target.Key()
		_ = rt.AwaitRecord(ctx, key, func() (bool, time.Duration, error) { // if the wait fails, the output so far is read
			now := rt.Record(key)
			return now.LastDrained >= min(r.LastEnded, now.LastEnded), 0, nil
		})
	}
}
