package units

import (
	"context"

	"kranz/dbusclient"
	"kranz/translate"
	"kranz/translate/config"
	"kranz/units/live"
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
func (p *Project) UnitFiles(ctx context.Context, names ...string) ([]UnitFile, error) {
	rt, err := p.optionalRuntime(ctx)
	if err != nil {
		return nil, err
	}
	project, err := p.read(rt, nil)
	if err != nil {
		return nil, err
	}
	sc := newScene(nil, &live.Config{Project: project}, nil)
	var services []*service
	if len(names) == 0 {
		services = sc.services
	}
	for _, name := range names {
		s, err := sc.one(name)
		if err != nil {
			return nil, err
		}
		services = append(services, s)
	}
	site, err := p.site(rt, project)
	if err != nil {
		return nil, err
	}

	var all []translate.Previewed
	graph := sc.startGraph()
	for _, s := range services {
		all = append(all, translate.Preview(site, project, s.def, graph.Ordering(s.name()))...)
	}
	if len(names) == 0 {
		for _, group := range project.Groups {
			all = append(all, translate.PreviewSchedules(site, project, group.Actions)...)
		}
		all = append(all, translate.Previewed{Unit: translate.Monitor(site)})
	}
	files := make([]UnitFile, len(all))
	for i, u := range all {
		files[i] = UnitFile{u.Unit.Name, translate.Render(u.Unit), append([]translate.Launched{}, u.Commands...)}
	}
	return files, nil
}

// site returns the name and directory that the checkout's runtime has, or would be given.
func (p *Project) site(rt *live.Runtime, project *config.Project) (site translate.Runtime, err error) {
	if rt != nil {
		return rt.Site(), nil
	}
	if site.Name = p.wantedName; site.Name == "" {
		site.Name, err = p.claim(project, listedRuntimes())
	}
	m, _ := dbusclient.Locate() // units can be shown on a host that cannot run them
	if m.RuntimeDir == "" {
		m.RuntimeDir = "/run/user/UID"
	}
	site.Dir = live.HomeOf(m).RuntimeDir(site.Name)
	return site, err
}
