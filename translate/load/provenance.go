package load

import "slices"

// Origin tells which file set a field.
type Origin struct {
	// Field is a dotted path, such as services.api.env.PORT. A list is one field.
	Field string `json:"field"`
	// Source is the file's path from the project's directory.
	Source string `json:"source"`
}

// origins lists the fields that some file set, in the order of the project.
func (l *loader) origins() []Origin {
	var origins []Origin
	var walk func(path string, n *node)
	walk = func(path string, n *node) {
		if n.shape == mapping && len(n.children) > 0 {
			for _, child := range n.entries() {
				walk(path+"."+child.key, child)
			}
		} else if n.shape != absent {
			origins = append(origins, Origin{Field: path, Source: l.display(n.at.File)})
		}
	}
	for _, key := range []string{"project", "version", "runtime", "ui"} {
		walk(key, l.root.get(key))
	}
	for _, section := range sections() {
		for _, n := range l.names[section].all {
			path := section + "." + n.key
			walk(path, n)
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
