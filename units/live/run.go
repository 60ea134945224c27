package live

import (
	"errors"
	"io/fs"
	"slices"
	"strconv"
	"time"

	"kranz/journalread"
	"kranz/translate"
	"kranz/translate/config"
	"kranz/units/state"
	"kranz/units/stream"
)

// The methods here change a record, and are called inside Update.

func now() time.Time { return time.Now().Round(0) }

func streamName(key string, run int) string { return key + "." + strconv.Itoa(run) }

// StreamDir returns the directory through which a run's output passes.
func (rt *Runtime) StreamDir(key string, run int) string {
	return rt.Path("streams", streamName(key, run))
}

// Streams lists the streams that are still being relayed, by the name that StreamChanged carries.
func (rt *Runtime) Streams() []string { return names(rt.Path("streams")) }

// NextRun gives out a target's next run number. The record remembers the last
// one too, so numbers keep rising even if the lasting state is lost.
func (rt *Runtime) NextRun(r *Record, key string) int {
	number, err := rt.Checkout().NextRun(key, r.RunNumber())
	rt.keep(err)
	return number
}

// Reserve takes the next run number for the record's request and makes that
// run's stream. A launcher that is killed and revived gets the same one again.
func (rt *Runtime) Reserve(r *Record) error {
	key := r.Target.Key()
	if r.Request.Run == 0 {
		r.Request.Run = rt.NextRun(r, key)
	}
	if r.Request.Run == 1 && r.Request.StartReason == state.ManualStart {
		r.Request.StartReason = state.FirstStart
	}
	origin := journalread.Origin{
		Checkout: rt.JournalID, Runtime: rt.Name, Target: key, Name: r.Target.String(), Unit: r.Unit, Run: r.Request.Run,
	}
	if r.Target.Kind == state.ServiceKind {
		// A detached service has no such unit, but journalctl finds its lines by the name.
		origin.Unit = translate.ServiceUnit(rt.Name, r.Target.Name)
	}
	if dir := rt.StreamDir(key, origin.Run); !exists(dir) {
		if err := stream.Create(dir, origin); err != nil {
			return err
		}
	}
	rt.Tell(StreamChanged, streamName(key, origin.Run))
	return nil
}

// Begin turns the record's request into a live run.
func (rt *Runtime) Begin(r *Record) error {
	if r.Request.Run == 0 {
		if err := rt.Reserve(r); err != nil {
			return err
		}
	}
	r.Run = &state.Run{
		Target: r.Target, Number: r.Request.Run, Status: state.Running, StartedAt: now(),
		Initiator: r.Request.Initiator, Live: true, Output: state.Output{State: state.OutputComplete},
	}
	r.Request, r.RestartAt, r.Progress = nil, time.Time{}, Progress{}
	// A hook that was killed leaves half an ending, which is not this run's.
	return rt.dropEnding(r.Target.Key())
}

// Adopt turns the record's request into a run of a detached service whose resource exists already.
func (rt *Runtime) Adopt(r *Record, s *config.Service, note string) error {
	if err := rt.Begin(r); err != nil {
		return err
	}
	r.Up, r.Confirmed = true, true
	r.SetReady(!DeclaresReadiness(s))
	rt.Note(r.Target.Key(), r.Run.Number, note)
	return nil
}

// NotePrefix sets our lines apart from a service's own, in journalctl too.
const NotePrefix = "[Kranz] "

// Note adds a line of ours to the log of a run.
func (rt *Runtime) Note(key string, run int, text string) {
	if stream.Note(rt.StreamDir(key, run), NotePrefix+text) == nil {
		rt.Tell(StreamChanged, streamName(key, run))
	}
}

// End closes the record's live run. The notes follow the last of its output.
func (rt *Runtime) End(r *Record, at time.Time, status state.Status, cause *state.Cause, notes ...string) error {
	if at.Before(r.Run.StartedAt) {
		at = r.Run.StartedAt // file times lag the clock by a tick
	}
	if cause != nil {
		cause.At = at
		notes = slices.Insert(notes, 0, cause.Message)
	}
	r.Run.Live, r.Run.FinishedAt, r.Run.Status, r.Run.Cause = false, at, status, cause
	r.Ready, r.Unhealthy, r.Up, r.Unsure, r.DetectedPorts = false, false, false, false, nil

	for i := range notes {
		notes[i] = NotePrefix + notes[i]
	}
	key := r.Target.Key()
	if err := stream.Finish(rt.StreamDir(key, r.Run.Number), notes...); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	rt.Tell(StreamChanged, streamName(key, r.Run.Number))
	return nil
}

// Fail ends the record's request or run with a cause. A start that is refused
// is a run too, so that history can say why the service did not come up.
func (rt *Runtime) Fail(r *Record, cause *state.Cause) error {
	if r.Request != nil {
		if err := rt.Begin(r); err != nil {
			return err
		}
	}
	r.RestartAt = time.Time{}
	if !r.Live() {
		return nil
	}
	if r.Target.Kind == state.ActionKind {
		return rt.End(r, now(), state.Failed, cause)
	}
	return rt.End(r, now(), state.Stopped, cause)
}

// Halt ends the record's request or run as someone asked, which needs no cause.
func (rt *Runtime) Halt(r *Record, note string) error {
	// A request that has a number has a stream, which only a run can close.
	if r.Request != nil && r.Request.Run != 0 {
		if err := rt.Begin(r); err != nil {
			return err
		}
	}
	r.Request, r.RestartAt = nil, time.Time{}
	switch {
	case !r.Live():
		r.Dismissed = r.Run != nil
		return nil
	case r.Target.Kind == state.ActionKind:
		return rt.End(r, now(), state.Cancelled, nil, "cancelled")
	}
	return rt.End(r, now(), state.Stopped, nil, note)
}

// Drained records that all of an ended run's output has reached the journal.
func (rt *Runtime) Drained(key string, number int, totals stream.Totals) error {
	output := OutputOf(totals)
	_, err := rt.Update(key, func(r *Record) error {
		if r.RunNumber() == number {
			r.Drained = true
			if r.ClientPID == 0 {
				r.Run.Output = output
			}
			return nil
		}
		// A quick restart has moved the record on.
		runs, err := rt.Checkout().Runs(key)
		if at := slices.IndexFunc(runs, func(run state.Run) bool { return run.Number == number }); at >= 0 {
			runs[at].Output = output
			err = rt.Checkout().SaveRun(runs[at])
		}
		rt.keep(err)
		return nil
	})
	return err
}

// OutputOf sums up a stream for a run's summary.
func OutputOf(totals stream.Totals) state.Output {
	output := state.Output{State: state.OutputComplete, CapturedLines: totals.Lines, CapturedBytes: totals.Bytes}
	if totals.Lost {
		output.State = state.OutputPartial
	}
	return output
}
