package live

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"kranz/units/record"
)

// Remark is something that came up in a stop or a down. The operation's unit
// finds it, and whoever asked for the operation must be told.
type Remark struct {
	Kind RemarkKind `json:"kind"`
	// Name is a service's name or an action's id.
	Name string `json:"name"`
	// Killed and Timeout are set for WasKilled.
	Killed  record.Kill   `json:"killed,omitempty"`
	Timeout time.Duration `json:"timeout,omitempty"`
}

// RemarkKind is what a Remark says.
type RemarkKind string

// The kinds of remark.
const (
	// WasKilled is a service whose stop ended in SIGKILL.
	WasKilled RemarkKind = "killed"
	// LeftoversEnded is an action whose background processes a down has ended.
	LeftoversEnded RemarkKind = "ended"
	// LeftRunning is a service or action of which something outlives the runtime.
	LeftRunning RemarkKind = "left"
	// NotStopped is a detached service that a down had no means to stop, and of which it saw no process.
	NotStopped RemarkKind = "not_stopped"
)

// Remark passes on a remark. A failure to do so is no reason not to stop, so it reports none.
func (rt *Runtime) Remark(r Remark) {
	line, _ := json.Marshal(r) // it is plain data
	_ = appendLine(rt.Path("remarks"), string(line))
}

// Remarks reads what is remarked after FollowRemarks, even once a down has removed the runtime's directory.
type Remarks struct{ file *os.File }

// FollowRemarks reads nothing if it fails: the operation meets the same fault, and reports it.
func (rt *Runtime) FollowRemarks() Remarks {
	file, _ := os.OpenFile(rt.Path("remarks"), os.O_RDONLY|os.O_CREATE, 0o600)
	_, _ = file.Seek(0, io.SeekEnd) // a nil file fails in all that follows
	return Remarks{file}
}

// Read returns the remarks that have been made since the last call.
func (r Remarks) Read() []Remark {
	var remarks []Remark
	for lines := bufio.NewScanner(r.file); lines.Scan(); {
		var remark Remark
		if json.Unmarshal(lines.Bytes(), &remark) == nil {
			remarks = append(remarks, remark)
		}
	}
	return remarks
}

// Close ends the reading.
func (r Remarks) Close() { release(r.file) }

// MarkKilled writes down, beside what the hooks do, why the stop of a target's run is about to take SIGKILL.
func (rt *Runtime) MarkKilled(key string, why record.Kill) error {
	return appendLine(rt.TargetPath(key, endingFile), "killed "+string(why))
}

// MarkedKilled reports whether MarkKilled was called for the run that is ending.
func (rt *Runtime) MarkedKilled(key string) bool {
	data, _ := os.ReadFile(rt.TargetPath(key, endingFile)) // without the file there is no mark
	ending, _ := parseEnding(string(data))
	return ending.Killed != ""
}

func appendLine(path, line string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(file, line)
	return errors.Join(err, file.Close())
}
