package mcp

import (
	"context"
	"os/exec"
	"time"

	"kranz/units/assess"
	"kranz/units/command"
	"kranz/units/fault"
	"kranz/units/output/diagnose"
	"kranz/units/report"
)

type checkArguments struct {
	Get []string `arg:"get" help:"Paths to request of the selected server"`
	selecting
}

type checked struct {
	*assess.Checked
	// Output is the end of the command's: a few lines, unless it has failed.
	Output []string `json:"output,omitempty"`
}

// errorRoom is how many bytes the lines of one service's errors may take.
const errorRoom = 1200

// checkTool takes no command on a server that may change nothing.
func checkTool(readOnly bool) tool {
	a := about{
		name: "check", title: "Did my edit work?",
		description: "Call after editing code. Waits for the reload, then gives each service a verdict: broken, unconfirmed, clean or not_reloaded, with errors at file:line. ok is false if anything is broken or not ready.",
	}
	if readOnly {
		return define(a, func(_ context.Context, c *call, in checkArguments) (*checked, error) {
			return c.check(c.waiting, in, "")
		})
	}
	a.effect = destroys
	a.runsCommands = true
	a.anew = true
	type arguments struct {
		Command string `arg:"command" help:"Shell text to run, such as the tests; at most 45s"`
		checkArguments
	}
	return define(a, func(_ context.Context, c *call, in arguments) (*checked, error) {
		return c.check(c.waiting, in.checkArguments, in.Command)
	})
}

func (c *call) check(ctx context.Context, in checkArguments, text string) (*checked, error) {
	request := report.CheckRequest{Selectors: in.Selectors, Paths: in.Get, Timeout: defaultWait}
	var ran command.Captured
	if text != "" {
		request.Command = []string{text}
		request.Run = func(cmd *exec.Cmd) (_ int, err error) {
			ran, err = c.project.RunCaptured(ctx, cmd, defaultWait)
			return ran.ExitCode, err
		}
	}
	result, err := c.project.Check(ctx, request)
	if err != nil {
		return nil, err
	}
	answer := &checked{Checked: result}
	if ran.TimedOut {
		c.warnf("the command was killed after %s; an action may run for longer", defaultWait)
	}
	if ran.ExitCode == 0 && !c.detail {
		ran.Lines = ran.Lines[max(len(ran.Lines)-5, 0):]
	}
	c.inHalf(func() { answer.Output, _ = c.fitLines(ran.Lines) })
	for i := range result.Services {
		s := &result.Services[i]
		s.Hint = fault.Literal(c.word(s.Hint))
		s.Errors = c.fitChecked(s.Errors, errorRoom)
		followsOneNotReloaded := i > 0 && result.Services[i-1].Verdict == assess.NotReloaded
		if followsOneNotReloaded && s.Verdict == assess.NotReloaded && s.Problem == "" {
			s.Hint = fault.Text{} // it reads as the one before
		}
	}
	for _, printed := range result.AllPrinted() {
		fitProblems(printed.Errors, errorRoom)
	}
	result.Others = c.explanations(result.Others)
	result.Services = fit(c, result.Services, "services")
	return answer, nil
}

// fitChecked keeps the first few errors, which are the gravest.
func (c *call) fitChecked(errs []diagnose.Problem, room int) []diagnose.Problem {
	const few = 4
	if c.detail {
		return errs
	}
	if len(errs) > few {
		c.warnf("%d more errors are left out; why has them", len(errs)-few)
		errs = errs[:few]
	}
	fitProblems(errs, room)
	for i := range errs {
		errs[i].FirstAt = errs[i].FirstAt.Truncate(time.Second)
		errs[i].LastAt = errs[i].LastAt.Truncate(time.Second)
	}
	return errs
}
