package doctor

import (
	"context"

	"kranz/translate/config"
	"kranz/translate/environ"
	"kranz/units/container"
	"kranz/units/history"
)

// examineEngine checks that a container service has an engine. The load has checked its Compose file.
func (d *Diagnosis) examineEngine(ctx context.Context, project *config.Project, s *config.Service, inherited []string, state history.Checkout) {
	env, err := environ.Resolve(s.Context.Environment, inherited, project.PortEnv)
	var engine container.Engine
	if err == nil {
		engine, err = container.Find(ctx, env, container.LastEngine(state))
	}
	if err != nil {
		d.add("container", s.Name, Fail, "%s", project.Mask(err.Error()))
		return
	}
	d.add("container", s.Name, OK, "the engine at %s answers", engine)
}
