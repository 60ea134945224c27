package load

import "slices"

// Origin tells which file set a field.
type Origin struct {
	// Field is a dotted path, such as services.api.env.PORT. A list is one field.
	Field string `json:"field"`
	// Source is the file's path from the project's directory.
	Source string `json:"source"`
	// Patches names the service, if the field is one that an override or `protected` sets in it.
	Patches string `json:"-"`
}

// origins lists the fields that some file set, in the order of the project.
func (l *loader) origins() []Origin {
	var origins []Origin
	var descend func(path string, n *node, service string, patched bool)
	descend = func(path string, n *node, service string, patched bool) {
		if n.shape == mapping && len(n.children) > 0 {
			for _, child := range n.entries() {
				descend(path+"."+child.key, child, service, patched || child.patched)
			}
		} else if n.shape != absent {
			origin := Origin{Field: path, Source: l.display(n.at.File)}
			if patched {
				origin.Patches = service
			}
			origins = append(origins, origin)
		}
	}
	walk := func(path string, n *node) { descend(path, n, "", false) }
	for _, key := range []string{"project", "version", "runtime", "ui"} {
		walk(key, l.root.get(key))
	}
	for _, section := range sections() {
		for _, n := range l.names[section].all {
			path := section + "." + n.key
			if section == servicesKey {
				descend(path, n, n.key, false)
			} else {
				walk(path, n)
			}
			for _, fallback := range n.owner.file.defaults.entries() {
				if own := n.get(fallback.key); fallback.key == "env" {
					for _, v := range slices.DeleteFunc(fallback.entries(), func(v *node) bool { return own.child(v.key) != nil }) {
						walk(path+".env."+v.key, v)
					}
				} else if !own.isSet() {
					walk(path+"."+fallback.key, fallback)
				}
			}
		}
	}
	return origins
}
