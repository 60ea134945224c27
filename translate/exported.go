package translate

import (
	"time"

	"kranz/translate/config"
)

// Builder collects a unit's properties in order.
type Builder = builder

// ExecCommand is one Exec line, as D-Bus carries it.
type ExecCommand = execCommand

// Infinity is the value of a timeout that never passes.
const Infinity = infinity

// MinStopTimeout is the least TimeoutStopSec.
const MinStopTimeout = minStopTimeout

// NewUnit begins a unit.
func NewUnit(name, description string) *Builder { return newUnit(name, description) }

// Command returns the Exec line that runs argv.
func Command(argv ...string) ExecCommand { return command(argv...) }

// MayFail has systemd ignore the command's failure.
func (c execCommand) MayFail() ExecCommand { return c.mayFail() }

// Set adds a property.
func (b *builder) Set(name string, value any) *Builder { return b.set(name, value) }

// Exec adds a property that lists commands.
func (b *builder) Exec(name string, commands ...ExecCommand) *Builder {
	return b.exec(name, commands...)
}

// Units adds a property that lists units.
func (b *builder) Units(name string, units ...string) *Builder { return b.units(name, units...) }

// Duration adds a property that is a time span.
func (b *builder) Duration(name string, d time.Duration) *Builder { return b.duration(name, d) }

// LikeAShell undoes the ways in which a unit differs from a command in a shell.
func (b *builder) LikeAShell() *Builder { return b.likeAShell() }

// Policy sets how a service is restarted, signalled and limited.
func (b *builder) Policy(s *config.Service) *Builder { return b.policy(s) }

// Schedule sets when a timer fires: a duration or a calendar expression.
func (b *builder) Schedule(when string) *Builder { return b.schedule(when) }

// Listen has a socket hold a service's on_demand port.
func (b *builder) Listen(s *config.Service) *Builder { return b.listen(s) }

// OneLine makes text safe as the value of a setting.
func OneLine(text string) string { return oneLine(text) }

// Escape writes the bytes that a unit name cannot hold, and those in also, as \xNN.
func Escape(text, also string) string { return escape(text, also) }

// Description returns the description of a service's unit, with secrets masked.
func Description(p *config.Project, s *config.Service) string { return description(p, s) }

// ShutdownCommand returns a service's shutdown.command, in the service's context.
func ShutdownCommand(s *config.Service) *config.Command { return shutdownCommand(s) }
