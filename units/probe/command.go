package probe

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"kranz/units/linux/proc"
)

// outputWait bounds the wait for a background process that keeps the
// command's output open.
const outputWait = 50 * time.Millisecond

func (t Target) execute(ctx context.Context) error {
	shell, err := t.findShell()
	if err != nil {
		return Fail(LaunchFailed, err.Error())
	}
	mark := "KRANZ_PROBE=" + rand.Text()
	output := tail{masker: t.Masker}
	cmd := exec.CommandContext(ctx, shell, "-c", t.Probe.Command)
	cmd.Dir, cmd.Env = t.Dir, append(slices.Clip(t.Env), mark)
	cmd.Stdout, cmd.Stderr = &output, &output
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.WaitDelay = outputWait
	cmd.Cancel = func() error {
		proc.FamilyOf(cmd.Process.Pid, mark).Kill()
		return nil
	}
	if err := cmd.Start(); err != nil {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		// The error names the shell even when it is the directory that is missing.
		return Fail(LaunchFailed, oneLine(fmt.Sprintf("%v (in %s)", err, t.Dir)))
	}
	err = cmd.Wait()
	// Background jobs would pile up, one per attempt. A daemon that the command
	// started on purpose has left the group.
	_ = unix.Kill(-cmd.Process.Pid, unix.SIGKILL)
	if cmd.ProcessState == nil {
		return Fail(LaunchFailed, err.Error())
	}

	status := cmd.ProcessState.Sys().(syscall.WaitStatus)
	switch {
	case cmd.ProcessState.Success():
		return nil
	case status.Exited():
		return &Failure{Reason: ExitCode, Detail: output.String(), ExitCode: status.ExitStatus()}
	case ctx.Err() != nil:
		return Fail(classify(ctx.Err()).Reason, output.String())
	}
	return Fail(Signal, strings.TrimSpace(unix.SignalName(status.Signal())+" "+output.String()))
}

// findShell searches the service's PATH, where exec would search ours.
func (t Target) findShell() (string, error) {
	if strings.Contains(t.Shell, "/") {
		return t.Shell, nil
	}
	for _, dir := range filepath.SplitList(cmp.Or(t.getenv("PATH"), "/usr/local/bin:/usr/bin:/bin")) {
		if !filepath.IsAbs(dir) {
			dir = filepath.Join(t.Dir, dir)
		}
		if path, err := exec.LookPath(filepath.Join(dir, t.Shell)); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("shell %q is not in the service's PATH", t.Shell)
}

func (t Target) getenv(name string) string {
	for _, entry := range slices.Backward(t.Env) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}
