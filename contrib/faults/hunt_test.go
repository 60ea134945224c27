package faults_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"kranz/translate"
	"kranz/units/live"
)

// prey tells a runtime's processes of one sort by their arguments.
type prey func(argv []string) bool

func plays(roles ...translate.Role) prey {
	return func(argv []string) bool {
		return argv[1] == "internal" && slices.Contains(roles, translate.Role(argv[2]))
	}
}

var isLauncher = plays(translate.RoleLaunch, translate.RoleAction)

func isHook(argv []string) bool { return filepath.Base(argv[1]) == translate.Hook }

// hunt kills the first such process that it sees while the step's clients run.
// A hook lives for a millisecond, so it has to look that often.
func hunt(is prey) func(context.Context, *world, *step, *fault) bool {
	return func(busy context.Context, w *world, _ *step, f *fault) bool {
		dir := w.runtimeDir()
		wanted := func(argv []string) bool {
			if len(argv) < 4 || argv[3] != dir || !is(argv) {
				return false
			}
			f.subject = argv[2] + " " + targetOf(argv[len(argv)-1])
			return true
		}
		children := fmt.Sprintf("/proc/%d/task/%[1]d/children", w.managerPID)
		for {
			list, _ := os.ReadFile(children) // unreadable, it has nothing to kill
			for _, field := range slices.Backward(strings.Fields(string(list))) {
				if pid, _ := strconv.Atoi(field); killIf(pid, wanted) {
					return true
				}
			}
			if busy.Err() != nil {
				return false
			}
			time.Sleep(200 * time.Microsecond)
		}
	}
}

func targetOf(key string) string {
	for _, name := range services {
		if translate.ServiceKey(name) == key {
			return name
		}
	}
	return ""
}

// killIf stops a process before it looks for the last time, since a launcher
// may turn into its service at any moment.
func killIf(pid int, wanted prey) bool {
	if !wanted(arguments(pid)) {
		return false
	}
	process, err := os.FindProcess(pid)
	if err != nil {
		return false
	}
	defer process.Release() //nolint:errcheck // it only closes a descriptor
	if !wanted(arguments(pid)) || process.Signal(syscall.SIGSTOP) != nil {
		return false
	}
	for !halted(pid) {
		time.Sleep(100 * time.Microsecond)
	}
	if wanted(arguments(pid)) && !committed(pid) {
		return process.Kill() == nil
	}
	_ = process.Signal(syscall.SIGCONT) // it may have ended
	return false
}

// committed reports whether a launcher has nothing left to do but execve. To
// kill it there is to kill its service, and nobody could tell the two apart.
func committed(pid int) bool {
	argv := arguments(pid)
	if len(argv) < 5 || !isLauncher(argv) {
		return false
	}
	rt := &live.Runtime{Dir: argv[3]}
	r := rt.Record(argv[4])
	return r.Live() && r.Run.PID == pid && !rt.Launching(argv[4])
}

func arguments(pid int) []string {
	data, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid)) // it may have ended
	return strings.Split(strings.TrimSuffix(string(data), "\x00"), "\x00")
}

// halted also holds for a process that was continued or killed before it stopped.
func halted(pid int) bool {
	data, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	status := string(data)
	return err != nil || !strings.Contains(status, "State:\tR") && !strings.Contains(status, "State:\tD")
}
