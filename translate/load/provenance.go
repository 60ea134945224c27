package load

import (
	"slices"
	"strings"

	"kranz/translate/config"
)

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

// ServiceSource tells which file declares a service, and which files patch it.
type ServiceSource struct {
	Service   string  `json:"service"`
	DefinedIn string  `json:"defined_in"`
	Overrides []Patch `json:"overrides,omitempty"`
}

// Patch is the fields of a service in which one override file, or one file's `protected`, has the last word.
type Patch struct {
	Source string         `json:"source"`
	Fields []PatchedField `json:"fields"`
}

// PatchedField names a field as services.api.ports, and as api.ports.
type PatchedField struct {
	Path  string `json:"path"`
	Field string `json:"field"`
}

// ServiceSources sorts what LoadWithProvenance gave by service.
func ServiceSources(project *config.Project, origins []Origin) []ServiceSource {
	paths := map[string]string{}
	for _, source := range project.Sources {
		paths[source.ID] = source.DisplayPath
	}
	patches := map[string][]Patch{}
	for _, o := range origins {
		if o.Patches == "" {
			continue
		}
		own := patches[o.Patches]
		i := slices.IndexFunc(own, func(p Patch) bool { return p.Source == o.Source })
		if i < 0 {
			i, own = len(own), append(own, Patch{Source: o.Source})
		}
		own[i].Fields = append(own[i].Fields, PatchedField{Path: o.Field, Field: strings.TrimPrefix(o.Field, servicesKey+".")})
		patches[o.Patches] = own
	}
	sources := make([]ServiceSource, len(project.Services))
	for i, s := range project.Services {
		sources[i] = ServiceSource{Service: s.Name, DefinedIn: paths[s.SourceID], Overrides: patches[s.Name]}
	}
	return sources
}
