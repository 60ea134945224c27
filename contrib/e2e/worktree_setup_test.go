package e2e_test

import (
	"fmt"
	"path/filepath"
	"testing"
)

func TestTheFirstStartInAWorktreeCopiesWhatIsListed(t *testing.T) {
	main := newRepository(t, "services:\n  app: {command: echo $WORD; exec sleep 1000, env: {NEEDED: '${WORD:?}'}}\n")
	main.Write(".gitignore", ".env\n")
	main.Write(".worktreeinclude", ".env\n")
	main.Write(".env", "WORD=brought\n")
	for i, start := range [][]string{{"up", "-d"}, {"exec", "--up", "app", "--", "true"}, {"run", "job", "--", "sleep 1000"}, {"up", "-d", "--no-start"}} {
		fix := main.addWorktree(fmt.Sprint("fix", i))
		result := fix.Run(start...)
		wantEqual(t, "the exit of "+result.String(), result.Code, 0)
		wantText(t, result.Stderr, "opied .env from the main checkout")
		wantEqual(t, "the copy", fix.Read(".env"), "WORD=brought\n")
	}
}

func TestAServiceHasOneAddressAndAWorktreeAHostToChoose(t *testing.T) {
	main := newRepository(t, `
services:
  plain: {command: "@SERVE@ 127.0.0.1:$PORT plain", ports: [auto]}
  apart: {command: "@SERVE@ 127.0.0.1:$PORT $KRANZ_HOST", ports: [auto], url: "http://$KRANZ_HOST:$PORT"}
`)
	for s, host := range map[*stack]string{main: "localhost", main.addWorktree("fix_v1.2"): main.Name + "-fix-v1-2.localhost"} {
		wantEqual(t, "the host with no runtime", s.OK("exec", "--", "printenv", "KRANZ_HOST"), host+"\n")
		apart := fmt.Sprintf("http://%s:%d", host, s.port("apart"))
		wantText(t, s.OK("up", "-d"), apart)
		wantEqual(t, "the host that the service got", fetch(t, s.port("apart")), host)
		wantText(t, s.With("BROWSER=true").OK("open", "apart"), apart)
		wantText(t, s.With("BROWSER=true").OK("open", "plain"), fmt.Sprint("http://localhost:", s.port("plain")))
		wantText(t, s.OK("check", "apart", "--get", "/"), "200")
	}
}

func TestAWorktreeOfABareRepositoryIsLinkedAndDrawsNoWarning(t *testing.T) {
	origin := newRepository(t, serverYAML)
	bare := filepath.Join(origin.env.Dir, "bare.git")
	origin.git("clone", "-q", "--bare", ".", bare)
	topic := origin.at(bare).addWorktree("topic")
	for _, warning := range topic.JSON(new(any), "up", "-d") {
		wantText(t, warning, "linger")
	}
	wantEqual(t, "the name", fetch(t, topic.port("web")), origin.Name+"-topic")
	origin.OK("up", "-d")
	wantEqual(t, "the preferred port", origin.port("web"), origin.Port(1))
}
