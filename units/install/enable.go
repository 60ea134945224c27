// Package install makes a stack outlast a logout or a reboot, and writes its units
// out as files. It starts no service.
package install

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"

	"kranz/translate"
	"kranz/translate/config"
	"kranz/translate/load"
	"kranz/units/checkout"
	"kranz/units/engine"
	"kranz/units/fault"
	"kranz/units/history"
	"kranz/units/linux/place"
	"kranz/units/live"
	"kranz/units/plan"
)

// Enabled is the unit that brings a checkout up when the user manager starts.
type Enabled struct {
	Unit string `json:"unit"`
	Path string `json:"path"`
	// Changed is false when there was nothing to do.
	Changed bool `json:"changed"`
}

// bootUnit says where a checkout's unit belongs. The file is with the lasting
// state, and the manager links to it from wherever it keeps its configuration.
func bootUnit(directory string) (*Enabled, error) {
	stateDir, err := checkout.OwnStateDir()
	unit := translate.BootUnit(directory)
	return &Enabled{Unit: unit, Path: filepath.Join(stateDir, "enabled", translate.Digest(directory), unit)}, err
}

// IsEnabled reports whether a checkout comes up when the user manager starts.
func IsEnabled(directory string) bool {
	unit, err := bootUnit(directory)
	if err == nil {
		_, err = os.Stat(unit.Path)
	}
	return err == nil
}

// Enable installs a unit that does an `up` of these selectors whenever the
// user manager starts. It starts nothing now, and replaces an earlier selection.
func Enable(ctx context.Context, c *checkout.Checkout, selectors []string, confirmed bool) (*Enabled, error) {
	e, _, err := c.Find(ctx)
	if other, ok := errors.AsType[*checkout.OtherBuild](err); ok {
		return enableBeside(ctx, c, other, selectors, confirmed)
	}
	if err != nil {
		return nil, err
	}
	return enable(ctx, c, e, selectors, confirmed)
}

// enableBeside is Enable while another build's runtime is live. Handed over, it would
// have the unit run that build for good, so the runtime's files come from the lasting state.
func enableBeside(ctx context.Context, c *checkout.Checkout, other *checkout.OtherBuild, selectors []string, confirmed bool) (*Enabled, error) {
	profile := c.Profile()
	if profile.RuntimeID != other.ID {
		return nil, fault.New(fault.RuntimeUnavailable, "%v, and the state in %s does not say from which files", other, c.Store().Dir).
			WithHint("%s.", other.Advice())
	}
	root, _ := load.RootFile(c.Directory)
	err := c.AgreesWith(other.Runtime, profile.Files, func() []string { return []string{root} })
	if err != nil {
		return nil, err
	}
	started := c.Finder.At(c.Directory, c.Warn)
	started.Files = profile.Files
	if other.Runtime != profile.Claim {
		started.WantedName = other.Runtime
	}
	return enable(ctx, started, nil, selectors, confirmed)
}

func enable(ctx context.Context, c *checkout.Checkout, e *engine.Engine, selectors []string, confirmed bool) (*Enabled, error) {
	project, err := c.Loader(e).OfFilesOnly().Load()
	if err != nil {
		return nil, err
	}
	request := plan.Request{Verb: plan.Up, Selectors: selectors, Confirmed: confirmed}
	// Planned with nothing running, as it will be then.
	planned, err := plan.AtRest(project).Plan(request)
	if err == nil && !confirmed {
		err = planned.RefuseUnconfirmed()
	}
	if err != nil {
		return nil, err
	}
	home, err := c.Home()
	if home.Manager.Embedded {
		return nil, fault.New(fault.ManagerUnavailable, "kranz runs its own systemd here, and nothing starts that at boot").
			WithHint("Put `kranz -C %s up -d` in whatever starts this machine or container.", config.QuoteWords([]string{c.Directory}))
	} else if err != nil {
		return nil, err
	}
	// A manager that does not answer must not cost an earlier unit its file.
	conn, err := home.Manager.Dial(ctx)
	if err != nil {
		return nil, err
	}
	defer conn.Close()

	unit, err := writeBootUnit(c, upArguments(c, e, request))
	if err != nil {
		return nil, err
	}
	if err := conn.EnableFile(ctx, unit.Path); err != nil {
		return nil, errors.Join(fault.New(fault.OperationFailed, "%v", err), os.RemoveAll(filepath.Dir(unit.Path)))
	}
	warnOfBoot(c, e, project)
	_, err = disableFormer(ctx, c)
	return unit, errors.Join(err, conn.Reload(ctx), saveFirstProfile(c, project))
}

// upArguments repeats how the caller, or the live runtime, names the project.
func upArguments(c *checkout.Checkout, e *engine.Engine, r plan.Request) []string {
	files, name := c.Files, c.WantedName
	if e != nil {
		files = e.Files
		if e.Name != c.Profile().Claim {
			name = e.Name
		}
	}
	// The manager's start, and so a login, would wait for whatever this waits for.
	args := []string{"up", "--detach", "--no-wait", "--directory=" + c.Directory}
	for _, path := range files.Configs {
		args = append(args, "--config="+path)
	}
	for _, path := range files.Overrides {
		args = append(args, "--override="+path)
	}
	if files.FollowSymlinks {
		args = append(args, "--follow-symlinks")
	}
	if name != "" {
		args = append(args, "--project="+name)
	}
	if r.Confirmed {
		args = append(args, "--confirm")
	}
	return slices.Concat(args, []string{"--"}, r.Selectors)
}

func writeBootUnit(c *checkout.Checkout, args []string) (*Enabled, error) {
	unit, err := bootUnit(c.Directory)
	if err != nil {
		return nil, err
	}
	dir := filepath.Dir(unit.Path)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	program, err := lastingProgram(filepath.Join(dir, translate.Binary))
	if err != nil {
		return nil, err
	}
	env := []string{"PATH=" + os.Getenv("PATH"), "XDG_STATE_HOME=" + filepath.Dir(c.Store().Dir)}
	text := translate.Render(translate.Boot(c.Directory, append([]string{program}, args...), env))
	old, _ := os.ReadFile(unit.Path) // none is a change too
	unit.Changed = string(old) != text
	return unit, writePrivate(unit.Path, text)
}

// lastingProgram returns a path for this program that will outlast a reboot.
// One that is installed on the PATH follows upgrades; any other, as under
// `go run`, is copied to spare.
func lastingProgram(spare string) (string, error) {
	path, err := exec.LookPath("kranz")
	if err == nil && !strings.HasPrefix(path, os.TempDir()+"/") && checkout.IsSelf(path) {
		return path, os.RemoveAll(spare)
	}
	image, err := os.ReadFile(live.Self)
	if err != nil {
		return "", err
	}
	return spare, renameio.WriteFile(spare, image, 0o700)
}

// warnOfBoot names what will be different when the manager starts the project.
func warnOfBoot(c *checkout.Checkout, e *engine.Engine, project *config.Project) {
	if LingerOf(c).Needed {
		c.Warn.Print("it will start at your first login and not at boot, because your account does not linger; `loginctl enable-linger` changes that")
	}
	kept := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return !managerSets(name) && name != "XDG_STATE_HOME"
	})
	if e != nil {
		kept = live.Environ{Vars: kept}.In(e.Name, e.Worktree)
	}
	bare, err := c.Loader(e).Inheriting(kept).Load()
	if err != nil || checkout.Differs(project, bare) || len(project.Secrets) != len(bare.Secrets) {
		c.Warn.Print("the configuration uses variables of this shell, which are not stored; put them in .env")
	}
}

// saveFirstProfile gives a checkout that has never run a profile, by which `ps --all` and `prune` know it.
func saveFirstProfile(c *checkout.Checkout, project *config.Project) error {
	if c.Profile().Directory != "" {
		return nil
	}
	site, err := c.Site(nil, project)
	if err != nil {
		return err
	}
	return c.State(nil).UpdateProfile(func(profile *history.Profile) {
		*profile = history.Profile{Directory: c.Directory, Identity: place.Identify(c.Directory), Project: project.Title, Name: site.Name, Files: c.Files}
	})
}

// Disable removes the checkout's unit, and stops nothing. Without one it needs no manager.
func Disable(ctx context.Context, c *checkout.Checkout) (*Enabled, error) {
	changed, err := disableFormer(ctx, c)
	if err != nil {
		return nil, err
	}
	unit, err := removeBootUnit(ctx, c, c.Directory)
	if unit != nil {
		unit.Changed = unit.Changed || changed
	}
	return unit, err
}

// formerlyEnabled returns the directories that a checkout has left, and that a unit would still bring up.
func formerlyEnabled(former []string) []string {
	return slices.DeleteFunc(slices.Clone(former), func(dir string) bool { return !IsEnabled(dir) || !checkout.Missing(dir) })
}

// WarnIfEnabledElsewhere warns of a unit that would still bring up a directory which the checkout has left.
func WarnIfEnabledElsewhere(c *checkout.Checkout) {
	for _, former := range formerlyEnabled(c.Former) {
		c.Warn.Printf("this checkout was enabled when it was %s; run `kranz enable` again, or `kranz disable`", former)
	}
}

func disableFormer(ctx context.Context, c *checkout.Checkout) (changed bool, err error) {
	former := formerlyEnabled(c.Profile().Former)
	for _, dir := range former {
		if _, err := removeBootUnit(ctx, c, dir); err != nil {
			return false, err
		}
	}
	return len(former) > 0, nil
}

func removeBootUnit(ctx context.Context, c *checkout.Checkout, directory string) (*Enabled, error) {
	unit, _ := bootUnit(directory) // with no state there is no unit
	unit.Changed = IsEnabled(directory)
	if !unit.Changed {
		return unit, nil
	}
	home, err := c.Home()
	if home.Manager.Embedded { // the home directory is shared with a host that booted systemd
		return unit, os.RemoveAll(filepath.Dir(unit.Path))
	} else if err != nil {
		return nil, err
	}
	conn := c.Finder.Systemd.Conn(home.Manager)
	if err := conn.DisableFile(ctx, unit.Unit); err != nil {
		return nil, err
	}
	return unit, errors.Join(os.RemoveAll(filepath.Dir(unit.Path)), conn.ResetFailed(ctx, unit.Unit), conn.Reload(ctx))
}
