package tui

import (
	"slices"

	"kranz/tui/model"
	"kranz/units"
	"kranz/units/plan"
)

// keyTable is the keys of the main screen, in the order of the help.
func (a *app) keyTable() []binding {
	withSession := func(table ...[]binding) []binding {
		all := slices.Concat(table...)
		for i, b := range all {
			all[i].when = func() bool { return a.session != nil && a.session.snapshot != nil && b.applies() }
		}
		return all
	}
	help, quit := button("?", "help", a.showHelp), button("q Ctrl+C", "quit", a.quit)
	help.help, help.pinned, quit.help, quit.pinned = "Help; quit, stopping nothing", true, "", true
	anywhere := []binding{
		on("p", "Other runtimes; all ports", a.showRuntimes).roomy("runtimes"),
		on("P", "", a.showPorts).roomy("ports"),
		help, quit,
	}
	return slices.Concat(withSession(a.selectionKeys(), a.serviceKeys(), a.runtimeKeys()), anywhere, withSession(a.moveKeys(), a.logKeys(), a.runKeys()))
}

func always() bool { return true }

func (a *app) inList() bool { return a.view.focus == listPanel }

func (a *app) inLogs() bool { return a.view.focus == logsPanel }

func (a *app) focused() model.Row { return a.session.roster.Focused() }

// selectionKeys come first, since a selection gives keys another meaning. The footer is their help.
func (a *app) selectionKeys() []binding {
	lines := func() *model.Scrollback { return &a.session.logs.lines }
	selecting := func() bool { return a.inLogs() && lines().Selecting() }
	selected := func() bool { return lines().Selecting() || lines().Mark == model.ErrorMark }
	return []binding{
		on("Space", "", func() { a.session.logs.toggleRange() }).only(selecting).
			shown("one line", func() bool { return lines().Mark == model.RangeMark }).shown("start a range", always).first(always),
		on("y", "", func() { a.session.logs.copy() }).only(selected).hinted(func() string { return "copy" }).first(always),
		on("Enter", "", func() { a.session.logs.copy() }).only(selecting),
		on("Esc", "", func() { lines().Put(model.PlaceMark, lines().Marked()) }).only(selected).shown("cancel", selecting).first(always),
	}
}

func (a *app) serviceKeys() []binding {
	hasTargets := func() bool { return len(a.session.roster.Targets()) > 0 }
	hasServices := func() bool { return len(a.focused().Services) > 0 }
	onService := func() bool { return a.focused().Kind == model.ServiceRow }
	restart := func(noDeps bool) func() {
		return func() { a.session.operate(plan.Restart, a.session.roster.Targets(), noDeps) }
	}
	nextTrouble := func() {
		if !a.session.roster.NextTrouble() {
			a.say("No service is in trouble.")
		}
	}
	return []binding{
		on("s", "Start or stop (S: it alone)", func() { a.session.toggle(false) }).under("Services").
			hinted(func() string { return a.session.toggleWord() }),
		on("S", "", func() { a.session.toggle(true) }),
		on("r", "Restart (R: it alone)", restart(false)).only(hasTargets).shown("restart", func() bool { return !a.view.zoom }),
		on("R", "", restart(true)).only(hasTargets),
		on("W", "Why: causes and errors", func() { a.session.showWhy() }).only(hasServices).shown("why", a.unwell),
		on("o", "Open in the browser", func() { a.session.browse() }).only(onService).
			shown("open", func() bool { return a.focused().Services[0].URL != "" }),
		on("!", "Next service in trouble", nextTrouble),
		on("Space", "Check a row; all or none", func() { a.session.roster.ToggleCheck() }).only(hasServices).shown("check", a.inList).last(),
		on("a", "", func() { a.session.roster.ToggleAll() }).
			shown("all", func() bool { return a.inList() && len(model.Active(a.session.roster.Services())) == 0 }),
		on("Enter", "Expand or collapse", func() { a.session.list.enter() }).only(a.inList).
			shown("expand", func() bool { return a.focused().Expandable && !a.focused().Expanded }),
		on("←", "", func() { a.pane().sideways(-1) }),
		on("→", "", func() { a.pane().sideways(1) }),
		on("t", "Tags; graph; probe history", func() { a.session.roster.ToggleTags() }).roomy("tags").
			shown("services", func() bool { return a.session.roster.ByTag }).first(always),
		on("g", "", func() { a.session.showGraph() }).roomy("graph"),
		on("h", "", func() { a.session.showProbes() }).only(hasServices).
			shown("probes", func() bool { return a.view.focus == detailsPanel }),
		on("Ctrl+O", "A shell in its environment", func() { a.session.shell() }),
	}
}

// unwell reports whether there is something to explain about the services whose logs are on show.
func (a *app) unwell() bool {
	return len(model.Troubled(a.session.logRow().Services)) > 0
}

func (a *app) runtimeKeys() []binding {
	onAll := func(op plan.Verb, that func([]*units.Service) []*units.Service) func() {
		return func() { a.session.operate(op, that(a.session.roster.Services()), false) }
	}
	needsUp := func() bool {
		return a.session.snapshot.ConfigChanged || len(model.Active(a.session.roster.Services())) == 0
	}
	return []binding{
		on("Ctrl+R", "Restart all that is active", onAll(plan.Restart, model.Awake)).under("Runtime"),
		on("Ctrl+A", "Stop all", onAll(plan.Stop, model.Active)),
		on("U", "As up -d; only reload", func() { a.session.request(plan.Request{Verb: plan.Up}, a.session.apply) }).
			shown("up", needsUp).first(always).roomy("up"),
		on("Ctrl+L", "", func() { a.session.reload() }).roomy("reload"),
		on("D", "Take it down and quit", func() { a.session.down() }).roomy("down"),
	}
}

func (a *app) logKeys() []binding {
	searching := func() bool { return a.session.logs.search.pattern != nil }
	hasTerminal := func() bool {
		row := a.focused()
		return a.inLogs() && row.Kind == model.ServiceRow && row.Services[0].Definition.TTY
	}
	hasErrors := func() bool {
		return slices.ContainsFunc(a.session.logRow().Services, func(s *units.Service) bool { return s.State.ErrorCount > 0 || s.State.Cause != nil })
	}
	onError := func() bool { return a.session.logs.lines.Mark == model.ErrorMark }
	paused := func() bool { return a.session.logs.lines.Held }
	merged := func() bool { return a.view.merged }
	zoomed := func() bool { return a.view.zoom }
	merge := func() { a.view.merged, a.view.detailsInFront = !a.view.merged, false }
	return []binding{
		on("<", "Older error; newer error", func() { a.session.logs.stepToError(-1) }).under("Logs").
			shown("older", onError).shown("error", hasErrors).first(func() bool { return onError() || hasErrors() }),
		on(">", "", func() { a.session.logs.stepToError(1) }).shown("newer", onError).first(onError),
		on("/", "Search; clear the search", a.openSearch).shown("search", func() bool { return !searching() }),
		on("Esc", "", func() { a.session.logs.setSearch(search{}) }).only(searching).shown("clear", always).first(always),
		on("Esc", "", func() { a.session.logs.stopReading(); a.focusOn(listPanel) }),
		on("n", "Older match; newer match", func() { a.session.logs.stepToMatch(-1) }).only(searching).shown("older", always).first(always),
		on("N", "", func() { a.session.logs.stepToMatch(1) }).only(searching).shown("newer", always),
		on("f", "Pause or follow", func() { a.session.logs.togglePause() }).shown("follow", paused).shown("pause", a.inLogs).first(paused),
		on("m", "Merge the checked, or all", merge).shown("unmerge", merged).
			shown("merge", func() bool { return len(a.session.roster.Services()) > 1 }).first(merged),
		on("V", "Select lines, or drag them", func() { a.session.logs.toggleSelecting() }).roomy("select").
			shown("select", func() bool { return a.inLogs() && !a.session.logs.lines.Selecting() }),
		on("e", "Copy those, or all the view", func() { a.session.logs.copy() }),
		on("w", "Wrap; times; JSON as printed", func() { a.view.wrap = !a.view.wrap }).shown("wrap", a.inLogs).last(),
		on("i", "", func() { a.view.timestamps = !a.view.timestamps }),
		on("J", "", func() { a.view.raw = !a.view.raw }),
		on("z", "Logs alone, or back", a.toggleZoom).roomy("zoom").shown("back", zoomed).shown("zoom", a.inLogs).first(zoomed),
		on("#", "Pin this view, or unpin", func() { a.session.togglePin() }).shown("unpin", func() bool { return a.session.pinned != nil }).first(always),
		on("c", "Clear logs and errors", func() { a.session.clearLogs() }),
		on("Enter", "Connect to a tty service", func() { a.session.connect(a.focused().Name) }).only(hasTerminal).shown("connect", always).first(always),
	}
}

func (a *app) runKeys() []binding {
	hasRuns := func() bool { return a.session.logs.single() }
	pick := func(picker model.RunPicker, missing string) func() {
		return func() { a.session.logs.pickRun(picker, missing) }
	}
	return []binding{
		on("x", "All runs or one", func() { a.session.logs.toggleRuns() }).under("Runs").only(hasRuns).
			shown("all runs", func() bool { return a.session.logs.run != 0 }).first(always),
		on("[", "Older; newer; latest", pick(model.OlderRun, "older run")).only(hasRuns),
		on("]", "", pick(model.NewerRun, "newer run")).only(hasRuns),
		on("l", "", pick(model.LatestRun, "run yet")).only(hasRuns),
		on("F", "Previous failure", pick(model.PreviousFailure, "earlier failure")).only(hasRuns),
		on("v", "List them, or delete one", func() { a.session.showRuns() }).only(hasRuns).shown("runs", hasRuns).last(),
	}
}

// pane is what the movement keys need of a panel.
type pane interface {
	move(rows int)
	sideways(direction int)
	height() int
}

func (a *app) pane() pane {
	return [panelCount]pane{&a.session.list, &a.session.details, a.session.logs}[a.view.focus]
}

func (a *app) moveKeys() []binding {
	cycle := func(step panel) func() { return func() { a.focusOn((a.view.focus + step) % panelCount) } }
	return append([]binding{
		on("1", "Focus a panel", func() { a.focusOn(listPanel) }).under("Moving"),
		on("2", "", func() { a.focusOn(detailsPanel) }),
		on("3", "", func() { a.focusOn(logsPanel) }),
		on("Tab", "", cycle(1)).shown("panel", func() bool { return !a.view.zoom && !a.inList() }).roomy("panel"),
		on("Shift+Tab", "", cycle(panelCount-1)),
	}, movement(func(rows int) { a.pane().move(rows) }, func() int { return a.pane().height() })...)
}
