package describe

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"kranz/translate/config"
)

func (v view) service(s *config.Service) *yaml.Node {
	life := s.Lifecycle
	var short string
	if start := life.Start; start != nil && reflect.DeepEqual(*start, config.Command{Context: s.Context, Script: start.Script}) {
		short, life.Start = start.Script, nil
	}
	adjacent := slices.ContainsFunc(s.Context.Environment, func(layer config.EnvLayer) bool {
		return layer.Adjacent && filepath.Base(layer.File) == ".env"
	})
	var compose *yaml.Node
	supervision, detectPorts, signal, parentOnly := literal(s.Supervision), boolean(s.DetectPorts), number(s.Shutdown.Signal), boolean(s.Shutdown.ParentOnly)
	readiness := s.Readiness
	if s.Compose != nil {
		// A container cannot have the keys of a process.
		compose = object(field{"service", v.text(s.Compose.Service)}, field{"file", listOf(s.Compose.Files, v.text)})
		life.Start, supervision, detectPorts, signal, parentOnly = nil, nil, nil, nil, nil
	}
	if readiness != nil && readiness.Type == config.ContainerProbe {
		readiness = nil
	}
	return object(slices.Concat([]field{
		{"command", v.optional(short)},
		{"compose", compose},
		{"description", v.optional(s.Description)},
		{"supervision", supervision},
		{"task", nonZero(s.Task, boolean)},
		{"inputs", nonZero(s.Tracking, func(t *config.Tracking) *yaml.Node {
			return cmp.Or(listOf(t.Inputs, v.text), &yaml.Node{Kind: yaml.SequenceNode, Style: yaml.FlowStyle})
		})},
		{"outputs", nonZero(s.Tracking, func(t *config.Tracking) *yaml.Node { return listOf(t.Outputs, v.text) })},
		{"lifecycle", object(
			field{"start", v.lifecycleCommand(life.Start)},
			field{"stop", v.lifecycleCommand(life.Stop)},
			field{"status", nonZero(life.Status, v.statusProbe)},
			field{"logs", v.lifecycleCommand(life.Logs)})},
		{"stop_on_exit", boolean(s.StopOnExit)},
	}, v.ownerContext(s.Context), []field{
		{"is_dotenv_disabled", boolean(!adjacent)},
		{"ports", listOf(s.Ports, port)},
		{"offered_port", nonZero(s.OfferedPort, func(p *config.Port) *yaml.Node { return port(*p) })},
		{"url", v.optional(s.URL)},
		{"detect_ports", detectPorts},
		{"tags", listOf(s.Tags, v.text)},
		{"depends_on", listOf(s.DependsOn, func(d config.Dependency) *yaml.Node { return literal(d.Service) })},
		{"dependency_conditions", mapOf(s.DependsOn, func(d config.Dependency) field {
			return field{d.Service, object(field{"condition", literal(d.Condition)})}
		})},
		{"healthcheck", object(field{"readiness", nonZero(readiness, v.probe)}, field{"liveness", nonZero(s.Liveness, v.probe)})},
		{"ready_log_line", v.optional(s.ReadyLogLine)},
		{"availability", object(
			field{"restart", literal(s.Availability.Restart)},
			field{"backoff", duration(s.Availability.Backoff)},
			field{"max_restarts", number(s.Availability.MaxRestarts)},
			field{"exit_on_end", boolean(s.Availability.ExitOnEnd)},
			field{"exit_on_skipped", boolean(s.Availability.ExitOnSkipped)})},
		{"shutdown", object(
			field{"signal", signal},
			field{"timeout", duration(s.Shutdown.Timeout)},
			field{"command", v.optional(s.Shutdown.Command)},
			field{"parent_only", parentOnly})},
		{"success_exit_codes", listOf(s.SuccessExitCodes, number)},
		{"disabled", boolean(s.Disabled)},
		{"tty", boolean(s.TTY)},
		{"null_stdin", unless(s.NullStdin, s.Task && !s.TTY)},
		{"redact_output", unless(!s.RawOutput, true)},
		{"limits", object(
			field{"memory", nonZero(s.Limits.MemoryBytes, size)},
			field{"cpu", nonZero(s.Limits.CPUPercent, func(n int) *yaml.Node { return literal(fmt.Sprintf("%d%%", n)) })},
			field{"tasks", nonZero(s.Limits.Tasks, number)})},
		{"watch", nonZero(s.Watch, func(w *config.Watch) *yaml.Node {
			return object(field{"paths", listOf(w.Paths, v.text)}, field{"ignore", listOf(w.Ignore, v.text)}, field{"debounce", duration(w.Debounce)})
		})},
		{"on_demand", nonZero(s.OnDemand, func(o *config.OnDemand) *yaml.Node {
			return object(field{"port", number(o.Port)}, field{"idle", nonZero(o.Idle, duration)})
		})},
		{"before_start", listOf(s.BeforeStart, v.prerequisite)},
		{"actions", v.ownedActions(s.Actions, s.RawOutput)},
	})...)
}

// unless shows a switch that is not at its default.
func unless(value, usual bool) *yaml.Node {
	if value == usual {
		return nil
	}
	return boolean(value)
}

func port(p config.Port) *yaml.Node {
	if p.Preferred != 0 {
		return literal(fmt.Sprintf("auto(%d)", p.Preferred))
	}
	if p.Auto {
		return literal("auto")
	}
	return number(p.Number)
}

// size writes bytes in the largest unit that divides them.
func size(bytes uint64) *yaml.Node {
	unit := ""
	for _, larger := range []string{"K", "M", "G", "T"} {
		if bytes%1024 == 0 {
			bytes, unit = bytes/1024, larger
		}
	}
	return literal(fmt.Sprintf("%d%s", bytes, unit))
}

func (v view) probeFields(p *config.Probe) []field {
	target := nonZero(p.Port, number)
	var from string
	if p.DetectedPort {
		from = "detected"
	} else if p.Type == config.TCPProbe && p.Port == 0 {
		target = literal("auto")
	}
	return []field{
		{"type", literal(p.Type)},
		{"url", v.optional(p.URL)},
		{"headers", mapOf(p.Headers, v.variable)},
		{"status_code", nonZero(p.StatusCode, number)},
		{"follow_redirects", nonZero(p.FollowRedirects, boolean)},
		{"port", target},
		{"command", v.optional(p.Command)},
		{"port_from", nonZero(from, literal)},
		{"detected_port_index", optionalNumber(p.DetectedPortIndex)},
		{"initial_delay", duration(p.InitialDelay)},
		{"interval", duration(p.Interval)},
		{"timeout", duration(p.Timeout)},
		{"failure_threshold", number(p.FailureThreshold)},
	}
}

func (v view) probe(p *config.Probe) *yaml.Node { return object(v.probeFields(p)...) }

func (v view) statusProbe(p *config.StatusProbe) *yaml.Node {
	return object(append(v.probeFields(&p.Probe),
		field{"stopped_interval", duration(p.StoppedInterval)},
		field{"running_exit_codes", listOf(p.RunningExitCodes, number)},
		field{"stopped_exit_codes", listOf(p.StoppedExitCodes, number)})...)
}

func (v view) prerequisite(step config.Prerequisite) *yaml.Node {
	run := "once"
	if step.Always {
		run = "always"
	}
	a := v.findAction(step.Action)
	return object(
		field{"action", literal(a.Name)},
		field{string(a.OwnerKind), literal(a.Owner)},
		field{"run", literal(run)},
		field{"params", mapOf(slices.Sorted(maps.Keys(step.Params)), func(name string) field {
			param, err := a.Param(name)
			if err != nil {
				param = &config.Param{Name: name}
			}
			return field{name, v.argument(param, step.Params[name])}
		})})
}

// findAction finds an action. A running service keeps its old definition, so
// its prerequisite may have left the project.
func (v view) findAction(id string) *config.Action {
	if a := v.project.Action(id); a != nil {
		return a
	}
	cut := strings.LastIndexByte(id, '/')
	return &config.Action{Owner: id[:max(cut, 0)], Name: id[cut+1:], OwnerKind: config.ServiceOwner}
}
