package e2e_test

import (
	"fmt"
	"testing"
)

func TestDotenvFilesAndDefaultsSeeThePorts(t *testing.T) {
	s := newStack(t, `defaults:
  env: {IN_DEFAULTS: $KRANZ_PORT_DB/$PORT}
services:
  db: {command: exec @SERVE@ 127.0.0.1:$KRANZ_PORT_DB, ports: [@PORT1@]}
  api:
    command: exec @SERVE@ 127.0.0.1:$PORT $IN_DOTENV $IN_DEFAULTS $IN_FILE
    ports: [auto]
    env_files: [api.env]
    actions:
      show: {command: echo $IN_DOTENV}
`)
	s.Write(".env", "IN_DOTENV=${KRANZ_PORT_DB:?}/$PORT\n")
	s.Write("api.env", "PORT=3000\nIN_FILE=${KRANZ_PORT_DB:-5432}/$PORT\n")
	s.OK("up", "-d")
	api := s.autoPort("KRANZ_PORT_API")
	want := fmt.Sprintf("%d/%d", s.Port(1), api)
	wantEqual(t, "what api got", fetch(t, api), want+" "+want+" "+want)
	wantText(t, s.OK("actions", "run", "api/show"), want)

	s.Write("api.env", "IN_FILE=again-$KRANZ_PORT_DB\n")
	s.OK("restart", "api")
	wantText(t, fetch(t, api), fmt.Sprint("again-", s.Port(1)))
}
