package faults_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"kranz/translate"
)

// completed stands in world.running for the process of the job, once it has ended well.
const completed = -1

// check holds kranz to its promises after a step.
func (w *world) check(s *step) {
	if w.t.Failed() {
		w.t.Fatalf("the clients said:\n%s", s.results())
	}
	e := expect(s, w.running)
	// systemd comes first: a status mends what it finds, and none may be needed.
	w.eventually(func() string {
		pids, problem := w.processes()
		if problem == "" {
			problem = w.judge(e, pids)
		}
		if problem == "" {
			problem = w.agree(e, pids)
		}
		if problem != "" {
			return problem + "\n" + s.results()
		}
		w.running = pids
		return ""
	})
	w.checkResults(s, e)
	if broken := w.Read("broken"); broken != "" {
		w.t.Fatal(broken)
	}
	// Where the logs are is part of the state, which may be damaged; a runtime knows.
	if _, err := os.Stat(w.runtimeDir()); err == nil {
		w.checkOutput()
	}
}

// processes returns the services' main processes, once systemd has come to rest.
func (w *world) processes() (pids map[string]int, problem string) {
	listed, err := w.conn.List(w.t.Context(), translate.Patterns(w.Name)...)
	w.must(err)
	pids = map[string]int{}
	for _, u := range listed {
		at := slices.IndexFunc(services, func(name string) bool { return w.unit(name) == u.Name && name != job })
		lasting := at >= 0 || u.Name == translate.MonitorUnit(w.Name) || u.Name == translate.Slice(w.Name)
		switch {
		case u.JobType == "" && (u.ActiveState == "inactive" || u.ActiveState == "failed"):
		case u.JobType != "" || u.ActiveState != "active" || !lasting:
			return nil, fmt.Sprintf("systemd does not come to rest: %+v", u)
		case at >= 0:
			var pid uint32
			w.must(w.conn.Property(w.t.Context(), u.Name, "Service", "MainPID", &pid))
			if argv := arguments(int(pid)); len(argv) < 2 || argv[1] != "count" {
				return nil, fmt.Sprintf("%s runs %q", u.Name, argv)
			}
			pids[services[at]] = int(pid)
		}
	}
	return pids, ""
}

// judge compares what runs with what should.
func (w *world) judge(e expectation, pids map[string]int) string {
	for name, o := range e {
		was, is := w.running[name], pids[name]
		switch {
		case name == job:
		case is == 0 && o.mustRun(was != 0):
			return name + " should be running, and is not"
		case is != 0 && o.mustNotRun(was != 0):
			return name + " should not be running, and is"
		case was != 0 && is != was && !o.mayStop && !o.mayCycle:
			return fmt.Sprintf("%s was process %d, and for no reason is now %d", name, was, is)
		}
	}
	return ""
}

// agree compares status with systemd, and adds the job to pids if it has completed.
func (w *world) agree(e expectation, pids map[string]int) string {
	var status struct {
		Services []struct {
			Name, Phase string
			PID         int
		}
	}
	w.JSON(&status, "status")
	if now, _ := w.processes(); now == nil || !maps.Equal(now, pids) {
		return "systemd does not stay at rest"
	}
	for _, s := range status.Services {
		down := slices.Contains([]string{"stopped", "completed", "failed", "blocked"}, s.Phase)
		switch {
		case s.PID != pids[s.Name], s.PID != 0 && s.Phase != "ready", s.PID == 0 && !down:
			return fmt.Sprintf("status says %+v, and systemd has process %d", s, pids[s.Name])
		case s.Name != job:
		case s.Phase == "completed":
			pids[job] = completed
		case e[job].mustRun(w.running[job] != 0):
			return fmt.Sprintf("%s should have completed, and is %s", job, s.Phase)
		}
	}
	return ""
}

// checkResults requires of each client an answer, and success unless the step gave it cause to fail.
func (w *world) checkResults(s *step, e expectation) {
	for _, c := range s.commands {
		var reply struct{ Error struct{ Code string } }
		if c.killed() {
			continue
		}
		if json.Unmarshal([]byte(c.result.Stdout), &reply) != nil || c.result.Code != 0 && !w.excused(s, e, c, reply.Error.Code) {
			w.t.Fatalf("kranz %q: %s", c.args(), c.result)
		}
	}
}

func (w *world) excused(s *step, e expectation, c *command, code string) bool {
	switch {
	case code == "internal", code == "wait_timeout":
		return false
	case s.struck(fullRuntime):
		return c.verb != "down"
	case code == "runtime_not_found":
		return s.has("down") && c.verb != "down" || c.verb == "reload"
	case c.verb == "action":
		return code == "action_busy" || s.struck(killLauncher)
	case c.verb == "up", c.verb == "start", c.verb == "restart":
		failures := []string{"terminal_failure", "dependency_blocked", "prerequisite_failed"}
		return slices.Contains(failures, code) && slices.ContainsFunc(services, func(name string) bool { return e[name].mayStop })
	}
	return false
}

// checkNothingLeft follows a step with a down in it.
func (w *world) checkNothingLeft(s *step) {
	if s.commands[0].killed() || s.has("start", "restart") {
		w.OK("down")
	}
	w.eventually(func() string {
		listed, err := w.conn.List(w.t.Context(), "kranz-"+w.Name+"*")
		w.must(err)
		_, err = os.Stat(w.runtimeDir())
		if pids := w.env.PIDs(); len(listed) > 0 || len(pids) > 0 || err == nil {
			return fmt.Sprintf("down has left units %v, processes %v, a directory: %t", listed, pids, err == nil)
		}
		return ""
	})
	w.running = nil
}

func (s *step) results() string {
	var text strings.Builder
	for _, c := range s.commands {
		if c.result.Code > 0 {
			fmt.Fprintf(&text, "kranz %q: %.600s\n%.6000s\n", c.args(), c.result.Stdout, c.result.Stderr)
		}
	}
	return text.String()
}
