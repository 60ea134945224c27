// Package tui is kranz's terminal interface, a view of package units.
//
// One goroutine owns all state and draws it; whatever may block runs elsewhere
// and posts its result to that goroutine. Package model holds the state that
// needs no screen, and all text reaches the screen through package text.
package tui

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"kranz/translate/ansi"
	"kranz/units"
	"kranz/units/checkout"
	"kranz/units/fault"
	"kranz/units/record"
)

// Options say what the interface opens.
type Options struct {
	Address checkout.Address
	// Attach says that the caller has found a live runtime. Otherwise an empty one is created.
	Attach  bool
	Version string
}

// Run shows the interface until the user leaves it or ctx ends. It stops nothing.
func Run(ctx context.Context, o Options) error {
	client := newClient(o.Version)
	defer client.Close()
	var opening fault.Warnings
	project, err := open(ctx, client, o, opening.Add)
	if err != nil {
		return err
	}
	screen, err := openScreen()
	if err != nil {
		return fault.New(fault.OperationFailed, "cannot use this terminal: %v", err).WithHint("Check $TERM, or use `kranz status` and `kranz logs`.")
	}

	a := newApp(context.WithoutCancel(ctx), client, screen)
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
	defer signal.Stop(signals)
	go a.quitOn(ctx.Done(), signals)
	a.warnOf(opening.Take())
	err = a.run(project)
	for _, warning := range a.exitWarnings.Take() {
		fmt.Fprintln(os.Stderr, "Warning:", ansi.Plain(warning.String())+".")
	}
	return err
}

func newClient(version string) *units.Client {
	return units.New(units.Options{Surface: record.TUI, Version: version, Policy: units.Policy{Tokens: true}})
}

// open returns the project to show, with its runtime live, or nil outside any project.
func open(ctx context.Context, client *units.Client, o Options, warn fault.Warn) (*units.Project, error) {
	project, err := client.Open(ctx, o.Address, warn)
	if err == nil {
		project = project.WithLockWait(0, func(message string) { fmt.Fprintln(os.Stderr, "Kranz:", ansi.Plain(message)) })
	}
	switch {
	case units.HasCode(err, fault.NoProject) && !o.Attach:
		return nil, nil
	case err != nil:
		return nil, err
	case !o.Attach:
		_, _, err = project.Create(ctx)
		if units.HasCode(err, fault.ConfigNotFound) && len(o.Address.Configs) == 0 && o.Address.Runtime == "" {
			return nil, nil // only history is left here, as after `kranz run`
		}
	}
	return project, err
}

// quitOn ends the interface when done is closed or a signal comes. While another
// program has the terminal, a Ctrl+C is meant for that, and may also have closed done.
func (a *app) quitOn(done <-chan struct{}, signals <-chan os.Signal) {
	for {
		select {
		case <-a.ctx.Done():
			return
		case <-done:
			if done = nil; !a.lent.Load() {
				a.quit()
			}
		case s := <-signals:
			if s != syscall.SIGINT || !a.lent.Load() {
				a.quit()
			}
		}
	}
}
