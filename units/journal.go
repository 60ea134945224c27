package units

import (
	"context"
	"os"
	"path/filepath"

	"kranz/dbusclient"
	"kranz/journalread"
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
		if !rt.OtherBuild() && rt.Journal.Socket == journal.Socket {
			return rt.Journal // its creator may keep state elsewhere
		}
	}
	return journal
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
