package live

import (
	"bufio"
	"encoding/json"
	"io"
	"os"
	"time"

	"kranz/units/record"
)

// StopReport is something that came up in a stop or a down. The operation's unit
// finds it, and whoever asked for the operation must be told.
type StopReport struct {
	Kind StopReportKind `json:"kind"`
	// Name is a service's name or an action's id.
	Name string `json:"name"`
	// Killed and Timeout are set for WasKilled, and Timeout for CutShort.
	Killed  record.Kill   `json:"killed,omitempty"`
	Timeout time.Duration `json:"timeout,omitempty"`
}

// StopReportKind is what a StopReport says.
type StopReportKind string

// The kinds of report.
const (
	// WasKilled is a service whose stop ended in SIGKILL.
	WasKilled StopReportKind = "killed"
	// CutShort is a service that was still at work a second before its timeout, when all its processes were signalled.
	CutShort StopReportKind = "cut_short"
	// LeftoversEnded is an action whose background processes a down has ended.
	LeftoversEnded StopReportKind = "ended"
	// LeftRunning is a service or action of which something outlives the runtime.
	LeftRunning StopReportKind = "left"
	// NotStopped is a detached service that a down had no means to stop, and of which it saw no process.
	NotStopped StopReportKind = "not_stopped"
)

// ReportStop passes on a report. A failure to do so is no reason not to stop, so it returns no error.
func (rt *Runtime) ReportStop(r StopReport) {
	line, _ := json.Marshal(r) // it is plain data
	_ = appendLine(rt.Path("stop-reports"), string(line))
}

// StopReports reads what is reported after FollowStopReports, even once a down has removed the runtime's directory.
type StopReports struct{ file *os.File }

// FollowStopReports reads nothing if it fails: the operation meets the same fault, and reports it.
func (rt *Runtime) FollowStopReports() StopReports {
	file, _ := os.OpenFile(rt.Path("stop-reports"), os.O_RDONLY|os.O_CREATE, 0o600)
	_, _ = file.Seek(0, io.SeekEnd) // a nil file fails in all that follows
	return StopReports{file}
}

// Read returns the reports that have been made since the last call.
func (r StopReports) Read() []StopReport {
	var reports []StopReport
	for lines := bufio.NewScanner(r.file); lines.Scan(); {
		var report StopReport
		if json.Unmarshal(lines.Bytes(), &report) == nil {
			reports = append(reports, report)
		}
	}
	return reports
}

// Close ends the reading.
func (r StopReports) Close() { release(r.file) }

// trimStopReports begins a new file once it is large. No stop may be in progress, whose client reads the old one.
func (rt *Runtime) trimStopReports() {
	const large = 64 << 10
	if info, err := os.Stat(rt.Path("stop-reports")); err == nil && info.Size() > large {
		_ = os.Remove(rt.Path("stop-reports")) // the next operation tries again
	}
}
