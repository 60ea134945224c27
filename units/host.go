package units

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"kranz/dbusclient"
	"kranz/journalread"
	"kranz/translate"
	"kranz/units/live"
)

// chooseJournal returns a journal that this user can read back: the manager's,
// or else a private one. The home's lock must be held.
func chooseJournal(ctx context.Context, m dbusclient.Manager, stateDir string) journalread.Journal {
	journal := journalread.Journal{Dir: m.JournalDir, Socket: m.JournalSocket}
	if m.Embedded || hostJournalReadable(ctx, m, journal) {
		return journal
	}
	journal = journalread.Journal{Dir: filepath.Join(stateDir, "private-journal"), Socket: live.HomeOf(m).Path("journal", "socket")}
	for _, rt := range live.HomeOf(m).Runtimes() {
		if rt.Journal.Socket == journal.Socket {
			return rt.Journal // its creator may keep state elsewhere
		}
	}
	return journal
}

// sharedUnits returns the units that a runtime has in common with the user's others.
func sharedUnits(rt *live.Runtime) ([]translate.Unit, error) {
	shared := []translate.Unit{translate.Root()}
	if rt.Manager.Embedded || rt.Journal.Dir == "" {
		return shared, nil
	}
	program, err := systemdProgram("systemd-journald")
	socketDir := filepath.Dir(rt.Journal.Socket)
	return append(shared, translate.Journald(program, socketDir, rt.Journal.Dir)),
		errors.Join(err, os.MkdirAll(socketDir, 0o700), os.MkdirAll(rt.Journal.Dir, 0o700))
}

// createMonitor starts a runtime's monitor, with those shared units that are not there yet.
func (p *Project) createMonitor(ctx context.Context, rt *live.Runtime, conn *dbusclient.Conn) error {
	shared, err := sharedUnits(rt)
	if err != nil {
		return err
	}
	monitor := translate.Monitor(rt.Site(), shared...)
	// The shared units may be just leaving with the last runtime. One that has
	// stopped stays loaded while a process that outlived its runtime is in it, and
	// can then be started again but not defined again.
	refused := false
	return retry(func() error {
		states, err := p.client.list(ctx, rt.Manager, shared[0].Name, shared[len(shared)-1].Name)
		if err != nil {
			return err
		}
		absent := slices.DeleteFunc(slices.Clone(shared), func(u translate.Unit) bool {
			return states.busy(u.Name) || refused && states[u.Name].LoadState == "loaded"
		})
		err = finish(ctx)(conn.Create(ctx, monitor, absent...))
		refused = errors.Is(err, dbusclient.ErrUnitExists)
		if _, ended := errors.AsType[jobResult](err); ended {
			// It was killed or restarted, and the next one is on its way.
			return finish(ctx)(conn.Start(ctx, monitor.Name))
		}
		return err
	})
}

// hostJournalReadable remembers a yes for as long as the manager's directory lasts.
func hostJournalReadable(ctx context.Context, m dbusclient.Manager, journal journalread.Journal) bool {
	proof := live.HomeOf(m).Path("journal-readable")
	if !missing(proof) {
		return true
	}
	if !journal.Readable(ctx) {
		return false
	}
	_ = os.WriteFile(proof, nil, 0o600) // without it the check is only repeated
	return true
}

// systemdProgram finds one of the programs that systemd keeps off the PATH.
func systemdProgram(name string) (string, error) {
	for _, dir := range []string{"/usr/lib/systemd", "/lib/systemd", "/run/current-system/systemd/lib/systemd"} {
		if path := filepath.Join(dir, name); !missing(path) {
			return path, nil
		}
	}
	return "", Errorf("runtime_unavailable", "%s is not installed", name).WithHint("It comes with systemd, in /usr/lib/systemd.")
}

// Linger says whether services survive the user's last logout.
type Linger struct {
	// Needed says that they do not: the account does not linger.
	Needed bool
	// Asked says that the user has been asked about it before.
	Asked bool
}

// LingerWarning is what to tell a user whose services will end at logout.
const LingerWarning = "services end when you log out, because your account does not linger; `loginctl enable-linger` changes that"

// Linger reports on lingering, for a view that has just started services in the background.
func (p *Project) Linger() Linger {
	m, err := dbusclient.Locate()
	if err != nil || m.Embedded {
		return Linger{}
	}
	on, err := dbusclient.Lingering()
	return Linger{Needed: err == nil && !on, Asked: !missing(p.lingerMarker())}
}

// AnswerLinger records that the user was asked, and turns lingering on if they said so.
func (p *Project) AnswerLinger(ctx context.Context, enable bool) error {
	if err := os.WriteFile(p.lingerMarker(), nil, 0o600); err != nil || !enable {
		return err
	}
	if err := dbusclient.EnableLinger(ctx); err != nil {
		return Errorf("operation_failed", "cannot turn lingering on: %v", err).WithHint("Try `sudo loginctl enable-linger $USER`.")
	}
	return nil
}

func (p *Project) lingerMarker() string { return filepath.Join(p.store().Dir, "linger-asked") }
