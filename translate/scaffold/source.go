package scaffold

import (
	"cmp"
	"maps"
	"os"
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
	if info, _ := os.Stat(p.Source); info != nil && info.IsDir() || o.From == "" && p.Source == o.Directory {
		p.Source = load.RealPath(p.Source)
		home = p.Source
	} else if data, err = readSource(p.Source); err != nil {
		return nil, err
	}
	if load.RealPath(p.Source) == load.RealPath(p.Path) {
		return nil, refuse(InvalidArguments, "Choose another --output-file.", "the result would replace its own source, %s", p.Source)
	}
	variables, err := environ.Resolve(config.Environment{{File: filepath.Join(home, ".env"), Adjacent: true}}, o.Environ, nil)
	if err != nil {
		return nil, asInvalidSource(err)
	}
	lookup := environ.Inherit(variables).Lookup

	var root *yaml.Node
	if p.Source == home || filepath.Base(p.Source) == manifestName || isComposeFile(p.Source, data) {
		p.detector = detector{root: home, dirs: directories(home), environ: o.Environ}
		root, err = p.detect(&p.detector)
	} else {
		root, err = p.fromForeign(foreign.Input{Path: p.Source, Data: data, Inherited: func(string) []string { return o.Environ }, Evaluator: environ.NewEvaluator(nil)})
	}
	if err != nil {
		return nil, err
	}
	if home != filepath.Dir(p.Path) {
		p.relocate(root, home, lookup)
	}
	return root, nil
}

// isComposeFile tells Docker Compose's file from Process Compose's and from kranz's own.
func isComposeFile(path string, data []byte) bool {
	root, _ := yamlfile.Parse(path, data) // fromForeign has the error
	return yamlfile.Get(root, "services") != nil && yamlfile.Get(root, "processes") == nil && yamlfile.Get(root, "project") == nil
}

// detect works out the services of a directory, or of one of its files.
func (p *Proposal) detect(d *detector) (root *yaml.Node, err error) {
	d.findAddresses()
	switch {
	case p.Source == d.root:
		err = d.detectAll()
	case filepath.Base(p.Source) == manifestName:
		err = d.readApps([]string{d.root})
		d.findDatabases()
		for _, a := range d.apps {
			d.addPackageServer(a)
		}
	default:
		if err = d.addContainers(p.Source); err != nil {
			err = refuse(InvalidSource, "", "cannot use %s: %v", p.Source, err)
		}
	}
	if err != nil {
		return nil, err
	}
	d.finish()
	if root, err = d.tree(); err != nil {
		return nil, err
	}
	if len(root.Content) == 0 {
		nothing := config.Diagnostic{Message: p.Source + " has nothing that init knows: no Procfile, no scripts or tasks, no web framework or Go server, and no containers", Hint: "Name a first service with --service NAME --command CMD."}
		return nil, &config.Error{Code: MissingCommand, Faults: append([]config.Diagnostic{nothing}, d.notes...)}
	}
	return root, nil
}

// keepComposeProject names the runtime as Compose names its project, so that the main checkout keeps its volumes.
func (p *Proposal) keepComposeProject(root *yaml.Node) {
	name, dir := p.detector.composeName, filepath.Dir(p.detector.composeFile)
	switch {
	case name == "", name == strings.ReplaceAll(config.Slug(yamlfile.Get(root, "project").Value), ".", ""):
	case config.ValidRuntimeName(name) && (dir == filepath.Dir(p.Path) || name != strings.TrimPrefix(filepath.Base(dir), ".")):
		root.Content = slices.Insert(root.Content, 2, yamlfile.Text("runtime"), yamlfile.Map(yamlfile.Text("name"), yamlfile.Text(name)))
	default:
		// A name such as "docker" would be shared with every other repository that has such a directory.
		p.detector.note(p.detector.composeFile, 0, "To go on with those, set runtime.name to "+name+".",
			"the containers start with new volumes, and those of the Compose project %s stay as they are", name)
	}
}

func (p *Proposal) fromForeign(in foreign.Input) (*yaml.Node, error) {
	convert := foreign.Procfile
	parsed, err := yamlfile.Parse(in.Path, in.Data)
	switch processes := yamlfile.Get(parsed, "processes"); {
	case processes != nil && processes.Kind == yaml.MappingNode:
		convert = foreign.ProcessCompose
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
	return result.Root, nil
}

// relocate keeps commands in their directories, and with their .env, when the
// result is not written beside its source.
func (p *Proposal) relocate(root *yaml.Node, home string, lookup environ.Lookup) {
	dotenv := filepath.Join(home, ".env")
	owners := maps.Collect(yamlfile.Pairs(yamlfile.Get(root, "services")))
	for _, group := range yamlfile.Pairs(yamlfile.Get(root, "action_groups")) {
		maps.Insert(owners, yamlfile.Pairs(yamlfile.Get(group, "actions")))
	}
	way := foreign.Literal(relative(filepath.Dir(p.Path), home))
	hasDotenv := isFile(dotenv)
	for _, owner := range owners {
		dir := ensure(owner, "dir", yamlfile.Text("."))
		toDotenv := foreign.Literal(dotenv)
		if today, _, _ := environ.Expand(dir.Value, lookup); !filepath.IsAbs(today) && !strings.HasPrefix(today, "~") {
			toDotenv = foreign.Literal(relative(filepath.Join(home, today), dotenv))
			dir.Value = filepath.Join(way, dir.Value)
		}
		if hasDotenv && yamlfile.Get(owner, "is_dotenv_disabled") == nil {
			files := ensure(owner, "env_files", yamlfile.List())
			files.Content = slices.Insert(files.Content, 0, yamlfile.Text(toDotenv))
		}
	}
	if hasDotenv {
		p.detector.note(p.Source, 0, "Write the result beside its source to keep the old order.",
			"its .env is listed under env_files, where it wins over the inherited environment and defaults.env, and where dir and defaults.env cannot see it")
	}
}

// relative returns the way from one absolute path to another.
func relative(from, to string) string {
	way, _ := filepath.Rel(from, to) // it fails only for a relative path
	return way
}

func asInvalidSource(err error) error {
	return &config.Error{Code: InvalidSource, Faults: config.FaultsOf("", err)}
}
