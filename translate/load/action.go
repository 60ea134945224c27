package load

import (
	"os"
	"slices"
	"strings"

	"kranz/translate/config"
	"kranz/translate/lazy"
	"kranz/units/lists"
)

func (p place) actions(owner *node, kind config.OwnerKind, rawOutput bool) []config.Action {
	var actions []config.Action
	for _, n := range owner.get("actions").entries() {
		p.checkName(n, "action")
		a := config.Action{Name: n.key, Owner: owner.key, OwnerID: owner.owner.id, OwnerKind: kind, RawOutput: rawOutput}
		// A service that names $DATABASE_URL must not hand it to its tests.
		p.reader.Names = namedVariables(n)
		p.reader.Service = "" // an action may run in any mode
		p.enterCommand(n).action(n, &a)
		actions = append(actions, a)
	}
	return actions
}

// command decodes what actions and lifecycle commands share.
func (p place) command(n *node) (command config.Command, run []string) {
	text, argv, prefix := n.get("command"), n.get("argv"), n.get("run")
	if countSet(text, argv, prefix) > 1 {
		p.fail(n, "%q can have only one of command, argv and run", n.key)
	}
	command, run = config.Command{
		Context: p.context,
		Script:  script(text),
		Argv:    p.program(argv),
		Timeout: p.duration(n.get("timeout")),
		Confirm: p.boolean(n.get("confirm")),
	}, p.program(prefix)
	if slices.ContainsFunc(slices.Concat(command.Argv, run), func(word string) bool { return strings.Contains(word, "${KRANZ_RUN}") }) {
		p.warn(latest(argv, prefix).at, "run_unknown", "KRANZ_RUN has no value before the run, so it is passed as written; a command or the program itself can read it")
	}
	return command, run
}

// program decodes a program and its arguments. A single value is split at
// spaces, before it is expanded, unless all of it is the path of a file.
func (p place) program(n *node) []string {
	if n.shape != scalar {
		return each(n, p.text)
	}
	if strings.TrimSpace(n.text) == "" {
		return nil
	}
	if _, err := os.Stat(config.Absolute(p.context.Dir, n.text)); err == nil && strings.Contains(n.text, "/") {
		return []string{n.text}
	}
	if strings.ContainsAny(n.text, `"'|&;<>`) {
		p.failHint(n, "Write it as a list, or as a command.", "%s runs with no shell, so quotes and operators mean nothing in it", n.key)
	}
	return lists.Map(wordPattern.Get().FindAllString(n.text, -1), func(word string) string { return p.expand(n, word) })
}

// wordPattern matches up to the next space that is outside ${...} and {{...}}.
var wordPattern = lazy.Regexp{Pattern: `(?:\{(?:[^{}]|\{[^{}]*\})*\}|\S)+`}

func (p place) action(n *node, a *config.Action) {
	faults := len(p.faults)
	a.Command, a.Run = p.command(n)
	a.Description = p.text(n.get("description"))
	a.Interactive = p.boolean(n.get("interactive"))
	a.RawOutput = p.rawOutput(n, a.RawOutput)
	a.Schedule = p.schedule(n.get("schedule"))
	params := n.get("params")
	for _, param := range params.entries() {
		a.Params = append(a.Params, p.param(param))
	}
	optionRuns := slices.ContainsFunc(a.Params, func(param config.Param) bool {
		return slices.ContainsFunc(param.Options, func(o config.Option) bool { return o.Run != nil })
	})
	switch {
	case a.Script != "" && a.Params != nil:
		p.failHint(n.get("command"), "Use argv or run, so that values never pass through a shell.", "action %q cannot have both command and params", a.ID())
	case a.Script == "" && a.Argv == nil && a.Run == nil && !optionRuns:
		p.lacks(n, "action %q has nothing to run: it needs command, argv or run", a.ID())
	case a.Argv != nil && a.Params != nil:
		p.checkPlaceholders(n, a)
	}
	if a.Schedule != "" && len(p.faults) == faults {
		p.checkUnattended(n.get("schedule"), a)
	}
}

func (p place) checkPlaceholders(n *node, a *config.Action) {
	declared := lists.Map(a.Params, func(param config.Param) string { return param.Name })
	used := map[string]bool{}
	for _, word := range items(n.get("argv")) {
		for _, name := range config.Placeholders(word.text) {
			used[name] = true
			if !slices.Contains(declared, name) && name != "end" && name != "else" { // a Go template, as for docker --format
				p.failHint(word, p.suggest(name, declared), "{{%s}} is not a parameter of action %q", name, a.ID())
			}
		}
	}
	for i, written := range n.get("params").entries() {
		if param := a.Params[i]; !used[param.Name] && param.Env == "" && param.Confirm == "" {
			p.warn(written.keyAt, "no_effect", "argv has no {{%s}}, so the parameter is not passed", param.Name)
		}
	}
}

// checkUnattended refuses a schedule on an action that needs somebody there.
func (p place) checkUnattended(schedule *node, a *config.Action) {
	invocation, err := a.Render(nil)
	switch {
	case err != nil:
		p.fail(schedule, "a scheduled action runs with its defaults, but %s", err)
	case a.Interactive || invocation.Confirm != nil:
		p.fail(schedule, "a scheduled action cannot be interactive or need confirmation")
	}
}
