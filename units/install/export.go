package install

import (
	"bufio"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/google/renameio/v2"
	"golang.org/x/sync/errgroup"

	"kranz/translate"
	"kranz/translate/config"
	"kranz/translate/environ"
	"kranz/translate/export"
	"kranz/units/checkout"
	"kranz/units/command"
	"kranz/units/engine"
	"kranz/units/fault"
	"kranz/units/lists"
)

// Exported is a stack that has been written as plain unit files.
type Exported struct {
	Directory string `json:"directory"`
	// Name begins the name of each file, and UnitTypes are the endings of those that are units.
	Name      string   `json:"name"`
	UnitTypes []string `json:"-"`
	// Target is the unit that starts and stops the rest.
	Target string   `json:"target"`
	Files  []string `json:"files"`
	// Removed are the files of an earlier export that this one has no use for.
	Removed []string          `json:"removed"`
	Omitted []export.Omission `json:"omitted"`
}

// Export writes files to dir that run the stack without kranz. It replaces
// only what an earlier export wrote, and writes nothing if another file is in the way.
func Export(ctx context.Context, c *checkout.Checkout, dir string) (*Exported, error) {
	dir, err := checkout.Absolute(dir)
	if err != nil {
		return nil, err
	}
	if !translate.FitsSetting(dir) {
		return nil, fault.New(fault.InvalidArguments, "a unit file cannot name the directory %q", dir).WithHint("Export to one with a plainer name.")
	}
	name, stack, err := translateStack(ctx, c, dir)
	if err != nil {
		return nil, err
	}
	result := &Exported{Directory: dir, Name: name, Target: stack.Target, Removed: []string{}, Omitted: lists.OrEmpty(stack.Omissions)}
	for _, file := range stack.Files {
		path := filepath.Join(dir, file.Name)
		if _, err := os.Lstat(path); err == nil && !wasExported(c.Directory, name, path) {
			return nil, fault.New(fault.FileExists, "%s is not from an earlier export of this checkout", path).
				WithHint("Move it away, export to another directory, or set another runtime.name.")
		}
		result.Files = append(result.Files, file.Name)
		if kind := filepath.Ext(file.Name)[1:]; kind != "env" && kind != "sh" && !slices.Contains(result.UnitTypes, kind) {
			result.UnitTypes = append(result.UnitTypes, kind)
		}
	}

	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fault.New(fault.Directory, "cannot make the directory %s: %s", dir, environ.Cause(err))
	}
	// Each write waits for the disk, which takes them together.
	var writes errgroup.Group
	writes.SetLimit(32)
	for _, file := range stack.Files {
		writes.Go(func() error { return writePrivate(filepath.Join(dir, file.Name), file.Text) })
	}
	if err := writes.Wait(); err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if path := filepath.Join(dir, entry.Name()); !slices.Contains(result.Files, entry.Name()) && wasExported(c.Directory, name, path) {
			err = errors.Join(err, os.Remove(path))
			result.Removed = append(result.Removed, entry.Name())
		}
	}
	return result, err
}

// writePrivate replaces a file in one step with one that only its owner can read.
func writePrivate(path, text string) error {
	return renameio.WriteFile(path, []byte(text), 0o600, renameio.WithStaticPermissions(0o600), renameio.WithTempDir(filepath.Dir(path)))
}

// wasExported reports whether a file is from an export of this checkout, or of one that has moved or gone.
func wasExported(directory, stack, path string) bool {
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close() //nolint:errcheck // it is only read
	lines := bufio.NewScanner(file)
	lines.Scan()
	quoted, marked := strings.CutPrefix(lines.Text(), export.Mark(stack, filepath.Base(path)))
	origin, err := strconv.Unquote(quoted)
	return marked && err == nil && (origin == directory || checkout.Missing(origin))
}

// translateStack translates the project as the caller's environment makes it, and returns its name too.
func translateStack(ctx context.Context, c *checkout.Checkout, dir string) (string, export.Stack, error) {
	var stack export.Stack
	rt, err := c.OptionalRuntime(ctx)
	if err != nil {
		return "", stack, err
	}
	caller, err := command.Capture()
	if err != nil {
		return "", stack, err
	}
	project, name, inherited, err := c.Loader(rt).OfFilesOnly().LoadFor(caller, func(project *config.Project) error {
		return checkout.CheckSchedules(ctx, project)
	})
	var proxy string
	if err == nil && slices.ContainsFunc(project.Services, func(s config.Service) bool { return s.OnDemand != nil }) {
		proxy, err = engine.SystemdProgram("systemd-socket-proxyd")
	}
	if err != nil {
		return "", stack, err
	}
	bash, err := exec.LookPath("bash")
	if err != nil {
		return "", stack, fault.New(fault.RuntimeUnavailable, "exported units need bash, which is not on PATH").WithHint("Install it, or add its directory to PATH.")
	}

	picker := variablePicker{inherited: inherited, ports: project.PortEnv}
	outputs := command.Outputs{}
	picker.fill = func(layers config.Environment) (config.Environment, error) {
		return outputs.RunAndFill(ctx, project, layers, inherited, c.Warn)
	}
	stack = export.Project(project, export.Options{Name: name, Dir: dir, Bash: bash, Proxy: proxy, Environment: picker.variables})
	stack.Omissions = append(stack.Omissions, picker.leftBehind(project)...)
	return name, stack, picker.err
}
