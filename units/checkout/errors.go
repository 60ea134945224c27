package checkout

import (
	"context"
	"errors"
	"io/fs"
	"syscall"

	"kranz/dbusclient"
	"kranz/translate/config"
	"kranz/units/engine"
	"kranz/units/fault"
	"kranz/units/history"
	"kranz/units/linux/proc"
	"kranz/units/live"
)

// Classify gives any error of this package, or of those below it, a code and a hint.
func Classify(err error) *fault.Error {
	if f, ok := errors.AsType[*fault.Error](err); ok {
		return f
	}
	if e, ok := errors.AsType[*OtherBuild](err); ok {
		return fault.New(fault.RuntimeUnavailable, "%w", e).WithHint("%s.", e.Advice())
	}
	if e, ok := errors.AsType[*config.Error](err); ok {
		return ConfigFault(e)
	}
	if e, ok := errors.AsType[*config.ArgumentError](err); ok {
		return fault.New(fault.InvalidArguments, "%w", e).WithHint("%v describes an action's parameters.", fault.Try(fault.ActionInfo))
	}
	if e, ok := errors.AsType[*dbusclient.UnavailableError](err); ok {
		return fault.New(fault.ManagerUnavailable, "%s", e.Reason).WithHint("%s", e.Fix)
	}
	if e, ok := errors.AsType[*proc.HeldError](err); ok {
		return fault.New(fault.LockTimeout, "gave up waiting: %w", e).With(fault.Facts{PID: e.PID, Process: e.Command}).
			WithHint("Resume that process or end it. `kranz down --force` does not wait for it.")
	}
	_, onFile := errors.AsType[*fs.PathError](err)
	switch {
	case errors.Is(err, context.Canceled):
		return fault.New(fault.Cancelled, "interrupted").WithHint("What was already handed to systemd goes on; %v shows it.", fault.Try(fault.Status))
	case errors.Is(err, live.ErrGone):
		return fault.New(fault.RuntimeNotFound, "%w", err).WithHint("`kranz up -d` starts a new one.")
	case errors.Is(err, live.ErrDamaged):
		return fault.New(fault.RuntimeUnavailable, "%w", err).WithHint(engine.ForceHint)
	case errors.Is(err, history.ErrNewerFormat):
		return fault.New(fault.RuntimeUnavailable, "%w", err).WithHint("Upgrade kranz.")
	case errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT):
		return fault.New(fault.RuntimeUnavailable, "%w", err).WithHint("Free some space and try again.")
	case onFile:
		return fault.New(fault.OperationFailed, "%w", err).WithHint("%v checks this host.", fault.Try(fault.Doctor))
	}
	return fault.New(fault.Internal, "%w", err)
}

// ConfigFault is Classify for files that do not load.
func ConfigFault(e *config.Error) *fault.Error {
	if len(e.Faults) != 1 {
		return fault.New(fault.CodeOf(e), "%v", e).With(fault.Facts{Faults: e.Faults})
	}
	bare := e.Faults[0]
	bare.Hint = ""
	return fault.New(fault.CodeOf(e), "%s", bare).WithHint("%s", e.Faults[0].Hint).With(fault.Facts{Faults: e.Faults})
}

func hasCode(err error, code fault.Code) bool { return err != nil && Classify(err).Code == code }
