package load

import (
	"slices"

	"kranz/translate/config"
)

// override patches root with a file. The parent of an --override is nil.
func (l *loader) override(root *node, base, path string, at config.Position, parent *file) {
	for _, m := range l.named(base, path, overrideKind, at) {
		if f, patch := l.open(m, parent); f != nil {
			l.checkCommandForms(patch)
			if parent == nil {
				l.renameAliases(patch)
			}
			l.merge(root, patch)
			l.warn(at, "override_applied", "override %s is applied", f.DisplayPath)
		}
	}
}

// protect applies one `protected` patch, whose names are references.
func (l *loader) protect(patch *node) {
	l.checkCommandForms(patch)
	for _, n := range slices.Clone(patch.children) {
		if !slices.Contains(sections(), n.key) {
			if patch.file.Order > 0 {
				l.fail(n, "below the root file, protected reaches only services and action_groups, not %q", n.key)
			}
			continue
		}
		n.children = slices.DeleteFunc(n.children, func(entry *node) bool {
			target := l.resolve(n.key, entry.key, &node{file: entry.file, at: entry.keyAt}, "protected names")
			if target != nil {
				entry.key = target.key
			}
			return target == nil
		})
		if len(n.children) == 0 {
			patch.remove(n.key) // rather than empty the whole project
		}
	}
	l.merge(l.root, patch)
}

// merge applies a patch to a map: maps merge, {} empties, and anything else
// replaces. A null stays in the tree, where it reads as not set.
func (l *loader) merge(base, patch *node) {
	base.suspect = base.suspect || patch.suspect
	yieldCommand(base, patch)
	index := make(map[string]int, len(base.children))
	for i, child := range base.children {
		index[child.key] = i
	}
	for _, change := range patch.children {
		change.patched = true
		i, present := index[change.key]
		if !present {
			base.children = append(base.children, change)
			continue
		}
		switch old := base.children[i]; {
		case old.isSet() && change.isSet() && old.shape != change.shape:
			l.fail(change, "a patch cannot change %q from %s to %s", change.key, old.shape, change.shape)
		case old.shape == mapping && change.shape == mapping && len(change.children) > 0:
			l.merge(old, change)
		default:
			change.owner = old.owner
			base.children[i] = change
		}
	}
}

// yieldCommand lets a patch set a service's command in either form, whichever the base used.
func yieldCommand(base, patch *node) {
	if len(base.field.Keys) == 0 || base.field.Key("lifecycle") == nil {
		return
	}
	if patch.child("command") != nil {
		for _, form := range commandForms() {
			startOf(base).remove(form)
		}
	}
	if hasCommand(startOf(patch)) {
		base.remove("command")
	}
}

func commandForms() []string { return []string{"command", "argv", "run"} }

func startOf(service *node) *node { return service.get("lifecycle").get("start") }

func hasCommand(n *node) bool {
	return slices.ContainsFunc(commandForms(), func(form string) bool { return n.get(form).isSet() })
}

// checkCommandForms refuses a file that gives a service two start commands.
func (l *loader) checkCommandForms(root *node) {
	for _, service := range root.get(servicesKey).children {
		if short := service.get("command"); short.isSet() && hasCommand(startOf(service)) {
			l.failHint(short, "Keep one of them.", "service %q sets both command and lifecycle.start", service.key)
		}
	}
}
