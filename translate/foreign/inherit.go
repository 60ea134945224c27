package foreign

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"kranz/translate/config"
	"kranz/translate/yamlfile"
)

// inherited returns a process's definition merged over the processes that it extends.
func (p *project) inherited(name, definition *yaml.Node) *yaml.Node {
	chain := []string{name.Value}
	for extends := child(definition, "extends"); extends != nil; {
		base := yamlfile.Get(p.definitions, extends.Value)
		looped := slices.Contains(chain, extends.Value)
		switch chain = append(chain, extends.Value); {
		case base == nil:
			var names []string
			for name := range yamlfile.Pairs(p.definitions) {
				names = append(names, name.Value)
			}
			p.fail(extends, config.Suggest(extends.Value, names), "extends names the unknown process %q", extends.Value)
			return definition
		case looped, len(chain) > maxExtends:
			p.fail(extends, "", "extends goes in a circle or over %d processes deep: %s", maxExtends, strings.Join(chain, " -> "))
			return definition
		}
		definition, extends = p.merge(base, definition), child(base, "extends")
	}
	return definition
}
