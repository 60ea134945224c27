package harness

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"
)

// Runner runs kranz in one directory with one environment.
type Runner struct {
	// Dir is the working directory.
	Dir string
	// Environ is the whole environment. Later entries win.
	Environ []string

	t testing.TB
}

// Result is how a command ended. Code is -1 if a signal ended it.
type Result struct {
	Stdout, Stderr string
	Code           int
}

// String shows the whole result, for the message of a failed test.
func (r Result) String() string {
	return fmt.Sprintf("exit %d\n--- stdout\n%s\n--- stderr\n%s", r.Code, r.Stdout, r.Stderr)
}

// Failure is the error of a JSON envelope.
type Failure struct {
	Code    string          `json:"code"`
	Message string          `json:"message"`
	Hint    string          `json:"hint"`
	Details json.RawMessage `json:"details"`
}

type envelope struct {
	SchemaVersion int             `json:"schema_version"`
	Data          json.RawMessage `json:"data"`
	Warnings      []string        `json:"warnings"`
	Error         *Failure        `json:"error"`
}

// With returns a Runner that also has the given NAME=VALUE variables.
func (r *Runner) With(variables ...string) *Runner {
	return &Runner{t: r.t, Dir: r.Dir, Environ: slices.Concat(r.Environ, variables)}
}

// In returns a Runner that works in dir.
func (r *Runner) In(dir string) *Runner {
	return &Runner{t: r.t, Dir: dir, Environ: slices.Clone(r.Environ)}
}

// Command returns an unstarted kranz, which is killed when the test ends.
func (r *Runner) Command(args ...string) *exec.Cmd {
	return r.command(r.t.Context(), binary, args)
}

func (r *Runner) command(ctx context.Context, program string, args []string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = r.Dir
	cmd.Env = slices.Concat(r.Environ, []string{"PWD=" + r.Dir})
	// A process left holding the output fails the test instead of hanging it.
	cmd.WaitDelay = 10 * time.Second
	return cmd
}

// Exec runs any program to its end.
func (r *Runner) Exec(program string, args ...string) Result {
	r.t.Helper()
	ctx, cancel := bounded()
	defer cancel()
	var stdout, stderr strings.Builder
	cmd := r.command(ctx, program, args)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	err := cmd.Run()
	result := Result{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && (!exited || ctx.Err() != nil) {
		r.t.Fatalf("%s: %v\n%s", cmd, errors.Join(ctx.Err(), err), result)
	}
	return result
}

// Background starts any program, which is killed when the test ends.
func (r *Runner) Background(program string, args ...string) *os.Process {
	r.t.Helper()
	cmd := r.command(r.t.Context(), program, args)
	must(r.t, cmd.Start())
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		_ = cmd.Wait() // it ends by a signal
	}()
	r.t.Cleanup(func() { <-ended })
	return cmd.Process
}

// Run runs kranz to its end, whatever its exit code.
func (r *Runner) Run(args ...string) Result {
	r.t.Helper()
	return r.Exec(binary, args...)
}

// OK runs kranz, which must exit 0, and returns its stdout.
func (r *Runner) OK(args ...string) string {
	r.t.Helper()
	return r.expect(0, args).Stdout
}

// JSON runs kranz --json, which must exit 0, decodes the envelope's data into
// the value that into points to, and returns the envelope's warnings.
func (r *Runner) JSON(into any, args ...string) (warnings []string) {
	r.t.Helper()
	reply, result := r.envelope(0, args)
	if err := json.Unmarshal(reply.Data, into); err != nil {
		r.t.Fatalf("kranz %q: cannot decode data: %v\n%s", args, err, result)
	}
	return reply.Warnings
}

// Fail runs kranz --json, which must exit with code, and returns its error.
func (r *Runner) Fail(code int, args ...string) Failure {
	r.t.Helper()
	reply, result := r.envelope(code, args)
	if reply.Error == nil {
		r.t.Fatalf("kranz %q: want an error envelope, got %s", args, result)
		return Failure{}
	}
	return *reply.Error
}

func (r *Runner) envelope(code int, args []string) (envelope, Result) {
	r.t.Helper()
	result := r.expect(code, append([]string{"--json"}, args...))
	var reply envelope
	if err := json.Unmarshal([]byte(result.Stdout), &reply); err != nil || reply.SchemaVersion != 1 || strings.Count(result.Stdout, "\n") != 1 {
		r.t.Fatalf("kranz %q: want one line holding an envelope, got %s", args, result)
	}
	return reply, result
}

func (r *Runner) expect(code int, args []string) Result {
	r.t.Helper()
	result := r.Run(args...)
	if result.Code != code {
		r.t.Fatalf("kranz %q: want exit %d, got %s", args, code, result)
	}
	return result
}
