package engine

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"time"

	"kranz/translate"
	"kranz/units/assess"
	"kranz/units/linux/proc"
	"kranz/units/live"
)

// Findings returns what keeps kranz from watching the runtime. It needs no room on
// any disk, and asks systemd only about a monitor that shows no sign of life.
func (e *Engine) Findings(ctx context.Context) []assess.Finding {
	status := e.MonitorStatus()
	seen := assess.Supervision{
		Monitor: e.monitorState(ctx, status), MonitorUnit: translate.MonitorUnit(e.Name), Watchdog: translate.MonitorWatchdog, Failures: status.Failures,
	}
	if e.CheckRoom() != nil {
		seen.FullDirectory = e.Dir
	}
	if _, err := os.Stat(e.Journal.Socket); errors.Is(err, fs.ErrNotExist) && status.PID != 0 && !e.Closing() && !e.Gone() {
		seen.MissingJournalSocket = e.Journal.Socket
	}
	return seen.Findings()
}

// MonitorAnswers reports whether the monitor can take a request, and write down its answer.
func (e *Engine) MonitorAnswers(ctx context.Context) bool {
	return e.monitorState(ctx, e.MonitorStatus()) == assess.MonitorRunning && e.CheckRoom() == nil
}

// monitorState finds no fault with the monitor of a runtime that is only just coming or going.
func (e *Engine) monitorState(ctx context.Context, status live.MonitorStatus) assess.MonitorState {
	if status.PID == 0 || showsLife(status) || e.Closing() {
		return assess.MonitorRunning
	}
	units, err := e.Units(ctx)
	switch unit := translate.MonitorUnit(e.Name); {
	case errors.Is(err, live.ErrGone), units.Ending(translate.Slice(e.Name)), showsLife(e.MonitorStatus()):
		return assess.MonitorRunning
	case err != nil, units[unit].ActiveState == "active":
		return assess.MonitorSilent
	case units.Busy(unit):
		return assess.MonitorRestarting
	}
	return assess.MonitorStopped
}

func showsLife(status live.MonitorStatus) bool {
	return !proc.Ended(status.PID) && !proc.Suspended(status.PID) && sinceMonotonic(status.AliveAt) < translate.MonitorWatchdog*3/4
}

// awaitMonitorCaughtUp waits, briefly, for a new monitor to bring the records up to date. A port may have closed while there was none.
func (e *Engine) awaitMonitorCaughtUp(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, translate.MonitorWatchdog)
	defer cancel()
	for {
		status := e.MonitorStatus()
		if !status.CatchingUp || !showsLife(status) || live.Pause(ctx, 5*time.Millisecond) != nil {
			return
		}
	}
}
