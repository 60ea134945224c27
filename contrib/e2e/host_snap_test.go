package e2e_test

import (
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"

	"kranz/contrib/harness"
	"kranz/units/linux/usage"
)

// newSnapStack is newStack for a file in which @SNAP@ stands for `snap run`.
func newSnapStack(t *testing.T, yaml string) *stack {
	t.Helper()
	return newStack(t, strings.ReplaceAll(yaml, "@SNAP@", testBinary()+" snap"))
}

// wantEnded checks that the process named in a file has ended by now.
func (s *stack) wantEnded(file string) {
	s.t.Helper()
	wantEqual(s.t, "whether the process in "+file+" lives", processAlive(number(s.t, s.Read(file))), false)
}

// graceful writes its PID to NAME.pid, and NAME.term when it is asked to end.
const graceful = `#!/bin/sh
trap 'echo >>$1.term; exit' TERM
echo $$ >$1.pid
while :; do sleep 0.1; done
`

func TestAStopEndsWhatASnapHasMovedToItsOwnScope(t *testing.T) {
	s := newSnapStack(t, `services:
  child: {command: '@SNAP@ ./graceful child; exit'}
  main: {command: 'exec @SNAP@ sh -c "./graceful main & wait"'}
  orphan: {command: '(@SNAP@ timeout 600 ./graceful orphan &); exec sleep 600'}
  daemon: {command: '@SNAP@ sh -c "setsid ./graceful daemon & wait"; exit'}
  stubborn:
    command: '@SNAP@ sh -c ''trap "" TERM; echo $$ >stubborn.pid; exec sleep 600''; exit'
    shutdown: {timeout: 500ms}
  forced: {command: '@SNAP@ ./graceful forced; exit'}
`)
	s.Write("graceful", graceful)
	s.OK("up", "-d", "--no-wait")
	for _, name := range []string{"child", "main", "orphan", "daemon", "stubborn", "forced"} {
		s.awaitFile(name + ".pid")
	}
	s.OK("stop", "child", "main", "daemon")
	wantEqual(t, "systemctl's exit code", s.env.Systemctl("stop", s.unit("orphan")).Code, 0)
	for _, name := range []string{"child", "main", "orphan", "daemon"} {
		s.wantEnded(name + ".pid")
		wantText(t, s.Read(name+".term"), "\n")
	}
	wantEqual(t, "the output", s.OK("stop", "stubborn"), "Killed stubborn.\n")
	s.wantEnded("stubborn.pid")
	wantEqual(t, "whether another service's snap lives", processAlive(number(t, s.Read("forced.pid"))), true)
	s.OK("down", "--force")
	s.wantEnded("forced.pid")
	s.wantNothingLeft()
}

func TestASnapDoesNotOutliveTheEndOfItsRun(t *testing.T) {
	s := newSnapStack(t, `services:
  web:
    command: '@SNAP@ @SERVE@ 127.0.0.1:$PORT & echo $! >$KRANZ_RUN.pid; wait'
    ports: [auto]
    availability: {restart: always, backoff: 100ms}
  background: {command: '@SNAP@ ./graceful background & until [ -s background.pid ]; do sleep 0.05; done'}
action_groups:
  jobs: {actions: {slow: {command: '@SNAP@ ./graceful slow; exit'}}}
`)
	s.Write("graceful", graceful)
	s.OK("up", "-d", "web")
	first := s.service("web")
	wantEqual(t, "what a restart warns of", s.Run("restart", "web").Stderr, "")
	s.wantEnded("1.pid")
	signalProcess(t, s.service("web").PID, syscall.SIGHUP)
	wantEqual(t, "its port", s.awaitRun("web", 3).DeclaredPorts[0], first.DeclaredPorts[0])
	s.wantEnded("2.pid")

	s.OK("start", "background", "--no-wait")
	s.awaitPhase("background", "completed")
	s.wantEnded("background.pid")
	wantText(t, s.OK("logs", "background"), "left behind were ended")

	s.Background(harness.Binary(), "actions", "run", "jobs/slow")
	s.awaitFile("slow.pid")
	s.OK("actions", "cancel", "jobs/slow")
	s.wantEnded("slow.pid")
}

// slowBoot works for a second, takes memory, and only then listens on a port of its own choice.
const slowBoot = `#!%s
import os, socket, time
began = time.time()
while time.time() - began < 1: pass
held = b"x" * 60_000_000
server = socket.create_server(("127.0.0.1", 0))
open("boot.pid", "w").write(str(os.getpid()) + "\n")
while True: sum(range(100_000)); time.sleep(0.2)
`

func TestASnapCountsForItsServicesPortsAndMeasures(t *testing.T) {
	s := newSnapStack(t, "services:\n  web: {command: '@SNAP@ ./boot; exit'}\n")
	s.pythonScript("boot", slowBoot)
	s.OK("up", "-d")
	ports := s.service("web").DetectedPorts
	wantEqual(t, "the number of ports once it is ready", len(ports), 1)
	var holder struct{ Service string }
	s.JSON(&holder, "ports", fmt.Sprint(ports[0]))
	wantEqual(t, "the port's service", holder.Service, "web")

	harness.Eventually(t, "its CPU and memory to show", func() bool {
		var metrics struct{ Services []usage.Series }
		s.JSON(&metrics, "metrics", "web")
		web := metrics.Services[0]
		return web.MemoryBytes > 60e6 && slices.ContainsFunc(web.Samples, func(s usage.Sample) bool { return s.CPUPercent > 0 })
	})
	signalProcess(t, number(t, s.awaitFile("boot.pid")), syscall.SIGSTOP)
	wantText(t, s.awaitPhase("web", "unhealthy").Problem, "is suspended")
}
