package e2e_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"kranz/contrib/harness"
)

// killKranz sends SIGKILL to every process of this test that runs kranz.
func (s *stack) killKranz() {
	for _, pid := range s.env.KranzPIDs() {
		_ = syscall.Kill(pid, syscall.SIGKILL) // it may have ended by itself
	}
}

func TestKillingEveryKranzProcessLosesNothing(t *testing.T) {
	s := newStack(t, `
services:
  counter:
    command: i=0; until [ -e enough ]; do for _ in {1..20}; do echo $((++i)); done; sleep 0.005; done; echo $i >total; sleep 600
    ready_log_line: "^1$"
  phoenix: {command: sleep 600, availability: {restart: always, backoff: 100ms}}
  gate: {command: "until [ -e enough ]; do sleep 0.1; done"}
  waiter: {command: sleep 600, dependency_conditions: {gate: {condition: process_completed}}}
`)
	s.OK("up", "-d", "--no-wait")
	counter := s.awaitPhase("counter", "ready").PID
	s.OK("wait", "gate", "--for", "running")
	phoenix := s.awaitPhase("phoenix", "ready").PID
	for i := range 15 {
		s.killKranz()
		if i == 7 {
			signalProcess(t, phoenix, syscall.SIGKILL)
		}
		time.Sleep(time.Duration(20+i*10) * time.Millisecond)
	}
	s.Write("enough", "")
	total := s.awaitFile("total")
	s.awaitLine(total, "counter")
	wantCount(t, s.stdout("counter"), number(t, total))
	wantEqual(t, "the PID", s.service("counter").PID, counter)
	s.awaitRun("phoenix", 2)
	s.awaitPhase("waiter", "ready")
}

func TestARunThatEndsWhileTheMonitorIsDownKeepsItsOutput(t *testing.T) {
	s := newStack(t, "services:\n  app: {command: 'until [ -e go ]; do sleep 0.1; done; seq 500; exit 5'}\n")
	var up struct{ PID int }
	s.JSON(&up, "up", "-d")
	signalProcess(t, up.PID, syscall.SIGSTOP)
	s.Write("go", "")
	wantEqual(t, "the exit code", s.awaitPhase("app", "failed").Cause.ExitCode, 5)
	signalProcess(t, up.PID, syscall.SIGKILL)
	s.awaitLine("500")
	wantCount(t, s.stdout(), 500)
}

func TestARuntimeOutlivesItsBinary(t *testing.T) {
	s := newStack(t, "services:\n  app: {command: sleep 600, availability: {restart: always, backoff: 100ms}}\n")
	binary := s.Path("kranz-copy")
	wantEqual(t, "cp", s.Exec("cp", harness.Binary(), binary).Code, 0)
	wantEqual(t, "up", s.Exec(binary, "up", "-d").Code, 0)
	if err := os.WriteFile(binary, []byte("overwritten in place"), 0o700); err != nil {
		t.Fatal(err)
	}
	s.killKranz()
	signalProcess(t, s.service("app").PID, syscall.SIGKILL)
	s.awaitRun("app", 2)
}

func TestABurstIsReadBackWholeAndInOrder(t *testing.T) {
	s := newStack(t, "services:\n  burst: {command: seq 200000}\n")
	s.OK("up", "-d")
	s.awaitPhase("burst", "completed")
	wantCount(t, s.stdout(), 200000)
	wantLines(t, strings.Fields(s.OK("logs", "-n", "2", "--plain", "--source", "stdout")), "199999", "200000")
}

func TestAServiceRunsAsItWouldInTheCallersShell(t *testing.T) {
	s := newStack(t, `
services:
  app:
    command: |
      only-on-the-callers-path
      for i in a b; do printf '%s;' $i; done; echo "${MISSING:-fallback} $?"
      echo 'x y' | awk '{print $2}'
      echo "$FROM_CALLER $FROM_FILE $KRANZ_SERVICE $KRANZ_RUN $PYTHONUNBUFFERED ${NOTIFY_SOCKET-none}"
      echo "$(umask) $(ulimit -Sn)"
      echo to-stderr >/dev/stderr
      read -t 0.2; [ $? -gt 128 ] && echo stdin is open
      yes | head -n 1
      echo; echo '<3>done'
`)
	s.Write("bin/only-on-the-callers-path", "#!/bin/sh\necho found\n")
	s.Write(".env", "FROM_FILE=dotenv\nFROM_CALLER=loses\n")
	caller := s.With("FROM_CALLER=caller")
	wantEqual(t, "up", caller.Exec("sh", "-c", `umask 027; ulimit -Sn 777; PATH=$PWD/bin:$PATH kranz up -d`).Code, 0)
	s.awaitPhase("app", "completed")
	wantLines(t, s.stdout(), "found", "a;b;fallback 0", "y", "caller dotenv app 1 1 none", "0027 777", "stdin is open", "y", "", "<3>done")
	wantEqual(t, "stderr", s.OK("logs", "--plain", "--source", "stderr"), "to-stderr\n")
}

func TestALaterUpGivesItsEnvironmentOnlyToWhatItStarts(t *testing.T) {
	s := newStack(t, "services:\n  a: {command: echo $WHO; sleep 600}\n  b: {command: echo $WHO; sleep 600}\n")
	s.With("WHO=first").OK("up", "-d", "a")
	s.With("WHO=second").OK("up", "-d")
	s.With("WHO=third").OK("restart", "a", "b")
	s.OK("down")
	wantLines(t, s.stdout("a"), "first", "first")
	wantLines(t, s.stdout("b"), "second", "second")
}

func TestSecretsStayOutOfSystemdAndOffLastingDisk(t *testing.T) {
	s := newStack(t, `
services:
  app:
    command: '[ "$API_TOKEN$DB_PASSWORD" = "$(cat want)" ] && echo arrived; sleep 600'
    description: uses $API_TOKEN
    ready_log_line: arrived
    actions:
      login: {argv: ["true", "{{password}}"], params: {password: {type: text, positional: true}}}
`)
	secrets := []string{"caller-s3cret", "dotenv-s3cret", "param-s3cret"}
	s.Write(".env", "DB_PASSWORD="+secrets[1]+"\n")
	s.Write("want", secrets[0]+secrets[1])
	s.With("API_TOKEN="+secrets[0]).OK("up", "-d")
	shown := s.OK("actions", "run", "app/login", "--param", "password="+secrets[2], "--json") +
		s.env.Systemctl("show", "kranz-"+s.Name+"*").Stdout + s.OK("config", "show") + s.OK("services", "info", "app", "--json") + s.OK("runs", "--json")

	wantPrivate := func(path string, entry fs.DirEntry, err error) error {
		if info, _ := os.Lstat(path); err == nil && info != nil && entry.Type() != fs.ModeSymlink && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has mode %s", path, info.Mode())
		}
		return nil
	}
	_ = filepath.WalkDir(filepath.Join(s.env.Manager().RuntimeDir, "kranz", "runtimes", s.Name), wantPrivate)
	_ = filepath.WalkDir(filepath.Join(s.env.StateHome, "kranz", "checkouts"), wantPrivate)

	s.OK("down")
	_ = filepath.WalkDir(s.env.Home, func(path string, entry fs.DirEntry, _ error) error {
		if entry.Type().IsRegular() {
			data, _ := os.ReadFile(path)
			shown += string(data)
		}
		return nil
	})
	for _, secret := range secrets {
		if at := strings.Index(shown, secret); at >= 0 {
			t.Errorf("a secret leaked: %q", shown[max(0, at-80):at+len(secret)])
		}
	}
}

func TestDamagedStateIsSetAsideAndNeverBlocksDown(t *testing.T) {
	s := newStack(t, "services:\n  app: {command: sleep 600}\n")
	s.OK("up", "-d")
	s.OK("restart", "app")
	_ = filepath.WalkDir(filepath.Join(s.env.StateHome, "kranz", "checkouts"), func(path string, entry fs.DirEntry, _ error) error {
		if entry.Type().IsRegular() {
			return os.WriteFile(path, []byte("\x00garbage"), 0o600)
		}
		return nil
	})
	wantText(t, s.Run("runs").Stderr, "set aside")
	s.OK("restart", "app")
	wantEqual(t, "the run number", s.service("app").Run, 3)
	s.OK("down")
	s.wantNothingLeft()
	s.OK("up", "-d")
	wantEqual(t, "the run number", s.service("app").Run, 4)
}

func TestForceClearsARuntimeWhoseFilesAreGone(t *testing.T) {
	s := newStack(t, "services:\n  app: {command: sleep 600}\n")
	s.OK("up", "-d")
	if err := os.Remove(filepath.Join(s.env.Manager().RuntimeDir, "kranz", "runtimes", s.Name, "runtime.json")); err != nil {
		t.Fatal(err)
	}
	wantEqual(t, "the code", s.Fail(6, "status").Code, "runtime_unavailable")
	s.OK("down", "--force")
	s.wantNothingLeft()
	s.OK("up", "-d")
}
