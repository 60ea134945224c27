package report

import (
	"context"
	"slices"
	"strings"

	"kranz/translate"
	"kranz/units/checkout"
	"kranz/units/engine"
	"kranz/units/fault"
	"kranz/units/history"
	"kranz/units/install"
	"kranz/units/linux/place"
	"kranz/units/live"
	"kranz/units/record"
)

// RuntimeSummary is one of the user's runtimes, or a checkout that has had one.
type RuntimeSummary struct {
	Session
	// Branch is the short commit where no branch is checked out, and empty outside git.
	Branch        string `json:"branch,omitempty"`
	DirectoryGone bool   `json:"directory_gone,omitempty"`
	// Addresses are those of the services that are running.
	Addresses []ServiceAddress `json:"addresses,omitempty"`
	// State is running or stopped.
	State    string `json:"state"`
	Services int    `json:"services"`
	Running  int    `json:"running"`
	Clients  int    `json:"clients"`
	// Enabled says that the checkout comes up when the user manager starts.
	Enabled bool `json:"enabled,omitempty"`
	// OtherBuild says that another binary has created the runtime, so that its clients and its stopped services are not counted.
	OtherBuild bool       `json:"other_build,omitempty"`
	Attached   []Attached `json:"-"`
}

func summarize(session Session, state string) RuntimeSummary {
	s := RuntimeSummary{Session: session, State: state, DirectoryGone: checkout.Missing(session.Directory), Enabled: install.IsEnabled(session.Directory)}
	if !s.DirectoryGone {
		s.Branch = place.Find(s.Directory).Branch()
	}
	return s
}

// Runtimes returns the user's live runtimes by name and, if all is set, then the stopped checkouts.
func Runtimes(ctx context.Context, finder *checkout.Finder, all bool) ([]RuntimeSummary, error) {
	runtimes, states, err := finder.LiveRuntimes(ctx)
	if err != nil {
		return nil, err
	}
	summaries := []RuntimeSummary{}
	for _, rt := range runtimes {
		if rt.OtherBuild() {
			summaries = append(summaries, summarizeOtherBuild(rt, states))
			continue
		}
		cfg, err := rt.Config()
		if err != nil {
			continue // it has just ended, or its own commands will say what is wrong
		}
		s := summarize(*NewSession(rt, cfg), "running")
		s.Attached = othersAttached(rt, cfg)
		s.Clients = len(s.Attached)
		for _, service := range engine.NewSnapshot(rt, cfg, rt.Records()).Services {
			r := service.Record
			if r.Phase() == record.PhaseCompleted {
				continue // it has done its work, and is not missing
			}
			s.Services++
			if r.HasResource() || states[r.Unit].ActiveState == "active" {
				s.Running++
				s.Addresses = append(s.Addresses, addressesOf(cfg.Project, service)...)
			}
		}
		summaries = append(summaries, s)
	}
	if !all {
		return summaries, nil
	}
	profiles, err := finder.At("", fault.Discard).Store().Profiles()
	slices.SortFunc(profiles, func(a, b history.Profile) int { return strings.Compare(a.Name, b.Name) })
	for _, p := range profiles {
		if live.RootedAt(runtimes, p.Directory) == nil {
			session := Session{ID: p.RuntimeID, Name: p.Name, Project: p.Project, Directory: p.Directory, StartedAt: p.StartedAt}
			summaries = append(summaries, summarize(session, "stopped"))
		}
	}
	return summaries, err
}

// summarizeOtherBuild goes by the runtime's header and by systemd, which knows only the services that have a unit.
func summarizeOtherBuild(rt *live.Runtime, units engine.Units) RuntimeSummary {
	session := Session{ID: rt.ID, Name: rt.Name, Project: checkout.Title(rt), Directory: rt.Directory, Mode: "background", StartedAt: rt.StartedAt, Version: rt.Version}
	s := summarize(session, "running")
	s.OtherBuild = true
	for name, unit := range units {
		if role, _, ok := translate.ParseUnit(rt.Name, name); ok && role == translate.RoleLaunch {
			s.Services++
			if unit.ActiveState == "active" {
				s.Running++
			}
		}
	}
	return s
}
