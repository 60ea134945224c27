package mcp

import (
	"cmp"
	"fmt"
	"strings"

	"kranz/translate/config"
	"kranz/units"
)

// maxMessageText bounds a message or hint, which may quote an argument of any length.
const maxMessageText = 2000

// failure words an error for an agent: a documented code, and a hint that names a tool call.
func (c *call) failure(err error) *units.Error {
	e := *units.Explain(err)
	var d units.Details
	if e.Details != nil {
		d = *e.Details
		e.Details = &d
	}
	e.Hint = clip(cmp.Or(c.hint(&e, d), c.reword(e.Hint), "Call doctor to check the project and the host."), maxMessageText)
	e.Code, e.Message = documentedCode(e.Code, d), clip(e.Message, maxMessageText)
	d.Selector = clip(d.Selector, maxMessageText)
	if d.Candidates != nil {
		d.Candidates = fit(c, d.Candidates, "candidates")
	}
	d.Faults = fit(c, d.Faults, "faults")
	d.Services = fit(c, d.Services, "services of the error")
	d.Why = c.explanations(d.Why)
	return &e
}

// documentedCode folds the codes that only the command line has into those of the reference.
func documentedCode(code string, d units.Details) string {
	switch code {
	case "directory", "invalid_runs_query":
		return "invalid_arguments"
	case "owner_not_found":
		return "selector_not_found"
	case "ambiguous_action":
		return "selector_ambiguous"
	case "config_not_found":
		return config.InvalidConfig
	case "internal", "runtime_shutdown_timeout":
		return "operation_failed"
	}
	if len(d.Faults) > 0 {
		return config.InvalidConfig
	}
	return code
}

// hint returns the hint for the errors whose cure is an argument, or "".
func (c *call) hint(e *units.Error, d units.Details) string {
	switch e.Code {
	case "runtime_required", "runtime_not_found", "ambiguous_runtime":
		if c.tool == "service_create" && e.Code == "runtime_required" {
			return "Pass directory, the absolute path of the project, or a runtime from details.candidates."
		}
		return c.addressHint(d.Candidates)
	case "no_project":
		return "Pass up the directory of a project. Where there is none yet, service_create with directory writes a kranz.yaml."
	case "directory":
		return "Pass directory as the absolute path of one that exists."
	case "runtime_conflict":
		return "Call runtimes to see what runs there. Only the user can take it down, or change this server's options."
	case "selector_not_found":
		if len(d.AvailableIn) > 0 && !c.home.pinned {
			return fmt.Sprintf(`Another runtime has it. If you mean that one, repeat the call with "runtime":%q.`, d.AvailableIn[0].Runtime)
		}
		if len(d.AvailableIn) > 0 || strings.Contains(e.Hint, "`kranz tags`") {
			return c.reword("`kranz services` lists the services, their tags and the actions. action_run runs an action.")
		}
	case "group_has_no_stream":
		return `Repeat the call with "with_actions":true, or select one action as OWNER/ACTION.`
	case "interactive_action":
		return "Only the user can do that, in a terminal or the TUI. " + e.Hint
	case "confirmation_required", "confirmation_expired", "confirmation_plan_changed":
		if d.ConfirmationToken != "" {
			return fmt.Sprintf(`Nothing was done. If details.plan.targets is what the user wants, repeat the call with "confirmation_token":%q.`, d.ConfirmationToken)
		}
	case "config_changed":
		return "Call service_get again, make the change on what it returns, and pass its revision."
	case config.InvalidConfig, config.DependencyCycle:
		if e.Hint == "" {
			return "Correct what details.faults names, then repeat the call."
		}
	}
	return ""
}

// addressHint names the calls that lead to a live runtime.
func (c *call) addressHint(candidates []units.Candidate) string {
	up := `up {"directory":"/path/to/project","confirm":true}`
	if c.project != nil {
		up = toolCall("up", hintArguments{Directory: c.project.Directory(), Confirm: true})
	} else if c.home.pinned {
		up = toolCall("up", hintArguments{Confirm: true})
	}
	create := "If the user wants the project running, " + up + " creates its runtime."
	if c.offered("up") == nil {
		create = "This server is read-only and has no up: the user can run `kranz up -d` in the project."
	}
	if c.home.pinned || len(candidates) == 0 {
		return create
	}
	if c.project != nil {
		return create + " For another project, pass runtime from details.candidates."
	}
	var names []string
	for _, candidate := range candidates {
		names = append(names, candidate.Runtime)
	}
	// No name is given as an example, since it would be copied, and may be another worktree's.
	const choose = `Repeat the call with "runtime":"NAME", for the one in details.candidates whose directory holds your work.`
	return strings.TrimSpace(config.Suggest(c.runtime, names) + " " + choose + " " + create)
}

// explanations bounds what `why` says, and rewords its hints.
func (c *call) explanations(all []units.Explanation) []units.Explanation {
	quoted, long := map[string]bool{}, size(all) > budget/4
	for i := range all {
		e := &all[i]
		e.Hint = c.reword(e.Hint)
		// The services that one culprit blocks would each quote the same lines.
		if long && quoted[e.LastLinesOf] && len(e.LastLines) > 0 {
			e.LastLines = []string{"(as quoted above)"}
		}
		quoted[e.LastLinesOf] = true
	}
	return fit(c, all, "explanations")
}
