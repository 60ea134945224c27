package mcp

import (
	"reflect"
	"slices"
	"strings"

	"kranz/units/fault"
)

// hintArguments are the arguments that a hint may suggest.
type hintArguments struct {
	Selectors  []string `json:"selectors,omitempty"`
	Expect     []string `json:"expect,omitempty"`
	Changed    bool     `json:"changed,omitempty"`
	Dependents *bool    `json:"include_dependents,omitempty"`
	Name       string   `json:"name,omitempty"`
	Action     string   `json:"action,omitempty"`
	Ports      []int    `json:"ports,omitempty"`
	Run        int      `json:"run,omitempty"`
	Level      string   `json:"level,omitempty"`
	Get        []string `json:"get,omitempty"`
	Directory  string   `json:"directory,omitempty"`
	Confirm    bool     `json:"confirm,omitempty"`
	Runtime    string   `json:"runtime,omitempty"`
}

// toolCall writes a call as hints show it: logs {"selectors":["api"]}.
func toolCall(tool string, a hintArguments) string { return tool + " " + string(encode(a)) }

// word gives a hint or a warning with its steps as tool calls.
func (c *call) word(text fault.Text) string { return text.Render(c.wordStep) }

// wordStep leaves a step that no tool on offer can take as a command, for a shell.
func (c *call) wordStep(step fault.Step) string {
	name, arguments := toolFor(step)
	t := c.offered(name)
	if t == nil {
		return step.String()
	}
	needsSelectors := slices.Contains([]fault.Command{fault.Wait, fault.Start, fault.Stop, fault.Restart}, step.Command)
	if needsSelectors && len(step.Targets) == 0 || decodeArguments(name, encode(arguments), reflect.New(t.arguments).Interface()) != nil {
		return name // the call could not be made just as it stands
	}
	if step.Command != fault.Runtimes {
		arguments.Runtime = c.runtime
	}
	return toolCall(name, arguments)
}

// toolFor returns the call that takes a step.
func toolFor(step fault.Step) (tool string, a hintArguments) {
	switch step.Command {
	case fault.Ports:
		if step.Port != 0 {
			return "port_inspect", hintArguments{Ports: []int{step.Port}}
		}
	case fault.Stop, fault.Restart:
		// With dependents that run, expect would not be exact, and the call would be refused.
		return string(step.Command), hintArguments{Selectors: step.Targets, Expect: step.Targets, Dependents: new(false)}
	case fault.Up:
		return "restart", hintArguments{Selectors: step.Targets, Changed: true}
	case fault.ActionInfo:
		return "action_info", hintArguments{Action: strings.Join(step.Targets, "")}
	case fault.ActionCancel:
		return "action_cancel", hintArguments{Action: strings.Join(step.Targets, "")}
	case fault.Check:
		a.Selectors = step.Targets
		if step.Path != "" {
			a.Get = []string{step.Path}
		}
		return "check", a
	case fault.LogsClear:
		return "logs_clear", hintArguments{Selectors: step.Targets}
	case fault.Actions:
		return "action_list", a
	case fault.Services:
		return "graph", a // it also has the tags and the actions
	case fault.ServiceGet:
		return "service_get", hintArguments{Name: strings.Join(step.Targets, "")}
	case fault.ServiceUpdate:
		return "service_update", a
	case fault.Runtimes:
		return "runtimes", a
	}
	return string(step.Command), hintArguments{Selectors: step.Targets, Run: step.Run, Level: step.Level}
}
