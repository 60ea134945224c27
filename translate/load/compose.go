package load

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"kranz/translate/config"
	"kranz/units/lists"
)

// The sections that hold owners of actions.
const (
	servicesKey = "services"
	groupsKey   = "action_groups"
)

func sections() []string { return []string{servicesKey, groupsKey} }

// compose leaves in l.root the whole project as one patched tree, with its
// services and groups under their final names.
func (l *loader) compose() {
	for _, m := range l.roots() {
		l.include(m, nil, math.MaxInt)
	}
	if l.root != nil && !l.incomplete {
		l.patchFiles()
	}
	if !l.incomplete {
		l.addAdHoc()
	}
	if l.incomplete {
		return
	}
	l.index()
	l.limitServices(len(l.names[servicesKey].all), l.root.at)
}

// patchFiles joins the files that have been included, and applies the patches for the whole project.
func (l *loader) patchFiles() {
	l.qualify()
	for _, section := range sections() {
		all := l.root.get(section)
		all.shape = mapping
		all.children = lists.Filter(l.owners, func(n *node) bool { return n.owner.section == section })
		l.giveAliases(all.children)
		l.root.remove(section)
		l.root.children = append(l.root.children, all)
	}
	for _, path := range l.Overrides {
		l.override(l.root, l.Directory, path, config.Position{}, nil)
	}
	l.index()
	slices.SortStableFunc(l.protected, func(a, b *node) int {
		return cmp.Or(cmp.Compare(b.file.Depth, a.file.Depth), cmp.Compare(b.file.Order, a.file.Order))
	})
	for _, patch := range l.protected {
		l.protect(patch)
	}
}

// include adds a file, and up to levels of its includes, to the project.
func (l *loader) include(m match, parent *file, levels int) {
	if l.services > config.MaxServices || l.alreadyLoaded(m, parent) {
		return
	}
	if parent != nil && parent.Depth == maxIncludeDepth {
		l.abandon(config.InvalidConfig, m.at, "", "includes are nested more than %d deep", maxIncludeDepth)
		return
	}
	f, root := l.open(m, parent)
	if l.files[RealPath(m.path)] = f; f == nil {
		return
	}
	if l.root == nil {
		l.root = root
	}
	l.checkCommandForms(root)
	d := l.fileDecoder(f)
	for _, path := range root.get("overrides").children {
		l.override(root, f.dir(), d.path(path), path.at, f)
	}
	f.defaults = root.get("defaults")
	for _, section := range sections() {
		for _, n := range root.get(section).entries() {
			l.owners = append(l.owners, adopt(n, section, f))
		}
	}
	l.listsServices = l.listsServices || f.Format == config.Native && root.child(servicesKey) != nil
	l.services += len(root.get(servicesKey).entries())
	l.limitServices(l.services, root.get(servicesKey).keyAt)
	if patch := root.get("protected"); patch.isSet() {
		l.protected = append(l.protected, patch)
	}

	includes := root.get("include")
	if levels == 0 && len(includes.children) > 0 {
		l.warn(includes.keyAt, "include_depth_truncated", "these includes are left out by a max_depth above them")
		return
	}
	for _, entry := range includes.children {
		below := levels - 1
		if limit := entry.get("max_depth"); limit.isSet() {
			below = min(below, d.integer(limit))
		}
		for _, m := range d.includeMatches(entry) {
			l.include(m, f, below)
		}
	}
}

// alreadyLoaded reports whether a file has been seen, and tells a cycle from a repeat.
func (l *loader) alreadyLoaded(m match, parent *file) bool {
	first, seen := l.files[RealPath(m.path)]
	if first == nil {
		return seen
	}
	if first == parent && m.kind != includeKind {
		return true // a pattern may well cover the file that holds it
	}
	chain := []string{first.DisplayPath}
	for f := parent; f != nil; f = f.parent {
		if chain = append(chain, f.DisplayPath); f == first {
			slices.Reverse(chain)
			l.abandon(config.IncludeCycle, m.at, "", "include cycle: %s", strings.Join(chain, " -> "))
			return true
		}
	}
	l.warn(m.at, "source_deduplicated", "%s is named more than once and is loaded once", first.DisplayPath)
	return true
}

// includeMatches returns the files that one entry of `include` names.
func (d decoder) includeMatches(entry *node) []match {
	path, glob, discover := entry.get("path"), entry.get("glob"), entry.get("discover")
	base := entry.file.dir()
	switch {
	case countSet(path, glob, discover) != 1:
		d.lacks(entry, "an include needs exactly one of path, glob and discover")
		d.incomplete = true
		return nil
	case path.isSet():
		return d.named(base, d.path(path), includeKind, path.at)
	case glob.isSet() && isURL(glob.text):
		return d.named(base, glob.text, globKind, glob.at)
	case glob.isSet():
		return d.glob(base, d.path(glob), glob.at)
	}
	root := config.Absolute(base, d.path(discover.get("root")))
	if !isDir(root) {
		d.abandon(config.ConfigNotFound, discover.get("root").at, "", "%s is not a directory", root)
		return nil
	}
	levels := math.MaxInt
	if limit := discover.get("max_depth"); limit.isSet() {
		levels = d.integer(limit)
	}
	s := search{loader: d.loader, at: discover.keyAt, visited: map[string]bool{}}
	s.follow = d.boolean(discover.get("follow_symlinks")) || d.FollowSymlinks
	s.walk(root, levels)
	return s.matches
}

func countSet(nodes ...*node) int { return len(lists.Filter(nodes, (*node).isSet)) }
