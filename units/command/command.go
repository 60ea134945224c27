// Package command builds a user's command: its environment, from the caller's shell, the
// project's layers and the commands among them, and its program, from the PATH in that.
// Services, actions, probes, env_command and `kranz exec` all get theirs here.
// It runs only the commands that make up an environment.
package command

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// outputPatience bounds the wait for a background process that keeps a command's output open.
const outputPatience = 100 * time.Millisecond

// New returns argv as a command that runs in dir with exactly env, and ends with ctx.
func New(ctx context.Context, argv []string, dir string, env []string) (*exec.Cmd, error) {
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return nil, fmt.Errorf("its directory %s does not exist", dir)
	}
	program, err := LookPath(argv[0], dir, env)
	if err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, program)
	cmd.Args = argv
	cmd.Dir = dir
	cmd.Env = env
	return cmd, nil
}

// unattended is New for shell text whose output kranz reads. It gets no input, and a session without a terminal.
func unattended(ctx context.Context, shell, script, dir string, env []string) (*exec.Cmd, error) {
	cmd, err := New(ctx, []string{shell, "-c", script}, dir, env)
	if err != nil {
		return nil, err
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.WaitDelay = outputPatience
	return cmd, nil
}

// ProgramError is a program that is not on a command's PATH, or a file that cannot be executed.
type ProgramError struct {
	Program, Dir string
	// Exists is set if Program is the path of a file.
	Exists bool
}

func (e *ProgramError) Error() string {
	if e.Exists {
		return e.Program + " is not an executable file"
	}
	return e.Program + " was not found, or cannot be executed"
}

// LookPath finds a program as a shell would in dir with env, or fails with a *ProgramError.
// exec.LookPath alone would use this process's PATH and directory, which are systemd's.
func LookPath(program, dir string, env []string) (string, error) {
	inDir := func(path string) string {
		if filepath.IsAbs(path) {
			return path
		}
		return filepath.Join(dir, path)
	}
	if strings.Contains(program, "/") {
		if found, err := exec.LookPath(inDir(program)); err == nil {
			return found, nil
		}
		_, err := os.Lstat(inDir(program))
		return "", &ProgramError{Program: program, Dir: dir, Exists: err == nil}
	}
	path, set := Lookup(env, "PATH")
	if !set {
		path = "/usr/local/bin:/usr/bin:/bin"
	}
	for _, place := range filepath.SplitList(path) {
		if found, err := exec.LookPath(filepath.Join(inDir(place), program)); err == nil {
			return found, nil
		}
	}
	return "", &ProgramError{Program: program, Dir: dir}
}
