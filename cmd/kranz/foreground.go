package main

import (
	"cmp"
	"context"
	"hash/crc32"
	"sync"
	"syscall"
	"time"

	"kranz/units"
	"kranz/units/fault"
	"kranz/units/logs"
)

// foreground is an `up` that stays to stream the logs.
type foreground struct {
	*app
	project *units.Project
	outcome *units.Outcome

	// printing guards the streams and names.
	printing sync.Mutex
	names    nameColumn
}

func (a *app) upForeground(ctx context.Context, p *units.Project, o upOptions) error {
	began := time.Now()
	// Ctrl+C can undo only a start that it knows all of, and needs the logs to go on meanwhile.
	lasting := context.WithoutCancel(ctx)
	outcome, err := a.bringUp(lasting, p, o)
	if err != nil {
		return err
	}
	defer p.Attach(lasting)()
	kill, stopListening := secondInterrupt(ctx)
	defer stopListening()
	f := &foreground{app: a, project: p, outcome: outcome}
	f.names.fit(outcome.Plan.Targets...)

	if !a.json {
		printChanges(a.err, outcome.Plan.Changes)
	}

	var helpers sync.WaitGroup
	var undoErr error
	watching, stopWatching := context.WithCancel(ctx)
	finish := make(chan struct{})
	helpers.Go(func() {
		defer close(finish)
		if !o.noStart && !a.noWait {
			f.announce(watching)
		}
		if blocked := outcome.AwaitBlockedExit(watching); blocked != nil {
			undoErr = cmp.Or(p.Undo(lasting, outcome, kill), blocked)
			return
		}
		<-watching.Done()
		if signalOf(ctx) == syscall.SIGINT {
			undoErr = f.undo(lasting, kill)
		}
	})
	err = a.follow(lasting, p, logs.Query{Since: began, All: true, WithActions: true}, finish, f.print)
	stopWatching()
	helpers.Wait()

	switch sig := signalOf(ctx); {
	case undoErr != nil:
		return undoErr
	case sig != 0:
		return exitStatus(exitBySignal(sig))
	case err != nil && !units.HasCode(err, fault.RuntimeNotFound):
		return err
	}
	if exit := p.Exit(outcome.Session.ID); exit != nil {
		f.note("%s ended the runtime with exit code %d.", plain(exit.Service), exit.Code)
		return exitStatus(exit.Code)
	}
	f.note("Runtime %s is down.", outcome.Session.Name)
	return nil
}

// announce says when the services are ready, or why they are not.
func (f *foreground) announce(ctx context.Context) {
	_, err := f.project.AwaitReady(ctx, f.outcome, units.WaitOptions{Timeout: f.wait})
	if session, _ := f.project.Session(ctx); ctx.Err() != nil || session == nil || f.json {
		return // how the command ends says it all
	}
	if err == nil {
		f.note("%s is ready. Ctrl+C stops what this command started.", f.outcome.Session.Name)
		return
	}
	// The culprit's lines are on the screen already.
	failure := units.Explain(err)
	f.note("%s %s", sentence(failure.Message), plain(failure.Hint.String()))
}

func (f *foreground) undo(ctx context.Context, kill <-chan struct{}) error {
	if f.err.terminal != nil {
		f.note("\rStopping. Press Ctrl+C again to kill what is left.")
	}
	return f.project.Undo(ctx, f.outcome, kill)
}

// note puts a message of kranz's own between the lines of the services.
func (f *foreground) note(format string, args ...any) {
	if f.json {
		return
	}
	f.printing.Lock()
	defer f.printing.Unlock()
	f.err.line(f.err.paint(bold, format), args...)
	_ = f.err.Flush() // the logs matter more
}

func (f *foreground) print(events []logs.Event) error {
	f.printing.Lock()
	defer f.printing.Unlock()
	return f.printBatch(events, func(e logs.Event) {
		f.names.print(f.out, e.Stream, e.Stream)
		printLine(f.out, e)
	})
}

// streamStyle gives a service the same colour every time. Red is kept for failures.
func streamStyle(name string) style {
	styles := [...]style{cyan, yellow, green, magenta, blue, "96", "93", "92", "95", "94"}
	return styles[crc32.ChecksumIEEE([]byte(name))%uint32(len(styles))]
}
