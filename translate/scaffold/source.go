package scaffold

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"kranz/translate/config"
	"kranz/translate/environ"
	"kranz/translate/foreign"
	"kranz/translate/load"
	"kranz/translate/yamlfile"
)

// convert finds the source and returns it as a native tree that is right for p.Path.
func (p *Proposal) convert(o Options) (*yaml.Node, error) {
	p.Source = o.path(o.From)
	if o.From == "" {
		p.Source = cmp.Or(firstFile(o.Directory, "process-compose.yaml", "process-compose.yml"), o.Directory)
	}
	home := filepath.Dir(p.Source)
	var data []byte
	var err error
	if isDirectory(p.Source) || o.From == "" && p.Source == o.Directory {
		p.Source = load.RealPath(p.Source)
		home = p.Source
	} else {
		data, err = readSource(p.Source)
	}
	if err != nil {
		return nil, err
	}
	if load.RealPath(p.Source) == load.RealPath(p.Path) {
		return nil, refuse(InvalidArguments, "Choose another --output-file.", "the result would replace its own source, %s", p.Source)
	}
	lookup, err := lookupIn(home, o.Environ)
	if err != nil {
		return nil, err
	}

	var root *yaml.Node
	p.detected = p.Source == home || isManifest(p.Source) || isComposeFile(p.Source, data)
	if p.detected {
		root, err = p.detect(&detector{root: home, environ: o.Environ, taken: map[string]bool{}})
	} else {
		root, err = p.fromForeign(foreign.Input{Path: p.Source, Data: data, Inherited: func(string) []string { return o.Environ }, Evaluator: environ.NewEvaluator(nil)}, lookup)
	}
	if err != nil {
		return nil, err
	}
	if home != filepath.Dir(p.Path) {
		p.relocate(root, home, lookup)
	}
	return root, nil
}

// lookupIn returns the inherited variables, and below them those of the .env in dir.
func lookupIn(dir string, inherited []string) (environ.Lookup, error) {
	variables, err := environ.Resolve(config.Environment{{File: filepath.Join(dir, ".env"), Adjacent: true}}, inherited, nil)
	if err != nil {
		return nil, asInvalidSource(err)
	}
	return environ.Inherit(variables).Lookup, nil
}

// isComposeFile tells Docker Compose's file from Process Compose's and from kranz's own.
func isComposeFile(path string, data []byte) bool {
	root, _ := yamlfile.Parse(path, data) // fromForeign has the error
	return get(root, "services") != nil && get(root, "processes") == nil && get(root, "project") == nil
}

// detect works out the services of a directory, or of one of its files.
func (p *Proposal) detect(d *detector) (*yaml.Node, error) {
	var err error
	lacks := "has no application that init knows: no Procfile, package.json with scripts, Django, Rails, Laravel, air, task for development or Compose file"
	switch {
	case p.Source == d.root:
		err = d.detectAll()
	case isManifest(p.Source):
		lacks = "has no scripts"
		err = d.detectPackage()
	default:
		lacks = "has no services"
		if err := d.addContainers(p.Source); err != nil {
			return nil, refuse(InvalidSource, "", "cannot use %s: %v", p.Source, err)
		}
	}
	if err != nil {
		return nil, err
	}
	root, err := d.tree()
	if err != nil {
		return nil, err
	}
	if len(root.Content) == 0 {
		nothing := config.Diagnostic{Message: p.Source + " " + lacks, Hint: "Name a first service with --service NAME --command CMD."}
		return nil, &config.Error{Code: MissingCommand, Faults: append([]config.Diagnostic{nothing}, d.notes...)}
	}
	p.Diagnostics = append(p.Diagnostics, d.notes...)
	p.composeProject = d.composeProject
	p.services = d.services
	return root, nil
}

// keepComposeProject names the runtime as Compose names its project, so that the main checkout keeps its volumes.
func (p *Proposal) keepComposeProject(root *yaml.Node) {
	name, dir := p.composeProject.name, filepath.Dir(p.composeProject.file)
	switch {
	case name == "", name == strings.ReplaceAll(config.Slug(get(root, "project").Value), ".", ""):
	case config.ValidRuntimeName(name) && (dir == filepath.Dir(p.Path) || name != strings.TrimPrefix(filepath.Base(dir), ".")):
		root.Content = slices.Insert(root.Content, 2, text("runtime"), mapping(text("name"), text(name)))
	default:
		// A name such as "docker" would be shared with every other repository that has such a directory.
		p.note(p.composeProject.file, "the containers start with new volumes, and those of the Compose project "+name+" stay as they are",
			"To go on with those, set runtime.name to "+name+".")
	}
}

func (p *Proposal) fromForeign(in foreign.Input, lookup environ.Lookup) (*yaml.Node, error) {
	convert, isProcfile := foreign.Procfile, true
	parsed, err := yamlfile.Parse(in.Path, in.Data)
	switch processes := get(parsed, "processes"); {
	case processes != nil && processes.Kind == yaml.MappingNode:
		convert, isProcfile = foreign.ProcessCompose, false
	case slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(in.Path)):
		if err != nil {
			return nil, asInvalidSource(err)
		}
		return nil, refuse(InvalidSource, "", `%s has no "processes", so it is not a Process Compose file`, in.Path)
	}
	result, err := convert(in)
	if err != nil {
		return nil, asInvalidSource(err)
	}
	p.Diagnostics = append(p.Diagnostics, result.Diagnostics...)
	if port, _ := lookup("PORT"); port != "" && isProcfile && len(values(get(result.Root, "services"))) > 1 {
		p.note(p.Source, "only the first service follows PORT; the others keep the numbers that they have today", "Use ports: [auto] to have kranz choose them.")
	}
	return result.Root, nil
}

// relocate keeps commands in their directories, and with their .env, when the
// result is not written beside its source.
func (p *Proposal) relocate(root *yaml.Node, home string, lookup environ.Lookup) {
	dotenv := filepath.Join(home, ".env")
	owners := values(get(root, "services"))
	for _, group := range values(get(root, "action_groups")) {
		owners = append(owners, values(get(group, "actions"))...)
	}
	way := foreign.Literal(relative(filepath.Dir(p.Path), home))
	hasDotenv := isFile(dotenv)
	for _, owner := range owners {
		dir := get(owner, "dir")
		if dir == nil {
			dir = set(owner, "dir", text("."))
		}
		toDotenv := foreign.Literal(dotenv)
		if today, _, _ := environ.Expand(dir.Value, lookup); !filepath.IsAbs(today) && !strings.HasPrefix(today, "~") {
			toDotenv = foreign.Literal(relative(filepath.Join(home, today), dotenv))
			dir.Value = filepath.Join(way, dir.Value)
		}
		if hasDotenv && get(owner, "is_dotenv_disabled") == nil {
			files := get(owner, "env_files")
			if files == nil {
				files = set(owner, "env_files", &yaml.Node{Kind: yaml.SequenceNode})
			}
			files.Content = slices.Insert(files.Content, 0, text(toDotenv))
		}
	}
	if hasDotenv {
		p.note(p.Source, "its .env is listed under env_files, where it wins over the inherited environment and defaults.env, and where dir and defaults.env cannot see it",
			"Write the result beside its source to keep the old order.")
	}
}

func (p *Proposal) note(file, message, hint string) {
	p.Diagnostics = append(p.Diagnostics, config.Diagnostic{Position: config.Position{File: file}, Code: foreign.Differs, Message: message, Hint: hint})
}

// relative returns the way from one absolute path to another.
func relative(from, to string) string {
	way, _ := filepath.Rel(from, to) // it fails only for a relative path
	return way
}

func asInvalidSource(err error) error {
	if invalid, ok := errors.AsType[*config.Error](err); ok {
		return &config.Error{Code: InvalidSource, Faults: invalid.Faults}
	}
	return refuse(InvalidSource, "", "%v", err)
}
