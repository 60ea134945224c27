package tui

import (
	"slices"

	"kranz/tui/model"
	"kranz/units"
)

// keyTable is the keys of the main screen.
func (a *app) keyTable() []binding {
	table := slices.Concat(a.serviceKeys(), a.logKeys(), a.runKeys(), a.moveKeys())
	for i, b := range table {
		table[i].when = func() bool { return a.session != nil && a.session.snapshot != nil && b.applies() }
	}
	help, quit := button("?", "help", a.showHelp), button("q Ctrl+C", "quit", a.quit)
	help.help, help.pinned, quit.help, quit.pinned = "This help", true, "Quit; services keep running", true
	return append(table,
		on("p", "Switch to another runtime", a.showRuntimes).under("Other").roomy("runtimes"),
		on("P", "Every listening port and its owner", a.showPorts).roomy("ports"),
		on("Ctrl+O", "A shell in the service's environment", func() { a.session.shell() }).only(func() bool { return a.session != nil }),
		help, quit)
}

func (a *app) inList() bool { return a.view.focus == listPanel }

func (a *app) inLogs() bool { return a.view.focus == logsPanel }

func (a *app) focused() model.Row { return a.session.roster.Focused() }

func (a *app) serviceKeys() []binding {
	hasTargets := func() bool { return len(a.session.roster.Targets()) > 0 }
	hasServices := func() bool { return len(a.focused().Services) > 0 }
	operate := func(op units.Verb, noDeps bool) func() {
		return func() { a.session.operate(op, a.session.roster.Targets(), noDeps) }
	}
	onAll := func(op units.Verb, that func([]*units.Service) []*units.Service) func() {
		return func() { a.session.operate(op, that(a.session.roster.Services()), false) }
	}
	return []binding{
		on("s", "Start or stop; run or cancel an action", func() { a.session.toggle(false) }).under("Services").
			hinted(func() string { return a.session.toggleWord() }),
		on("S", "The same, for the targets only", func() { a.session.toggle(true) }),
		on("r", "Restart, with what depends on it", operate(units.Restart, false)).only(hasTargets).
			shown("restart", func() bool { return !a.view.zoom }),
		on("R", "Restart the targets only", operate(units.Restart, true)).only(hasTargets),
		on("Ctrl+R", "Restart all that is active", onAll(units.Restart, model.Awake)),
		on("Ctrl+A", "Stop all", onAll(units.Stop, model.Active)),
		on("D", "Take the runtime down and quit", func() { a.session.down() }).roomy("down"),
		on("Ctrl+L", "Reload the configuration", func() { a.session.reload() }).roomy("reload"),
		on("Space", "Check a row; keys then act on those", func() { a.session.roster.ToggleCheck() }).only(hasServices).shown("check", a.inList),
		on("a", "Check all enabled, or none", func() { a.session.roster.ToggleAll() }).
			shown("all", func() bool { return a.inList() && len(model.Active(a.session.roster.Services())) == 0 }),
		on("Enter", "Expand or collapse", func() { a.session.list.enter() }).only(a.inList).
			shown("expand", func() bool { return a.focused().Expandable && !a.focused().Expanded }),
		on("!", "Go to the next service in trouble", func() { a.session.roster.NextTrouble() }),
		on("t", "List services or tags", func() { a.session.roster.ToggleTags() }).roomy("tags").
			shown("services", func() bool { return a.session.roster.ByTag }),
		on("g", "Dependency graph", func() { a.session.showGraph() }).roomy("graph"),
		on("h", "Probe history", func() { a.session.showProbes() }).only(hasServices).
			shown("probes", func() bool { return a.view.focus == detailsPanel }),
	}
}

func (a *app) logKeys() []binding {
	searching := func() bool { return a.session.logs.search.pattern != nil }
	always := func() bool { return true }
	hasTerminal := func() bool {
		row := a.focused()
		return a.inLogs() && row.Kind == model.ServiceRow && row.Services[0].Definition.TTY
	}
	return []binding{
		on("Enter", "Connect to a tty service, from panel 3", func() { a.session.connect(a.focused().Name) }).under("Logs").
			only(hasTerminal).shown("connect", always),
		on("/", "Search; Tab filters or highlights", a.openSearch).shown("search", func() bool { return !searching() }),
		on("n", "Older match", func() { a.session.logs.step(-1) }).only(searching).shown("older", always),
		on("N", "Newer match", func() { a.session.logs.step(1) }).only(searching).shown("newer", always),
		on("Esc", "Clear the search", func() { a.session.logs.setSearch(search{}) }).only(searching).shown("clear", always),
		on("Esc", "", func() { a.focusOn(listPanel) }),
		on("f", "Pause or follow", func() { a.session.logs.togglePause() }).hinted(func() string {
			if a.session.logs.lines.Held {
				return "follow"
			} else if a.inLogs() {
				return "pause"
			}
			return ""
		}),
		on("z", "Logs alone, for selecting with the mouse", a.toggleZoom).roomy("zoom").hinted(func() string {
			if a.view.zoom {
				return "back"
			} else if a.inLogs() {
				return "zoom"
			}
			return ""
		}),
		on("w", "Wrap long lines", func() { a.view.wrap = !a.view.wrap }).shown("wrap", a.inLogs),
		on("i", "Timestamps", func() { a.view.timestamps = !a.view.timestamps }),
		on("#", "Pin this view above, or unpin", func() { a.session.togglePin() }).shown("unpin", func() bool { return a.session.pinned != nil }),
		on("e", "Copy the run to the clipboard", func() { a.session.logs.copyRun() }),
		on("c", "Clear the logs", func() { a.session.clearLogs() }),
	}
}

func (a *app) runKeys() []binding {
	hasRuns := func() bool { return a.session.logs.single() }
	pick := func(picker model.RunPicker, missing string) func() {
		return func() { a.session.logs.pickRun(picker, missing) }
	}
	return []binding{
		on("x", "All runs or one", func() { a.session.logs.toggleRuns() }).under("Runs").only(hasRuns).
			shown("all runs", func() bool { return a.session.logs.run != 0 }),
		on("[", "Older run", pick(model.OlderRun, "older run")).only(hasRuns),
		on("]", "Newer run", pick(model.NewerRun, "newer run")).only(hasRuns),
		on("l", "Latest run", pick(model.LatestRun, "run yet")).only(hasRuns),
		on("F", "Previous failure", pick(model.PreviousFailure, "earlier failure")).only(hasRuns),
		on("v", "List the runs; d deletes one", func() { a.session.showRuns() }).only(hasRuns).shown("runs", hasRuns),
	}
}

// pane is what the movement keys need of a panel.
type pane interface {
	move(rows int)
	sideways(direction int)
	height() int
}

func (a *app) moveKeys() []binding {
	current := func() pane {
		return [panelCount]pane{&a.session.list, &a.session.details, a.session.logs}[a.view.focus]
	}
	cycle := func(step panel) func() { return func() { a.focusOn((a.view.focus + step) % panelCount) } }
	return slices.Concat([]binding{
		on("1", "Services", func() { a.focusOn(listPanel) }).under("Moving"),
		on("2", "Details", func() { a.focusOn(detailsPanel) }),
		on("3", "Logs", func() { a.focusOn(logsPanel) }),
		on("Tab", "Next panel", cycle(1)).shown("panel", func() bool { return !a.view.zoom }),
		on("Shift+Tab", "Previous panel", cycle(panelCount-1)),
	}, movement(func(rows int) { current().move(rows) }, func() int { return current().height() }), []binding{
		on("←", "Collapse; scroll unwrapped logs", func() { current().sideways(-1) }),
		on("→", "Expand; scroll unwrapped logs", func() { current().sideways(1) }),
	})
}
