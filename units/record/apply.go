package record

import (
	"reflect"
	"slices"
	"time"
)

// Apply returns the record after an event, and the effects of the transition. It
// returns r itself if nothing changes, as for a state and an event with no row.
func Apply(r *Record, event Event, now time.Time) (*Record, []Effect) {
	if inRun, ok := event.(interface{ number() int }); ok && inRun.number() != r.RunNumber() {
		return r, nil
	}
	m := &machine{Record: r.clone(), now: now}
	for _, row := range r.table() {
		if slices.Contains(row.from, r.State) && row.apply(m, event) {
			break
		}
	}
	if m.Pending() || m.wasStopped() {
		m.FileChange = nil
	}
	if m.Live() && m.Target.Kind == ServiceKind {
		m.Run.Status = m.Status()
	}
	if reflect.DeepEqual(r, &m.Record) {
		return r, m.effects
	}
	m.remember(*r)
	return &m.Record, m.effects
}

// machine is one transition in progress.
type machine struct {
	Record
	now     time.Time
	effects []Effect
}

func (m *machine) emit(effect Effect) { m.effects = append(m.effects, effect) }

func (m *machine) note(text string) { m.emit(Note{m.Run.Number, text}) }

// row is what one type of event does in some states.
type row struct {
	event reflect.Type
	from  []State
	// apply reports whether the event was of the row's type.
	apply func(*machine, Event) bool
}

func on[E Event](handle func(*machine, E), from ...State) row {
	return row{reflect.TypeFor[E](), from, func(m *machine, event Event) bool {
		e, ok := event.(E)
		if ok {
			handle(m, e)
		}
		return ok
	}}
}

func (r *Record) table() []row {
	switch {
	case r.Target.Kind == "":
		return newTable
	case r.Target.Kind == ActionKind:
		return actionTable
	case r.Rules.Detached:
		return detachedTable
	}
	return processTable
}

var (
	anyState = []State{Stopped, Queued, Launching, Running, Stopping, Backoff, Exited, Failed}
	active   = []State{Queued, Launching, Running, Stopping, Backoff}
	inactive = []State{Stopped, Exited, Failed}
)

// newTable has the events that can be a record's first, since they say whose it is.
var newTable = []row{
	on((*machine).startRequested, Stopped),
	on((*machine).actionRequested, Stopped),
	on((*machine).defined, Stopped),
	on((*machine).restartBegan, Stopped),
	on((*machine).onDemandOpened, Stopped),
	on((*machine).watchFailed, Stopped),
}

// commonRows hold for every target.
var commonRows = []row{
	on((*machine).stopRequested, anyState...),
	on((*machine).stopBegan, Running),
	on((*machine).stopFinished, Running, Stopping, Backoff),
	on((*machine).stopFailed, Stopping),
	on((*machine).startRefused, Queued, Launching, Running, Stopping),
	on((*machine).mainProcessExited, Running, Stopping),
	on((*machine).unitEnded, Running, Stopping),
	on((*machine).unitLost, active...),
	on((*machine).unitFound, inactive...),
	on((*machine).outputDrained, anyState...),
	on((*machine).runtimeEnded, active...),
}

// serviceRows hold for both kinds of service.
var serviceRows = slices.Concat(commonRows, []row{
	on((*machine).defined, inactive...),
	on((*machine).startRequested, anyState...),
	on((*machine).launcherStarted, anyState...),
	on((*machine).launcherWaits, Queued, Launching),
	on((*machine).gatesPassed, Queued, Launching),
	on((*machine).serviceCommandBegan, Launching),
	on((*machine).launcherEnded, Queued, Launching),
	on((*machine).probePassed, Running),
	on((*machine).probeFailed, Running),
	on((*machine).portsSeen, Running),
	on((*machine).urlPrinted, Running),
	on((*machine).bootSeen, Running),
	on((*machine).lineMatched, anyState...),
	on((*machine).restartBegan, anyState...),
	on((*machine).operationEnded, anyState...),
	on((*machine).watchFailed, anyState...),
	on((*machine).changeSeen, anyState...),
	on((*machine).changeHandled, anyState...),
})

var processTable = slices.Concat(serviceRows, []row{
	on((*machine).wentQuiet, Running),
	on((*machine).memoryKillsSeen, Running),
	on((*machine).suspensionSeen, Running),
	on((*machine).freezeSeen, Running),
	on((*machine).loopOutlasted, Running),
	on((*machine).unannouncedLauncherEnded, Stopped),
	on((*machine).onDemandOpened, anyState...),
	on((*machine).onDemandClosed, anyState...),
})

var detachedTable = slices.Concat(serviceRows, []row{
	on((*machine).resourceFound, Queued, Launching),
	on((*machine).statusAnswered, Stopped, Running, Exited, Failed),
})

var actionTable = slices.Concat(commonRows, []row{
	on((*machine).actionRequested, inactive...),
	on((*machine).actionCommandBegan, Running),
})
