package edit

import (
	"slices"

	"kranz/translate/yamlfile"

	"go.yaml.in/yaml/v4"
)

// patcher changes a value by touching only the entries that differ, at any depth.
type patcher struct {
	*document
	layout layout
	// unmerge spells out what a changed map takes from its merge key, which is the only way to lose some of it.
	unmerge bool
}

// patch turns the value of a map's entry from stored into wanted.
func (p patcher) patch(parent collection, i int, stored, wanted *yaml.Node) []splice {
	if equal(stored, wanted) {
		return nil
	}
	c := parent.inside(i)
	var entries []entry
	switch {
	case c.node.Kind != wanted.Kind || len(c.node.Content) == 0:
	case wanted.Kind == yaml.MappingNode:
		entries = p.matchFields(c, stored, wanted)
	case wanted.Kind == yaml.SequenceNode:
		entries = matchItems(stored, wanted)
	}
	var kept []int
	for _, e := range entries {
		if e.written >= 0 {
			kept = append(kept, e.written)
		}
	}
	if len(entries) == 0 || !slices.IsSorted(kept) || len(kept) == 0 && c.isFlow() {
		return []splice{p.replace(p.layout, parent, i, wanted)}
	}

	plan := p.removeAllBut(c, kept)
	next, _ := p.span(c, 0)
	leading := true
	for _, e := range entries {
		if e.written < 0 {
			plan = append(plan, p.insert(c, next, e.addition, leading))
			continue
		}
		if e.wanted != nil {
			plan = append(plan, p.patch(c, e.written, e.stored, e.wanted)...)
		}
		_, next = p.span(c, e.written)
		leading = false
	}
	return plan
}

// entry is one that a patched collection will have.
type entry struct {
	// written is its index in the collection as it is, or -1 if addition holds it.
	written  int
	addition *yaml.Node
	// stored and wanted are the values of a written field.
	stored, wanted *yaml.Node
}

func (p patcher) matchFields(c collection, stored, wanted *yaml.Node) []entry {
	written := map[string]int{}
	for i := range c.count() {
		written[c.key(i).Value] = i
	}
	was := fields(stored)
	merge, merging := written["<<"]
	merging = merging && was["<<"] == nil && !p.unmerge
	var entries []entry
	for key, value := range yamlfile.Pairs(wanted) {
		name := key.Value
		if i, ok := written[name]; ok && was[name] != nil {
			entries = append(entries, entry{written: i, stored: was[name], wanted: value})
		} else if !merging || !equal(was[name], value) {
			entries = append(entries, entry{written: -1, addition: single(name, value)})
		}
	}
	if merging {
		// It goes right behind the field that it follows now, so that overrides come after it.
		at := 0
		for i, e := range entries {
			if 0 <= e.written && e.written < merge {
				at = i + 1
			}
		}
		entries = slices.Insert(entries, at, entry{written: merge})
	}
	return entries
}

func matchItems(stored, wanted *yaml.Node) []entry {
	var entries []entry
	from := 0
	for _, item := range wanted.Content {
		if skip := slices.IndexFunc(stored.Content[from:], func(old *yaml.Node) bool { return same(old, item) }); skip >= 0 {
			entries = append(entries, entry{written: from + skip})
			from += skip + 1
		} else {
			entries = append(entries, entry{written: -1, addition: yamlfile.List(item)})
		}
	}
	return entries
}

// removeAllBut removes the entries whose index is not in kept, which is sorted.
func (p patcher) removeAllBut(c collection, kept []int) []splice {
	var plan []splice
	for i := range c.count() {
		switch before, found := slices.BinarySearch(kept, i); {
		case found:
		case c.isFlow() && before < len(kept):
			plan = append(plan, p.removeWithComma(p.span(c, i)))
		default:
			plan = append(plan, p.remove(c, i))
		}
	}
	return plan
}

// insert adds an entry at the end of another, or, if it is leading, at the start of the first.
func (p patcher) insert(c collection, at int, addition *yaml.Node, leading bool) splice {
	switch {
	case !c.isFlow():
		return splice{at, at, indented(p.layout.renderBlock(addition), p.margin(c))}
	case leading:
		return splice{at, at, p.layout.renderFlow(addition) + ", "}
	}
	return splice{at, at, ", " + p.layout.renderFlow(addition)}
}
