package units

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"kranz/dbusclient"
	"kranz/journalread"
	"kranz/translate"
	"kranz/units/live"
)

// prepareHost sets up what all of a manager's runtimes share, and returns a
// journal that this user can read back. The home's lock must be held.
func (p *Project) prepareHost(ctx context.Context, m dbusclient.Manager, stateDir string) (journalread.Journal, error) {
	journal := journalread.Journal{Dir: m.JournalDir, Socket: m.JournalSocket}
	conn, err := p.client.systemd(ctx, m)
	if err != nil {
		return journal, err
	}
	// Loaded along with a unit that needs it, or it would be unneeded at once.
	anchor := translate.Anchor(live.NewID())
	if err := finish(ctx)(conn.Create(ctx, anchor, translate.Root())); err != nil && !errors.Is(err, dbusclient.ErrUnitExists) {
		return journal, err
	}
	if m.Embedded || hostJournalReadable(ctx, m, journal) {
		return journal, nil
	}

	socketDir, logDir := live.HomeOf(m).Path("journal"), filepath.Join(stateDir, "private-journal")
	journal = journalread.Journal{Dir: logDir, Socket: filepath.Join(socketDir, "socket")}
	if err := errors.Join(os.MkdirAll(socketDir, 0o700), os.MkdirAll(logDir, 0o700)); err != nil {
		return journal, err
	}
	for _, rt := range live.HomeOf(m).Runtimes() {
		if rt.Journal.Socket == journal.Socket {
			journal = rt.Journal // its creator may keep state elsewhere
		}
	}
	program, err := systemdProgram("systemd-journald")
	if err != nil {
		return journal, err
	}
	err = finish(ctx)(conn.Create(ctx, translate.Journald(program, socketDir, logDir)))
	if err != nil && !errors.Is(err, dbusclient.ErrUnitExists) {
		return journal, Errorf("runtime_start_failed", "you cannot read this host's journal, and a private one did not start: %v", err).
			WithHint("`sudo mkdir -p /var/log/journal && sudo systemctl restart systemd-journald` gives each user a journal.")
	}
	return journal, nil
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
