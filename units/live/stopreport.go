package live

import (
	"bufio"
	"encoding/json"
	"io"
	"os"
)

// StopReport is something that came up in a stop or a down. The operation's unit
// finds it, and whoever asked for the operation must be told.
type StopReport struct {
	// Name is a service's name or an action's id.
	Name string `json:"name"`
	// Format has a %s for the name, or for all the names of which the same is to be said.
	Format string `json:"format"`
	// Killed says that a service's stop has ended in SIGKILL.
	Killed bool `json:"killed,omitempty"`
}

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

// Finish returns the reports, and ends the reading.
func (r StopReports) Finish() []StopReport {
	defer release(r.file)
	var reports []StopReport
	for lines := bufio.NewScanner(r.file); lines.Scan(); {
		var report StopReport
		if json.Unmarshal(lines.Bytes(), &report) == nil {
			reports = append(reports, report)
		}
	}
	return reports
}

// trimStopReports begins a new file once it is large. No stop may be in progress, whose client reads the old one.
func (rt *Runtime) trimStopReports() {
	const large = 64 << 10
	if info, err := os.Stat(rt.Path("stop-reports")); err == nil && info.Size() > large {
		_ = os.Remove(rt.Path("stop-reports")) // the next operation tries again
	}
}
