package dbusclient

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"syscall"

	sdbus "github.com/coreos/go-systemd/v22/dbus"
	"github.com/godbus/dbus/v5"
)

// Unit defines a transient unit.
type Unit = sdbus.PropertyCollection

// UnitStatus is the state of a loaded unit. JobType is empty if no job is queued.
type UnitStatus = sdbus.UnitStatus

// Create defines unit and starts it. The aux units are defined in the same
// call, and start only if something pulls them in. It fails with
// ErrUnitExists if any of them is loaded, and with ErrConflict if the start
// would undo a queued job.
func (c *Conn) Create(ctx context.Context, unit Unit, aux ...Unit) (*Job, error) {
	job, err := c.submit(ctx, "create", "StartTransientUnit", unit.Name, "fail", unit.Properties, aux)
	if errors.Is(err, ErrNoSuchUnit) {
		// systemd loads the unit from a file that it has just written, and says no more if that failed.
		return nil, failure("create", unit.Name, &fs.PathError{Op: "write", Path: c.manager.RuntimeDir, Err: syscall.ENOSPC})
	}
	return job, err
}

// Start starts a loaded unit, replacing any queued job that conflicts. It
// fails with ErrNoSuchUnit for an unknown one, as do Stop and Restart.
func (c *Conn) Start(ctx context.Context, name string) (*Job, error) {
	return c.submit(ctx, "start", "StartUnit", name, "replace")
}

// Stop stops a unit. A slice is never unknown.
func (c *Conn) Stop(ctx context.Context, name string) (*Job, error) {
	return c.submit(ctx, "stop", "StopUnit", name, "replace")
}

// Restart stops a unit if it runs, and starts it.
func (c *Conn) Restart(ctx context.Context, name string) (*Job, error) {
	return c.submit(ctx, "restart", "RestartUnit", name, "replace")
}

// ResetFailed lets systemd forget a failed unit. An unknown unit is no error.
func (c *Conn) ResetFailed(ctx context.Context, name string) error {
	return failure("reset", name, unlessMissing(c.call(ctx, "ResetFailedUnit", []any{name})))
}

// Kill signals all processes of a unit. An unknown or empty unit is no error.
func (c *Conn) Kill(ctx context.Context, name string, sig syscall.Signal) error {
	return failure("signal", name, unlessMissing(c.call(ctx, "KillUnit", []any{name, "all", int32(sig)})))
}

// List returns, in no order, the loaded units that match any of the patterns,
// or all if there is none. Patterns are shell globs in which a backslash is an
// ordinary character, so a name with `\x2d` in it is its own pattern. A unit
// that another merely names is listed too, with LoadState "not-found".
func (c *Conn) List(ctx context.Context, patterns ...string) ([]UnitStatus, error) {
	var units []UnitStatus
	err := c.call(ctx, "ListUnitsByPatterns", []any{[]string{}, patterns}, &units)
	return units, failure("list", "units", err)
}

// Property stores one property of a unit in the value that into points to.
// iface is "Unit", "Service" or the like. An unknown unit answers with
// defaults, such as Result "success": only its LoadState gives it away.
func (c *Conn) Property(ctx context.Context, unit, iface, name string, into any) error {
	path := dbus.ObjectPath(managerPath + "/unit/" + sdbus.PathBusEscape(unit))
	return failure("read", name+" of "+unit, c.get(ctx, path, iface, name, into))
}

// Version returns the manager's major version, such as 252.
func (c *Conn) Version(ctx context.Context) (int, error) {
	var text string
	if err := c.get(ctx, managerPath, "Manager", "Version", &text); err != nil {
		return 0, failure("read", "systemd's version", err)
	}
	return parseVersion(text)
}

// Controllers returns the cgroup controllers, such as "memory", that the
// manager was given. systemd accepts limits for the others and ignores them.
func (c *Conn) Controllers(ctx context.Context) ([]string, error) {
	var cgroup string
	if err := c.get(ctx, managerPath, "Manager", "ControlGroup", &cgroup); err != nil {
		return nil, failure("read", "the manager's cgroup", err)
	}
	controllers, err := readControllers(filepath.Join(c.manager.CgroupRoot, cgroup))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil // cgroup v1 delegates none
	}
	return controllers, err
}

// EnableFile installs the unit file at an absolute path, as systemctl enable
// does; Reload makes the manager see it. On an embedded manager this lasts
// only as long as the manager, and leaves the user's configuration alone.
func (c *Conn) EnableFile(ctx context.Context, path string) error {
	const force = true
	return failure("enable", path, c.call(ctx, "EnableUnitFiles", []any{[]string{path}, c.manager.Embedded, force}))
}

// DisableFile undoes EnableFile for the unit of that name. An unknown unit is
// no error.
func (c *Conn) DisableFile(ctx context.Context, name string) error {
	return failure("disable", name, unlessMissing(c.call(ctx, "DisableUnitFiles", []any{[]string{name}, c.manager.Embedded})))
}

// Reload makes the manager read its unit files again, and returns when it has.
func (c *Conn) Reload(ctx context.Context) error {
	return failure("reload", "systemd", c.call(ctx, "Reload", nil))
}
