package fault

import "kranz/translate/config"

// Class is the kind of a fault. Its value is the exit code of the command line.
type Class int

// The classes.
const (
	Failed Class = iota + 1
	Usage
	Config
	NotFound
	Conflict
	Unavailable
)

// Code names a fault for programs.
type Code struct {
	Name  string
	Class Class
}

func (c Code) String() string { return c.Name }

// MarshalText gives the name.
func (c Code) MarshalText() ([]byte, error) { return []byte(c.Name), nil }

// CodeOf returns the code of an error from the loader or from `init`, which have only names.
func CodeOf(e *config.Error) Code {
	for _, code := range []Code{NoProject, InvalidArguments, MissingCommand, SourceNotFound, FileExists} {
		if code.Name == e.Code {
			return code
		}
	}
	return Code{e.Code, Config}
}

// What was asked for did not come about.
var (
	ActionCancelled         = Code{"action_cancelled", Failed}
	ActionFailed            = Code{"action_failed", Failed}
	ActionTimedOut          = Code{"action_timed_out", Failed}
	Cancelled               = Code{"cancelled", Failed}
	ConfirmationDeclined    = Code{"confirmation_declined", Failed}
	ConfirmationExpired     = Code{"confirmation_expired", Failed}
	ConfirmationPlanChanged = Code{"confirmation_plan_changed", Failed}
	DependencyBlocked       = Code{"dependency_blocked", Failed}
	Internal                = Code{"internal", Failed}
	InvalidCursor           = Code{"invalid_cursor", Failed}
	NotOwned                = Code{"not_owned", Failed}
	OperationFailed         = Code{"operation_failed", Failed}
	PortConflict            = Code{"port_conflict", Failed}
	PrerequisiteFailed      = Code{"prerequisite_failed", Failed}
	RuntimePinned           = Code{"runtime_pinned", Failed}
	RuntimeRequired         = Code{"runtime_required", Failed}
	SelectorRequired        = Code{"selector_required", Failed}
	ServiceUnavailable      = Code{"service_unavailable", Failed}
	TerminalFailure         = Code{"terminal_failure", Failed}
	WaitCancelled           = Code{"wait_cancelled", Failed}
	WaitTimeout             = Code{"wait_timeout", Failed}
)

// The call is wrong in itself.
var (
	ConfirmationRequired = Code{"confirmation_required", Usage}
	GroupHasNoStream     = Code{"group_has_no_stream", Usage}
	InteractiveAction    = Code{"interactive_action", Usage}
	InvalidArguments     = Code{"invalid_arguments", Usage}
	InvalidChangeKind    = Code{"invalid_change_kind", Usage}
	InvalidChangeQuery   = Code{"invalid_change_query", Usage}
	InvalidCondition     = Code{"invalid_condition", Usage}
	InvalidLogQuery      = Code{"invalid_log_query", Usage}
	InvalidOperation     = Code{"invalid_operation", Usage}
	InvalidOutput        = Code{"invalid_output", Usage}
	InvalidRun           = Code{"invalid_run", Usage}
	InvalidRunIdentity   = Code{"invalid_run_identity", Usage}
	InvalidRuns          = Code{"invalid_runs", Usage}
	InvalidRunsQuery     = Code{"invalid_runs_query", Usage}
	InvalidSince         = Code{"invalid_since", Usage}
	InvalidSource        = Code{"invalid_source", Usage}
	InvalidTail          = Code{"invalid_tail", Usage}
	MissingCommand       = Code{"missing_command", Usage}
	MissingOptionValue   = Code{"missing_option_value", Usage}
	MissingRunIdentity   = Code{"missing_run_identity", Usage}
	MissingSelector      = Code{"missing_selector", Usage}
	MissingSubcommand    = Code{"missing_subcommand", Usage}
	NoProject            = Code{"no_project", Usage}
	SelectorAmbiguous    = Code{"selector_ambiguous", Usage}
	UnknownCommand       = Code{"unknown_command", Usage}
	UnknownOption        = Code{"unknown_option", Usage}
	UnknownSubcommand    = Code{"unknown_subcommand", Usage}
)

// The project's files cannot be used.
var (
	ConfigNotFound  = Code{"config_not_found", Config}
	DependencyCycle = Code{"dependency_cycle", Config}
	Directory       = Code{"directory", Config}
	InvalidConfig   = Code{"invalid_config", Config}
)

// What was named does not exist.
var (
	ActionNotFound    = Code{"action_not_found", NotFound}
	ActionRunEvicted  = Code{"action_run_evicted", NotFound}
	ActionRunNotFound = Code{"action_run_not_found", NotFound}
	NoRunStreams      = Code{"no_run_streams", NotFound}
	OwnerNotFound     = Code{"owner_not_found", NotFound}
	RunNotFound       = Code{"run_not_found", NotFound}
	RunNotRetained    = Code{"run_not_retained", NotFound}
	RuntimeNotFound   = Code{"runtime_not_found", NotFound}
	SelectorNotFound  = Code{"selector_not_found", NotFound}
	ServiceNotFound   = Code{"service_not_found", NotFound}
	SourceNotFound    = Code{"source_not_found", NotFound}
)

// Something else is in the way.
var (
	ActionBusy       = Code{"action_busy", Conflict}
	AmbiguousAction  = Code{"ambiguous_action", Conflict}
	AmbiguousRuntime = Code{"ambiguous_runtime", Conflict}
	ConfigChanged    = Code{"config_changed", Conflict}
	FileExists       = Code{"file_exists", Conflict}
	RunActive        = Code{"run_active", Conflict}
	RuntimeConflict  = Code{"runtime_conflict", Conflict}
	ServiceExists    = Code{"service_exists", Conflict}
)

// systemd or the runtime cannot be reached.
var (
	LockTimeout            = Code{"lock_timeout", Unavailable}
	ManagerUnavailable     = Code{"manager_unavailable", Unavailable}
	RuntimeShutdownTimeout = Code{"runtime_shutdown_timeout", Unavailable}
	RuntimeStartFailed     = Code{"runtime_start_failed", Unavailable}
	RuntimeUnavailable     = Code{"runtime_unavailable", Unavailable}
)
