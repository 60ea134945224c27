package load

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"kranz/units/lists"
)

// giveAliases notes the name that kranz-org/kranz has for each owner of a
// section, since files that were written for it refer to them so.
func (l *loader) giveAliases(owners []*node) {
	uses := map[string]int{}
	for _, n := range owners {
		uses[n.owner.original]++
	}
	taken := map[string]bool{}
	for _, n := range owners {
		name := n.owner.original
		forms := append([]string{name}, l.prefixedForms(n.owner)...)
		longest := forms[len(forms)-1]
		if uses[name] > 1 {
			forms = forms[1:]
		}
		// The first to ask for a form gets it, whether or not it tells them apart.
		if i := slices.IndexFunc(forms, func(form string) bool { return !taken[form] }); i >= 0 {
			n.owner.alias = forms[i]
		}
		for number := 1; n.owner.alias == "" || taken[n.owner.alias]; number++ {
			n.owner.alias = fmt.Sprintf("%s@%d", longest, number)
		}
		taken[n.owner.alias] = true
	}
}

// prefixedForms returns b/api and a/b/api for an api that is declared in the
// project's a/b, or in a/b/api: a directory that repeats the name is left out.
func (l *loader) prefixedForms(o *owner) []string {
	dir := "/" + l.display(filepath.Dir(o.file.Path))
	if dir == "/." {
		return nil
	}
	return lists.Map(pathEndings(strings.TrimSuffix(dir, "/"+o.original)), func(ending string) string { return ending + "/" + o.original })
}

// renameAliases gives final names to the entries of an --override that use an alias.
func (l *loader) renameAliases(patch *node) {
	l.index()
	for _, section := range sections() {
		space := l.names[section]
		for _, entry := range patch.get(section).children {
			if target := space.aliased[entry.key]; target != nil && space.final[entry.key] == nil {
				entry.key = target.key
			}
		}
	}
}
