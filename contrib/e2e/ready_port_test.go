package e2e_test

import (
	"fmt"
	"net"
	"os"
	"strings"
	"testing"

	"kranz/contrib/harness"
)

// reloader stands for a wrapper that outlives its server, and starts it again when the file NAME.go appears.
const reloader = `while :; do @SERVE@ 127.0.0.1:$PORT & echo $! > $KRANZ_SERVICE.pid; wait; until rm $KRANZ_SERVICE.go; do sleep 0.1; done 2>/dev/null; done`

func (s *stack) killServerOf(name string) {
	s.t.Helper()
	wantEqual(s.t, "kill's exit code", s.Exec("kill", s.awaitFile(name+".pid")).Code, 0)
}

func TestAServiceIsReadyOnlyWhileItsPortIsOpen(t *testing.T) {
	s := newStack(t, `services:
  bare: {command: '`+reloader+`', ports: [auto]}
  probed:
    command: '`+reloader+`'
    ports: [auto]
    healthcheck: {readiness: {type: http, url: "http://localhost:$PORT", interval: 1h}}
  logged: {command: '`+reloader+`', ports: [auto], ready_log_line: listening}
  offered: {command: '`+reloader+`', offered_port: auto}
  other: {command: '`+reloader+`; sleep 600', env: {PORT: 0}}
  detached:
    supervision: detached
    ports: [auto]
    lifecycle: {start: {command: '@SERVE@ 127.0.0.1:$PORT & echo $! > detached.pid'}}
`)
	s.OK("up", "-d")
	for name, by := range map[string]string{"bare": "port", "probed": "probe", "logged": "log", "offered": "port", "detached": "port"} {
		wantEqual(t, "what shows "+name+" ready", s.service(name).ReadyBy, by)
		s.killServerOf(name)
	}
	for _, name := range []string{"bare", "probed", "logged", "offered", "detached"} {
		wantText(t, s.awaitPhase(name, "unhealthy").Problem, "no longer listens on port 2")
		wantText(t, s.OK("why", name), name+" no longer listens on port 2")
	}
	wantEqual(t, "the code", s.Fail(1, "wait", "bare", "--timeout", "100ms").Code, "wait_timeout")
	wantText(t, s.Fail(1, "up", "-d").Message, "no longer listens")

	port := s.service("other").DetectedPorts[0]
	s.killServerOf("other")
	harness.Eventually(t, "why to name the port", func() bool {
		return strings.Contains(s.OK("why", "other"), fmt.Sprint("has stopped listening on port ", port))
	})
	s.wantPhases("other", "ready")

	for _, name := range []string{"bare", "probed", "logged", "offered"} {
		s.Write(name+".go", "")
		s.OK("wait", name)
	}
}

func TestAServiceThatDeclaresSomethingFailsByEnding(t *testing.T) {
	s := newStack(t, `services:
  usage: {command: echo usage, ports: [auto]}
  silent: {command: echo other, ready_log_line: up}
  quick: {command: echo up, ready_log_line: up}
  graceful: {command: 'trap "exit 0" TERM; @SERVE@ 127.0.0.1:$PORT & wait', ports: [auto]}
  revived:
    command: 'trap "exit 0" TERM; @SERVE@ 127.0.0.1:$PORT & wait'
    ports: [auto]
    availability: {restart: on_failure, backoff: 100ms}
  awaited: {command: echo done, ports: [auto]}
  after: {command: sleep 600, dependency_conditions: {awaited: {condition: process_completed_successfully}}}
`)
	for _, name := range []string{"usage", "silent"} {
		wantEqual(t, "the failure", s.Fail(1, "start", name).Message, name+" exited with code 0 before it was ready")
		wantEqual(t, "the run's status", s.runs(name)[0].Status, "failed")
	}
	s.OK("start", "quick", "graceful", "revived", "after")
	s.wantPhases("quick", "completed", "awaited", "completed")
	s.Exec("kill", fmt.Sprint(s.service("graceful").PID), fmt.Sprint(s.service("revived").PID))
	wantText(t, s.awaitPhase("graceful", "failed").Cause.Message, "exited with code 0 though nobody had stopped it")
	s.awaitRun("revived", 2)
	wantText(t, s.OK("up", "-d", "graceful"), "Started graceful.")
}

func TestAStrangerThatBindsDuringTheBootNeverCounts(t *testing.T) {
	s := newStack(t, `services:
  bare: {command: sleep 600, ports: [auto]}
  probed: {command: sleep 600, healthcheck: {readiness: {type: tcp, port: @PORT1@}}}
  server: {command: '@SERVE@ 127.0.0.1:$PORT', ports: [auto]}
  aimed: {command: sleep 600, healthcheck: {readiness: {type: http, url: "http://localhost:$KRANZ_PORT_SERVER"}}}
`)
	s.OK("up", "-d", "--no-wait")
	harness.Eventually(t, "both to run", func() bool { return s.service("bare").PID != 0 && s.service("probed").PID != 0 })
	for name, port := range map[string]int{"bare": s.service("bare").DeclaredPorts[0], "probed": s.Port(1)} {
		stranger, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port))
		mustDo(t, err)
		defer stranger.Close() //nolint:errcheck // nothing was written
		want := fmt.Sprintf("(pid %d) holds port %d", os.Getpid(), port)
		harness.Eventually(t, "the stranger to be named", func() bool { return strings.Contains(s.service(name).Problem, want) })
		wantText(t, s.OK("why", name), "foreign_listener", want)
		s.wantPhases(name, "starting")
	}
	s.OK("wait", "aimed")
}

func TestAServiceOnTheWrongPortIsToldSo(t *testing.T) {
	s := newStack(t, `services:
  web: {command: '@SERVE@ 127.0.0.1:@PORT1@', ports: [@PORT2@]}
  logged: {command: 'sleep 0.3; @SERVE@ 127.0.0.1:@PORT3@', ports: [@PORT4@], ready_log_line: listening}
`)
	s.OK("start", "logged", "--no-wait")
	result := s.Run("up", "-d", "web")
	want := fmt.Sprintf("web listens on %d, not %d", s.Port(1), s.Port(2))
	if result.Code != 1 || strings.Count(result.Stderr, want) < 2 {
		t.Fatalf("want %q as progress and as the failure: %s", want, result)
	}
	wantText(t, s.OK("why", "logged"), fmt.Sprintf("logged listens on %d, not %d", s.Port(3), s.Port(4)))
}

func TestAStartGivesUpOnAReloaderThatOutlivesABadImport(t *testing.T) {
	s := newStack(t, `services:
  api: {command: 'python3 -c "import nosuch"; sleep 600', ports: [auto]}
  patient: {command: 'python3 -c "import nosuch"; while sleep 1; do echo waiting; done', ports: [auto]}
`)
	s.OK("start", "patient", "--no-wait")
	wantEqual(t, "the failure", s.Fail(1, "start", "api").Message, "api has printed an error, and has done nothing since")
	wantEqual(t, "the problem of one that goes on", s.service("patient").Problem, "")
}

// forwarder is a docker-proxy: it accepts at once, and hangs up for as long as the file "container" is missing.
const forwarder = `#!%s
import os, socket, sys
server = socket.create_server(("127.0.0.1", int(sys.argv[2])))
held = []
while True:
    conn, _ = server.accept()
    if os.path.exists("container"): held.append(conn)
    else: conn.close()
`

func (s *stack) pythonScript(name, text string) {
	s.t.Helper()
	python := strings.TrimSpace(s.Exec("python3", "-c", "import sys; print(sys.executable)").Stdout)
	s.Write(name, fmt.Sprintf(text, python))
}

func TestAContainersForwarderCountsOnceAConnectionStaysOpen(t *testing.T) {
	s := newStack(t, "services:\n  db: {command: 'sleep 600 # docker compose up db', ports: [@PORT1@]}\n")
	s.pythonScript("docker-proxy", forwarder)
	proxy := s.Background("./docker-proxy", "-host-port", fmt.Sprint(s.Port(1)))
	harness.Eventually(t, "the forwarder", func() bool { return strings.Contains(s.OK("ports", fmt.Sprint(s.Port(1))), "docker-proxy") })

	s.OK("up", "-d", "--no-wait")
	harness.Eventually(t, "the hang-up to be seen", func() bool { return strings.Contains(s.service("db").Problem, "nothing answers behind") })
	s.Write("container", "")
	s.OK("wait", "db")
	mustDo(t, os.Remove(s.Path("container")))
	s.awaitPhase("db", "unhealthy")

	// A container holds its port for a while after its client has gone.
	s.OK("restart", "db", "--no-wait")
	harness.Eventually(t, "the restart to wait", func() bool { return strings.Contains(s.OK("status"), "its last container to stop") })
	mustDo(t, proxy.Kill())
	s.awaitPhase("db", "starting")
}

// postgres listens at once, and says that it is ready, where the real one does, when the file "recovered" appears.
const postgres = `#!%s
import os, socket, time
def status(word): open("postmaster.pid", "w").write("\n" * 7 + word + "\n")
status("starting")
server = socket.create_server(("127.0.0.1", int(os.environ["PORT"])))
while not os.path.exists("recovered"): time.sleep(0.05)
status("ready   ")
time.sleep(600)
`

func TestPostgresIsReadyOnlyOnceItTakesQueries(t *testing.T) {
	s := newStack(t, "services:\n  db: {command: ./postgres, ports: [auto]}\n")
	s.pythonScript("postgres", postgres)
	s.OK("up", "-d", "--no-wait")
	harness.Eventually(t, "the recovery to be seen", func() bool { return strings.Contains(s.service("db").Problem, "Postgres takes no queries") })
	s.wantPhases("db", "starting")
	s.Write("recovered", "")
	s.OK("wait", "db")
}

// redis listens at once, and is loading its data until the file "loaded" appears.
const redis = `#!%s
import os, socket
server = socket.create_server(("127.0.0.1", int(os.environ["PORT"])))
while True:
    with server.accept()[0] as conn:
        conn.recv(64)
        conn.send(b"-NOAUTH" if os.path.exists("loaded") else b"-LOADING")
`

func TestRedisIsReadyOnlyOnceItHasLoaded(t *testing.T) {
	s := newStack(t, "services:\n  cache: {command: ./redis-server, ports: [auto]}\n")
	s.pythonScript("redis-server", redis)
	s.OK("up", "-d", "--no-wait")
	harness.Eventually(t, "the loading to be seen", func() bool { return strings.Contains(s.service("cache").Problem, "Redis is loading") })
	s.wantPhases("cache", "starting")
	s.Write("loaded", "")
	s.OK("wait", "cache")
}

// prefork listens at once, and takes connections only once the file "loaded" appears. It fails if "broken" does.
const prefork = `#!%s
import os, socket, sys, time
server = socket.create_server(("127.0.0.1", int(os.environ["PORT"])))
while not os.path.exists("loaded"):
    if os.path.exists("broken"):
        sys.exit(3)
    time.sleep(0.1)
while True:
    with server.accept()[0] as conn:
        if conn.recv(64):
            print("got a request", flush=True)
`

func TestAPreforkServerIsReadyOnlyOnceAWorkerTakesConnections(t *testing.T) {
	s := newStack(t, "services:\n  api: {command: ./gunicorn, ports: [auto]}\n")
	s.pythonScript("gunicorn", prefork)
	awaitLoading := func() {
		s.OK("up", "-d", "--no-wait")
		harness.Eventually(t, "the loading to be seen", func() bool { return strings.Contains(s.service("api").Problem, "no worker takes connections") })
		s.wantPhases("api", "starting")
	}
	awaitLoading()
	s.Write("broken", "")
	wantText(t, s.Fail(1, "wait", "api").Message, "exited with code 3")

	s.Exec("rm", "broken")
	awaitLoading()
	s.Write("loaded", "")
	s.OK("wait", "api")
	s.OK("down")
	wantLines(t, s.stdout())
}

// reloading holds its port for a worker, which ends while the file "broken" is there, and is busy while "busy" is.
const reloading = `#!%s
import os, socket, time
server = socket.create_server(("127.0.0.1", int(os.environ["PORT"])))
server.settimeout(0.1)
while True:
    while os.path.exists("broken"):
        time.sleep(0.1)
    if os.fork():
        os.wait()
        continue
    while not os.path.exists("broken"):
        if os.path.exists("busy"):
            print("ERROR: the cache is down", flush=True)
            time.sleep(3)
            os.rename("busy", "served")
        try:
            server.accept()[0].close()
        except socket.timeout:
            pass
    os._exit(1)
`

func TestAReloaderThatKeepsItsPortWithNoWorkerIsUnhealthy(t *testing.T) {
	s := newStack(t, "services:\n  api: {command: ./uvicorn, ports: [auto]}\n")
	s.pythonScript("uvicorn", reloading)
	s.OK("up", "-d")
	s.Write("busy", "yes\n")
	s.awaitFile("served")
	wantEqual(t, "an alarm over a busy worker", strings.Contains(s.OK("logs"), "no longer ready"), false)
	s.Write("broken", "")
	wantText(t, s.awaitPhase("api", "unhealthy").Problem, "no worker takes connections")
	s.Exec("rm", "broken")
	s.awaitPhase("api", "ready")
}

// watcher runs main.sh as its child, and again whenever the file "edited" appears.
const watcher = `#!%s
import os, subprocess, time
while True:
    subprocess.run(["sh", "main.sh"])
    print("waiting for changes", flush=True)
    while not os.path.exists("edited"): time.sleep(0.1)
    os.remove("edited")
`

func TestAWatcherWhoseChildHasDiedAfterAnErrorIsNotReady(t *testing.T) {
	s := newStack(t, `services:
  worker: {command: ./watcher}
  web: {command: "echo 'ERROR: no cache'; sleep 600"}
  retries: {command: "sh -c 'echo ERROR: no database; exit 1'; sleep 4; @SERVE@ 127.0.0.1:$PORT", ports: [auto]}
`)
	s.pythonScript("watcher", watcher)
	s.Write("main.sh", "sleep 0.05; echo 'SyntaxError: invalid syntax'; exit 1")
	s.OK("start", "web", "retries")
	wantEqual(t, "the failure", s.Fail(1, "start", "worker").Message, "worker has printed an error, and has done nothing since")
	s.Write("main.sh", "sleep 600")
	s.Write("edited", "")
	s.OK("wait", "worker")
}

func TestAServiceThatListenedLastTimeIsNotReadyByGoingQuiet(t *testing.T) {
	s := newStack(t, "services:\n  api: {command: 'until [ -e go ]; do sleep 0.3; done; @SERVE@ 127.0.0.1:0'}\n")
	s.Write("go", "")
	s.OK("up", "-d")
	harness.Eventually(t, "it to listen", func() bool { return s.service("api").ReadyBy == "port" })
	s.OK("down")
	s.Exec("rm", "go")
	wantEqual(t, "the code", s.Fail(1, "up", "-d", "--wait", "2s").Code, "wait_timeout")
	wantText(t, s.OK("why"), "waiting for it to listen, as it did in its last run")

	s.replace("0.3", "0.4")
	s.OK("up", "-d", "--wait", "10s")
	wantEqual(t, "what shows it ready", s.service("api").ReadyBy, "quiet")
}

func TestAStrangerDoesNotAnswerForADetachedService(t *testing.T) {
	s := newStack(t, "services:\n  cache: {supervision: detached, ports: [@PORT1@], lifecycle: {start: {command: 'true'}}}\n")
	s.Background("python3", "-m", "http.server", "-b", "127.0.0.1", s.Expand("@PORT1@"))
	harness.Eventually(t, "the stranger", func() bool { return s.Exec("curl", "-s", s.Expand("127.0.0.1:@PORT1@")).Code == 0 })
	s.OK("up", "-d", "--no-wait")
	harness.Eventually(t, "the stranger to be named", func() bool { return strings.Contains(s.service("cache").Problem, "holds port") })
	s.wantPhases("cache", "starting")
}

func TestADaemonThatADetachedServiceFindsUpAnswersForItWithAWarning(t *testing.T) {
	s := newStack(t, "services:\n  cache: {supervision: detached, ports: [@PORT1@], lifecycle: {start: {command: 'true'}}}\n")
	s.Background("setsid", "python3", "-m", "http.server", "-b", "127.0.0.1", s.Expand("@PORT1@"))
	harness.Eventually(t, "the daemon", func() bool { return s.Exec("curl", "-s", s.Expand("127.0.0.1:@PORT1@")).Code == 0 })
	var ignored any
	wantText(t, strings.Join(s.JSON(&ignored, "up", "-d"), "\n"), "cache is answered by python", "was there before its start")
}

func TestWhyNamesAPortThatHasClosedOrNeverOpened(t *testing.T) {
	s := newStack(t, `services:
  logged: {command: "echo Serving; timeout 5 @SERVE@ 127.0.0.1:@PORT1@; sleep 600", ready_log_line: Serving}
  half: {command: "@SERVE@ 127.0.0.1:@PORT2@", ports: [@PORT2@, @PORT3@]}
`)
	s.OK("up", "-d")
	wantText(t, s.OK("why", "half"), s.Expand("does not listen on TCP port @PORT3@"))
	harness.Eventually(t, "the closing to be told", func() bool {
		return strings.Contains(s.OK("why", "logged"), s.Expand("has stopped listening on port @PORT1@"))
	})
}

func TestASuspendedServiceIsNotReady(t *testing.T) {
	s := newStack(t, "services:\n  web: {command: '"+reloader+"', ports: [auto]}\n")
	s.OK("up", "-d")
	s.Exec("kill", "-STOP", s.awaitFile("web.pid"))
	wantText(t, s.awaitPhase("web", "unhealthy").Problem, "is suspended")
	s.Exec("kill", "-CONT", s.awaitFile("web.pid"))
	s.awaitPhase("web", "ready")
}

func TestAStartGivesTheAddressThatAServerPrintsJustAfterItListens(t *testing.T) {
	s := newStack(t, `services:
  web: {command: python3 web.py, ports: [auto]}
`)
	s.Write("web.py", `import os, socket, time
port = int(os.environ["PORT"])
server = socket.create_server(("127.0.0.1", port))
until = time.monotonic() + 0.06
while time.monotonic() < until: pass
print(f"Local: http://localhost:{port}/", flush=True)
time.sleep(600)
`)
	// On a loaded host the server may miss its moment, and is then given another.
	harness.Eventually(t, "the address", func() bool { return strings.Contains(s.OK("restart", "web"), "web  http://localhost:") })
}
