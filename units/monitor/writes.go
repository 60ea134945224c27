package monitor

import (
	"slices"
	"time"

	"kranz/units/linux/proc"
	"kranz/units/live"
	"kranz/units/output/stream"
	"kranz/units/record"
)

// writeSample is how closely a service's writes are timed.
const writeSample = 10 * time.Millisecond

// writeLog notes when a service writes anything but its output. The kernel does not tell a
// user who has changed a file, and a steady rhythm of saves looks just like a service's own.
type writeLog struct {
	lookedAt time.Time
	run      int
	// written counts all the bytes that the run's processes have written, and output those that were its output.
	written, output int64
	spans           []span
}

type span struct{ from, to time.Time }

func (l *writeLog) look(rt *live.Runtime, r *record.Record) {
	members := proc.Members{Root: rt.Manager.CgroupRoot, Cgroup: r.Cgroup}
	pids, _ := members.PIDs() // a run that has ended has none
	var written int64
	for _, pid := range pids {
		written += proc.BytesWritten(pid)
	}
	output := stream.Written(rt.StreamDir(r.Target.Key(), r.RunNumber()))
	// A run that has just begun, or a process that has just ended, may have written unseen.
	if r.RunNumber() != l.run || written < l.written || written-l.written > output-l.output {
		l.spans = append(l.spans, span{l.lookedAt, time.Now()})
	}
	*l = writeLog{lookedAt: time.Now(), run: r.RunNumber(), written: written, output: output, spans: l.spans}
}

// near reports whether the service was writing at about a time.
func (l *writeLog) near(t time.Time) bool {
	return slices.ContainsFunc(l.spans, func(s span) bool { return t.After(s.from.Add(-writeSample)) && t.Before(s.to.Add(writeSample)) })
}
