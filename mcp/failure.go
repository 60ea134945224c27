package mcp

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"kranz/translate/config"
	"kranz/units"
	"kranz/units/fault"
	"kranz/units/lists"
	"kranz/units/plan"
)

// maxMessageText bounds a message or hint, which may quote an argument of any length.
const maxMessageText = 1000

// failure is an error whose details are bounded, and in the shapes that the call asks for.
type failure struct {
	units.Error
	Details *details `json:"details,omitempty"`
}

type details struct {
	units.Details
	Plan     planShape `json:"plan,omitempty"`
	Services []service `json:"services,omitempty"`
}

// failure words an error for an agent: a documented code, and a hint that names a tool call.
func (c *call) failure(err error) *failure {
	f := &failure{Error: *units.Explain(err)}
	var d details
	if f.Error.Details != nil {
		d.Details = *f.Error.Details
		f.Details = &d
	}
	hint := cmp.Or(c.hint(&f.Error, d.Details), c.word(f.Hint), "Call doctor to check the project and the host.")
	if refusal, ok := errors.AsType[*plan.Refusal](err); ok {
		hint = c.approvalHint(refusal)
		if c.needsUser(refusal.Plan) {
			refusal.Plan.ConfirmationToken = ""
			d.ConfirmationToken = ""
		}
	}
	if c.home.pinned {
		d.AvailableIn = nil
		d.Candidates = d.Candidates[:0]
	}
	f.Hint = fault.Literal(clip(hint, maxMessageText))
	f.Code = documentedCode(f.Code, d.Details)
	f.Message = clip(f.Message, maxMessageText)
	d.Selector = clip(d.Selector, maxMessageText)
	if d.Candidates != nil {
		d.Candidates = fit(c, d.Candidates, "candidates")
	}
	if d.Details.Plan != nil {
		d.Plan = c.plan(d.Details.Plan)
	}
	d.Faults = fit(c, d.Faults, "faults")
	d.Choices = fit(c, d.Choices, "choices")
	d.Why = c.explanations(d.Why)
	d.Services = fit(c, lists.Map(d.Details.Services, c.awaited), "services of the error")
	return f
}

// documentedCode folds the codes that only the command line has into those of the reference.
func documentedCode(code fault.Code, d units.Details) fault.Code {
	switch code {
	case fault.Directory, fault.InvalidRunsQuery, fault.MissingCommand:
		return fault.InvalidArguments
	case fault.OwnerNotFound:
		return fault.SelectorNotFound
	case fault.AmbiguousAction:
		return fault.SelectorAmbiguous
	case fault.ConfigNotFound:
		return fault.InvalidConfig
	case fault.Internal, fault.RuntimeShutdownTimeout:
		return fault.OperationFailed
	}
	if code == fault.RunNotRetained && d.Run != 0 {
		return fault.NoRunStreams
	}
	if len(d.Faults) > 0 {
		return fault.InvalidConfig
	}
	return code
}

// hint returns the hint for the errors whose cure is an argument, or "".
func (c *call) hint(e *units.Error, d units.Details) string {
	switch e.Code {
	case fault.RuntimeRequired, fault.RuntimeNotFound, fault.AmbiguousRuntime:
		if c.tool == "service_create" && e.Code == fault.RuntimeRequired {
			return "Pass directory, the absolute path of the project, or a runtime from details.candidates."
		}
		return c.addressHint(d.Candidates)
	case fault.NoProject:
		return "If the user wants something to run there, " + toolCall("up", hintArguments{Directory: c.bareDirectory(), Confirm: true}) + " creates a runtime, and run starts a service in it."
	case fault.Directory:
		return "Pass the absolute path of a directory that exists."
	case fault.RuntimeConflict:
		return "Call runtimes to see what runs there. Only the user can take it down, or change this server's options."
	case fault.SelectorNotFound:
		if len(d.AvailableIn) > 0 && !c.home.pinned {
			return fmt.Sprintf(`Another runtime has it. If you mean that one, repeat the call with "runtime":%q.`, d.AvailableIn[0].Runtime)
		}
		if len(d.AvailableIn) > 0 {
			return c.word(fault.Textf("%v lists the services, their tags and the actions.", fault.Try(fault.Services)))
		}
	case fault.GroupHasNoStream:
		return `Repeat the call with "with_actions":true, or select one action as OWNER/ACTION.`
	case fault.InteractiveAction:
		return "Only the user can do that, in a terminal or the TUI. " + e.Hint.String()
	case fault.ActionBusy:
		return "Nothing was run. " + toolCall("wait", hintArguments{Action: d.Running, Runtime: c.runtime}) + " waits for that one; then repeat the call."
	case fault.ConfigChanged:
		return "Call service_get again, make the change on what it returns, and pass its revision."
	case fault.InvalidConfig, fault.DependencyCycle:
		if e.Hint.IsZero() {
			return "Correct what details.faults names, then repeat the call."
		}
	}
	return ""
}

// bareDirectory returns the directory that a call has found to have no project.
func (c *call) bareDirectory() string {
	switch {
	case filepath.IsAbs(c.runtime):
		return c.runtime
	case c.runtime == "":
		return c.home.address.Directory
	}
	return "/path/to/project"
}

// addressHint names the calls that lead to a live runtime.
func (c *call) addressHint(candidates []fault.Candidate) string {
	up := hintArguments{Directory: c.bareDirectory(), Confirm: true}
	if c.project != nil {
		up.Directory = c.project.Directory
	} else if c.home.pinned {
		up.Directory = ""
	}
	create := "If the user wants something to run there, " + toolCall("up", up) + " creates a runtime."
	if c.offered("up") == nil {
		create = "This server is read-only and has no up: the user can run `kranz up -d` in the project."
	}
	if c.home.pinned || len(candidates) == 0 {
		return create
	}
	if c.project != nil {
		return create + " For another project, pass runtime from details.candidates."
	}
	names := lists.Map(candidates, func(c fault.Candidate) string { return c.Runtime })
	// No name is given as an example, since it would be copied, and may be another worktree's.
	const choose = `Repeat the call with "runtime":"PATH", for the absolute path that you work in; details.candidates has what is up.`
	return strings.TrimSpace(config.Suggest(c.runtime, names) + " " + choose + " " + create)
}
