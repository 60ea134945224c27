package e2e_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"kranz/contrib/harness"
	"kranz/translate"
)

// failOnce puts a link that leads nowhere in the place of one of the runtime's files. It
// then calls cause, and puts the file back once the monitor has logged a failure to use it.
func (s *stack) failOnce(t *testing.T, path string, cause func()) {
	t.Helper()
	aside := path + ".aside"
	swap := func() { mustDo(t, unix.Renameat2(unix.AT_FDCWD, path, unix.AT_FDCWD, aside, unix.RENAME_EXCHANGE)) }
	mustDo(t, os.Symlink(filepath.Base(path), aside))
	swap()
	cause()
	harness.Eventually(t, "the monitor to fail", func() bool {
		return strings.Contains(s.env.Journalctl("--output=cat", "--user-unit", translate.MonitorUnit(s.Name)).Stdout, path)
	})
	swap()
}

func TestTheMonitorRetriesWhatItCouldNotRecord(t *testing.T) {
	t.Parallel()
	const wait = "until [ -e go ]; do sleep 0.05; done; "
	for name, service := range map[string]string{
		"port":  `{command: '` + wait + `exec @SERVE@ 127.0.0.1:$PORT', ports: [auto]}`,
		"probe": `{command: sleep 600, healthcheck: {readiness: {type: command, command: test -e go, interval: 1h}}}`,
		"line":  `{command: '` + wait + `echo up; exec sleep 600', ready_log_line: up}`,
	} {
		t.Run(name, func(t *testing.T) {
			s := newStack(t, "services:\n  api: "+service+"\n")
			s.OK("up", "-d", "--no-wait")
			harness.Eventually(t, "api to run", func() bool { return s.service("api").PID != 0 })
			s.failOnce(t, filepath.Join(s.targetDir(translate.ServiceKey("api")), "lock"), func() { s.Write("go", "") })
			s.awaitPhase("api", "ready")
		})
	}
}

func TestTheMonitorRetriesAnEnd(t *testing.T) {
	s := newStack(t, "services:\n  job: {command: 'until [ -e go ]; do sleep 0.05; done', availability: {exit_on_end: true}}\n")
	s.OK("up", "-d", "--no-wait")
	dir := s.runtimeDir()
	s.failOnce(t, filepath.Join(dir, "operations"), func() { s.Write("go", "") })
	harness.Eventually(t, "the runtime to end", func() bool {
		_, err := os.Stat(dir)
		return os.IsNotExist(err)
	})
}

func TestTheMonitorRetriesAnExpiry(t *testing.T) {
	s := newStack(t, "services:\n  api: {command: sleep 600}\n")
	s.OK("up", "-d", "--no-wait")
	s.OK("run", "brief", "--for", "5s", "--no-wait", "--", "sleep", "600")
	s.failOnce(t, filepath.Join(s.runtimeDir(), "lock"), func() {})
	harness.Eventually(t, "the service to be removed", func() bool { return !strings.Contains(s.OK("status"), "brief") })
}
