package load

import (
	"encoding/json"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"kranz/translate/config"
	"kranz/translate/foreign"
	"kranz/units/lists"
)

// AdHocSource is what stands in place of a file's name for the services of `kranz run`.
const AdHocSource = "(kranz run)"

// AdHocID returns the id of an ad hoc service.
func AdHocID(name string) string { return stableID(AdHocSource, name) }

// adHocDefinition is an ad hoc service under the keys of a file, which is how it gets the same checks.
type adHocDefinition struct {
	Lifecycle struct {
		Start struct {
			Command string   `json:"command,omitempty"`
			Argv    []string `json:"argv,omitempty"`
		} `json:"start"`
	} `json:"lifecycle"`
	Dir       string            `json:"dir"`
	Ports     []string          `json:"ports,omitempty"`
	Env       map[string]string `json:"env,omitempty"`
	DependsOn []string          `json:"depends_on,omitempty"`
}

// addAdHoc adds the ad hoc services to the composed project, or makes one of them alone.
// The files come first: a name that they have taken, or a dependency that they have dropped, is left out.
func (l *loader) addAdHoc() {
	taken := map[string]bool{}
	for _, section := range sections() {
		for _, n := range l.declared(section) {
			taken[n.key] = true
		}
	}
	l.project.AdHoc = slices.DeleteFunc(slices.Clone(l.AdHoc), func(a config.AdHoc) bool { return taken[a.Name] })
	if len(l.project.AdHoc) == 0 && l.root != nil {
		return
	}
	exists := func(name string) bool {
		return l.project.AdHocService(name) != nil || slices.ContainsFunc(l.declared(servicesKey), func(n *node) bool { return n.key == name })
	}
	definitions := map[string]adHocDefinition{}
	for _, a := range l.project.AdHoc {
		definitions[a.Name] = define(a, exists)
	}
	path := filepath.Join(l.project.Directory, AdHocSource)
	l.watched[path] = true // there is nothing to watch
	l.contents[path], _ = json.Marshal(struct {
		Project  string                     `json:"project"`
		Services map[string]adHocDefinition `json:"services"`
	}{foreign.Literal(filepath.Base(l.project.Directory)), definitions}) // it is all strings
	f, root := l.open(match{path: path, kind: adHocKind}, nil)
	if f == nil {
		return
	}
	f.firstPath = AdHocSource
	f.home = nil // its references are final names
	f.Format = config.NoFile
	l.project.Sources[f.Order].Format = config.NoFile

	services := root.get(servicesKey)
	if l.root == nil {
		l.root = root
		for _, name := range rootFileNames() {
			l.watch(filepath.Join(l.project.Directory, name))
		}
	} else {
		f.defaults = l.root.file.defaults
		f.envCommands = l.root.file.envCommands
	}
	all := slices.Clone(l.root.get(servicesKey).children)
	all = slices.DeleteFunc(all, func(n *node) bool { return n.file == f })
	for _, a := range l.project.AdHoc {
		all = append(all, adopt(services.get(a.Name), servicesKey, f))
	}
	l.root.get(servicesKey).children = all
}

// declared returns the services or the groups of the files.
func (l *loader) declared(section string) []*node {
	if l.root == nil {
		return nil
	}
	return l.root.get(section).entries()
}

func define(a config.AdHoc, exists func(service string) bool) adHocDefinition {
	d := adHocDefinition{Dir: foreign.Literal(a.Dir), Env: map[string]string{}}
	if len(a.Words) == 1 {
		d.Lifecycle.Start.Command = a.Words[0]
	} else {
		d.Lifecycle.Start.Argv = lists.Map(a.Words, func(word string) string { return literalButPorts(word, a) })
	}
	if a.Port != "" {
		d.Ports = []string{foreign.Literal(a.Port)}
	}
	if a.Port != "" && !strings.HasPrefix(a.Port, "auto") {
		d.Env["PORT"] = foreign.Literal(a.Port)
	}
	for _, v := range a.Env {
		d.Env[v.Name] = literalButPorts(v.Value, a)
	}
	d.DependsOn = lists.Map(lists.Filter(a.DependsOn, exists), foreign.Literal)
	return d
}

var dollarOrPort = sync.OnceValue(func() *regexp.Regexp {
	const name = `(?:PORT|` + config.PortVariablePrefix + `\w+)`
	return regexp.MustCompile(`\$(?:` + name + `\b|\{` + name + `\})?`)
})

// literalButPorts keeps a word as the user's shell has left it. Only the ports, which that shell cannot know, are filled in.
func literalButPorts(word string, a config.AdHoc) string {
	return dollarOrPort().ReplaceAllStringFunc(word, func(reference string) string {
		switch name := strings.Trim(reference, "${}"); {
		case name == "", name == "PORT" && a.Port == "":
			return foreign.Literal(reference)
		case name == "PORT" && !strings.HasPrefix(a.Port, "auto"):
			return foreign.Literal(a.Port)
		}
		return reference
	})
}

// ShellText reads words as an ad hoc service's are read: one is shell text, and in several only the ports are filled in.
func ShellText(words []string) string {
	if len(words) < 2 {
		return strings.Join(words, "")
	}
	quote := func(word string) string { return foreign.ShellWord(literalButPorts(word, config.AdHoc{Port: "auto"})) }
	return "exec " + strings.Join(lists.Map(words, quote), " ")
}

// keepShellText undoes what the rules of files have made of an ad hoc service's command.
func (l *loader) keepShellText() {
	for _, a := range l.project.AdHoc {
		if start := l.project.Service(a.Name).Lifecycle.Start; start != nil && len(a.Words) == 1 {
			start.Script = a.Words[0]
		}
	}
}
