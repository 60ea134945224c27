package tui

import (
	"net"
	"os"
	"strconv"
	"strings"
	"testing"
)

func TestStoppingAsksAndNamesWhatFollows(t *testing.T) {
	d, p := openOn(t, chain)
	d.press("s")
	d.see("Stop db?", "And also api")
	d.press("n")
	if status := p.OK("status"); strings.Contains(status, "stop") {
		t.Fatalf("a cancelled stop left:\n%s", status)
	}
	d.press("S")
	d.see("Stop db?")
	d.miss("And also")
	d.press("y")
	d.see("db ○ stopped", "api ● ready")
	d.press("s")
	d.see("db ● ready")

	d.press("r")
	d.see("Restart db?")
	d.press("Enter", "j")
	d.see("api run 2")
	d.press("Ctrl+A")
	d.see("Stop db, api, docs?")
	d.press("y")
	d.see("○ 3 stopped")
}

func TestRestartingAllLeavesAnIdleServiceAsleep(t *testing.T) {
	d, _ := openOn(t, chain+"  lazy: {command: sleep 600, ports: [auto], on_demand: {port: @PORT1@}}")
	d.see("lazy ◇ idle")
	d.press("Ctrl+R")
	d.see("Restart db, api, docs?")
}

func TestWhatIsDoneIsWhatWasShown(t *testing.T) {
	d, p := openOn(t, chain)
	p.OK("stop", "api")
	d.press("s")
	d.see("Stop db?")
	p.OK("start", "api")
	d.press("y")
	d.see("has changed", "Stop db?", "And also api")
	d.press("n")
	d.see("● 3 ready")
}

func TestTheMouseChecksRowsAndPressesButtons(t *testing.T) {
	d, _ := openOn(t, chain)
	d.click("☐ api")
	d.see("1 checked")
	d.click("☐ docs")
	d.see("2 checked", "Logs ─ docs")
	d.click("s stop")
	d.see("Stop api, docs?")
	d.click("y stop")
	d.see("api ○ stopped", "docs ○ stopped", "db ● ready")
	d.click("2 Details")
	d.see("Command sleep 600")
}

func TestQuittingStopsNothingAndDownStopsAll(t *testing.T) {
	d, p := openOn(t, chain)
	d.screen.InjectKeyBytes([]byte("q"))
	<-d.ended
	if status := p.OK("status"); strings.Count(status, "ready") != 3 {
		t.Fatalf("after quitting:\n%s", status)
	}
	d = openIn(t, p.Dir)
	d.see("● 3 ready")
	d.press("D")
	d.see("This stops db, api, docs")
	d.screen.InjectKeyBytes([]byte("y"))
	<-d.ended
	if listed := p.OK("ps"); strings.Contains(listed, p.Name) {
		t.Errorf("after down:\n%s", listed)
	}
}

func TestAPortConflictNamesTheHolder(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = listener.Close() }()
	port := strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
	d, _ := openOn(t, "\n  api: {command: sleep 600, ports: ["+port+"]}")
	d.see("api ✗ failed", "(pid "+strconv.Itoa(os.Getpid())+") holds it")
	d.resize(120, 300)
	d.press("P")
	d.see(port + " 127.0.0.1")
}

func TestActions(t *testing.T) {
	d, _ := openOn(t, `
  db:
    command: sleep 600
    actions:
      seed:
        run: [echo, seeded]
        params:
          env: {type: select, options: [dev, {value: prod, confirm: this is production}], default: dev}
          count: {type: number, max: 10, default: 3, arg: --count}
          token: {type: text, env: TOKEN}
      wait: {command: sleep 600}
`)
	d.press("Enter", "j", "s")
	d.see("Run db/seed", "$ echo seeded dev --count 3")
	d.press("→", "Tab", "0")
	d.see(`parameter "count"`)
	d.press("Enter", "Backspace", "Backspace", "7", "Tab")
	d.write("hush")
	d.see("$ TOKEN='[redacted]' echo seeded prod --count 7")
	d.miss("hush")
	d.press("Enter")
	d.see("Run db/seed?", "this is production")
	d.press("y")
	d.see("seed ✓ succeeded", "│ seeded prod --count 7")

	d.press("j", "s")
	d.see("wait ◐ running")
	d.press("←")
	d.see("db ▸", "wait running")
	d.press("→", "End", "s")
	d.see("Cancel db/wait?")
	d.press("y")
	d.see("wait ○ cancelled")
}
