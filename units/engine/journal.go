package engine

import (
	"context"
	"errors"
	"log"
	"os"
	"path/filepath"

	"kranz/translate"
	"kranz/units/fault"
	"kranz/units/live"
	"kranz/units/output/relay"
)

// This file has the journalds that kranz runs itself.

// RelayOptions returns what any relay of a runtime's output needs to reach its journals.
func RelayOptions(rt *live.Runtime) relay.Options {
	return relay.Options{
		Journal: rt.Journal, BudgetFile: rt.Home().BudgetFile(),
		StartOverflow: func(ctx context.Context) error {
			e := Unattended(rt)
			defer e.Disconnect()
			err := e.startOverflow(ctx)
			if err != nil && ctx.Err() == nil {
				log.Printf("cannot start the overflow journal: %v", err)
			}
			return err
		},
	}
}

// startOverflow returns once the overflow journald listens.
func (e *Engine) startOverflow(ctx context.Context) error {
	program, socketDir, err := prepareJournald(e.Journal.OverflowSocket, e.Journal.OverflowDir)
	if err != nil {
		return err
	}
	unit := translate.OverflowJournald(program, socketDir, e.Journal.OverflowDir, e.Manager.Embedded)
	return awaitJob(ctx)(e.CreateOrJoin(ctx, unit))
}

// privateJournald returns the unit of the runtime's private journald, or none if its manager has a journal to offer.
func (e *Engine) privateJournald() ([]translate.Unit, error) {
	if e.Manager.Embedded || e.Journal.Dir == "" {
		return nil, nil
	}
	program, socketDir, err := prepareJournald(e.Journal.Socket, e.Journal.Dir)
	return []translate.Unit{translate.Journald(program, socketDir, e.Journal.Dir)}, err
}

// prepareJournald finds journald and makes its directories.
func prepareJournald(socket, logDir string) (program, socketDir string, err error) {
	program, err = SystemdProgram("systemd-journald")
	socketDir = filepath.Dir(socket)
	return program, socketDir, errors.Join(err, os.MkdirAll(socketDir, 0o700), os.MkdirAll(logDir, 0o700))
}

// SystemdProgram finds one of the programs that systemd keeps off the PATH.
func SystemdProgram(name string) (string, error) {
	for _, dir := range []string{"/usr/lib/systemd", "/lib/systemd", "/run/current-system/systemd/lib/systemd"} {
		path := filepath.Join(dir, name)
		if _, err := os.Stat(path); err == nil {
			return path, nil
		}
	}
	return "", fault.New(fault.RuntimeUnavailable, "%s is not installed", name).WithHint("It comes with systemd, in /usr/lib/systemd.")
}
