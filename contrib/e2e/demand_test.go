package e2e_test

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"
)

func TestAnOnDemandPortFollowsItsService(t *testing.T) {
	host := "[::1]" // where Node listens when it is told "localhost"
	if l, err := net.Listen("tcp", host+":0"); err != nil || l.Close() != nil {
		host = "127.0.0.1"
	}
	s := newStack(t, `
services:
  docs:
    command: exec @SERVE@ "`+host+`:$PORT" run$KRANZ_RUN
    ports: [auto]
    on_demand: {port: @PORT1@}
`)
	s.OK("up", "-d")
	wantEqual(t, "the answer", fetch(t, s.Port(1)), "run1")

	if err := syscall.Kill(s.service("docs").PID, syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	s.awaitPhase("docs", "failed")
	wantEqual(t, "the answer after a crash", fetch(t, s.Port(1)), "run2")

	s.Write("kranz.yaml", strings.Replace(s.Read("kranz.yaml"), fmt.Sprint("port: ", s.Port(1)), fmt.Sprint("port: ", s.Port(2)), 1))
	s.OK("restart", "docs")
	wantEqual(t, "the answer on the new port", fetch(t, s.Port(2)), "run3")
	s.OK("down")
	s.wantNothingLeft()
}

func TestAnOnDemandConnectionNeverReachesAStranger(t *testing.T) {
	s := newStack(t, `
services:
  docs: {command: 'exec @SERVE@ 127.0.0.1:$PORT ours', ports: [auto], on_demand: {port: @PORT1@}}
`)
	wantText(t, s.OK("up", "-d"), "on demand: docs")
	occupy(t, fmt.Sprint("127.0.0.1:", s.autoPort("KRANZ_PORT_DOCS")))
	conn, err := net.Dial("tcp", fmt.Sprint("127.0.0.1:", s.Port(1)))
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close() //nolint:errcheck // it has been read
	_ = conn.SetDeadline(time.Now().Add(time.Minute))
	if _, err := io.ReadAll(conn); errors.Is(err, os.ErrDeadlineExceeded) {
		t.Fatal("the connection was passed on")
	}
	wantEqual(t, "the cause", s.awaitPhase("docs", "failed").Cause.Type, "port_conflict")
	s.OK("up", "-d")
	wantEqual(t, "the answer once the port has moved", fetch(t, s.Port(1)), "ours")
}

func TestAnOnDemandPortNamesTheServiceThatItIsHeldFor(t *testing.T) {
	s := newStack(t, `
services:
  a: {command: sleep 600, ports: [auto], on_demand: {port: @PORT1@}}
  b: {command: sleep 600, ports: [auto], on_demand: {port: @PORT1@}}
`)
	wantText(t, s.Fail(1, "up", "-d").Message, "a in runtime "+s.Name)
	wantEqual(t, "what stop says", s.OK("stop", "a"), "Stopped a.\n")
}

func TestARestartKeepsTheCodeOfItsFailure(t *testing.T) {
	s := newStack(t, `
services:
  docs: {command: sleep 600, ports: [auto], on_demand: {port: @PORT1@}}
`)
	occupy(t, fmt.Sprint("127.0.0.1:", s.Port(1)))
	failure := s.Fail(1, "restart", "docs")
	wantEqual(t, "the code", failure.Code, "port_conflict")
	wantText(t, failure.Hint, "on_demand.port")
}

func TestAnOnDemandServiceRestsOnceItsDependentsHave(t *testing.T) {
	s := newStack(t, `
services:
  api: {command: 'exec @SERVE@ 127.0.0.1:$PORT awake', ports: [auto], on_demand: {port: @PORT1@, idle: 100ms}}
  web: {command: sleep 600, depends_on: [api]}
`)
	s.OK("up", "-d")
	wantEqual(t, "the answer", fetch(t, s.Port(1)), "awake")
	time.Sleep(300 * time.Millisecond) // the idle time passes with nothing to show for it
	s.wantPhases("api", "ready", "web", "ready")
	s.OK("stop", "web")
	s.awaitPhase("api", "idle")
}
