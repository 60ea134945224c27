package foreign

import (
	"cmp"
	"slices"
	"strings"

	"kranz/translate/yamlfile"

	"go.yaml.in/yaml/v4"
)

// The actions of the group that a foreground or scheduled process becomes. It
// has the second only if its cron line needs two timers.
const (
	actionName        = "run"
	weekdayActionName = "run-weekday"
)

// process is one process, or one replica of it.
type process struct {
	*section
	project *project
	// key is the final name, and family the name in the file.
	key     *yaml.Node
	family  string
	replica int

	daemon, foreground, scheduled, templateDisabled, switchedOff bool
	disabled, healthcheck                                        *yaml.Node
	// ports are the local ports that its probes ask.
	ports []probedPort
}

// classify reads what other processes need to know about this one.
func (p *process) classify() {
	p.templateDisabled = p.holds(p.flag("is_template_disabled"))
	p.foreground = p.holds(p.flag("is_foreground"))
	schedule := child(p.source, "schedule")
	p.scheduled = cmp.Or(child(schedule, "cron"), child(schedule, "interval")) != nil
	p.disabled = p.readDisabled()
	p.switchedOff = p.isSwitchedOff()
	if p.switchedOff {
		p.disabled = p.yes(p.key)
	}
	if !p.isAction() {
		p.daemon = p.holds(p.flag("is_daemon"))
		p.healthcheck = p.mapping(p.source)
		p.put(p.healthcheck, "readiness", p.probe("readiness_probe"))
		p.put(p.healthcheck, "liveness", p.probe("liveness_probe"))
	}
}

// readDisabled returns is_disabled if it says true or false, and otherwise disabled.
func (p *process) readDisabled() *yaml.Node {
	disabled, explicit := p.flag("disabled"), p.text("is_disabled")
	switch {
	case explicit == nil:
	case strings.Contains(explicit.Value, "$"):
		return p.str(explicit, withDefault(explicit.Value, cmp.Or(disabled, p.str(explicit, "false")).Value))
	case isTrue(explicit.Value), isFalse(explicit.Value):
		return p.flag("is_disabled")
	default:
		p.warn(explicit, "", "%s is ignored: it is neither true nor false", p.name("is_disabled"))
	}
	return disabled
}

func (p *process) isAction() bool { return p.foreground || p.scheduled }

func (p *process) reasonToIgnore() string {
	switch {
	case p.isAction():
		return " in a process that becomes an action"
	case p.daemon:
		return " in a daemon"
	}
	return ""
}

// group returns the action group of a foreground or scheduled process.
func (p *process) group() *yaml.Node {
	action := p.mapping(p.source)
	p.put(action, "description", p.text("description"))
	p.put(action, "command", p.command())
	p.putContext(action)
	actions := p.single(actionName, action)
	switch {
	case p.foreground:
		p.put(action, "interactive", p.yes(p.source))
	case p.holds(p.disabled):
		p.take("schedule", yaml.MappingNode)
	default:
		schedule, weekday := p.sub("schedule").schedule()
		if weekday != nil {
			twin := p.clone(action, p.in.Path)
			p.put(twin, "schedule", weekday)
			p.put(actions, weekdayActionName, twin)
		}
		p.put(action, "schedule", schedule)
	}
	return p.single("actions", actions)
}

func (p *process) service() *yaml.Node {
	out := p.mapping(p.source)
	p.put(out, "description", p.text("description"))
	if p.daemon {
		p.putLifecycle(out)
	} else {
		p.put(out, "command", p.command())
	}
	p.putContext(out)
	withoutDotenv := p.flag("is_dotenv_disabled")
	if p.project.settings.withoutDotenv {
		withoutDotenv = p.yes(p.key)
	}
	p.put(out, "is_dotenv_disabled", withoutDotenv)
	p.put(out, "tags", p.tags())
	p.put(out, "disabled", p.disabled)
	p.put(out, "ports", p.ownPorts())
	p.putDependencies(out)
	p.put(out, "healthcheck", p.healthcheck)
	p.put(out, "ready_log_line", p.readyLogLine())
	p.put(out, "availability", p.availability())
	codes := p.texts("success_exit_codes")
	for _, code := range codes {
		if strings.Trim(code.Value, "0123456789") == "" {
			code.Tag = "!!int"
		}
	}
	p.put(out, "success_exit_codes", p.list(p.source, codes...))
	var tty *yaml.Node
	if !p.daemon {
		p.put(out, "shutdown", p.shutdown())
		tty = cmp.Or(p.flag("is_tty"), p.flag("is_interactive"))
		p.put(out, "tty", tty)
		p.put(out, "watch", p.sub("watch").watch())
	}
	// Where tty is a reference, the loader lets a true one win.
	if tty == nil || !isTrue(tty.Value) {
		p.put(out, "null_stdin", p.yes(p.source))
	}
	return out
}

// command returns the start command: command, or else entrypoint.
func (p *process) command() *yaml.Node {
	if command := p.shellText(p.section, ""); command != nil {
		return command
	}
	if entrypoint := p.scalars("entrypoint"); len(entrypoint) > 0 {
		words := []string{"exec"}
		for _, word := range entrypoint {
			words = append(words, ShellWord(p.commandText(word)))
		}
		return p.str(entrypoint[0], Script(strings.Join(words, " ")))
	}
	// Process Compose starts a shell with no input for it, so it can stand for its dependencies.
	p.warn(p.key, "If it is meant to change a process of another file, name that file in extends.", "process %q has no command, so it ends at once", p.family)
	return p.str(p.key, "true")
}

func (p *process) commandText(n *yaml.Node) string {
	if p.templateDisabled {
		return n.Value
	}
	return p.rendered(n)
}

// shellText returns a section's command, to be run in dir if that is set.
func (p *process) shellText(s *section, dir string) *yaml.Node {
	n := s.take("command", yaml.ScalarNode)
	if n == nil {
		return nil
	}
	text := p.commandText(n)
	if strings.TrimSpace(text) == "" {
		// A template may well leave nothing to run.
		return p.str(n, "true")
	}
	if name := literalReference(text, false); name != "" {
		p.warn(n, "Use double quotes, unless an inner shell expands it.", "%s has ${%s} between single quotes, where the shell leaves it alone", s.name("command"), name)
	}
	if name := literalReference(text, true); name != "" {
		p.warn(n, "Unquote the delimiter, unless an inner shell expands it.", "%s has ${%s} in a quoted here-document, where the shell leaves it alone", s.name("command"), name)
	}
	text = strings.ReplaceAll(text, "$$", "$")
	if shell := p.project; shell.shellArgument != "" {
		text = "exec " + ShellWord(shell.shell) + " " + ShellWord(shell.shellArgument) + " " + ShellWord(Literal(text))
	}
	if dir != "" {
		text = "cd " + ShellWord(dir) + " || exit; " + text
	}
	return p.str(n, Script(text))
}

func (p *process) putContext(out *yaml.Node) {
	if dir := p.text("working_dir"); dir != nil && dir.Value != "." {
		dir.Value = withDefault(dir.Value, ".")
		p.put(out, "dir", dir)
	}
	env := p.textMap("environment")
	offer := func(name string, value *yaml.Node) {
		wanted := p.key.Value != p.family
		walk(p.source, func(n *yaml.Node) { wanted = wanted || strings.Contains(n.Value, name) })
		if wanted && yamlfile.Get(env, name) == nil {
			p.put(env, name, value)
		}
	}
	offer("PC_PROC_NAME", p.str(p.key, Literal(p.family)))
	offer("PC_REPLICA_NUM", p.integer(p.key, p.replica))
	p.put(out, "env", env)
	p.put(out, "env_files", p.list(p.source, p.texts("env_file")...))
}

func (p *process) tags() *yaml.Node {
	tags := p.texts("namespace")
	tags = slices.DeleteFunc(tags, func(n *yaml.Node) bool { return n.Value == "default" || n.Value == "" })
	family := Literal(p.family)
	if p.key.Value != p.family && !slices.ContainsFunc(tags, func(n *yaml.Node) bool { return n.Value == family }) {
		tags = append(tags, p.str(p.key, family))
	}
	return p.list(p.source, tags...)
}

func (p *process) availability() *yaml.Node {
	s := p.sub("availability")
	out := p.mapping(s.source)
	if !p.daemon {
		if restart := s.text("restart"); restart != nil && restart.Value != "no" && restart.Value != "false" {
			// Early releases spelt it with a hyphen.
			p.put(out, "restart", p.str(restart, withDefault(strings.ReplaceAll(restart.Value, "on-failure", "on_failure"), "no")))
		}
		p.put(out, "backoff", s.seconds("backoff_seconds", 0))
		p.put(out, "max_restarts", s.number("max_restarts", 0))
		p.put(out, "exit_on_end", s.flag("exit_on_end"))
	}
	p.put(out, "exit_on_skipped", s.flag("exit_on_skipped"))
	return out
}

func (p *process) shutdown() *yaml.Node {
	s := p.sub("shutdown")
	out := p.mapping(s.source)
	p.put(out, "command", p.shellText(s, ""))
	s.putSignal(out)
	p.put(out, "parent_only", s.flag("parent_only"))
	return out
}

// putSignal adds a shutdown's signal, and the time until SIGKILL.
func (s *section) putSignal(out *yaml.Node) {
	if child(s.source, "signal") != nil {
		s.put(out, "signal", s.number("signal", 15))
	}
	s.put(out, "timeout", s.seconds("timeout_seconds", 0))
}

// shutdownSeconds is how long Process Compose waits for a shutdown.
const shutdownSeconds = 10

// putLifecycle makes a daemon a detached service.
func (p *process) putLifecycle(out *yaml.Node) {
	p.put(out, "supervision", p.str(p.source, "detached"))
	lifecycle := p.single("start", p.single("command", p.command()))
	shutdown := p.sub("shutdown")
	if command := p.shellText(shutdown, ""); command != nil {
		stop := p.single("command", command)
		p.put(stop, "timeout", shutdown.seconds("timeout_seconds", shutdownSeconds))
		p.put(lifecycle, "stop", stop)
	} else {
		p.warn(p.key, "Give it a shutdown.command.", "only kranz down can stop the daemon %q", p.family)
		signal := p.mapping(shutdown.source)
		shutdown.putSignal(signal)
		p.put(out, "shutdown", signal)
	}
	p.put(out, "stop_on_exit", p.yes(p.source))
	p.put(out, "lifecycle", lifecycle)
}
