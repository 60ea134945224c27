package translate

import "kranz/translate/config"

// Previewed is a unit beside the user's commands that it stands for, which are not in it.
type Previewed struct {
	Unit Unit
	// Commands are masked.
	Commands []Launched
}

// Launched is a command that kranz runs on behalf of one setting of a unit.
type Launched struct {
	Setting string `json:"setting"`
	Command string `json:"command"`
	Dir     string `json:"dir"`
}

// Preview returns the units of a service's first run and of its scheduled actions.
func Preview(rt Runtime, p *config.Project, s *config.Service, order Ordering) []Previewed {
	var all []Previewed
	add := func(u Unit, commands ...Launched) { all = append(all, Previewed{u, commands}) }
	life := s.Lifecycle
	switch {
	case s.Supervision != config.Detached:
		commands := []Launched{launched(p, "ExecStart", life.Start)}
		if s.Shutdown.Command != "" {
			commands = append(commands, launched(p, "ExecStop", ShutdownCommand(s)))
		}
		add(Service(rt, p, s, order), commands...)
	case life.Start != nil:
		add(DetachedStart(rt, p, s, 1, order), launched(p, "ExecStart", life.Start))
	}
	if life.Stop != nil {
		add(DetachedStop(rt, s, 1), launched(p, "ExecStart", life.Stop))
	}
	if life.Logs != nil {
		add(DetachedLogs(rt, s, 1), launched(p, "ExecStart", life.Logs))
	}
	if s.TTY {
		add(Terminal(rt, s.Name, 1))
	}
	if s.OnDemand != nil {
		socket, service := OnDemand(rt, s)
		add(socket)
		add(service)
	}
	return append(all, PreviewSchedules(rt, p, s.Actions)...)
}

// PreviewSchedules returns the units of those actions that have a schedule.
func PreviewSchedules(rt Runtime, p *config.Project, actions []config.Action) []Previewed {
	var all []Previewed
	for i := range actions {
		a := &actions[i]
		// The loader lets an action have a schedule only if it runs with its defaults.
		if invocation, err := a.Render(nil); a.Schedule != "" && err == nil {
			timer, service := Schedule(rt, a)
			run := Launched{"ExecStart", p.Mask(invocation.Preview), p.Mask(a.Dir)}
			all = append(all, Previewed{Unit: timer}, Previewed{Unit: service},
				Previewed{Action(rt, a.ID(), 1, a.Timeout), []Launched{run}})
		}
	}
	return all
}

func launched(p *config.Project, setting string, c *config.Command) Launched {
	return Launched{setting, p.Mask(config.QuoteWords(c.Exec())), p.Mask(c.Dir)}
}

// ShutdownCommand returns the shutdown.command of a service, in its context.
func ShutdownCommand(s *config.Service) *config.Command {
	return &config.Command{Context: s.Context, Script: s.Shutdown.Command}
}
