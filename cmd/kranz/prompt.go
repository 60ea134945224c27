package main

import (
	"bufio"
	"context"
	"strings"

	"kranz/units"
	"kranz/units/fault"
	"kranz/units/install"
)

// canAsk reports whether a person is there to answer.
func (a *app) canAsk() bool { return !a.json && a.err.terminal != nil && terminalOf(a.in) != nil }

// ask puts a question that takes yes or no.
func (a *app) ask(question string, usual bool) (bool, error) {
	if err := a.flush(); err != nil {
		return false, err
	}
	choices := " [y/N] "
	if usual {
		choices = " [Y/n] "
	}
	a.err.text(question + choices)
	if err := a.err.Flush(); err != nil {
		return false, err
	}
	line, err := untilInterrupted(a, func() (string, error) {
		return bufio.NewReader(a.in).ReadString('\n') // a terminal gives one line to a read
	})
	if err != nil {
		a.err.line("")
		return false, declined()
	}
	answer := strings.ToLower(strings.TrimSpace(line))
	return answer == "y" || answer == "yes" || answer == "" && usual, nil
}

// untilInterrupted gives up on a read at the first signal. The read itself ends with the process.
func untilInterrupted[T any](a *app, read func() (T, error)) (T, error) {
	var value, none T
	done := make(chan error, 1)
	go func() {
		var err error
		value, err = read()
		done <- err
	}()
	select {
	case err := <-done:
		return value, err
	case <-a.interrupted:
		return none, context.Canceled
	}
}

// confirm fails unless the user approves of a change, with --confirm or when asked.
func (a *app) confirm(change string) error {
	if a.confirmed {
		return nil
	}
	if !a.canAsk() {
		return fault.New(fault.ConfirmationRequired, "%s needs confirmation", change).WithHint("Repeat the command with --confirm.")
	}
	return a.goAhead("Go ahead with " + plain(change) + "?")
}

func (a *app) goAhead(question string) error {
	if yes, err := a.ask(question, false); err != nil || yes {
		return err
	}
	return declined()
}

func declined() error { return fault.New(fault.Cancelled, "nothing was done") }

// offerLinger sees to it that a user who has just left services in the background
// knows if they end at logout.
func (a *app) offerLinger(ctx context.Context, p *units.Project) {
	if !a.canAsk() {
		install.WarnOfLinger(p.Checkout)
		return
	}
	if linger := install.LingerOf(p.Checkout); !linger.Needed || linger.Asked {
		return
	}
	enable, err := a.ask("Services end when you log out. Keep them running (loginctl enable-linger)?", false)
	if err != nil {
		return // unanswered, so it is asked again next time
	}
	if err := install.AnswerLinger(ctx, p.Checkout, enable); err != nil {
		failure := units.Explain(err)
		a.warn(strings.TrimSpace(sentence(failure.Message) + " " + failure.Hint.String()))
	}
}
