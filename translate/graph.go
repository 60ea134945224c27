package translate

import (
	"slices"

	"kranz/translate/config"
)

// Graph answers questions about the dependencies among services. Every list
// that it returns is in the order of the services that it was made from.
type Graph struct {
	index        map[string]int
	dependencies map[string][]string
	dependents   map[string][]string
}

// NewGraph indexes services. A dependency that is not among them is left out.
func NewGraph(services []*config.Service) *Graph {
	g := &Graph{index: map[string]int{}, dependencies: map[string][]string{}, dependents: map[string][]string{}}
	for i, s := range services {
		g.index[s.Name] = i
	}
	for _, s := range services {
		for _, d := range s.DependsOn {
			if _, known := g.index[d.Service]; known {
				g.dependencies[s.Name] = append(g.dependencies[s.Name], d.Service)
				g.dependents[d.Service] = append(g.dependents[d.Service], s.Name)
			}
		}
	}
	return g
}

// ProjectGraph indexes a project's services.
func ProjectGraph(p *config.Project) *Graph {
	services := make([]*config.Service, len(p.Services))
	for i := range p.Services {
		services[i] = &p.Services[i]
	}
	return NewGraph(services)
}

// Dependents returns the services that depend directly on name.
func (g *Graph) Dependents(name string) []string { return g.dependents[name] }

// WithDependencies returns names and all that they depend on.
func (g *Graph) WithDependencies(names ...string) []string { return g.reach(g.dependencies, names) }

// WithDependents returns names and all that depends on them.
func (g *Graph) WithDependents(names ...string) []string { return g.reach(g.dependents, names) }

// Ordering returns the place of one service.
func (g *Graph) Ordering(name string) Ordering {
	return Ordering{After: g.WithDependencies(g.dependencies[name]...), Needed: len(g.dependents[name]) > 0}
}

func (g *Graph) reach(edges map[string][]string, names []string) []string {
	seen := map[string]bool{}
	found := []string{}
	for queue := slices.Clone(names); len(queue) > 0; queue = queue[1:] {
		if name := queue[0]; !seen[name] {
			seen[name] = true
			found = append(found, name)
			queue = append(queue, edges[name]...)
		}
	}
	slices.SortFunc(found, func(a, b string) int { return g.index[a] - g.index[b] })
	return found
}

// Waves groups names so that each comes after all of them that it depends on,
// even through services that are not among them.
func (g *Graph) Waves(names []string) [][]string {
	counts := map[string]int{}
	for _, name := range names {
		counts[name] = 1
	}
	depths := map[string]int{}
	var depth func(name string) int
	depth = func(name string) int {
		if _, seen := depths[name]; !seen {
			// Set first: old definitions that still run can form a cycle with new ones.
			depths[name] = 0
			for _, d := range g.dependencies[name] {
				depths[name] = max(depths[name], depth(d)+counts[d])
			}
		}
		return depths[name]
	}
	var waves [][]string
	for _, name := range names {
		for len(waves) <= depth(name) {
			waves = append(waves, nil)
		}
		waves[depth(name)] = append(waves[depth(name)], name)
	}
	return slices.DeleteFunc(waves, func(wave []string) bool { return wave == nil })
}
