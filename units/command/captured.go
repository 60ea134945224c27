package command

import (
	"context"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"kranz/translate/ansi"
	"kranz/translate/config"
	"kranz/translate/environ"
	"kranz/units/fault"
	"kranz/units/linux/proc"
)

// Captured is how a command has ended, with the end of its output. Secrets are masked.
type Captured struct {
	// ExitCode is as a shell would give it.
	ExitCode int
	TimedOut bool
	Lines    []string
	// Truncated says that there was more before the lines.
	Truncated bool
}

// maxCaptured is how many bytes of a command's output are kept.
const maxCaptured = 256 << 10

// RunCaptured runs a command for a caller that has no terminal to give it.
// When it ends, or after limit, its whole process group is killed.
func RunCaptured(ctx context.Context, project *config.Project, cmd *exec.Cmd, limit time.Duration) (Captured, error) {
	var output lastBytes
	cmd.Stdout = &output
	cmd.Stderr = &output
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.WaitDelay = outputPatience
	if err := cmd.Start(); err != nil {
		return Captured{}, fault.New(fault.OperationFailed, "cannot execute %s: %v", cmd.Args[0], err)
	}
	kill := func() { _ = proc.KillGroup(cmd.Process.Pid) } // they may all have ended
	bounded, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	stop := context.AfterFunc(bounded, kill)
	_ = cmd.Wait() // the state has it all
	result := Captured{ExitCode: proc.ExitCode(cmd.ProcessState), TimedOut: !stop(), Truncated: output.cut}
	kill()

	text := string(output.data)
	if output.cut {
		_, text, _ = strings.Cut(text, "\n") // half a line may hold half a secret
	}
	result.Lines = plainLines(text, *project, cmd.Env)
	return result, ctx.Err()
}

// plainLines returns a command's output with no escape sequences, and with none of the secrets
// of a project or of the command's variables. One may span lines, be escaped, or have a colour in its midst.
func plainLines(output string, project config.Project, env []string) (lines []string) {
	masker := config.NewMasker(config.RunSecrets(env, project.Secrets, nil), project.PlainNames...)
	project.Secrets = append(environ.Secrets(environ.Split(env)), project.Secrets...)
	for line := range strings.Lines(masker.Mask(project.Mask(output))) {
		lines = append(lines, project.Mask(ansi.Plain(strings.TrimSuffix(line, "\n"))))
	}
	return lines
}

// lastBytes keeps at least the last maxCaptured bytes that are written to it.
type lastBytes struct {
	data []byte
	cut  bool
}

func (b *lastBytes) Write(more []byte) (int, error) {
	b.data = append(b.data, more...)
	if over := len(b.data) - maxCaptured; over > maxCaptured {
		b.data = append(b.data[:0], b.data[over:]...)
		b.cut = true
	}
	return len(more), nil
}
