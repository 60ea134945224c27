package report

import (
	"context"

	"kranz/translate/config"
	"kranz/units/record"
)

// Graph is how services, groups and actions hang together.
type Graph struct {
	Nodes []Node `json:"nodes"`
	Edges []Edge `json:"edges"`
}

// Node is a service, group or action.
type Node struct {
	ID          string        `json:"id"`
	Kind        string        `json:"kind"`
	Description string        `json:"description,omitempty"`
	Tags        []string      `json:"tags,omitempty"`
	State       record.Status `json:"state,omitempty"`
	Phase       record.Phase  `json:"phase,omitempty"`
}

// Edge leads from what comes first, or owns, to what follows or is owned.
type Edge struct {
	From string `json:"from"`
	To   string `json:"to"`
	// Type is dependency, prerequisite or owns.
	Type      string           `json:"type"`
	Condition config.Condition `json:"condition,omitempty"`
	// Run is once or always, for a prerequisite.
	Run string `json:"run,omitempty"`
}

// Graph returns the project's graph, with live states.
func (p Reporter) Graph(ctx context.Context) (*Graph, error) {
	obs, err := p.observeConfigured(ctx)
	if err != nil {
		return nil, err
	}
	project := obs.Project
	g := &Graph{Nodes: []Node{}, Edges: []Edge{}}
	for _, s := range obs.Services {
		g.Nodes = append(g.Nodes, Node{s.Name(), "service", project.Mask(s.Configured.Description), s.Configured.Tags, s.Record.Status(), s.Record.Phase()})
		for _, d := range s.Configured.DependsOn {
			g.Edges = append(g.Edges, Edge{From: d.Service, To: s.Name(), Type: "dependency", Condition: d.Condition})
		}
		for _, entry := range s.Configured.BeforeStart {
			edge := Edge{From: entry.Action, To: s.Name(), Type: "prerequisite", Run: "once"}
			if entry.Always {
				edge.Run = "always"
			}
			g.Edges = append(g.Edges, edge)
		}
	}
	for _, group := range project.Groups {
		g.Nodes = append(g.Nodes, Node{ID: group.Name, Kind: "group", Description: project.Mask(group.Description)})
	}
	for _, a := range obs.describeActions(project.Actions()) {
		g.Nodes = append(g.Nodes, Node{ID: a.ID, Kind: "action", Description: a.Description, State: a.State.Status})
		g.Edges = append(g.Edges, Edge{From: a.Owner, To: a.ID, Type: "owns"})
	}
	return g, nil
}
