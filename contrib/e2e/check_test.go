package e2e_test

import (
	"encoding/json"
	"strings"
	"syscall"
	"testing"

	"kranz/contrib/harness"
)

// pollingReloader polls app.py and runs it in a child that serves, as development servers do. It has no access log.
const pollingReloader = `import os, subprocess, sys, time
child, seen = None, None
while True:
    now = os.stat("app.py").st_ctime_ns
    if now != seen:
        seen = now
        print("loading")
        if child:
            child.kill()
            child.wait()
        child = subprocess.Popen([sys.executable, "-B", "app.py"])
    time.sleep(0.1)
`

const application = `import os, traceback
from http.server import *
class Handler(BaseHTTPRequestHandler):
    def log_message(self, *args): pass
    def do_GET(self):
        status = 200
        try:
            total = 1 / 1
        except Exception:
            traceback.print_exc()
            status = 500
        if self.path == "/terse":
            print("no such table")
            status = 500
        self.send_response(status)
        self.end_headers()
HTTPServer(("127.0.0.1", int(os.environ["PORT"])), Handler).serve_forever()
`

// newReloadingStack has api reload by itself, beside a worker in a directory of its own that does not.
func newReloadingStack(t *testing.T) *stack {
	s := newStack(t, `services:
  api: {command: exec python3 reload.py, dir: api, ports: [auto]}
  worker: {command: exec sleep 600, dir: worker}
`)
	s.Write("api/reload.py", pollingReloader)
	s.Write("api/app.py", application)
	s.Write("worker/job.py", "")
	s.Exec("git", "init", "-q")
	s.Exec("git", "add", ".")
	s.OK("up", "-d")
	return s
}

func (s *stack) editApplication(old, replacement string) {
	s.Write("api/app.py", strings.Replace(application, old, replacement, 1))
}

// wantVerdicts runs a check, whose verdicts are given in the order of the services.
func (s *stack) wantVerdicts(code int, verdicts string, args ...string) {
	s.t.Helper()
	result := s.Run(append([]string{"check", "--json"}, args...)...)
	var answer struct {
		Data struct{ Services []struct{ Verdict string } }
	}
	var got []string
	if err := json.Unmarshal([]byte(result.Stdout), &answer); err != nil {
		s.t.Fatal(result)
	}
	for _, service := range answer.Data.Services {
		got = append(got, service.Verdict)
	}
	if result.Code != code || strings.Join(got, " ") != verdicts {
		s.t.Fatalf("want %s and exit code %d, got %v", verdicts, code, result)
	}
}

func TestCheckFollowsABreakAndItsMend(t *testing.T) {
	s := newReloadingStack(t)
	wantEqual(t, "a good answer", s.OK("check"), "Loaded with no error: api, worker.\n")

	s.Write("kranz.yaml", s.Read("kranz.yaml")+"# no edit of any service\n")
	s.editApplication("status = 200", "status = (")
	s.wantVerdicts(1, "broken clean")
	wantText(t, s.Run("check").Stdout, "api: broken", "SyntaxError", "at api/app.py:6")
	s.Write("README.md", "words")
	s.wantVerdicts(1, "broken not_reloaded")
	s.editApplication("import os,", "import missing, os,")
	s.wantVerdicts(1, "broken not_reloaded")
	why := s.OK("why")
	wantText(t, why, "ModuleNotFoundError")
	wantEqual(t, "the earlier error", strings.Contains(why, "SyntaxError"), false)

	s.editApplication("", "")
	wantText(t, s.OK("why"), "Nothing is wrong")
	s.wantVerdicts(0, "clean not_reloaded")
	wantText(t, s.OK("check"), "Not reloaded since README.md changed: worker. If it needs that file, `kranz restart worker`.")
	wantEqual(t, "a column of errors", strings.Contains(s.OK("status"), "ERRORS"), false)
	wantText(t, s.OK("why", "--since", "10m"), "SyntaxError", "ModuleNotFoundError")
	wantText(t, s.OK("changes"), "new error: SyntaxError", "reloaded after api/app.py changed: broken", "reloaded after api/app.py changed: clean")
}

func TestCheckHasARequestConfirmAMend(t *testing.T) {
	s := newReloadingStack(t)
	s.editApplication("1 / 1", "1 / 0")
	s.wantVerdicts(0, "clean clean")
	failed := s.Run("check", "--get", "/total")
	wantEqual(t, "the exit code", failed.Code, 1)
	wantText(t, failed.Stdout, "GET /total of api: 500", "ZeroDivisionError: division by zero at api/app.py:8", "`kranz check api --get /total`")
	wantEqual(t, "the tracebacks shown", strings.Count(failed.Stdout, "Traceback"), 1)

	s.editApplication("", "")
	agent := newAgent(t, &s.Runner)
	reply := agent.ok("check", `{}`).want("data.ok", "true", "data.services.0.verdict", "unconfirmed", "data.services.0.errors.0.location", "api/app.py:8")
	wantEqual(t, "a short answer", len(reply.source) < 2000, true)
	agent.follow(reply.text("data.services.0.hint")).want("data.requests.0.status", "200", "data.services.0.verdict", "clean")

	wantText(t, s.Run("check", "api", "--get", "/terse").Stdout, "api printed meanwhile:", "│ no such table")
	s.OK("logs", "clear", "api")
	s.wantVerdicts(0, "clean clean")
	s.Fail(2, "check", "--get", "http://localhost/")
}

func TestCheckRunsACommand(t *testing.T) {
	s := newReloadingStack(t)
	s.wantVerdicts(0, "clean", "api", "--", "echo in the way; test -e app.py")
	s.wantVerdicts(1, "clean clean", "--", "false")
	s.editApplication("1 / 1", "1 / 0")
	const request = "curl -fsS localhost:$PORT/"
	wantText(t, s.Run("check", "api", "--", request).Stdout, "The command exited with code 22.", "api printed meanwhile:", "ZeroDivisionError")
	newAgent(t, &s.Runner).ok("check", `{"selectors":["api"],"command":"`+request+`"}`).
		want("data.ok", "false", "data.command.exit_code", "22", "data.command.printed.0.errors.0.location", "api/app.py:8")

	s.OK("down")
	failed := s.Run("exec", "--up", "api", "--", request)
	wantEqual(t, "the exit code", failed.Code, 22)
	wantText(t, failed.Stderr, "api printed meanwhile:", "ZeroDivisionError")
}

func TestTheVerdictMovesWithNoCheck(t *testing.T) {
	s := newReloadingStack(t)
	shows := func(text string, wanted bool) func() bool {
		return func() bool { return strings.Contains(s.OK("status"), text) == wanted }
	}
	s.editApplication("status = 200", "status = (")
	harness.Eventually(t, "the break", shows("ago), broken", true))
	killed := s.monitorPID()
	signalProcess(t, killed, syscall.SIGKILL)
	harness.Eventually(t, "the next monitor", func() bool { return s.monitorPID() != killed })
	s.wantVerdicts(1, "broken clean")
	s.editApplication("", "")
	harness.Eventually(t, "the mend", shows("ERRORS", false))
}

func TestCheckWaitsForKranzsOwnWatch(t *testing.T) {
	s := newStack(t, `services:
  api: {command: exec python3 -B app.py, ports: [auto], watch: {paths: ["*.py"]}}
`)
	s.Write("app.py", application)
	s.OK("up", "-d")
	s.Write("app.py", "syntax error")
	s.wantVerdicts(1, "broken")
	wantText(t, s.Run("check").Stdout, "it exited with code 1", "at app.py:1")
	s.Write("app.py", application)
	s.wantVerdicts(0, "clean")
}

func TestARestartDoesNotMendAJobsError(t *testing.T) {
	s := newStack(t, `services:
  worker: {command: "echo listening; sleep 0.3; python3 -B job.py; exec sleep 600", ready_log_line: listening, watch: {paths: ["*.py"]}}
`)
	s.Write("job.py", "import os\nif os.path.exists('.queue/job'): os.remove('.queue/job'); missing")
	s.Write(".queue/job", "") // hidden, or taking it would be an edit
	s.Write("other.py", "")
	s.OK("up", "-d")
	harness.Eventually(t, "the error", func() bool { return strings.Contains(s.OK("logs"), "NameError") })
	s.Write("other.py", "# no mend")
	// It is broken if the job came after the load, and unconfirmed if within it.
	wantText(t, s.Run("check").Stdout, "NameError", "at job.py:2")
	wantText(t, s.OK("why"), "NameError")
	s.OK("restart", "worker")
	s.wantVerdicts(0, "unconfirmed")
	s.OK("logs", "clear", "worker")
	s.wantVerdicts(0, "clean")
}

func TestAFileThatAServiceWritesIsNoEdit(t *testing.T) {
	s := newStack(t, `services:
  logger: {command: "while sleep 0.4; do echo line >>out.log; done"}
`)
	s.OK("up", "-d")
	s.OK("check")
	harness.Eventually(t, "a clean verdict", func() bool { return strings.Contains(s.OK("check"), "Loaded with no error") })
	s.Write("notes.txt", "")
	wantText(t, s.OK("check"), "Not reloaded since notes.txt changed")
}

func TestAHiddenDirectoryHasEditsOnlyOfTrackedFiles(t *testing.T) {
	s := newStack(t, "services: {worker: {command: exec sleep 600}}")
	s.Write(".settings/queues", "")
	s.Exec("git", "init", "-q")
	s.Exec("git", "add", ".")
	s.OK("up", "-d")
	s.Write(".cache/deps/index", "")
	s.wantVerdicts(0, "clean")
	s.Write(".settings/queues", "mail")
	s.wantVerdicts(0, "not_reloaded")
}

func TestAWorkerThatKeepsPrintingHasNotReloaded(t *testing.T) {
	s := newStack(t, "services: {worker: {command: 'n=0; while sleep 0.3; do echo poll $((n+=1)); done'}}")
	s.OK("up", "-d")
	s.awaitLine("poll 3")
	s.Write("job.py", "def (")
	s.wantVerdicts(0, "not_reloaded")
}

func TestCheckProbesAfresh(t *testing.T) {
	s := newStack(t, `services:
  api:
    command: exec sleep 600
    healthcheck: {readiness: {type: command, command: "test ! -e .cache/down", interval: 1h}}
`)
	s.OK("up", "-d")
	s.Write(".cache/down", "")
	s.wantVerdicts(1, "broken")
	s.Exec("rm", ".cache/down")
	s.wantVerdicts(0, "clean")
}
