package live

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"kranz/translate/config"
	"kranz/units/state"
)

// ending is what a unit's hooks wrote down. One unit of a target runs at a
// time and every start goes through Update first, so it is always the current one's.
type ending struct {
	at time.Time
	// requested says that a stop found the main process still running.
	requested bool
	leftovers bool
	oom       bool
	// over says that the unit's processes are gone. The rest may be set before that.
	over bool
	// result is systemd's $SERVICE_RESULT.
	result string
	code   int
	signal string
}

func (rt *Runtime) readEnding(key string) (e ending, found bool) {
	path := rt.TargetPath(key, "ending")
	data, err := os.ReadFile(path)
	if err != nil {
		return e, false
	}
	e.at = now()
	if info, err := os.Stat(path); err == nil {
		e.at = info.ModTime()
	}
	for line := range strings.Lines(string(data)) {
		word, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
		switch word {
		case "stop":
			e.requested = true
		case "leftovers":
			e.leftovers = true
		case "oom":
			e.oom = true
		case "ended", "exit":
			var how, status string
			_, _ = fmt.Sscan(rest, &e.result, &how, &status) // the last two are empty if nothing was forked
			e.over = word == "exit"
			if e.code, _ = strconv.Atoi(status); how == "killed" || how == "dumped" {
				e.signal = "SIG" + status
				e.code = 128 + max(e.code, int(unix.SignalNum(e.signal)))
			}
		}
	}
	return e, true
}

// consume removes an ending that has been folded in and can grow no further.
func (rt *Runtime) consume(key string, e ending) error {
	if !e.over {
		return nil
	}
	return rt.dropEnding(key)
}

func (rt *Runtime) dropEnding(key string) error {
	if err := os.Remove(rt.TargetPath(key, "ending")); !os.IsNotExist(err) {
		return err
	}
	return nil
}

// Vanish closes a record whose unit is gone though its last hook has not said so.
func (rt *Runtime) Vanish(r *Record) error {
	if e, _ := rt.readEnding(r.Target.Key()); e.result != "" && r.Live() {
		e.over = true
		return rt.settle(r, e)
	}
	return rt.lose(r)
}

func (rt *Runtime) lose(r *Record) error {
	if r.Live() && !r.Stopping {
		return rt.Fail(r, state.LostCause(now()))
	}
	return rt.Halt(r, "stopped")
}

// cause describes an end that nobody asked for, or is nil for a good one.
func (e ending) cause(successCodes []int) *state.Cause {
	c := &state.Cause{Type: state.Exited, ExitCode: &e.code, Signal: e.signal}
	switch {
	case e.result == "oom-kill" || e.oom && e.code == 128+int(syscall.SIGKILL):
		c.Type, c.Message = state.OutOfMemory, "was killed for running out of memory"
	case e.signal != "":
		c.Message = "was killed by " + e.signal
	case e.code == 0 || slices.Contains(successCodes, e.code):
		return nil
	default:
		c.Message = fmt.Sprintf("exited with code %d", e.code)
	}
	if e.oom && c.Type != state.OutOfMemory {
		c.Type = state.OutOfMemory
		c.Message += " after one of its processes was killed for running out of memory"
	}
	return c
}

// settle folds an ending into a record.
func (rt *Runtime) settle(r *Record, e ending) error {
	switch {
	case !e.over:
		r.Stopping = r.Stopping || e.requested && r.Live()
		return nil
	case r.Request != nil:
		return rt.settleLauncher(r, e)
	case r.RestartDue() && e.signal == "SIGKILL":
		return nil // a launcher killed before it could say so; systemd tries again
	case r.Target.Kind == state.ServiceKind && !r.Live() && r.Stopping && !r.Dismissed && r.Operation == "" &&
		e.signal == "SIGKILL" && e.result == "signal" && !e.requested:
		// The second half of `systemctl restart`, killed before it could say so.
		r.Request = ExternalRequest()
		return rt.orphan(r)
	case !r.Live():
		return nil // the start was refused, and the record says why
	}
	spec, err := rt.Spec(r.Target.Key())
	if err != nil {
		return rt.lose(r)
	}
	r.Stopping = r.Stopping || e.requested
	if e.signal != "" && !e.oom && e.result != "success" && !r.Stopping && !r.Up && rt.Launching(r.Target.Key()) {
		return rt.settleUnlaunched(r, e)
	}
	r.Run.ExitCode = &e.code
	switch {
	case spec.Service == nil:
		return rt.settleAction(r, e, spec.Command.Timeout)
	case r.Detached:
		return rt.settleDetached(r, e, spec.Service)
	}
	return rt.settleProcess(r, e, spec.Service)
}

// settleLauncher handles a unit that ended before it reached its command.
func (rt *Runtime) settleLauncher(r *Record, e ending) error {
	switch {
	case e.result == "success":
		return rt.Halt(r, "stopped")
	case e.signal != "" && !e.oom:
		return rt.orphan(r)
	}
	return rt.Fail(r, &state.Cause{
		Type:    state.StartFailed,
		Message: fmt.Sprintf("could not be launched: systemd reports %s, status %d", e.result, e.code),
	})
}

// settleUnlaunched handles a launcher that was killed between opening its run and execve.
func (rt *Runtime) settleUnlaunched(r *Record, e ending) error {
	if r.Target.Kind == state.ActionKind {
		r.Run.PID = 0
		return rt.settleAction(r, e, 0)
	}
	err := rt.End(r, e.at, state.Stopped, nil, "its launcher was killed by "+e.signal+", so the start is repeated")
	r.Request = &Request{Initiator: r.Run.Initiator, At: r.Run.StartedAt, SkipGates: true}
	return errors.Join(err, rt.orphan(r))
}

// orphan asks for a killed launcher to be revived, unless a restart policy has
// systemd do that. Such a unit is only ever gone because someone stopped it.
func (rt *Runtime) orphan(r *Record) error {
	spec, err := rt.Spec(r.Target.Key())
	if err != nil {
		return rt.lose(r)
	}
	policy := spec.Service.Availability.Restart
	r.Request.Orphaned = r.Detached || policy != config.RestartAlways && policy != config.RestartOnFailure
	return nil
}

func (rt *Runtime) settleAction(r *Record, e ending, timeout time.Duration) error {
	cause := e.cause(nil)
	switch {
	case e.result == "timeout" && timeout > 0:
		return rt.End(r, e.at, state.TimedOut, timedOut(e, timeout))
	case r.Stopping:
		return rt.End(r, e.at, state.Cancelled, nil, "cancelled")
	case cause != nil:
		return rt.End(r, e.at, state.Failed, cause)
	}
	r.Run.Completed = true
	return rt.End(r, e.at, state.Succeeded, nil, "succeeded")
}

// EndChild closes the run of an interactive action, which had no unit.
func (rt *Runtime) EndChild(r *Record, child *os.ProcessState, expired bool, timeout time.Duration) error {
	e := ending{at: now(), over: true, code: child.ExitCode()}
	if status, ok := child.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		e.signal, e.code = unix.SignalName(status.Signal()), 128+int(status.Signal())
		r.Stopping = r.Stopping || status.Signal() == syscall.SIGINT
	}
	if expired {
		e.result = "timeout"
	}
	r.Run.PID, r.Run.ExitCode = child.Pid(), &e.code
	return rt.settleAction(r, e, timeout)
}

func timedOut(e ending, timeout time.Duration) *state.Cause {
	return &state.Cause{Type: state.Exited, ExitCode: &e.code, Signal: e.signal, Message: "timed out after " + timeout.String()}
}

// settleDetached handles the end of a start command, which is not the end of its service.
func (rt *Runtime) settleDetached(r *Record, e ending, s *config.Service) error {
	cause := e.cause(s.SuccessExitCodes)
	switch {
	case r.Up: // it was up already, and the command never ran
	case e.result == "timeout" && s.Lifecycle.Start.Timeout > 0:
		return rt.End(r, e.at, state.Stopped, timedOut(e, s.Lifecycle.Start.Timeout))
	case r.Stopping:
		return rt.End(r, e.at, state.Stopped, nil, "stopped while starting")
	case cause != nil:
		return rt.End(r, e.at, state.Stopped, cause)
	}
	r.Up, r.Run.PID, r.Run.ExitCode = true, 0, nil
	if !DeclaresReadiness(s) && s.Lifecycle.Status == nil {
		r.SetReady(true)
	}
	return nil
}

// LeftoversNote is said of a run whose command ended before its children.
const LeftoversNote = "the processes that it left behind were ended; if it is meant to put itself in the background, use supervision: detached"

func (rt *Runtime) settleProcess(r *Record, e ending, s *config.Service) error {
	if r.Stopping {
		if e.result == "timeout" {
			return rt.End(r, e.at, state.Stopped, nil, fmt.Sprintf("stopped, by SIGKILL after %s", s.Shutdown.Timeout))
		}
		return rt.End(r, e.at, state.Stopped, nil, "stopped")
	}

	var notes []string
	cause := e.cause(s.SuccessExitCodes)
	if r.Run.Completed = cause == nil; r.Run.Completed {
		notes = append(notes, fmt.Sprintf("exited with code %d", e.code))
	}
	if r.Leftovers = e.leftovers; r.Leftovers {
		notes = append(notes, LeftoversNote)
	}
	switch policy := s.Availability; {
	case policy.Restart != config.RestartAlways && (policy.Restart != config.RestartOnFailure || cause == nil):
	case policy.MaxRestarts == 0 || r.Restarts < policy.MaxRestarts:
		r.RestartAt = e.at.Add(policy.Backoff)
		notes = append(notes, "restarting in "+policy.Backoff.String())
	case cause != nil:
		r.Spent, cause.Type = true, state.RestartLimit
		cause.Message += fmt.Sprintf(", and max_restarts (%d) is spent", policy.MaxRestarts)
	default:
		r.Spent = true
		notes = append(notes, fmt.Sprintf("max_restarts (%d) is spent", policy.MaxRestarts))
	}
	return rt.End(r, e.at, state.Stopped, cause, notes...)
}

// DeclaresReadiness reports whether a service has a readiness probe or a ready_log_line.
func DeclaresReadiness(s *config.Service) bool { return s.Readiness != nil || s.ReadyLogLine != "" }

// ReadyOnceRunning reports whether a service has no readiness of any kind.
func ReadyOnceRunning(s *config.Service) bool {
	return !DeclaresReadiness(s) && (s.Supervision == config.Detached || len(s.Ports) == 0)
}

// Exit returns the end of the runtime that a service's availability rules
// demand now that its run is over, or nil.
func (r *Record) Exit(s *config.Service) *state.Exit {
	rules, exit := s.Availability, &state.Exit{Service: s.Name, Code: 1}
	switch phase := r.Phase(); {
	case phase == Completed && rules.ExitOnEnd:
		exit.Code = 0
	case phase == Blocked && rules.ExitOnSkipped:
	case phase == Failed && (rules.ExitOnEnd || rules.Restart == config.ExitOnFailure):
		if r.Run.ExitCode != nil && *r.Run.ExitCode != 0 {
			exit.Code = *r.Run.ExitCode
		}
	default:
		return nil
	}
	return exit
}
