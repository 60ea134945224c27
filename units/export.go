package units

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"

	"kranz/translate"
	"kranz/translate/config"
	"kranz/translate/environ"
	"kranz/translate/load"
	"kranz/units/live"
)

// Exported is a stack that has been written as plain unit files.
type Exported struct {
	Directory string `json:"directory"`
	// Target is the unit that starts and stops the rest.
	Target string   `json:"target"`
	Files  []string `json:"files"`
	// Removed are the files of an earlier export that this one has no use for.
	Removed []string             `json:"removed"`
	Omitted []translate.Omission `json:"omitted"`
}

// Export writes files to dir that run the stack without kranz. It replaces
// only what an earlier export wrote, and writes nothing if another file is in the way.
func (p *Project) Export(ctx context.Context, dir string) (*Exported, error) {
	dir, err := absolute(dir)
	if err != nil {
		return nil, err
	}
	if !translate.FitsSetting(dir) {
		return nil, Errorf("invalid_arguments", "a unit file cannot name the directory %q", dir).WithHint("Export to one with a plainer name.")
	}
	name, stack, err := p.stack(ctx, dir)
	if err != nil {
		return nil, err
	}
	result := &Exported{Directory: dir, Target: stack.Target, Removed: []string{}, Omitted: append([]translate.Omission{}, stack.Omissions...)}
	for _, file := range stack.Files {
		path := filepath.Join(dir, file.Name)
		if _, err := os.Lstat(path); err == nil && !wasExported(name, path) {
			return nil, Errorf("file_exists", "%s is not from an earlier export of %s", path, name).
				WithHint("Move it away, or export to another directory.")
		}
		result.Files = append(result.Files, file.Name)
	}

	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, Errorf("directory", "cannot make the directory %s: %s", dir, environ.Cause(err))
	}
	for _, file := range stack.Files {
		if err := writePrivate(filepath.Join(dir, file.Name), file.Text); err != nil {
			return nil, err
		}
	}
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if path := filepath.Join(dir, entry.Name()); !slices.Contains(result.Files, entry.Name()) && wasExported(name, path) {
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

func wasExported(stack, path string) bool {
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	mark := translate.ExportMark(stack, filepath.Base(path))
	head, err := io.ReadAll(io.LimitReader(file, int64(len(mark))))
	return errors.Join(err, file.Close()) == nil && string(head) == mark
}

// stack translates the project as the caller's environment makes it, and returns its name too.
func (p *Project) stack(ctx context.Context, dir string) (string, translate.Stack, error) {
	var stack translate.Stack
	rt, err := p.optionalRuntime(ctx)
	if err != nil {
		return "", stack, err
	}
	caller, err := live.CaptureEnviron()
	if err != nil {
		return "", stack, err
	}
	read := func(vars []string) (*config.Project, error) {
		return p.read(rt, func(o *load.Options) {
			o.AutoPort, o.Inherited = autoPorts(p.checkout(rt), true), func(string) []string { return vars }
		})
	}
	project, err := read(caller.Vars)
	if err != nil {
		return "", stack, err
	}
	site, err := p.site(rt, project)
	if err == nil && site.Name != project.RuntimeName { // which is what $KRANZ_RUNTIME stood for
		project, err = read(caller.In(site.Name))
	}
	if err != nil {
		return "", stack, err
	}
	proxy, err := proxyFor(project.Services...)
	if err != nil {
		return "", stack, err
	}

	carrier := carrier{inherited: caller.In(site.Name), ports: project.PortEnv}
	stack = translate.Export(project, translate.ExportOptions{Name: site.Name, Dir: dir, Proxy: proxy, Environment: carrier.variables})
	stack.Omissions = append(stack.Omissions, carrier.leftBehind(project)...)
	return site.Name, stack, carrier.err
}

// carrier picks the variables that go into an export: those that the project
// sets, and PATH. The rest of the caller's environment is not the project's to keep.
type carrier struct {
	inherited []string
	ports     []config.Var
	// err is the first fault in an environment.
	err error
}

func (c *carrier) variables(owner string, context config.Context) []config.Var {
	inherited := slices.Concat(c.inherited, []string{"PWD=" + context.Dir, "KRANZ_SERVICE=" + owner, "KRANZ_RUN=1"})
	entries, err := environ.Resolve(context.Environment, inherited, c.ports)
	if c.err == nil {
		c.err = err
	}
	// With nothing inherited the values are wrong, but the names are the project's alone.
	own := environ.Inherit([]string{"PATH=", "PYTHONUNBUFFERED=", "KRANZ_RUNTIME=", "KRANZ_SERVICE=", "KRANZ_RUN="})
	evaluator := environ.Evaluator{Read: environ.ReadFile, Report: func(environ.Problem) {}, Ports: map[string]string{}}
	for _, port := range c.ports {
		evaluator.Ports[port.Name] = port.Value
	}
	for _, layer := range context.Environment {
		own = evaluator.Apply(own, layer)
	}
	var vars []config.Var
	for _, entry := range entries {
		name, value, _ := strings.Cut(entry, "=")
		if _, carried := own.Lookup(name); carried {
			vars = append(vars, config.Var{Name: name, Value: value})
		}
	}
	slices.SortFunc(vars, func(a, b config.Var) int { return strings.Compare(a.Name, b.Name) })
	return vars
}

// leftBehind lists the caller's variables that shell text names and will not have.
func (c *carrier) leftBehind(project *config.Project) []translate.Omission {
	var omissions []translate.Omission
	caller := environ.Inherit(c.inherited)
	check := func(subject, owner string, command *config.Command) {
		if command == nil {
			return
		}
		var names []string
		os.Expand(command.Script, func(reference string) string {
			name, _, _ := strings.Cut(reference, ":")
			if _, set := caller.Lookup(name); set && !managerSets(name) && !slices.Contains(names, name) {
				names = append(names, name)
			}
			return ""
		})
		for _, v := range c.variables(owner, command.Context) {
			names = slices.DeleteFunc(names, func(name string) bool { return name == v.Name })
		}
		for _, name := range names {
			omissions = append(omissions, translate.Omission{
				Subject: subject, Detail: "$" + name + " is not taken from your shell, unless its env has `" + name + ": $" + name + "`",
			})
		}
	}
	for i := range project.Services {
		s := &project.Services[i]
		for _, command := range []*config.Command{s.Lifecycle.Start, s.Lifecycle.Stop, s.Lifecycle.Logs} {
			check(s.Name, s.Name, command)
		}
	}
	for _, a := range project.Actions() {
		check(a.ID(), a.Owner, &a.Command)
	}
	return slices.Compact(omissions)
}

// managerSets reports whether every unit of a user manager has this variable.
func managerSets(name string) bool {
	return slices.Contains([]string{"HOME", "USER", "LOGNAME", "SHELL", "LANG", "PATH", "PWD", "XDG_RUNTIME_DIR", "DBUS_SESSION_BUS_ADDRESS"}, name)
}
