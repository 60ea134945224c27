package faults_test

import (
	"fmt"
	"log"
	"net"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"
)

// stackYAML is the project under test. @COUNT@ stands for the command that runs count.
const stackYAML = `project: @NAME@
services:
  db:
    command: exec @COUNT@ db listen 127.0.0.1:@PORT1@
    ports: [@PORT1@]
    healthcheck:
      readiness: {type: tcp, port: @PORT1@}
    availability: {restart: always, backoff: 100ms}
  migrate:
    command: exec @COUNT@ migrate briefly
    dependency_conditions:
      db: {condition: process_healthy}
  api:
    command: exec @COUNT@ api
    ready_log_line: "^2$"
    dependency_conditions:
      db: {condition: process_healthy}
      migrate: {condition: process_completed_successfully}
    before_start:
      - {action: prepare, run: always}
    availability: {restart: on_failure, backoff: 100ms}
    actions:
      prepare: {command: exec @COUNT@ api/prepare briefly}
  worker:
    command: exec @COUNT@ worker
    dependency_conditions:
      api: {condition: process_log_ready}
    healthcheck:
      readiness: {type: command, command: "test -e runs/worker#$KRANZ_RUN"}
  solo:
    command: exec @COUNT@ solo
    actions:
      report: {command: exec @COUNT@ solo/report briefly}
`

// job is the service that runs to its end.
const job = "migrate"

var (
	services = []string{"db", job, "api", "worker", "solo"}
	// needs holds each service's dependencies, indirect ones too.
	needs = map[string][]string{job: {"db"}, "api": {"db", job}, "worker": {"db", job, "api"}}
	// restarted holds the services with a restart policy.
	restarted = []string{"db", "api"}
)

func withDependencies(name string) []string { return append([]string{name}, needs[name]...) }

func withDependents(name string) []string {
	return slices.DeleteFunc(slices.Clone(services), func(s string) bool { return !slices.Contains(withDependencies(s), name) })
}

// count is every command of the stack. It prints numbered lines, and bears
// witness in files that kranz knows nothing of: runs/TARGET#N grows by a byte
// after each line, and "broken" lists the promises that it saw broken.
func count(target string, args []string) {
	run := target + "#" + os.Getenv("KRANZ_RUN")
	broken := func(what string, err error) {
		if file, _ := os.OpenFile("broken", os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600); err != nil {
			_, _ = fmt.Fprintf(file, "%s %s: %v\n", run, what, err)
			log.Fatal(err)
		}
	}
	lock, err := syscall.Open("locks/"+fileName(target), syscall.O_RDONLY|syscall.O_CREAT, 0o600)
	broken("has no lock", err)
	broken("runs beside another run", syscall.Flock(lock, syscall.LOCK_EX|syscall.LOCK_NB))
	tally, err := os.OpenFile("runs/"+fileName(run), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	broken("has the number of an earlier run", err)

	const briefLines = 3
	for line := 1; line <= briefLines || !slices.Contains(args, "briefly"); line++ {
		_, err := fmt.Println(line)
		broken("cannot print", err)
		_, err = tally.Write([]byte{'.'})
		broken("cannot keep its tally", err)
		if line == briefLines && slices.Contains(args, "listen") {
			listener, err := net.Listen("tcp", args[1])
			broken("cannot listen", err)
			go hangUp(listener)
		}
		if line <= briefLines {
			time.Sleep(10 * time.Millisecond)
		} else {
			time.Sleep(100 * time.Millisecond)
		}
	}
	os.Exit(0)
}

func hangUp(listener net.Listener) {
	for {
		if conn, err := listener.Accept(); err == nil {
			_ = conn.Close()
		}
	}
}

func fileName(target string) string { return strings.ReplaceAll(target, "/", ":") }
