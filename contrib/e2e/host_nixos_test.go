package e2e_test

import (
	"os"
	"os/exec"
	"testing"
)

// contrib/test runs this also where /bin and /usr/bin have only sh and env.
func TestEveryCommandFindsItsShellOnThePathAsOnNixOS(t *testing.T) {
	s := newStack(t, `services:
  web:
    command: 'echo "command $SHELL_FROM" >>log; sleep 600 & wait'
    env_command: 'echo "env_command $SHELL_FROM" >>log'
    tty: true
    before_start: [{action: prepare}]
    actions: {prepare: {command: 'echo "action $SHELL_FROM" >>log'}}
    healthcheck: {readiness: {type: command, command: '[[ $SHELL_FROM ]] && grep -q ^command log'}}
    shutdown: {command: 'echo "shutdown $SHELL_FROM" >>log; kill -- -$MAINPID'}
  crash: {command: exit 3, ready_log_line: up, disabled: true}
`)
	bash, err := exec.LookPath("bash")
	mustDo(t, err)
	s.Write("store/bash", "#!/bin/sh\nSHELL_FROM=store exec "+bash+` "$@"`+"\n")
	nix := s.With("PATH=" + s.Path("store") + ":" + os.Getenv("PATH"))
	nix.OK("up", "-d")
	wantText(t, nix.Fail(1, "start", "crash").Message, "exited with code 3")
	wantNoText(t, nix.OK("doctor"), "fail")
	nix.OK("down")
	wantText(t, s.Read("log"), "env_command store\naction store\ncommand store\nshutdown store\n")
	wantText(t, s.OK("logs", "crash"), "exited with code 3")

	procfile := s.env.Project(map[string]string{"Procfile": `web: echo "$SHELL_FROM" >log; sleep 600`})
	procfile.With(nix.Environ...).OK("up", "-d", "-p", procfile.Name)
	wantEqual(t, "where a Procfile's shell is from", procfile.Read("log"), "store\n")
}
