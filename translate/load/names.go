package load

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"kranz/translate/config"
	"kranz/units/lists"
)

// owner is where a service or a group was declared. Its node's key is its final name.
type owner struct {
	id       string
	section  string
	original string
	// alias is its name in kranz-org/kranz, which qualifies in another way.
	alias string
	file  *file
}

// adopt marks n as a service or group of f.
func adopt(n *node, section string, f *file) *node {
	id := f.serviceID(n.key)
	if section == groupsKey {
		id = stableID(f.firstPath, n.key, section)
	}
	n.owner = &owner{id: id, section: section, original: n.key, file: f}
	return n
}

func noun(section string) string {
	if section == groupsKey {
		return "group"
	}
	return "service"
}

// checkName refuses a name that could not be typed or shown.
func (l *loader) checkName(n *node, what string) {
	if strings.TrimSpace(n.key) == "" || strings.ContainsFunc(n.key, unicode.IsControl) {
		l.fault(config.InvalidConfig, config.Fault(n.keyAt, "", "%s name %q is empty or has a control character", what, n.key))
	}
}

// qualify renames the owners whose name is used in more than one file.
func (l *loader) qualify() {
	namesakes := map[string][]*node{}
	for _, n := range l.owners {
		namesakes[n.key] = append(namesakes[n.key], n)
	}
	var renamed []*node
	uses := map[string]int{}
	for _, n := range l.owners {
		all := namesakes[n.owner.original]
		if n == all[0] && all[len(all)-1].owner.file != n.owner.file {
			prefixDirectories(all)
			renamed = append(renamed, all...)
		}
		uses[n.key]++
	}
	numbers := map[string]int{}
	for _, n := range renamed {
		for name := n.key; uses[name] > 1; {
			numbers[name]++
			if n.key = fmt.Sprintf("%s@%d", name, numbers[name]); uses[n.key] == 0 {
				break
			}
		}
		l.warn(n.keyAt, "display_name_qualified", "%s %q is named %q, since another file uses its name", noun(n.owner.section), n.owner.original, n.key)
	}
}

// prefixDirectories gives each namesake the shortest end of its directory that
// no other's directory has.
func prefixDirectories(namesakes []*node) {
	dirs := map[string]bool{}
	endings := map[string]int{}
	for _, n := range namesakes {
		if dir := n.owner.file.dir(); !dirs[dir] {
			dirs[dir] = true
			for _, ending := range pathEndings(dir) {
				endings[ending]++
			}
		}
	}
	for _, n := range namesakes {
		own := pathEndings(n.owner.file.dir())
		i := slices.IndexFunc(own, func(ending string) bool { return endings[ending] == 1 })
		n.key = own[max(i, 0)] + "/" + n.key
	}
}

// pathEndings returns c, b/c and a/b/c for /a/b/c.
func pathEndings(dir string) []string {
	var endings []string
	for i := len(dir) - 1; i >= 0; i-- {
		if dir[i] == filepath.Separator {
			endings = append(endings, dir[i+1:])
		}
	}
	return endings
}

// namespace is the services, or the groups, of the whole project.
type namespace struct {
	all      []*node
	names    []string
	final    map[string]*node
	original map[string][]*node
	aliased  map[string]*node
}

// index lists the owners that are in the project after patching.
func (l *loader) index() {
	l.names = map[string]*namespace{}
	for _, section := range sections() {
		space := &namespace{all: l.root.get(section).entries(), final: map[string]*node{}, original: map[string][]*node{}, aliased: map[string]*node{}}
		for _, n := range space.all {
			if n.owner == nil { // added by --override
				adopt(n, section, n.file)
			}
			space.names = append(space.names, n.key)
			space.final[n.key] = n
			if n.owner.alias != "" {
				space.aliased[n.owner.alias] = n
			}
			space.original[n.owner.original] = append(space.original[n.owner.original], n)
		}
		l.names[section] = space
	}
}

// resolve finds what a name written at from refers to: in its own file, then
// by a unique original name, then by final name or alias. It reports a failure
// with a sentence that starts with subject.
func (l *loader) resolve(section, name string, from *node, subject string) *node {
	space := l.names[section]
	namesakes, final := space.original[name], space.final[name]
	if from.file.home == nil && final != nil {
		return final
	}
	if i := slices.IndexFunc(namesakes, func(n *node) bool { return n.owner.file == from.file.home }); i >= 0 {
		return namesakes[i]
	}
	switch {
	case len(namesakes) == 1:
		return namesakes[0]
	case final != nil:
		return final
	case space.aliased[name] != nil:
		return space.aliased[name]
	case len(namesakes) == 0:
		l.failHint(from, l.suggest(name, space.names), "%s unknown %s %q", subject, noun(section), name)
		return nil
	}
	choices := lists.Map(namesakes, func(n *node) string { return n.key })
	l.failHint(from, "Write one of "+strings.Join(choices, ", ")+".", "%s %q, which is ambiguous", subject, name)
	return nil
}
