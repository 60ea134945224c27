package faults_test

import "slices"

// outlook is what a step may and must have done to one service. Where a start
// races with a stop, either may win.
type outlook struct {
	mayStart, mustStart bool
	mayStop, mustStop   bool
	// mayCycle says that it may have been given a new process.
	mayCycle bool
	// gated says that it may have had to pass its gates.
	gated bool
}

type expectation map[string]*outlook

func (e expectation) each(names []string, change func(*outlook)) {
	for _, name := range names {
		change(e[name])
	}
}

// expect works out a step's effect, given the services that ran before it.
func expect(s *step, running map[string]int) expectation {
	e := expectation{}
	for _, name := range services {
		e[name] = &outlook{}
	}
	full := s.struck(fullRuntime)
	for _, c := range s.commands {
		// With no room for its files a command may fail, and must then say so.
		e.command(c, !c.killed() && (!full || c.result.Code == 0))
	}
	for _, f := range s.faults {
		if f.struck {
			e.fault(f, running)
		}
		// Until its launcher has written it down, only a hook can tell of a start that
		// systemctl made. If both are killed, the unit is left failed.
		if f.struck && f.name == handRestart && s.struck(killLauncher) && s.struck(killHook) {
			e[f.service].mayStop = true
		}
		// reset-failed wipes the result by which systemd is about to decide on a restart.
		if f.struck && f.name == crash && s.struck(resetFailed) {
			e[f.service].mayStop = true
		}
	}
	for _, f := range s.faults {
		// A start on its way is known to its record alone. What runs is known to systemd, and must not suffer.
		if o := e[f.service]; f.struck && f.name == damageLive && (o.gated || o.mayCycle || f.service == job) {
			o.gated = true
			o.mayStop = o.mayStop || o.mayCycle || running[f.service] <= 0
		}
	}
	for _, name := range services {
		o := e[name]
		o.mayStop = o.mayStop || full && o.gated
		for _, dependency := range needs[name] {
			o.mayStop = o.mayStop || o.gated && e[dependency].mayStop
		}
	}
	return e
}

func (e expectation) command(c *command, sure bool) {
	start := func(o *outlook) { o.mayStart, o.gated, o.mustStart = true, true, o.mustStart || sure }
	stop := func(o *outlook) { o.mayStop, o.mustStop = true, o.mustStop || sure }
	switch c.verb {
	case "up":
		e.each(services, start)
	case "down":
		e.each(services, stop)
	case "start":
		e.each(withDependencies(c.service), start)
	case "stop":
		e.each(withDependents(c.service), stop)
	case "restart":
		e.each(withDependencies(c.service), start)
		for _, name := range withDependents(c.service) {
			e[name].mayCycle = true
			e.each(withDependencies(name), func(o *outlook) { o.mayStart, o.gated = true, true })
		}
	}
}

func (e expectation) fault(f *fault, running map[string]int) {
	o := e[f.service]
	switch {
	case f.name == crash && slices.Contains(restarted, f.service):
		o.mayCycle = true
	case f.name == crash:
		o.mayStop, o.mustStop = true, true
	case f.name == handStop:
		o.mayStop, o.mustStop = true, o.mustStop || !f.failed
	case f.name == handRestart:
		o.mayStart, o.mayCycle, o.gated = true, true, true
		// systemctl starts no dependency, so the service may be blocked.
		o.mayStop = o.mayStop || slices.ContainsFunc(needs[f.service], func(d string) bool { return running[d] == 0 })
	}
}

// mustRun says that a service has to be running, or to have completed, after the step.
func (o *outlook) mustRun(ran bool) bool { return !o.mayStop && (ran || o.mustStart) }

func (o *outlook) mustNotRun(ran bool) bool { return !o.mayStart && (!ran || o.mustStop) }

func (s *step) struck(name string) bool {
	return slices.ContainsFunc(s.faults, func(f *fault) bool { return f.struck && f.name == name })
}
