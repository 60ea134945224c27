package install

import (
	"context"

	"kranz/translate"
	"kranz/units/checkout"
	"kranz/units/lists"
	"kranz/units/plan"
)

// UnitFile is a unit that kranz would hand to systemd, as text.
type UnitFile struct {
	Name string `json:"name"`
	Text string `json:"text"`
	// Commands are the user's own, masked. No unit holds one: kranz runs it from the setting named.
	Commands []translate.Launched `json:"commands"`
}

// UnitFiles returns the units that the next start of these services would create;
// with no name, those of the whole project. It needs no runtime and changes nothing.
func UnitFiles(ctx context.Context, c *checkout.Checkout, names ...string) ([]UnitFile, error) {
	e, err := c.OptionalRuntime(ctx)
	if err != nil {
		return nil, err
	}
	project, err := c.Loader(e).Load()
	if err != nil {
		return nil, err
	}
	snap := plan.AtRest(project)
	var services []*plan.Service
	if len(names) == 0 {
		services = snap.Services
	}
	for _, name := range names {
		s, err := snap.One(name)
		if err != nil {
			return nil, err
		}
		services = append(services, s)
	}
	site, err := c.Site(e, project)
	if err != nil {
		return nil, err
	}

	var all []translate.Previewed
	graph := snap.StartGraph()
	for _, s := range services {
		all = append(all, translate.Preview(site, project, s.Configured, graph.Ordering(s.Name()))...)
	}
	if len(names) == 0 {
		for _, group := range project.Groups {
			all = append(all, translate.PreviewSchedules(site, project, group.Actions)...)
		}
		all = append(all, translate.Previewed{Unit: translate.Monitor(site)})
	}
	return lists.Map(all, func(u translate.Previewed) UnitFile {
		return UnitFile{u.Unit.Name, translate.Render(u.Unit), lists.OrEmpty(u.Commands)}
	}), nil
}
