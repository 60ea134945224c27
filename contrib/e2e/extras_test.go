package e2e_test

import (
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"kranz/contrib/harness"
)

func (s *stack) autoPort(variable string) int {
	s.t.Helper()
	var variables map[string]string
	s.JSON(&variables, "env")
	return number(s.t, variables[variable])
}

// It runs alone, since other tests have their own state and could pick the same ports.
func TestTenWorktreesGetLastingPortsOfTheirOwn(t *testing.T) {
	env := harness.New(t)
	var stacks []*stack
	var wg sync.WaitGroup
	for range 10 {
		s := stackIn(t, env, "project: "+env.Name("shop")+`
services:
  api:
    command: exec @SERVE@ 127.0.0.1:$PORT $PWD
    ports: [auto]
    healthcheck: {readiness: {type: http, url: "http://localhost:$PORT/"}}
  web:
    command: exec 3<>/dev/tcp/127.0.0.1/$API; printf 'GET / HTTP/1.0\r\n\r\n' >&3; exec @SERVE@ 127.0.0.1:$PORT $(tail -n 1 <&3)
    env: {API: $KRANZ_PORT_API}
    ports: [auto]
    depends_on: [api]
`)
		stacks = append(stacks, s)
	}
	for _, s := range stacks {
		wg.Go(func() {
			if result := s.Run("up", "-d"); result.Code != 0 {
				t.Error(result)
			}
		})
	}
	wg.Wait()

	owners := map[int]*stack{}
	for _, s := range stacks {
		web := s.autoPort("KRANZ_PORT_WEB")
		owners[web], owners[s.autoPort("KRANZ_PORT_API")] = s, s
		wantEqual(t, "the API that web reached", fetch(t, web), s.Dir)
		s.OK("down")
	}
	wantEqual(t, "the distinct ports", len(owners), 20)
	for _, s := range stacks {
		wantEqual(t, "the port's owner after down", owners[s.autoPort("KRANZ_PORT_API")], s)
	}
}

func TestAnAutomaticPortMovesOnlyForAStranger(t *testing.T) {
	s := newStack(t, "services:\n  api: {command: 'exec @SERVE@ 127.0.0.1:$PORT moved', ports: [auto]}\n")
	s.OK("up", "-d")
	port := s.autoPort("KRANZ_PORT_API")
	s.OK("restart", "api")
	wantEqual(t, "the port after a restart", s.autoPort("KRANZ_PORT_API"), port)
	s.OK("down")

	occupy(t, fmt.Sprint("127.0.0.1:", port))
	var up struct{}
	wantText(t, strings.Join(s.JSON(&up, "up", "-d"), "\n"), fmt.Sprint("moves from port ", port))
	wantEqual(t, "the answer", fetch(t, s.autoPort("KRANZ_PORT_API")), "moved")
}

func TestAChangeFromBeforeARunDoesNotRestartIt(t *testing.T) {
	s := newStack(t, `
services:
  app: {command: sleep 600, watch: {paths: [src], debounce: 1s}}
  witness: {command: sleep 600, watch: {paths: [src], debounce: 2s}}
`)
	s.Write("src/a", "")
	s.OK("up", "-d", "witness")
	s.Write("src/a", "saved")
	s.OK("start", "app")
	s.awaitRun("witness", 2)
	wantEqual(t, "the run", s.service("app").Run, 1)
}

func TestSavingAFileRestartsItsServiceOnce(t *testing.T) {
	s := newStack(t, `
services:
  app:
    command: . src/main.sh
    watch: {paths: ["src/**/*.sh"], debounce: 700ms}
`)
	s.Write("src/main.sh", "sleep 600")
	s.OK("up", "-d")

	s.Write("src/main.sh.swp", "echo renamed; sleep 600")
	if err := os.Rename(s.Path("src/main.sh.swp"), s.Path("src/main.sh")); err != nil {
		t.Fatal(err)
	}
	s.awaitLine("renamed")
	for i := range 10 {
		s.Write(fmt.Sprintf("src/new/%d.sh", i), "")
	}
	s.Write("src/main.sh", "echo crashing; exit 1")
	s.awaitPhase("app", "failed")
	s.Write("src/main.sh", "echo revived; sleep 600")
	s.awaitLine("revived")
	wantLines(t, s.stdout(), "renamed", "crashing", "revived")
	last := s.runs("app")[3]
	wantEqual(t, "the reason", last.Reason+" "+last.Trigger, "watch "+s.Path("src/main.sh"))

	s.OK("stop", "app")
	s.Write("src/main.sh", "sleep 600")
	time.Sleep(1500 * time.Millisecond) // twice the debounce, for what must not happen
	s.wantPhases("app", "stopped")
	wantEqual(t, "the runs", len(s.runs("app")), 4)
}

func TestAPromptUnderTTYIsAnsweredThroughConnect(t *testing.T) {
	s := newStack(t, `
services:
  repl:
    command: '[ -t 0 ] && [ -t 1 ] && while read -p "name? " name; do echo "hello $name"; done'
    tty: true
`)
	s.OK("up", "-d")
	pid := s.service("repl").PID
	s.killKranz()

	client := s.Command("connect", "repl")
	terminal := harness.StartOnTerminal(t, client, 24)
	go func() { _, _ = io.Copy(io.Discard, terminal) }()
	harness.Eventually(t, "the answer", func() bool {
		_, _ = terminal.WriteString("ada\r")
		return strings.Contains(s.OK("logs"), "hello ada")
	})
	if _, err := terminal.WriteString("\x1d"); err != nil {
		t.Fatal(err)
	}
	if err := client.Wait(); err != nil {
		t.Fatal(err)
	}
	wantEqual(t, "the PID", s.service("repl").PID, pid)
	s.OK("restart", "repl")
	s.OK("down")
	s.wantNothingLeft()
}

func TestTheFirstRequestWakesAnOnDemandService(t *testing.T) {
	s := newStack(t, `
services:
  db: {command: sleep 600, disabled: true}
  docs:
    command: sleep 0.3; exec @SERVE@ 127.0.0.1:$PORT awake
    ports: [auto]
    depends_on: [db]
    on_demand: {port: @PORT1@, idle: 500ms}
`)
	s.OK("up", "-d")
	s.wantPhases("docs", "idle", "db", "stopped")
	for run := 1; run <= 2; run++ {
		wantEqual(t, "the answer", fetch(t, s.Port(1)), "awake")
		s.awaitPhase("docs", "idle")
		wantEqual(t, "the reason", s.runs("docs")[run-1].Reason, "on_demand")
	}
	s.wantPhases("db", "ready")

	s.OK("stop", "docs")
	s.wantPhases("docs", "stopped")
	if conn, err := net.Dial("tcp", fmt.Sprint("127.0.0.1:", s.Port(1))); err == nil {
		_ = conn.Close()
		t.Error("the port is still held after stop")
	}
	s.OK("up", "-d")
	wantEqual(t, "the answer", fetch(t, s.Port(1)), "awake")
	s.OK("down")
	s.wantNothingLeft()
}

func TestAScheduledActionMakesNumberedRunsThatNeverOverlap(t *testing.T) {
	s := newStack(t, `
action_groups:
  jobs:
    actions:
      tick: {command: sleep 1.3, schedule: 1s}
  rare:
    actions:
      yearly: {command: "true", schedule: "*-06-01 09:00"}
`)
	s.OK("up", "-d")
	var runs []runJSON
	harness.Eventually(t, "three runs", func() bool {
		runs = s.runs("jobs/tick")
		return len(runs) >= 3
	})
	for i, run := range runs[1:] {
		wantEqual(t, "the run", fmt.Sprint(run.Run, " ", run.Reason), fmt.Sprint(i+2, " schedule"))
		if run.StartedAt.Before(runs[i].FinishedAt) || runs[i].Live {
			t.Errorf("run %d overlaps the one before: %+v", run.Run, runs)
		}
	}
	wantText(t, s.OK("actions", "rare", "--json"), "-06-01T09:00")

	s.replace(", schedule: 1s", "")
	s.OK("reload")
	wantEqual(t, "the timers", strings.Count(s.env.Systemctl("list-units", "--no-legend", "kranz-"+s.Name+"*.timer").Stdout, "\n"), 1)
	s.OK("down")
	s.wantNothingLeft()
}

func TestScheduledActionsOfOneOwnerTakeTurns(t *testing.T) {
	s := newStack(t, `
action_groups:
  jobs:
    actions:
      slow: {command: 'until [ -e done ]; do sleep 0.1; done'}
      tick: {command: "true", schedule: "*-06-01 09:00"}
`)
	s.OK("up", "-d")
	slow := s.Command("actions", "run", "jobs/slow")
	if err := slow.Start(); err != nil {
		t.Fatal(err)
	}
	harness.Eventually(t, "the first action to run", func() bool { return len(s.runs("jobs/slow")) == 1 })
	firing := "kranz-" + s.Name + `:schedule@jobs\x2ftick.service`
	s.env.Systemctl("start", "--no-block", firing)
	time.Sleep(300 * time.Millisecond) // for a firing that is wrongly dropped to be so
	s.Write("done", "")
	wantEqual(t, "the exit code", endOf(slow).ExitStatus(), 0)
	harness.Eventually(t, "the scheduled action to run", func() bool { return len(s.runs("jobs/tick")) == 1 })
}

func TestACalendarThatSystemdRefusesFailsTheChecks(t *testing.T) {
	s := newStack(t, "action_groups:\n  jobs: {actions: {tick: {command: 'true', schedule: 'Mon..Fri 25:00'}}}\n")
	wantText(t, s.Fail(3, "config", "check").Message, "25:00", "jobs/tick")
	wantText(t, s.Fail(3, "export", "out").Message, "25:00")
	wantText(t, s.Run("doctor").Stdout, "25:00")
}

func TestLimitsReachTheUnitOrTheUserIsTold(t *testing.T) {
	s := newStack(t, "services:\n  app: {command: sleep 600, limits: {memory: 512M, cpu: 150%, tasks: 200}}\n")
	var up struct{}
	warnings := strings.Join(s.JSON(&up, "up", "-d"), "\n")
	wantText(t, s.env.Systemctl("show", s.unit("app")).Stdout, "MemoryMax=536870912", "CPUQuotaPerSecUSec=1.500000s", "TasksMax=200")

	cgroup := s.env.Manager().CgroupRoot + strings.TrimSpace(s.env.Systemctl("show", "-P", "ControlGroup", s.unit("app")).Stdout)
	doctor := s.OK("doctor")
	for limit, file := range map[string]string{"limits.memory": "memory.max", "limits.cpu": "cpu.max", "limits.tasks": "pids.max"} {
		_, err := os.Stat(cgroup + "/" + file)
		wantEqual(t, "whether up warns of "+limit, strings.Contains(warnings, limit), err != nil)
		wantEqual(t, "whether doctor warns of "+limit, strings.Contains(doctor, limit), err != nil)
	}
}
