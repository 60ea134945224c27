package harness

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/prometheus/procfs"
)

// PIDs returns every live process of this test: its clients, and all that
// runs in its units. An embedded manager's own processes are not among them.
func (e *Env) PIDs() []int {
	e.t.Helper()
	// Unit names hold the suffix if the project has @NAME@ or a Name.
	cgroups := []string{e.suffix}
	if e.Embedded && e.ManagerRunning() {
		if top := strings.TrimSpace(e.Systemctl("show", "--property=ControlGroup", "--value").Stdout); top != "" {
			cgroups = append(cgroups, top+"/")
		}
	}
	all, err := procfs.AllProcs()
	must(e.t, err)
	var pids []int
	for _, proc := range all {
		// A zombie has no executable, and any process may end under us.
		if exe, _ := proc.Executable(); exe == "" {
			continue
		}
		data, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cgroup", proc.PID))
		within := func(part string) bool { return strings.Contains(string(data), part) }
		environ, _ := proc.Environ()
		managers := within("/embedded.slice/") || within(".service/init.scope")
		if slices.Contains(environ, e.mark()) || slices.ContainsFunc(cgroups, within) && !managers {
			pids = append(pids, proc.PID)
		}
	}
	return pids
}

// KranzPIDs returns those of PIDs that run kranz: clients, monitors,
// launchers and hooks.
func (e *Env) KranzPIDs() []int {
	e.t.Helper()
	want, err := os.Stat(binary)
	must(e.t, err)
	return slices.DeleteFunc(e.PIDs(), func(pid int) bool {
		// Units run a copy, so neither the path nor the inode tells.
		exe, err := os.Stat(fmt.Sprintf("/proc/%d/exe", pid))
		return err != nil || exe.Size() != want.Size()
	})
}
