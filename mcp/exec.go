package mcp

import (
	"context"
	"time"

	"kranz/units/assess"
	"kranz/units/fault"
)

// maxExecTime bounds a command of exec. An action may run for longer, since it does not hang on a call.
const maxExecTime = 10 * time.Minute

func execTool() tool {
	type arguments struct {
		Command string   `arg:"command,required" help:"Shell text"`
		Service string   `arg:"service" help:"Default: the project's context"`
		Timeout duration `arg:"timeout" help:"Default 45s"`
		scoped
	}
	type result struct {
		ExitCode  int      `json:"exit_code"`
		Output    []string `json:"output"`
		Truncated bool     `json:"truncated,omitempty"`
		// Printed has the errors of the services while a command ran that has failed.
		Printed []assess.Printed `json:"printed,omitempty"`
	}
	return define(about{
		name: "exec", title: "Run a command", effect: destroys, anew: true, runsCommands: true, needs: aProject,
		description: "Run a short command, such as psql, in a service's directory and environment, with the stack's ports. Nothing of it outlives the call.",
	}, func(_ context.Context, c *call, in arguments) (*result, error) {
		limit := in.Timeout.orDefault()
		if limit > maxExecTime {
			return nil, invalid("timeout must be at most %s", maxExecTime).WithHint("For what takes longer, use run or an action.")
		}
		c.progress.report("the command is running")
		ran, printed, err := c.project.ExecCaptured(c.waiting, in.Service, in.Command, limit)
		if err != nil {
			return nil, err
		}
		answer := &result{ExitCode: ran.ExitCode}
		for i := range printed {
			printed[i].Errors = c.fitChecked(printed[i].Errors, errorRoom)
		}
		answer.Printed = fitHalf(c, printed, "services that have printed errors")
		lines, cut := c.fitLines(ran.Lines)
		answer.Output = append([]string{}, lines...)
		answer.Truncated = cut || ran.Truncated
		if answer.Truncated {
			c.warnf("this is only the end of the output, with long lines cut; have the command print less")
		}
		if ran.TimedOut {
			return answer, fault.New(fault.WaitTimeout, "the command was killed after %s", limit).WithHint("Raise timeout, or use run for a server.")
		}
		return answer, nil
	})
}
