package assess

import (
	"time"

	"kranz/units/fault"
	"kranz/units/record"
)

// This file judges kranz itself. While there is a finding, what is said of the services may be out of date.

// Finding is something that keeps kranz from watching a runtime.
type Finding struct {
	// Subject is the monitor, the journal or the runtime directory, and Summary reads after it.
	Subject, Summary string
	Hint             fault.Text
}

// MonitorState says whether a monitor's loop turns.
type MonitorState int

// The states of a monitor.
const (
	MonitorRunning MonitorState = iota
	MonitorStopped
	MonitorRestarting
	MonitorSilent
)

// Supervision is what there is to see of kranz's own part in a runtime.
type Supervision struct {
	Monitor     MonitorState
	MonitorUnit string
	Watchdog    time.Duration
	// Failures are what the monitor has said last.
	Failures []record.MonitorFailure
	// FullDirectory and MissingJournalSocket are paths, or "" while all is well with them.
	FullDirectory, MissingJournalSocket string
}

// Findings returns what is wrong, causes before what they cause.
func (s Supervision) Findings() []Finding {
	var findings []Finding
	add := func(subject, summary string, hint fault.Text) {
		findings = append(findings, Finding{subject, summary, hint})
	}
	if s.FullDirectory != "" {
		add("the runtime directory", "is full, so nothing can start and no change is recorded",
			fault.Textf("Free some space on the file system of %s.", s.FullDirectory))
	}
	if s.MissingJournalSocket != "" {
		add("the journal", "has no socket at "+s.MissingJournalSocket+", so new output is on hold",
			fault.Textf("Restart its systemd-journald; the output then follows."))
	}
	const monitor, consequence = "the monitor", ", so output and probes are on hold"
	switch s.Monitor {
	case MonitorStopped:
		add(monitor, "is stopped"+consequence, fault.Textf("The next %v brings it back, as does `kranz up -d`.", fault.Try(fault.Start)))
	case MonitorRestarting:
		add(monitor, "is being restarted"+consequence, fault.Textf("If that lasts, `journalctl --user -u %s` says why.", s.MonitorUnit))
	case MonitorSilent:
		add(monitor, "does not answer"+consequence, fault.Textf("systemd replaces it within %s.", s.Watchdog))
	case MonitorRunning:
		for _, failure := range s.Failures {
			add(monitor, "cannot "+failure.Task+": "+failure.Error, fault.Textf("It keeps trying."))
		}
	}
	return findings
}

// Text is the subject with its summary and its hint.
func (f Finding) Text() fault.Text { return fault.Textf("%s %s. %v", f.Subject, f.Summary, f.Hint) }
