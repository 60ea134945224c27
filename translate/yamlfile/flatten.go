package yamlfile

import (
	"slices"

	"go.yaml.in/yaml/v4"
)

// flatten resolves the aliases and merge keys of a checked tree. Nodes reached
// through an alias are copied, so that no node appears twice in the result.
func flatten(n *yaml.Node, shared bool) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return flatten(n.Alias, true)
	}
	if shared {
		clone := *n
		clone.Content = slices.Clone(n.Content)
		n = &clone
	}
	n.Anchor = ""
	merges := false
	for i, child := range n.Content {
		n.Content[i] = flatten(child, shared)
		merges = merges || n.Kind == yaml.MappingNode && i%2 == 0 && isMerge(n.Content[i])
	}
	if merges {
		n.Content = applyMerges(n.Content)
	}
	return n
}

// applyMerges puts merged entries where their "<<" stood. The map's own keys
// win, then the earlier source.
func applyMerges(content []*yaml.Node) []*yaml.Node {
	taken := map[string]bool{}
	for pair := range slices.Chunk(content, 2) {
		if !isMerge(pair[0]) {
			taken[pair[0].Value] = true
		}
	}
	var merged []*yaml.Node
	for pair := range slices.Chunk(content, 2) {
		if !isMerge(pair[0]) {
			merged = append(merged, pair...)
			continue
		}
		for _, source := range mergeSources(pair[1]) {
			for entry := range slices.Chunk(source.Content, 2) {
				if !taken[entry[0].Value] {
					taken[entry[0].Value] = true
					merged = append(merged, entry...)
				}
			}
		}
	}
	return merged
}

func isMerge(key *yaml.Node) bool { return key.Value == "<<" && key.ShortTag() == "!!merge" }

func mergeSources(value *yaml.Node) []*yaml.Node {
	if list := target(value); list.Kind == yaml.SequenceNode {
		return list.Content
	}
	return []*yaml.Node{value}
}

func target(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}
