package record

import (
	"fmt"
	"slices"
	"syscall"
	"time"
)

// This file has the transitions that follow the end of a process.

// LeftoversNote is said of a run whose command ended before its children.
const LeftoversNote = "the processes that it left behind were ended; if it is meant to put itself in the background, use supervision: detached"

func (m *machine) mainProcessExited(e MainExited) {
	if !m.HasResource() {
		m.MainExit = &e.Ending
	}
}

func (m *machine) unitEnded(e UnitEnded) {
	if e.Requested {
		m.State = Stopping
	}
	if e.PID != 0 {
		m.Run.PID = e.PID
	}
	if e.MemoryKills.Count > 0 {
		m.Run.OutOfMemory = e.MemoryKills
	}
	killed := e.Signal != "" && !e.OutOfMemory && e.Result != ResultSuccess
	switch {
	case m.HasResource():
		// The unit was that of a start command which found nothing to do.
	case killed && e.InLauncher && m.State == Running:
		m.launcherKilled(e.Ending)
	case m.Target.Kind == ActionKind:
		m.actionEnded(e.Ending)
	case m.Rules.Detached:
		m.startCommandEnded(e.Ending)
	default:
		m.processEnded(e.Ending)
	}
}

func (m *machine) processEnded(e Ending) {
	m.Run.ExitCode = &e.Code
	if m.State == Stopping {
		note := "stopped"
		m.Run.Killed = e.kill()
		if m.Run.Killed != "" {
			note = "stopped, by SIGKILL " + m.Run.Killed.Explain(m.Rules.StopTimeout)
		}
		m.end(Stopped, e.At, nil, note)
		m.ExpectedRestart = RestartBySystemctl
		return
	}

	next := Failed
	var notes []string
	cause := e.cause(m.Rules.SuccessCodes)
	restarts := m.Rules.restartsAfter(cause != nil)
	if cause == nil {
		cause = m.untimelyExit(e.Code)
	}
	if cause == nil {
		next = Exited
		m.Run.Completed = true
		notes = append(notes, fmt.Sprintf("exited with code %d", e.Code))
	}
	if e.Leftovers {
		m.Leftovers = true
		notes = append(notes, LeftoversNote)
	}
	switch policy := m.Rules.Availability; {
	case !restarts:
	case policy.MaxRestarts == 0 || m.Restarts < policy.MaxRestarts:
		next = Backoff
		m.countCrash(cause, e.At)
		m.RestartAt = e.At.Add(policy.Backoff)
		notes = append(notes, "restarting in "+policy.Backoff.String())
	case cause != nil:
		m.ExpectedRestart = RestartOverLimit
		cause.Type = RestartLimit
		cause.Message += fmt.Sprintf(", and max_restarts (%d) is spent", policy.MaxRestarts)
	default:
		m.ExpectedRestart = RestartOverLimit
		notes = append(notes, fmt.Sprintf("max_restarts (%d) is spent", policy.MaxRestarts))
	}
	m.end(next, e.At, cause, notes...)
}

// untimelyExit returns the cause of an exit whose code is good, and that is a failure all the same, or nil.
func (m *machine) untimelyExit(code int) *Cause {
	switch rules := m.Rules; {
	case rules.MeantToEnd:
		return nil
	case !m.WasReady() && rules.Declared() && (rules.ReadyBy != ByLog || rules.Serves):
		// A line alone is judged once all output is in; see outputDrained.
		return exitedUnready(code)
	case rules.Serves, len(m.Watched) > 0:
		return &Cause{Type: BadExit, ExitCode: &code, Message: fmt.Sprintf("exited with code %d though nobody had stopped it", code)}
	}
	return nil
}

func exitedUnready(code int) *Cause {
	return &Cause{Type: BadExit, ExitCode: &code, Message: fmt.Sprintf("exited with code %d before it was ready", code)}
}

// awaitsLine reports whether a run has exited well, and its ready_log_line may be among the lines still on their way.
func (r *Record) awaitsLine() bool {
	ended := r.State == Exited || r.State == Backoff
	return ended && r.Run.Completed && r.Rules.ReadyBy == ByLog && !r.Rules.MeantToEnd && !r.WasReady() && r.LastDrained < r.LastEnded
}

// end closes the live run. The notes follow the last of its output.
func (m *machine) end(next State, at time.Time, cause *Cause, notes ...string) {
	if at.Before(m.Run.StartedAt) {
		at = m.Run.StartedAt // file times lag the clock by a tick
	}
	if cause != nil {
		cause.At = at
		notes = slices.Insert(notes, 0, cause.Message)
	}
	m.State = next
	m.LastEnded = m.Run.Number
	m.Run.StoppedBy = m.Stopper().String()
	m.Run.Live = false
	m.Run.FinishedAt = at
	m.Run.Cause = cause
	m.Run.Status = m.finalStatus()
	m.Progress = Progress{
		Cgroup: m.Cgroup, ClientPID: m.ClientPID, ExpectedRestart: m.ExpectedRestart, Leftovers: m.Leftovers, Forwarded: m.Forwarded,
	}
	m.emit(CloseStream{m.Run.Number, notes, cause != nil})
}

func (m *machine) finalStatus() Status {
	switch {
	case m.Run.Cause != nil:
		return StatusFailed
	case m.Run.Completed:
		return StatusSucceeded
	case m.Target.Kind == ServiceKind:
		return StatusStopped
	}
	return StatusCancelled
}

// cause describes an end that nobody asked for, or is nil for a good one.
func (e Ending) cause(successCodes []int) *Cause {
	c := &Cause{Type: BadExit, ExitCode: &e.Code, Signal: e.Signal}
	switch {
	case e.Result == ResultOOMKill || e.OutOfMemory && e.Code == 128+int(syscall.SIGKILL):
		c.Type = OutOfMemory
		c.Message = "was killed for running out of memory"
		return c
	case e.Signal != "":
		c.Message = "was killed by " + e.Signal
	case e.Code == 0 || slices.Contains(successCodes, e.Code):
		return nil
	default:
		c.Message = fmt.Sprintf("exited with code %d", e.Code)
	}
	if e.OutOfMemory {
		c.Type = OutOfMemory
		c.Message += " after one of its processes was killed for running out of memory"
	}
	return c
}

// timedOut returns the cause of a job that ran past its timeout, or nil.
func (m *machine) timedOut(e Ending) *Cause {
	if e.Result != ResultTimeout || m.Rules.Timeout == 0 {
		return nil
	}
	return &Cause{Type: BadExit, ExitCode: &e.Code, Signal: e.Signal, Message: "timed out after " + m.Rules.Timeout.String()}
}

func (m *machine) outputDrained(e OutputDrained) {
	lineMissed := m.awaitsLine()
	m.LastDrained = max(m.LastDrained, e.Run)
	if m.Run == nil || e.Run != m.Run.Number {
		m.emit(SaveOutput(e)) // a quick restart has moved the record on
		return
	}
	if m.ClientPID == 0 {
		m.Run.Output = e.Output
	}
	if !lineMissed {
		return
	}
	m.Run.Completed = false
	m.Run.Cause = exitedUnready(*m.Run.ExitCode)
	m.Run.Cause.At = m.Run.FinishedAt
	m.Run.Status = StatusFailed
	if m.State == Exited {
		m.State = Failed
	} else {
		m.countCrash(m.Run.Cause, m.Run.FinishedAt)
	}
}
