package model

import (
	"kranz/units/report"
	"kranz/units/words"
)

// Branch is one line of a dependency tree.
type Branch struct {
	// Lines is the drawing to the left of the node.
	Lines string
	Node  report.Node
	// Edge leads to the node from its parent; that of a root leads from nowhere.
	Edge report.Edge
	// Repeat says that the node and what follows it are higher up.
	Repeat bool
}

// Tree lays a graph out with each service under what it waits for.
func Tree(g *report.Graph) []Branch {
	nodes, next, waits := map[string]report.Node{}, map[string][]report.Edge{}, map[string]bool{}
	for _, n := range g.Nodes {
		nodes[n.ID] = n
	}
	for _, e := range g.Edges {
		if e.Type != "owns" {
			next[e.From], waits[e.To] = append(next[e.From], e), true
		}
	}
	var roots []report.Edge
	for _, n := range g.Nodes {
		if !waits[n.ID] && (n.Kind == "service" || len(next[n.ID]) > 0) {
			roots = append(roots, report.Edge{To: n.ID})
		}
	}
	var tree []Branch
	seen := map[string]bool{}
	words.Tree(roots, func(lines string, e report.Edge) []report.Edge {
		// A long chain would otherwise push the names off the screen.
		const widest = 33
		drawing := []rune(lines)
		tree = append(tree, Branch{string(drawing[max(0, len(drawing)-widest):]), nodes[e.To], e, seen[e.To]})
		if seen[e.To] {
			return nil
		}
		seen[e.To] = true
		return next[e.To]
	})
	return tree
}
