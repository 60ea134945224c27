package checkout

import (
	"context"
	"os"
	"path/filepath"

	"kranz/journalread"
	"kranz/translate"
	"kranz/units/live"
)

// chooseJournal returns where a new runtime's output goes. The home's lock must be held.
func chooseJournal(ctx context.Context, home live.Home, stateDir string) journalread.Journal {
	journal := mainJournal(ctx, home, stateDir)
	const overflow = "overflow-journal"
	if m := home.Manager; m.Embedded {
		// A longer name would leave no room for journald's sockets in the longest directory that a manager may have.
		journal.OverflowSocket = filepath.Join(m.RuntimeDir, "flood", "socket")
		journal.OverflowDir = filepath.Join(filepath.Dir(m.JournalDir), overflow)
		return journal
	}
	// A journald outlasts its runtimes until it is idle, so each directory has a socket of its own.
	journal.OverflowDir = filepath.Join(stateDir, overflow)
	journal.OverflowSocket = home.Path("overflow", translate.Digest(journal.OverflowDir), "socket")
	return journal
}

// mainJournal returns a journal that this user can read back: the manager's, or else a private one.
func mainJournal(ctx context.Context, home live.Home, stateDir string) journalread.Journal {
	m := home.Manager
	journal := journalread.Journal{Dir: m.JournalDir, Socket: m.JournalSocket}
	if m.Embedded || hostJournalReadable(ctx, home, journal) {
		return journal
	}
	journal = journalread.Journal{Dir: filepath.Join(stateDir, "private-journal"), Socket: home.Path("journal", "socket")}
	for _, rt := range append(home.Runtimes(), home.Drains()...) {
		if !rt.OtherBuild() && rt.Journal.Socket == journal.Socket {
			return rt.Journal // its creator may keep state elsewhere
		}
	}
	return journal
}

// hostJournalReadable remembers a yes for as long as the manager's directory lasts.
func hostJournalReadable(ctx context.Context, home live.Home, journal journalread.Journal) bool {
	proof := home.Path("journal-readable")
	if !Missing(proof) {
		return true
	}
	if !journal.Readable(ctx) {
		return false
	}
	_ = os.WriteFile(proof, nil, 0o600) // without it the check is only repeated
	return true
}
