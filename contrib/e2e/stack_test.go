package e2e_test

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"kranz/contrib/harness"
)

// stack is a project under test, with readers for kranz's answers.
type stack struct {
	*harness.Project
	t   *testing.T
	env *harness.Env
}

// newStack begins a parallel test on a kranz.yaml, given without its project
// line. @SERVE@ stands for the command that runs serve.
func newStack(t *testing.T, yaml string) *stack {
	t.Helper()
	t.Parallel()
	return stackIn(t, harness.New(t), "project: @NAME@\n"+yaml)
}

func stackIn(t *testing.T, env *harness.Env, yaml string) *stack {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	yaml = strings.ReplaceAll(yaml, "@SERVE@", self+" serve")
	return &stack{Project: env.Project(map[string]string{"kranz.yaml": yaml}), t: t, env: env}
}

// replace edits kranz.yaml.
func (s *stack) replace(old, new string) {
	s.t.Helper()
	text := s.Read("kranz.yaml")
	if !strings.Contains(text, old) {
		s.t.Fatalf("kranz.yaml does not hold %q", old)
	}
	s.Write("kranz.yaml", strings.Replace(text, old, new, 1))
}

type causeJSON struct {
	Type, Message, Signal, Dependency, Action, Process string
	ExitCode                                           int `json:"exit_code"`
	ActionRun                                          int `json:"action_run"`
	Port, PID                                          int
}

type serviceJSON struct {
	Name, State, Phase string
	Problem, Loop      string
	URL                string
	StartedBy          string `json:"started_by"`
	ReadyBy            string `json:"ready_by"`
	DeclaredPorts      []int  `json:"declared_ports"`
	PID, Run           int
	Ready              *bool
	Restarts           int   `json:"restart_count"`
	DetectedPorts      []int `json:"detected_ports"`
	PendingRestart     bool  `json:"pending_restart"`
	Cause              causeJSON
}

func (s *stack) service(name string) serviceJSON {
	s.t.Helper()
	var status struct{ Services []serviceJSON }
	s.JSON(&status, "status", name)
	return status.Services[0]
}

// wantPhases takes pairs of a service and the phase that it must be in.
func (s *stack) wantPhases(pairs ...string) {
	s.t.Helper()
	for pair := range slices.Chunk(pairs, 2) {
		if got := s.service(pair[0]); got.Phase != pair[1] {
			s.t.Fatalf("%s is %s, want %s: %+v\n%s", pair[0], got.Phase, pair[1], got, s.OK("logs"))
		}
	}
}

func (s *stack) awaitPhase(name, phase string) (service serviceJSON) {
	s.t.Helper()
	harness.Eventually(s.t, name+" to be "+phase, func() bool {
		service = s.service(name)
		return service.Phase == phase
	})
	return service
}

func (s *stack) awaitRun(name string, run int) (service serviceJSON) {
	s.t.Helper()
	harness.Eventually(s.t, fmt.Sprintf("run %d of %s", run, name), func() bool {
		service = s.service(name)
		return service.Run >= run && service.Phase == "ready"
	})
	return service
}

// stdout returns the lines that `kranz logs` has for these arguments.
func (s *stack) stdout(args ...string) []string {
	s.t.Helper()
	text := s.OK(append([]string{"logs", "--all", "--plain", "--source", "stdout"}, args...)...)
	if text == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(text, "\n"), "\n")
}

func (s *stack) awaitLine(line string, args ...string) {
	s.t.Helper()
	harness.Eventually(s.t, fmt.Sprintf("the line %q", line), func() bool { return slices.Contains(s.stdout(args...), line) })
}

func (s *stack) awaitFile(path string) (text string) {
	s.t.Helper()
	harness.Eventually(s.t, path, func() bool {
		text = s.Read(path)
		return strings.HasSuffix(text, "\n")
	})
	return strings.TrimSpace(text)
}

type runJSON struct {
	Run           int
	Status        string
	Live          bool
	Reason        string `json:"start_reason"`
	Trigger       string
	Cause         causeJSON
	StartedAt     time.Time `json:"started_at"`
	FinishedAt    time.Time `json:"finished_at"`
	Output        struct{ State string }
	CommandString string `json:"command_preview"`
}

func (s *stack) runs(target string) []runJSON {
	s.t.Helper()
	var answer struct{ Runs []runJSON }
	s.JSON(&answer, "runs", target)
	return answer.Runs
}

func (s *stack) unit(service string) string { return "kranz-" + s.Name + "@" + service + ".service" }

// dropIn adds a setting to a service unit that has yet to be created, or to all of a template's.
func (s *stack) dropIn(unit, setting string) {
	dir := filepath.Join(s.env.Manager().RuntimeDir, "systemd/user", unit+".d")
	mustDo(s.t, os.MkdirAll(dir, 0o700))
	s.t.Cleanup(func() { mustDo(s.t, os.RemoveAll(dir)) })
	mustDo(s.t, os.WriteFile(filepath.Join(dir, "test.conf"), []byte("[Service]\n"+setting+"\n"), 0o600))
}

// wantNothingLeft checks that no unit and no process of the test remains.
func (s *stack) wantNothingLeft() {
	s.t.Helper()
	var units string
	var pids []int
	defer func() {
		if units != "" || len(pids) > 0 {
			s.t.Logf("left are the processes %v and the units:\n%s", pids, units)
		}
	}()
	harness.Eventually(s.t, "every unit and process to be gone", func() bool {
		units = ""
		pids = s.env.PIDs()
		if s.env.ManagerRunning() {
			units = s.env.Systemctl("list-units", "--all", "--plain", "--no-legend", "kranz-"+s.Name+"*").Stdout
		}
		return units == "" && len(pids) == 0
	})
}

func processAlive(pid int) bool {
	stat, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	return err == nil && !strings.Contains(string(stat), ") Z ")
}

func signalProcess(t *testing.T, pid int, signal syscall.Signal) {
	t.Helper()
	if pid <= 0 {
		t.Fatalf("no process to signal: %d", pid)
	}
	if err := syscall.Kill(pid, signal); err != nil {
		t.Fatal(err)
	}
}

func number(t *testing.T, text string) int {
	t.Helper()
	n, err := strconv.Atoi(strings.TrimSpace(text))
	if err != nil {
		t.Fatal(err)
	}
	return n
}

func fetch(t *testing.T, port int) string {
	t.Helper()
	client := http.Client{Timeout: time.Minute, Transport: &http.Transport{DisableKeepAlives: true}}
	response, err := client.Get(fmt.Sprintf("http://127.0.0.1:%d/", port))
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close() //nolint:errcheck // it has been read
	body, err := io.ReadAll(response.Body)
	if err != nil {
		t.Fatal(err)
	}
	return string(body)
}

func wantEqual[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s is %v, want %v", what, got, want)
	}
}

func wantLines(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Fatalf("got lines %q, want %q", got, want)
	}
}

func wantText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("%q is missing from:\n%s", part, text)
		}
	}
}

// wantCount checks that lines are the numbers from 1 to n, each once and in order.
func wantCount(t *testing.T, lines []string, n int) {
	t.Helper()
	for i, line := range lines {
		if line != strconv.Itoa(i+1) {
			t.Fatalf("line %d is %q", i+1, line)
		}
	}
	wantEqual(t, "the number of lines", len(lines), n)
}
