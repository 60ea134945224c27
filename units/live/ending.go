package live

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"kranz/units/record"
)

// hookEvents returns what a unit's hooks have written down, and whether the last of
// them has. One unit of a target runs at a time, and each start fires an event
// first, so the file is always the current unit's.
func (rt *Runtime) hookEvents(key string) (events []record.Event, final bool, err error) {
	path := rt.TargetPath(key, endingFile)
	data, err := os.ReadFile(path)
	if outOfDescriptors(err) {
		return nil, false, err
	} else if err != nil {
		return nil, false, nil
	}
	e, final := parseEnding(string(data))
	e.InLauncher = rt.Launching(key)
	e.At = time.Now().Round(0)
	if info, err := os.Stat(path); err == nil && info.ModTime().Before(e.At) {
		e.At = info.ModTime()
	}
	switch {
	case final:
		return []record.Event{record.UnitEnded{Ending: e}}, true, nil
	case e.Requested:
		return []record.Event{record.StopBegan{}}, false, nil
	case e.Result != "":
		return []record.Event{record.MainExited{Ending: e}}, false, nil
	}
	return nil, false, nil
}

// parseEnding reads the lines that hook.sh writes.
func parseEnding(text string) (e record.Ending, final bool) {
	for line := range strings.Lines(text) {
		word, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
		switch word {
		case "stop":
			e.Requested = true
		case "leftovers":
			e.Leftovers = true
		case "killed":
			e.Killed = record.Kill(rest)
		case "memory-kills":
			_, _ = fmt.Sscan(rest, &e.MemoryKills.Count, &e.MemoryKills.PeakBytes) // both are the kernel's numbers
		case "oom":
			e.OutOfMemory = true
		case "ended", "exit":
			var how, status string
			_, _ = fmt.Sscan(rest, &e.Result, &how, &status) // the last two are empty if nothing was forked
			final = word == "exit"
			e.Code, _ = strconv.Atoi(status) // a signal may come by name
			e.Signal = ""
			if how == "killed" || how == "dumped" {
				e.Signal = "SIG" + status
				e.Code = 128 + max(e.Code, int(unix.SignalNum(e.Signal)))
			}
		}
	}
	return e, final
}

// MarkStopped stands in for the events of a stop while there is no room to store a record. A short link takes none.
func (rt *Runtime) MarkStopped(key string, by record.Author) error {
	err := os.Symlink(fmt.Sprintf("%d:%s:%.64s", by.AgentPID, by.Surface, by.Label), rt.TargetPath(key, stoppedFile))
	rt.Tell(TargetChanged, key)
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	return err
}

// stopEvents returns those that MarkStopped stands for, or nil.
func (rt *Runtime) stopEvents(key string, target record.Target) []record.Event {
	text, _ := os.Readlink(rt.TargetPath(key, stoppedFile)) // there is hardly ever one
	fields := strings.SplitN(text, ":", 3)
	if len(fields) < 3 {
		return nil
	}
	by := record.Author{Surface: record.Surface(fields[1]), Label: fields[2]}
	by.AgentPID, _ = strconv.Atoi(fields[0]) // MarkStopped wrote it
	return []record.Event{record.RestartBegan{Target: target}, record.OnDemandClosed{}, record.StopRequested{By: by}}
}

func (rt *Runtime) dropEnding(key string) error { return os.RemoveAll(rt.TargetPath(key, endingFile)) }

// MarkLaunching says that a run's process is still its launcher, until done is
// called just before execve. A launcher killed meanwhile is not a command that died.
// The file then tells the hook the run's session, and when it began.
func (rt *Runtime) MarkLaunching(key string) (done func(), err error) {
	path := rt.TargetPath(key, "launching")
	done = func() { _ = syscall.Rename(path, rt.TargetPath(key, sessionFile)) }
	return done, os.WriteFile(path, fmt.Appendln(nil, os.Getpid()), 0o600)
}

// ForgetSession tells the hook that the run has no process left for it to look for.
func (rt *Runtime) ForgetSession(key string) {
	_ = os.Remove(rt.TargetPath(key, sessionFile)) // if it stays, the hook searches the session and finds it empty
}

// Launching reports whether MarkLaunching is in force.
func (rt *Runtime) Launching(key string) bool { return exists(rt.TargetPath(key, "launching")) }

// MarkOutOfMemory writes down, beside what the hooks do, that a target's run was killed to free memory.
func (rt *Runtime) MarkOutOfMemory(key string) error {
	return appendLine(rt.TargetPath(key, endingFile), "oom")
}

// MarkLeftovers writes down, beside what the hooks do, that a run's main process has ended before its others.
func (rt *Runtime) MarkLeftovers(key string) error {
	return appendLine(rt.TargetPath(key, endingFile), "leftovers")
}

// MarkKilled writes down, beside what the hooks do, why the stop of a target's run is about to take SIGKILL.
func (rt *Runtime) MarkKilled(key string, why record.Kill) error {
	return appendLine(rt.TargetPath(key, endingFile), "killed "+string(why))
}

// MarkedKilled reports whether MarkKilled was called for the run that is ending.
func (rt *Runtime) MarkedKilled(key string) bool {
	data, _ := os.ReadFile(rt.TargetPath(key, endingFile)) // a run that is not ending has no such file
	ending, _ := parseEnding(string(data))
	return ending.Killed != ""
}
