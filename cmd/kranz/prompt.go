package main

import (
	"bufio"
	"context"
	"strings"

	"kranz/units"
)

// canAsk reports whether a person is there to answer.
func (a *app) canAsk() bool { return !a.json && a.err.terminal != nil && terminalOf(a.in) != nil }

// ask puts a question that takes yes or no. The end of input is a no.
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
	// A read cannot be cancelled; after an interrupt it ends with the process.
	answers := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(a.in).ReadString('\n') // a terminal gives one line to a read
		answers <- line
	}()
	select {
	case <-a.interrupted:
		a.err.line("")
		return false, declined()
	case line := <-answers:
		if !strings.HasSuffix(line, "\n") {
			a.err.line("")
			return false, nil
		}
		answer := strings.ToLower(strings.TrimSpace(line))
		return answer == "y" || answer == "yes" || answer == "" && usual, nil
	}
}

func declined() error { return units.Errorf("cancelled", "nothing was done") }

// apply carries out a request, asking for approval if it needs some and a person is there.
func (a *app) apply(ctx context.Context, p *units.Project, request units.Request) (outcome *units.Outcome, err error) {
	err = a.waiting(func(report func([]units.Service)) error {
		request.Progress = report
		outcome, err = p.Apply(ctx, request)
		return err
	})
	if request.Confirmed || !a.canAsk() || !units.HasCode(err, "confirmation_required") {
		return outcome, err
	}
	refusal := units.Explain(err)
	a.err.line("%s", sentence(refusal.Message))
	if preview := refusal.Details.Plan.CommandPreview; preview != "" {
		a.err.line("  %s", a.err.paint(dim, "$ "+plainLines(preview)))
	}
	if request.Confirmed, err = a.ask("Go ahead?", false); err != nil {
		return nil, err
	} else if !request.Confirmed {
		return nil, declined()
	}
	return a.apply(ctx, p, request)
}

// mindLinger sees to it that a user who has just left services in the background
// knows if they end at logout.
func (a *app) mindLinger(ctx context.Context, p *units.Project) {
	linger := p.Linger()
	if !linger.Needed || linger.Asked && a.canAsk() {
		return
	}
	if !a.canAsk() {
		a.warn(units.LingerWarning)
		return
	}
	enable, err := a.ask("Services end when you log out. Keep them running (loginctl enable-linger)?", false)
	if err != nil {
		return // unanswered, so it is asked again next time
	}
	if err := p.AnswerLinger(ctx, enable); err != nil {
		failure := units.Explain(err)
		a.warn(strings.TrimSpace(sentence(failure.Message) + " " + failure.Hint))
	}
}
