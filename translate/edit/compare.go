package edit

import (
	"maps"
	"slices"

	"go.yaml.in/yaml/v4"

	"kranz/translate/yamlfile"
)

// Difference names the fields in which two definitions differ, by paths such as env.PORT. It holds no values.
type Difference struct {
	Added   []string `json:"added,omitempty"`
	Changed []string `json:"changed,omitempty"`
	Removed []string `json:"removed,omitempty"`
}

// Compare returns how a service differs between two versions of its file.
func Compare(path string, before, after []byte, service string) (Difference, error) {
	var d Difference
	was, err := yamlfile.Parse(path, before)
	if err != nil {
		return d, err
	}
	is, err := yamlfile.Parse(path, after)
	if err != nil {
		return d, err
	}
	d.addFields("", yamlfile.Get(was, "services", service), yamlfile.Get(is, "services", service))
	return d, nil
}

func (d *Difference) addFields(prefix string, before, after *yaml.Node) {
	was := fields(before)
	is := fields(after)
	for _, key := range slices.Sorted(maps.Keys(was)) {
		switch {
		case is[key] == nil || len(is[key].Content) == 0 && len(was[key].Content) > 0: // an emptied map or list is as good as gone
			d.Removed = append(d.Removed, prefix+key)
		case was[key].Kind == yaml.MappingNode && is[key].Kind == yaml.MappingNode:
			d.addFields(prefix+key+".", was[key], is[key])
		case !same(was[key], is[key]):
			d.Changed = append(d.Changed, prefix+key)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(is)) {
		if was[key] == nil {
			d.Added = append(d.Added, prefix+key)
		}
	}
}
