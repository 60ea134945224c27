package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"kranz/translate/config"
	"kranz/units"
	"kranz/units/assess"
	"kranz/units/checkout"
	"kranz/units/fault"
	"kranz/units/logs"
	"kranz/units/record"
)

// app is one invocation: its streams, its global options and its warnings.
type app struct {
	in       io.Reader
	out, err *stream

	// args is the command line, without the program.
	args    []string
	options checkout.Address
	json    bool
	// label tells this client from others in `kranz clients`.
	label string
	// wait is the bound that --wait or --timeout gives, or 0.
	wait time.Duration
	// noWait, confirmed and format are --no-wait, --confirm and --format, in the commands that have them.
	noWait, confirmed bool
	format            string
	// inList says that an envelope has been begun, whose data is a list that is printed an item at a time.
	inList bool
	// interrupted is closed by the first signal.
	interrupted <-chan struct{}
	// deferredInterrupt says that the command went on to its end after a Ctrl+C.
	deferredInterrupt atomic.Bool

	connection *units.Client
	warnings   fault.Warnings
}

func newApp(in io.Reader, out, err io.Writer) *app {
	return &app{in: in, out: newStream(out), err: newStream(err)}
}

// execute runs a command line and returns its exit code.
func (a *app) execute(ctx context.Context, args []string) int {
	a.json, a.interrupted = asksForJSON(args), ctx.Done()
	var helpErr error
	root := a.rootCommand()
	root.SetHelpFunc(func(cmd *cobra.Command, _ []string) {
		switch helpErr = a.textOnly("help"); {
		case helpErr != nil:
		case cmd.HasParent():
			printHelp(a.out, cmd)
		default:
			printEverydayHelp(a.out, cmd)
		}
	})
	if strings.HasPrefix(optional(args), cobra.ShellCompRequestCmd) {
		for _, cmd := range commandsUnder(root) {
			a.addCompletions(cmd)
		}
		a.args = append(args[:1:1], spellOutFollow(root, args[1:])...)
	} else {
		a.args = spellOutFollow(root, args)
	}
	root.SetArgs(append([]string{}, a.args...)) // nil would stand for os.Args
	err := root.ExecuteContext(ctx)
	if err == nil {
		err = helpErr
	}
	if units.HasCode(err, fault.UnknownCommand) {
		err = a.suggestRunning(ctx, optional(root.Flags().Args()), err)
	}
	if other, ok := errors.AsType[*checkout.OtherBuild](err); ok {
		err = a.handOver(ctx, other)
	}
	code := a.finish(ctx, err)
	if a.connection != nil {
		a.connection.Close()
	}
	return code
}

// address returns the global options, with the variables standing in for absent flags.
func (a *app) address() checkout.Address {
	address := a.options
	if len(address.Configs) == 0 {
		address.Configs = pathList("KRANZ_CONFIG")
	}
	if len(address.Overrides) == 0 {
		address.Overrides = pathList("KRANZ_OVERRIDE")
	}
	return address
}

func pathList(variable string) []string {
	return slices.DeleteFunc(filepath.SplitList(os.Getenv(variable)), func(path string) bool { return path == "" })
}

// path resolves a path from the command line as if kranz had been started in the -C directory.
func (a *app) path(path string) (string, error) {
	if !filepath.IsAbs(path) {
		path = filepath.Join(a.options.Directory, path)
	}
	return filepath.Abs(path)
}

func (a *app) client() *units.Client {
	if a.connection == nil {
		a.connection = units.New(units.Options{Surface: record.CLI, Label: a.label, Version: currentBuild().Version})
	}
	return a.connection
}

// open returns the project that the global options name. Its warnings are printed with the result.
func (a *app) open(ctx context.Context) (*units.Project, error) {
	project, err := a.openAnyBuild(ctx)
	if err != nil {
		return nil, err
	}
	// A command must be handed over before it has read its input or asked anything.
	return project, project.CheckBuild(ctx)
}

// openAnyBuild is open for a command that concerns later runtimes, and so is never handed over.
func (a *app) openAnyBuild(ctx context.Context) (*units.Project, error) {
	project, err := a.client().Open(ctx, a.address(), a.warnings.Add)
	if err != nil {
		return nil, err
	}
	return project.WithLockWait(a.wait, a.tellNow), nil
}

// quietConfig returns the configuration for a hint or a completion, which has no room for warnings.
func (a *app) quietConfig(ctx context.Context) (*config.Project, error) {
	p, err := a.client().Open(ctx, a.address(), fault.Discard)
	if err != nil {
		return nil, err
	}
	return p.Config(ctx)
}

// become replaces this process with a command, which so has its terminal, signals and exit code. It returns only an error.
func become(cmd *exec.Cmd) error {
	err := cmd.Err
	if err == nil && cmd.Dir != "" {
		err = os.Chdir(cmd.Dir)
	}
	if err != nil {
		return err
	}
	return syscall.Exec(cmd.Path, cmd.Args, cmd.Environ())
}

// tellNow tells the user something at once, from any goroutine and whatever the output format.
func (a *app) tellNow(message string) {
	_, _ = fmt.Fprintf(a.err.raw, "%s %s\n", a.err.paint(yellow, "Kranz:"), sentence(message))
}

// onLogs makes a cobra RunE of a function that needs the project's output, runs or changes.
func (a *app) onLogs(run func(ctx context.Context, reader *logs.Reader, args []string) error) func(*cobra.Command, []string) error {
	return a.onProject(func(ctx context.Context, p *units.Project, args []string) error {
		reader, err := p.Logs(ctx)
		if err != nil {
			return err
		}
		return run(ctx, reader, args)
	})
}

// tellFindings tells of kranz's own trouble until stop is called, so that a command which it holds up is not just silent.
func (a *app) tellFindings(ctx context.Context, p *units.Project) (stop func()) {
	ctx, stop = context.WithCancel(ctx)
	go p.WatchFindings(ctx, func(finding assess.Finding) { a.tellNow(plain(finding.Text().String())) })
	return stop
}

// onProject makes a cobra RunE of a function that needs the project.
func (a *app) onProject(run func(ctx context.Context, p *units.Project, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		project, err := a.open(cmd.Context())
		if err != nil {
			return err
		}
		return run(cmd.Context(), project, args)
	}
}
