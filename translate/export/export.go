// Package export turns a project into plain unit files that run without kranz.
// It does no I/O, and gains no features: what it cannot carry, it lists.
package export

import (
	_ "embed"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"kranz/translate"
	"kranz/translate/config"
)

//go:embed export.sh
var script string

// Options say where a stack is exported to, and with what environment.
type Options struct {
	// Name is a runtime name. It begins the name of every file.
	Name string
	// Dir is where the files will be. It must pass translate.FitsSetting.
	Dir string
	// Bash is the absolute path of bash, which on NixOS is not in /bin.
	Bash string
	// Proxy is systemd-socket-proxyd.
	Proxy string
	// Environment returns the variables for the commands of a service or group in a context.
	Environment func(owner string, c config.Context) []config.Var
}

// Stack is a project as files that systemd can run by itself.
type Stack struct {
	// Target is the unit that starts and stops the rest.
	Target    string
	Files     []File
	Omissions []Omission
}

// File is one file of a Stack. Its text begins with Mark.
type File struct{ Name, Text string }

// Omission is something that an exported stack lacks or does differently.
type Omission struct {
	// Subject is a service's name or an action's id.
	Subject string `json:"subject"`
	Detail  string `json:"detail"`
}

// Mark returns how an exported file begins; the checkout's directory follows,
// quoted. It holds the file's name, so that a copy under another name is the user's own.
func Mark(stack, file string) string {
	return "# kranz export wrote " + file + ", and may replace it, for " + stack + " in "
}

// exporter collects a Stack.
type exporter struct {
	Options
	Stack
	project *config.Project
	// wanted are the units that the target starts.
	wanted []string
}

// Project turns a project into plain unit files that need bash and coreutils, but not kranz.
func Project(p *config.Project, o Options) Stack {
	// Not NAME.target: a project may be called "default" or "exit".
	e := &exporter{Options: o, Stack: Stack{Target: o.Name + "-stack.target"}, project: p}
	graph := translate.ProjectGraph(p)
	for i := range p.Services {
		e.service(&p.Services[i], graph)
	}
	for _, a := range p.Actions() {
		e.action(a)
	}
	if slices.ContainsFunc(p.Services, func(s config.Service) bool { return s.Availability.Restart == config.ExitOnFailure }) {
		e.add(translate.NewUnit(e.haltUnit(), "Stop "+p.Mask(p.Title)).
			Units("Conflicts", e.Target).
			Set("Type", "oneshot").
			Exec("ExecStart", translate.Command("/bin/sh", "-c", ":")))
	}
	e.add(translate.NewUnit(e.Target, p.Mask(p.Title)).Units("Wants", e.wanted...).Units("WantedBy", "default.target"))
	e.write(e.scriptFile(), script)
	return e.Stack
}

func (e *exporter) write(name, text string) {
	e.Files = append(e.Files, File{name, Mark(e.Name, name) + strconv.Quote(e.project.Directory) + "\n" + text})
}

func (e *exporter) add(b *translate.Builder) { e.write(b.Name, translate.Render(b.Unit)) }

func (e *exporter) omit(subject, format string, args ...any) {
	o := Omission{subject, fmt.Sprintf(format, args...)}
	if !slices.Contains(e.Omissions, o) {
		e.Omissions = append(e.Omissions, o)
	}
}

func (e *exporter) scriptFile() string { return e.Name + "-stack.sh" }

func (e *exporter) serviceUnit(service string) string {
	return e.Name + "-" + fileSafe(translate.Escape(service, "")) + ".service"
}

// helperUnit has a dot where a service's unit has a dash, and for each slash of its subject.
func (e *exporter) helperUnit(role, subject, suffix string) string {
	return e.Name + "." + role + "." + strings.ReplaceAll(fileSafe(translate.Escape(subject, ".")), `\x2f`, ".") + suffix
}

// fileSafe respells the colon of a name that was cut: systemd-analyze splits a path there.
func fileSafe(escaped string) string { return strings.ReplaceAll(escaped, ":", `\x00`) }

func (e *exporter) haltUnit() string { return e.helperUnit("stack", "halt", ".service") }

// action exports an action with its defaults, and its timer.
func (e *exporter) action(a *config.Action) {
	invocation, err := a.Render(nil)
	switch {
	case err != nil:
		e.omit(a.ID(), "it has no unit, because it cannot run with its defaults: %v", err)
		return
	case a.Interactive || len(invocation.Confirm) > 0:
		e.omit(a.ID(), "it has no unit, because it needs a terminal or approval")
		return
	case len(a.Params) > 0:
		e.omit(a.ID(), "its parameters are fixed at their defaults")
	}
	u := e.job(e.helperUnit("action", a.ID(), ".service"), a, invocation)
	u.Units("PartOf", e.Target).Set("StartLimitIntervalUSec", uint64(0))
	u.finish()
	if a.Schedule != "" {
		timer := translate.NewUnit(e.helperUnit("action", a.ID(), ".timer"), "Schedule of "+a.ID())
		e.add(timer.Schedule(a.Schedule).Units("PartOf", e.Target))
		e.wanted = append(e.wanted, timer.Name)
	}
}

// job begins a unit that runs an action to its end.
func (e *exporter) job(name string, a *config.Action, invocation config.Invocation) *unit {
	u := e.begin(name, "Action "+a.ID(), "oneshot", a.ID(), a.Owner, invocation.Command.Context)
	u.vars = append(u.vars, invocation.Env...)
	u.rawOutput = a.RawOutput
	for _, p := range a.Params {
		// A parameter's secret is not among the project's.
		u.private = u.private || p.IsSecret("")
	}
	u.Exec("ExecStart", u.command(&invocation.Command, "run"))
	u.limit("TimeoutStartUSec", invocation.Command.Timeout)
	u.Duration("TimeoutStopUSec", time.Second)
	return u
}
