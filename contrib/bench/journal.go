package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
	"time"

	"kranz/dbusclient"
)

const embeddedDir = ".manager"

// logsOnFullJournal alone runs kranz on an embedded manager. That has a journal
// of its own with no rate limit, whereas filling the user's would take many
// minutes, push out their logs and be impossible to undo.
func (b *bench) logsOnFullJournal(t trial) {
	tools := b.tools()
	tools[0].embedded = true
	tools[0].env = func(s *stack) []string { return []string{dbusclient.DirVariable + "=" + s.path(embeddedDir)} }
	work := fmt.Sprintf("`logs --tail 50`, under %s later journal entries", grouped(b.entries))
	b.compareTails(t, work, tools, func(s *stack) {
		manager, err := dbusclient.LocateAt(s.path(embeddedDir))
		s.ok(err)
		s.ok(fillJournal(t, manager.JournalSocket, b.entries))
		s.poll("the journal to hold the entries", func() bool {
			return storedEntries(string(s.output("journalctl", "--header", "--directory", manager.JournalDir))) >= b.entries
		})
	})
}

// inOwnCgroup returns the words that run a command under the user's manager.
// A login's cgroup belongs to root, so no manager can be started from there.
func (s *stack) inOwnCgroup() []string {
	return []string{
		"systemd-run", "--user", "--quiet", "--wait", "--pipe", "--collect", "--same-dir",
		"--setenv=" + dbusclient.DirVariable + "=" + s.path(embeddedDir), "--setenv=XDG_STATE_HOME=" + s.path(stateDir),
	}
}

// endEmbedded does not wait for the manager to leave by itself, since its directory is about to go.
func (s *stack) endEmbedded() {
	manager, err := dbusclient.LocateAt(s.path(embeddedDir))
	if err == nil || errors.Is(err, dbusclient.ErrNotRunning) {
		err = manager.Shutdown(context.WithoutCancel(s.trial)) // even if down has failed
	}
	s.ok(err)
}

func fillJournal(ctx context.Context, socket string, entries int) error {
	conn, err := net.Dial("unixgram", socket)
	if err != nil {
		return err
	}
	err = conn.SetDeadline(time.Now().Add(waitLimit))
	for i := 0; i < entries && err == nil && ctx.Err() == nil; i++ {
		_, err = fmt.Fprintf(conn, "SYSLOG_IDENTIFIER=bench\nMESSAGE=another program's entry %d\n", i)
	}
	return errors.Join(err, ctx.Err(), conn.Close())
}

// storedEntries sums the output of journalctl --header over the journal's files.
func storedEntries(headers string) (total int) {
	for line := range strings.Lines(strings.ToLower(headers)) {
		if text, found := strings.CutPrefix(line, "entry objects:"); found {
			n, _ := strconv.Atoi(strings.TrimSpace(text))
			total += n
		}
	}
	return total
}
