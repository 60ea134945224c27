package tui

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"

	"kranz/translate/ansi"
	"kranz/tui/model"
	"kranz/units"
	"kranz/units/plan"
)

// lend gives the terminal to use, and takes it back when that returns. It reports whether that went well.
func (a *app) lend(greeting string, use func(units.Terminal) error) bool {
	a.lent.Store(true)
	defer a.lent.Store(false)
	var err error
	a.ui.Suspend(func() {
		fmt.Println(ansi.Plain(greeting))
		err = use(units.Terminal{In: os.Stdin, Out: os.Stdout, Err: os.Stderr})
	})
	if err != nil {
		a.fail(err)
	}
	return err == nil
}

// interact runs an interactive action. Its output is in no log, so it stays up until Enter.
func (s *session) interact(r plan.Request) {
	s.app.lend("Running "+r.Action, func(t units.Terminal) error {
		outcome, err := s.project.WithWarn(s.app.postWarning).Apply(s.ctx, r, units.Controls{Terminal: &t})
		if err != nil {
			return err
		}
		result, err := s.project.AwaitAction(s.ctx, outcome.Plan.Action, outcome.Run, -1, 0)
		if err != nil {
			return err
		}
		fmt.Print(ansi.Plain(fmt.Sprintf("%s %s. Press Enter to return. ", r.Action, cmp.Or(result.Error, string(result.Status)))))
		entered := make(chan struct{})
		go func() {
			defer close(entered)
			_, _ = bufio.NewReader(t.In).ReadString('\n') // the end of input will do as well
		}()
		select {
		case <-entered:
		case <-s.ctx.Done():
		}
		return nil
	})
}

func (s *session) connect() {
	name := s.roster.Focused().Name
	s.app.lend("Connected to "+name+". Ctrl+] returns to kranz.", func(t units.Terminal) error {
		ended, err := s.project.Connect(s.ctx, name, t)
		if ended {
			s.app.say(name + " has ended.")
		}
		return err
	})
}

// shell opens the user's shell in the environment of the focused service, or else of the project.
func (s *session) shell() {
	row := s.roster.Focused()
	owner, greeting := "", "Exit this shell to return to kranz."
	switch row.Kind {
	case model.ServiceRow, model.GroupRow:
		owner = row.Name
	case model.ActionRow:
		owner = row.Actions[0].Owner
	}
	if owner != "" {
		greeting = "You have the environment of " + owner + ". " + greeting
	}
	s.app.lend(greeting, func(t units.Terminal) error {
		environment, err := s.project.WithWarn(s.app.postWarning).ServiceEnvironment(s.ctx, owner)
		if err != nil {
			return err
		}
		cmd, err := environment.Command([]string{cmp.Or(os.Getenv("SHELL"), "/bin/sh")})
		if err != nil {
			return err
		}
		return runOn(t, cmd)
	})
}

// runOn runs a program that tells the user of its own failures, so that its exit code is no error.
func runOn(t units.Terminal, cmd *exec.Cmd) error {
	cmd.Stdin = t.In
	cmd.Stdout = t.Out
	cmd.Stderr = t.Err
	err := cmd.Run()
	if _, exited := errors.AsType[*exec.ExitError](err); exited {
		return nil
	}
	return err
}
