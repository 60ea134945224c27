// Package translate turns a project into systemd units. It does no I/O: equal
// input gives equal units. Its sub-packages load and edit configuration files.
//
// No command, environment value or name goes into an Exec line or into
// Environment=. systemd re-reads transient units from files, where no spelling
// of $ or ; survives on every release, and shows them to anyone who asks. A
// unit names only the runtime's directory and a key; the launcher reads the rest.
package translate

import (
	"math"
	"path/filepath"
	"strings"
	"syscall"
	"time"
	"unicode"

	sdbus "github.com/coreos/go-systemd/v22/dbus"
	"github.com/godbus/dbus/v5"
)

// Unit is a transient unit's definition.
type Unit = sdbus.PropertyCollection

// Runtime is what units need to know of the runtime that they belong to.
type Runtime struct {
	Name string
	// Dir is the runtime's live directory. It holds Binary and Hook.
	Dir string
}

// The programs in a runtime's directory that its units run.
const (
	Binary = "kranz"
	Hook   = "hook"
)

// Role is the job that a unit does. Those that run kranz pass it to `kranz internal`.
type Role string

// The roles.
const (
	RoleLaunch    Role = "launch"    // becomes a service
	RoleShutdown  Role = "shutdown"  // stops a service that has several processes, or a shutdown.command
	RoleContainer Role = "container" // gives the exit code of a container that has ended
	RoleFinish    Role = "finish"    // ends what has left the cgroup of a run that is over
	RoleAction    Role = "action"    // becomes an action
	RoleAbort     Role = "abort"     // ends all of a cancelled or timed-out job
	RoleStart     Role = "start"     // becomes a detached service's start command
	RoleStop      Role = "stop"      // becomes its stop command
	RoleLogs      Role = "logs"      // becomes its logs command
	RoleMonitor   Role = "monitor"   // relays output, probes and samples
	RoleOperation Role = "operation" // carries out a stop, restart or down
	RoleDrain     Role = "drain"     // sends the output that is left after a down
	RoleSubmit    Role = "submit"    // pulls in the units of one start
	RoleTerminal  Role = "terminal"  // holds a service's pseudo-terminal
	RoleSchedule  Role = "schedule"  // begins a scheduled action
	RoleDemand    Role = "demand"    // holds and serves an on_demand port
)

// Infinity is the value of a timeout that never passes.
const Infinity = uint64(math.MaxUint64)

// ExecCommand is one Exec line, as D-Bus carries it.
type ExecCommand struct {
	Path          string
	Args          []string
	IgnoreFailure bool
}

// exitStatuses is a set of exit codes and signals, as D-Bus carries it.
type exitStatuses struct{ Codes, Signals []int32 }

// Command returns the Exec line that runs argv.
func Command(argv ...string) ExecCommand { return ExecCommand{Path: argv[0], Args: argv} }

// MayFail has systemd ignore a failure of the command.
func (c ExecCommand) MayFail() ExecCommand {
	c.IgnoreFailure = true
	return c
}

// kranz is the command line that runs the runtime's own binary in a role.
func (rt Runtime) kranz(role Role, args ...string) ExecCommand {
	return Command(append([]string{filepath.Join(rt.Dir, Binary), "internal", string(role), rt.Dir}, args...)...)
}

// hook is the command line that records a step of a run's end. It may fail,
// or a failing hook would restart a service that had succeeded.
func (rt Runtime) hook(step, key string) ExecCommand {
	return Command("/bin/sh", filepath.Join(rt.Dir, Hook), step, rt.Dir, key).MayFail()
}

// Builder collects a unit's properties in order.
type Builder struct{ Unit }

// NewUnit begins a unit.
func NewUnit(name, description string) *Builder {
	b := &Builder{Unit{Name: name}}
	return b.Set("Description", OneLine(description))
}

// newService begins a service unit in the runtime's slice.
func (rt Runtime) newService(name, description, kind string) *Builder {
	return NewUnit(name, description).
		Set("Slice", Slice(rt.Name)).
		Service(kind).
		// The default is the home directory; were it missing, no hook would run.
		Set("WorkingDirectory", "/").
		// The default limit fails the fifth quick restart, even a manual one.
		Set("StartLimitIntervalUSec", uint64(0))
}

// Service sets a service unit's type, and keeps it from dumping core when it is too slow to stop.
// Fedora has every such unit sent its watchdog's signal, which is SIGABRT unless it says otherwise.
func (b *Builder) Service(kind string) *Builder {
	return b.Set("Type", kind).Set("WatchdogSignal", int32(syscall.SIGKILL))
}

// Set adds a property.
func (b *Builder) Set(name string, value any) *Builder {
	b.Properties = append(b.Properties, sdbus.Property{Name: name, Value: dbus.MakeVariant(value)})
	return b
}

// Exec adds a property that lists commands.
func (b *Builder) Exec(name string, commands ...ExecCommand) *Builder { return b.Set(name, commands) }

// Units adds a property that lists units.
func (b *Builder) Units(name string, units ...string) *Builder { return b.Set(name, units) }

// Duration adds a property that is a time span.
func (b *Builder) Duration(name string, d time.Duration) *Builder {
	return b.Set(name, uint64(d.Microseconds()))
}

// forget has systemd unload the unit even after a failure.
func (b *Builder) forget() *Builder { return b.Set("CollectMode", "inactive-or-failed") }

// silent spares each process a connection to journald that it would never use.
func (b *Builder) silent() *Builder {
	return b.Set("StandardOutput", "null").Set("StandardError", "null")
}

// OneLine makes text safe in a unit file, where a newline ends a value and a
// final backslash continues it.
func OneLine(text string) string {
	const maxRunes = 200
	words := strings.FieldsFunc(strings.ToValidUTF8(text, "?"), func(r rune) bool {
		return unicode.IsSpace(r) || !unicode.IsGraphic(r)
	})
	runes := []rune(strings.Join(words, " "))
	return strings.TrimRight(string(runes[:min(len(runes), maxRunes)]), `\ `)
}
