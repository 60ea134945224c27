package tui

import (
	"slices"

	"kranz/tui/model"
	"kranz/units/lists"
	"kranz/units/plan"
	"kranz/units/report"
)

// keyTable is the keys of the main screen, in the order of the help.
func (s *session) keyTable() []binding {
	a := s.app
	withSnapshot := func(tables ...[]binding) []binding {
		return lists.Map(slices.Concat(tables...), func(b binding) binding {
			return b.only(func() bool { return s.snapshot != nil && b.applies() })
		})
	}
	anytime := []binding{
		on("p", "Other runtimes; all ports", a.showRuntimes).roomy("runtimes"),
		on("P", "", a.showPorts).roomy("ports"),
		on("?", "Help; quit, stopping nothing", s.showHelp).shown(pinned, "help", always),
		on("q Ctrl+C", "", a.quit).shown(pinned, "quit", always),
	}
	return slices.Concat(withSnapshot(s.selectionKeys(), s.serviceKeys(), s.runtimeKeys()), anytime, withSnapshot(s.moveKeys(), s.logKeys(), s.runKeys()))
}

func (a *app) inList() bool { return a.view.focus == listPanel }

func (a *app) inLogs() bool { return a.view.focus == logsPanel }

// selectionKeys come first, since a selection gives keys another meaning. The footer is their help.
func (s *session) selectionKeys() []binding {
	lines := &s.logs.lines
	selecting := func() bool { return s.app.inLogs() && lines.Selecting() }
	selected := func() bool { return lines.Selecting() || lines.Mark == model.ErrorMark }
	return []binding{
		on("Space", "", s.logs.toggleRange).only(selecting).
			shown(urgent, "one line", func() bool { return lines.Mark == model.RangeMark }).shown(urgent, "start a range", always),
		on("y", "", s.logs.copy).only(selected).shown(urgent, "copy", always),
		on("Enter", "", s.logs.copy).only(selecting),
		on("Esc", "", func() { lines.Put(model.PlaceMark, lines.Marked()) }).only(selected).shown(urgent, "cancel", selecting),
	}
}

func (s *session) serviceKeys() []binding {
	a, roster := s.app, s.roster
	hasTargets := func() bool { return len(roster.Targets()) > 0 }
	hasServices := func() bool { return len(roster.Focused().Services) > 0 }
	onService := func() bool { return roster.Focused().Kind == model.ServiceRow }
	// unwell reports whether there is something to explain about the services whose logs are on show.
	unwell := func() bool { return len(model.Troubled(s.logRow().Services)) > 0 }
	restart := func(noDeps bool) func() {
		return func() { s.operate(plan.Restart, roster.Targets(), noDeps) }
	}
	nextTrouble := func() {
		if !roster.NextTrouble() {
			a.say("No service is in trouble.")
		}
	}
	return []binding{
		on("s", "Start or stop (S: it alone)", func() { s.toggle(false) }).under("Services").hinted(usual, s.toggleWord),
		on("S", "", func() { s.toggle(true) }),
		on("r", "Restart (R: it alone)", restart(false)).only(hasTargets).shown(usual, "restart", func() bool { return !a.view.zoom }),
		on("R", "", restart(true)).only(hasTargets),
		on("W", "Why: causes and errors", s.showWhy).only(hasServices).shown(usual, "why", unwell),
		on("o", "Open in the browser", s.browse).only(onService).
			shown(usual, "open", func() bool { return roster.Focused().Services[0].URL != "" }),
		on("!", "Next service in trouble", nextTrouble),
		on("Space", "Check a row; all or none", roster.ToggleCheck).only(hasServices).shown(minor, "check", a.inList),
		on("a", "", roster.ToggleAll).shown(usual, "all", func() bool { return a.inList() && s.allStopped() }),
		on("Enter", "Expand or collapse", s.list.enter).only(a.inList).
			shown(usual, "expand", func() bool { return roster.Focused().Expandable && !roster.Focused().Expanded }),
		on("←", "", func() { s.pane().sideways(-1) }),
		on("→", "", func() { s.pane().sideways(1) }),
		on("t", "Tags; graph; probe history", roster.ToggleTags).shown(urgent, "services", func() bool { return roster.ByTag }).roomy("tags"),
		on("g", "", s.showGraph).roomy("graph"),
		on("h", "", s.showProbes).only(hasServices).shown(usual, "probes", func() bool { return a.view.focus == detailsPanel }),
		on("Ctrl+O", "A shell in its environment", s.shell),
	}
}

func (s *session) allStopped() bool { return len(model.Active(s.roster.Services())) == 0 }

func (s *session) runtimeKeys() []binding {
	return []binding{
		on("Ctrl+R", "Restart all that is active", func() { s.operate(plan.Restart, model.Awake(s.roster.Services()), false) }).under("Runtime"),
		on("Ctrl+A", "Stop all", func() { s.operate(plan.Stop, model.Active(s.roster.Services()), false) }),
		on("U", "As up -d; only reload", func() { s.request(plan.Request{Verb: plan.Up}, s.apply) }).
			shown(urgent, "up", func() bool { return s.snapshot.ConfigChanged || s.allStopped() }).roomy("up"),
		on("Ctrl+L", "", s.reload).roomy("reload"),
		on("D", "Take it down and quit", s.down).roomy("down"),
	}
}

func (s *session) logKeys() []binding {
	a, logs := s.app, s.logs
	searching := func() bool { return logs.search.pattern != nil }
	hasTerminal := func() bool {
		row := s.roster.Focused()
		return a.inLogs() && row.Kind == model.ServiceRow && row.Services[0].Definition.TTY
	}
	hasErrors := func() bool {
		return slices.ContainsFunc(s.logRow().Services, func(s *report.Service) bool { return s.Assessment.HasErrors() })
	}
	onError := func() bool { return logs.lines.Mark == model.ErrorMark }
	merge := func() { a.view.merged, a.view.detailsInFront = !a.view.merged, false }
	return []binding{
		on("<", "Older error; newer error", func() { logs.stepToError(-1) }).under("Logs").shown(urgent, "older", onError).shown(urgent, "error", hasErrors),
		on(">", "", func() { logs.stepToError(1) }).shown(urgent, "newer", onError),
		on("/", "Search; clear the search", a.openSearch).shown(usual, "search", func() bool { return !searching() }),
		on("Esc", "", func() { logs.setSearch(search{}) }).only(searching).shown(urgent, "clear", always),
		on("Esc", "", func() { logs.stopReading(); a.focusOn(listPanel) }),
		on("n", "Older match; newer match", func() { logs.stepToMatch(-1) }).only(searching).shown(urgent, "older", always),
		on("N", "", func() { logs.stepToMatch(1) }).only(searching).shown(usual, "newer", always),
		on("f", "Pause or follow", logs.togglePause).shown(urgent, "follow", func() bool { return logs.lines.Held }).shown(usual, "pause", a.inLogs),
		on("m", "Merge the checked, or all", merge).shown(urgent, "unmerge", func() bool { return a.view.merged }).
			shown(usual, "merge", func() bool { return len(s.roster.Services()) > 1 }),
		on("V", "Select lines, or drag them", logs.toggleSelecting).
			shown(usual, "select", func() bool { return a.inLogs() && !logs.lines.Selecting() }).roomy("select"),
		on("e", "Copy those, or all the view", logs.copy),
		on("w", "Wrap; times; JSON as printed", func() { a.view.wrap = !a.view.wrap }).shown(minor, "wrap", a.inLogs),
		on("i", "", func() { a.view.timestamps = !a.view.timestamps }),
		on("J", "", func() { a.view.raw = !a.view.raw }),
		on("z", "Logs alone, or back", a.toggleZoom).shown(urgent, "back", func() bool { return a.view.zoom }).shown(usual, "zoom", a.inLogs).roomy("zoom"),
		on("#", "Pin this view, or unpin", s.togglePin).shown(urgent, "unpin", func() bool { return s.pinned != nil }),
		on("c", "Clear logs and errors", s.clearLogs),
		on("Enter", "Connect to a tty service", s.connect).only(hasTerminal).shown(urgent, "connect", always),
	}
}

func (s *session) runKeys() []binding {
	hasRuns := s.logs.single
	pick := func(picker model.RunPicker, missing string) func() {
		return func() { s.logs.pickRun(picker, missing) }
	}
	return []binding{
		on("x", "All runs or one", s.logs.toggleRuns).under("Runs").only(hasRuns).shown(urgent, "all runs", func() bool { return s.logs.run != 0 }),
		on("[", "Older; newer; latest", pick(model.OlderRun, "older run")).only(hasRuns),
		on("]", "", pick(model.NewerRun, "newer run")).only(hasRuns),
		on("l", "", pick(model.LatestRun, "run yet")).only(hasRuns),
		on("F", "Previous failure", pick(model.PreviousFailure, "earlier failure")).only(hasRuns),
		on("v", "List them, or delete one", s.showRuns).only(hasRuns).shown(minor, "runs", always),
	}
}

// pane is what the movement keys need of a panel.
type pane interface {
	move(rows int)
	sideways(direction int)
	height() int
}

func (s *session) pane() pane { return [panelCount]pane{&s.list, &s.details, s.logs}[s.app.view.focus] }

func (s *session) moveKeys() []binding {
	a := s.app
	cycle := func(step panel) func() { return func() { a.focusOn((a.view.focus + step) % panelCount) } }
	return append([]binding{
		on("1", "Focus a panel", func() { a.focusOn(listPanel) }).under("Moving"),
		on("2", "", func() { a.focusOn(detailsPanel) }),
		on("3", "", func() { a.focusOn(logsPanel) }),
		on("Tab", "", cycle(1)).shown(usual, "panel", func() bool { return !a.view.zoom && !a.inList() }).roomy("panel"),
		on("Shift+Tab", "", cycle(panelCount-1)),
	}, movement(func(rows int) { s.pane().move(rows) }, func() int { return s.pane().height() })...)
}
