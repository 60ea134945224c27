package e2e_test

import (
	"fmt"
	"strings"
	"testing"

	"kranz/contrib/harness"
)

// dockerd publishes the port in the file "container" for as long as that exists, and for half a
// second more, as with a container that is slow to stop. Like the real one it is outside every unit.
const dockerd = `#!%s
import os, socket, time
while True:
    while not os.path.exists("container"): time.sleep(0.02)
    with socket.create_server(("127.0.0.1", int(open("container").read()))):
        open("published", "w").write("\n")
        while os.path.exists("container"): time.sleep(0.02)
        time.sleep(0.5)
        os.remove("published")
`

// docker is a client: "up" attaches to a container that exists, where "run" fails. Neither waits for it to stop.
const docker = `#!/bin/sh
if [ -e published ] && { [ "$1" = run ] || [ ! -e container ]; }; then echo "port is already allocated" >&2; exit 125; fi
trap 'rm container; exit' TERM
echo "$2" >new && mv new container
sleep 600 & wait
`

func TestDockerAsAForegroundCommand(t *testing.T) {
	for name, port := range map[string]string{"fixed": "@PORT1@", "automatic": "auto"} {
		t.Run(name, func(t *testing.T) {
			s := newStack(t, "services:\n  db: {command: './docker run $KRANZ_PORT_DB', ports: ["+port+"]}\n")
			s.Write("docker", docker)
			s.pythonScript("dockerd", dockerd)
			s.Background("./dockerd")
			s.OK("up", "-d")
			port := s.service("db").DeclaredPorts[0]

			var holder struct{ Service string }
			s.JSON(&holder, "ports", fmt.Sprint(port))
			wantEqual(t, "the port's service", holder.Service, "db")
			wantText(t, s.OK("doctor"), fmt.Sprintf("port %d is listening", port))

			s.OK("restart", "db")
			s.OK("stop", "db")
			s.OK("start", "db")
			db := s.service("db")
			wantEqual(t, "the run and the port", fmt.Sprint(db.Run, db.DeclaredPorts), fmt.Sprint(3, []int{port}))
		})
	}
}

func TestAContainerThatIsAlreadyUpIsAttachedTo(t *testing.T) {
	s := newStack(t, `services:
  clash: {command: './docker run @PORT1@', ports: [@PORT1@], disabled: true}
  db: {command: './docker up @PORT1@', ports: [@PORT1@]}
`)
	s.Write("docker", docker)
	s.pythonScript("dockerd", dockerd)
	s.Write("container", "@PORT1@")
	s.Background("./dockerd")
	s.awaitFile("published")
	wantText(t, s.Run("up", "-d", "clash").Stderr, "already allocated")
	s.wantPhases("clash", "failed")
	s.OK("up", "-d", "db")
	s.OK("restart", "db")
}

// capable closes its /proc/PID/fd to its own user, as the kernel does for a program with file capabilities.
const capable = `#!%s
import ctypes, socket, sys, time
PR_SET_DUMPABLE = 4
ctypes.CDLL(None).prctl(PR_SET_DUMPABLE, 0, 0, 0, 0)
server = socket.create_server(("127.0.0.1", int(sys.argv[1])))
time.sleep(600)
`

func TestAServerWithCapabilitiesIsNotCalledAnotherUsers(t *testing.T) {
	s := newStack(t, `services:
  web: {command: './caddy @PORT1@', ports: [@PORT1@]}
  pair: {command: './nginx @PORT2@ & ./caddy @PORT3@', ports: [@PORT2@, @PORT3@]}
`)
	s.pythonScript("caddy", capable)
	s.pythonScript("nginx", capable)
	s.OK("up", "-d")
	wantText(t, s.OK("ports", fmt.Sprint(s.Port(1))), "caddy", "web")
	wantText(t, s.OK("ports", fmt.Sprint(s.Port(2))), "pair")
	wantNoText(t, s.OK("ports", fmt.Sprint(s.Port(2)))+s.OK("doctor"), "another user", "cannot have port")

	s.OK("stop", "web")
	s.Background("./caddy", fmt.Sprint(s.Port(1)))
	harness.Eventually(t, "the stranger", func() bool { return strings.Contains(s.OK("ports", fmt.Sprint(s.Port(1))), "in use") })
	// Other closed processes may share the test's cgroup, and it then goes unnamed.
	failure := s.Fail(1, "start", "web")
	wantEqual(t, "the code", failure.Code, "port_conflict")
	wantNoText(t, failure.Message, "another user")
}
