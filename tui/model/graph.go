package model

import (
	"strings"

	"kranz/units"
)

// Branch is one line of a dependency tree.
type Branch struct {
	// Lines is the drawing to the left of the node.
	Lines string
	Node  units.Node
	// Edge leads to the node from its parent; a root has none.
	Edge units.Edge
	// Repeat says that the node and what follows it are higher up.
	Repeat bool
}

// Tree lays a graph out with each service under what it waits for.
func Tree(g *units.Graph) []Branch {
	nodes, next, waits := map[string]units.Node{}, map[string][]units.Edge{}, map[string]bool{}
	for _, n := range g.Nodes {
		nodes[n.ID] = n
	}
	for _, e := range g.Edges {
		if e.Type != "owns" {
			next[e.From], waits[e.To] = append(next[e.From], e), true
		}
	}
	var tree []Branch
	seen := map[string]bool{}
	var visit func(b Branch, indent []string)
	visit = func(b Branch, indent []string) {
		id := b.Node.ID
		b.Repeat, seen[id] = seen[id], true
		if tree = append(tree, b); b.Repeat {
			return
		}
		// A long chain would otherwise push the names off the screen.
		const deepest = 10
		indent = indent[max(0, len(indent)-deepest):len(indent):len(indent)]
		for i, e := range next[id] {
			fork, rail := "├─ ", "│  "
			if i == len(next[id])-1 {
				fork, rail = "└─ ", "   "
			}
			visit(Branch{Lines: strings.Join(indent, "") + fork, Node: nodes[e.To], Edge: e}, append(indent, rail))
		}
	}
	for _, n := range g.Nodes {
		if !waits[n.ID] && (n.Kind == "service" || len(next[n.ID]) > 0) {
			visit(Branch{Node: n}, nil)
		}
	}
	return tree
}
