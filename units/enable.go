package units

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"

	"kranz/dbusclient"
	"kranz/translate"
	"kranz/translate/config"
	"kranz/translate/load"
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
	stateDir, err := ownStateDir()
	unit := translate.BootUnit(directory)
	return &Enabled{Unit: unit, Path: filepath.Join(stateDir, "enabled", translate.Digest(directory), unit)}, err
}

func enabled(directory string) bool {
	unit, err := bootUnit(directory)
	if err == nil {
		_, err = os.Stat(unit.Path)
	}
	return err == nil
}

// Enable installs a unit that does an `up` of these selectors whenever the
// user manager starts. It starts nothing now, and replaces an earlier selection.
func (p *Project) Enable(ctx context.Context, selectors []string, confirmed bool) (*Enabled, error) {
	e, _, err := p.find(ctx)
	if other, ok := errors.AsType[*OtherBuild](err); ok {
		return p.enableBeside(ctx, other, selectors, confirmed)
	}
	if err != nil {
		return nil, err
	}
	return p.enable(ctx, e, selectors, confirmed)
}

// enableBeside is Enable while another build's runtime is live. Handed over, it would
// have the unit run that build for good, so the runtime's files come from the lasting state.
func (p *Project) enableBeside(ctx context.Context, other *OtherBuild, selectors []string, confirmed bool) (*Enabled, error) {
	profile := p.profile()
	if profile.RuntimeID != other.ID {
		return nil, fault.New(fault.RuntimeUnavailable, "%v, and the state in %s does not say from which files", other, p.store().Dir).
			WithHint("%s.", other.Advice())
	}
	root, _ := load.RootFile(p.directory)
	err := p.agreesWith(other.Runtime, profile.Files, func() []string { return []string{root} })
	if err != nil {
		return nil, err
	}
	started := p.client.newProject(p.directory, profile.Files, p.Warn)
	if other.Runtime != profile.Claim {
		started.wantedName = other.Runtime
	}
	return started.enable(ctx, nil, selectors, confirmed)
}

func (p *Project) enable(ctx context.Context, e *engine.Engine, selectors []string, confirmed bool) (*Enabled, error) {
	project, err := p.loader(e).ofFilesOnly().load()
	if err != nil {
		return nil, err
	}
	request := plan.Request{Verb: plan.Up, Selectors: selectors, Confirmed: confirmed}
	// Planned with nothing running, as it will be then.
	planned, err := plan.NewSnapshot(plan.Input{Project: project}).Plan(request)
	if err == nil {
		err = p.client.approve(nil, planned, request)
	}
	if err != nil {
		return nil, err
	}
	conn, embedded, err := hostManager(ctx, p)
	if embedded {
		return nil, fault.New(fault.ManagerUnavailable, "kranz runs its own systemd here, and nothing starts that at boot").
			WithHint("Put `kranz -C %s up -d` in whatever starts this machine or container.", config.QuoteWords([]string{p.directory}))
	} else if err != nil {
		return nil, err
	}

	unit, err := writeBootUnit(p, upArguments(p, e, request))
	if err != nil {
		return nil, err
	}
	if err := conn.EnableFile(ctx, unit.Path); err != nil {
		return nil, errors.Join(fault.New(fault.OperationFailed, "%v", err), os.RemoveAll(filepath.Dir(unit.Path)))
	}
	warnOfBoot(p, e, project)
	_, err = disableFormer(ctx, p)
	return unit, errors.Join(err, conn.Reload(ctx), p.introduce(project))
}

// hostManager connects to the user manager that the host starts, unless kranz runs its own here.
func hostManager(ctx context.Context, p *Project) (conn *dbusclient.Conn, embedded bool, err error) {
	m, err := dbusclient.Locate()
	if m.Embedded || err != nil {
		return nil, m.Embedded, err
	}
	conn, err = p.client.systemd.Conn(ctx, m)
	return conn, false, err
}

// upArguments repeats how the caller, or the live runtime, names the project.
func upArguments(p *Project, e *engine.Engine, r plan.Request) []string {
	files, name := p.files, p.wantedName
	if e != nil {
		files = e.Files
		if e.Name != p.profile().Claim {
			name = e.Name
		}
	}
	// The manager's start, and so a login, would wait for whatever this waits for.
	args := []string{"up", "--detach", "--no-wait", "--directory=" + p.directory}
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

func writeBootUnit(p *Project, args []string) (*Enabled, error) {
	unit, err := bootUnit(p.directory)
	if err != nil {
		return nil, fault.New(fault.RuntimeUnavailable, "there is nowhere to keep state: %v", err).WithHint("Set HOME or XDG_STATE_HOME.")
	}
	dir := filepath.Dir(unit.Path)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	program, err := lastingProgram(filepath.Join(dir, translate.Binary))
	if err != nil {
		return nil, err
	}
	env := []string{"PATH=" + os.Getenv("PATH"), "XDG_STATE_HOME=" + filepath.Dir(p.store().Dir)}
	text := translate.Render(translate.Boot(p.directory, append([]string{program}, args...), env))
	old, _ := os.ReadFile(unit.Path) // none is a change too
	unit.Changed = string(old) != text
	return unit, writePrivate(unit.Path, text)
}

// lastingProgram returns a path for this program that will outlast a reboot.
// One that is installed on the PATH follows upgrades; any other, as under
// `go run`, is copied to spare.
func lastingProgram(spare string) (string, error) {
	path, err := exec.LookPath("kranz")
	if err == nil && !strings.HasPrefix(path, os.TempDir()+"/") && isSelf(path) {
		return path, os.RemoveAll(spare)
	}
	image, err := os.ReadFile(live.Self)
	if err != nil {
		return "", err
	}
	return spare, renameio.WriteFile(spare, image, 0o700)
}

// warnOfBoot names what will be different when the manager starts the project.
func warnOfBoot(p *Project, e *engine.Engine, project *config.Project) {
	if p.Linger().Needed {
		p.warn("it will start at your first login and not at boot, because your account does not linger; `loginctl enable-linger` changes that")
	}
	kept := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return !managerSets(name) && name != "XDG_STATE_HOME"
	})
	if e != nil {
		kept = append(kept, "KRANZ_RUNTIME="+e.Name)
	}
	bare, err := p.loader(e).inheriting(kept).load()
	if err != nil || differs(project, bare) || len(project.Secrets) != len(bare.Secrets) {
		p.warn("the configuration uses variables of this shell, which are not stored; put them in .env")
	}
}

// introduce gives a checkout that has never run a profile, by which `ps --all` and `prune` know it.
func (p *Project) introduce(project *config.Project) error {
	if p.profile().Directory != "" {
		return nil
	}
	site, err := p.site(nil, project)
	if err != nil {
		return err
	}
	return p.checkout(nil).UpdateProfile(func(profile *history.Profile) {
		*profile = history.Profile{Directory: p.directory, Identity: place.Identify(p.directory), Project: project.Title, Name: site.Name, Files: p.files}
	})
}

// Disable removes the checkout's unit, and stops nothing. Without one it needs no manager.
func (p *Project) Disable(ctx context.Context) (*Enabled, error) {
	changed, err := disableFormer(ctx, p)
	if err != nil {
		return nil, err
	}
	unit, err := removeBootUnit(ctx, p, p.directory)
	if unit != nil {
		unit.Changed = unit.Changed || changed
	}
	return unit, err
}

// formerlyEnabled returns the directories that a checkout has left, and that a unit would still bring up.
func formerlyEnabled(profile history.Profile) []string {
	return slices.DeleteFunc(slices.Clone(profile.Former), func(dir string) bool { return !enabled(dir) || !missing(dir) })
}

func disableFormer(ctx context.Context, p *Project) (changed bool, err error) {
	former := formerlyEnabled(p.profile())
	for _, dir := range former {
		if _, err := removeBootUnit(ctx, p, dir); err != nil {
			return false, err
		}
	}
	return len(former) > 0, nil
}

func removeBootUnit(ctx context.Context, p *Project, directory string) (*Enabled, error) {
	unit, _ := bootUnit(directory) // with no state there is no unit
	unit.Changed = enabled(directory)
	if !unit.Changed {
		return unit, nil
	}
	conn, embedded, err := hostManager(ctx, p)
	if embedded { // the home directory is shared with a host that booted systemd
		return unit, os.RemoveAll(filepath.Dir(unit.Path))
	} else if err != nil {
		return nil, err
	}
	if err := conn.DisableFile(ctx, unit.Unit); err != nil {
		return nil, err
	}
	return unit, errors.Join(os.RemoveAll(filepath.Dir(unit.Path)), conn.ResetFailed(ctx, unit.Unit), conn.Reload(ctx))
}
