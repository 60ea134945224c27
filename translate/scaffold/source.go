package scaffold

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"kranz/translate/config"
	"kranz/translate/environ"
	"kranz/translate/foreign"
	"kranz/translate/yamlfile"
)

// findSource returns From, or else the best source in the directory.
func (o Options) findSource() (string, error) {
	if o.From != "" {
		return o.path(o.From), nil
	}
	for _, name := range []string{"process-compose.yaml", "process-compose.yml", "Procfile.dev", "Procfile", manifestName} {
		if path := o.path(name); isFile(path) {
			return path, nil
		}
	}
	return "", refuse(MissingCommand, "Name a first service with --service NAME --command CMD.",
		"%s has no Procfile, process-compose.yaml or package.json to start from", o.Directory)
}

// convert finds the source and returns it as a native tree that is right for p.Path.
func (p *Proposal) convert(o Options) (root *yaml.Node, err error) {
	if p.Source, err = o.findSource(); err != nil {
		return nil, err
	}
	data, err := environ.ReadFile(p.Source)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, refuse(SourceNotFound, "", "%s does not exist", p.Source)
	case err != nil:
		return nil, refuse(InvalidSource, "", "cannot read %s: %s", p.Source, environ.Cause(err))
	case resolveLinks(p.Source) == resolveLinks(p.Path):
		return nil, refuse(InvalidArguments, "Choose another --output-file.", "the result would replace its own source, %s", p.Source)
	}
	dotenv := filepath.Join(filepath.Dir(p.Source), ".env")
	variables, err := environ.Resolve(config.Environment{{File: dotenv, Adjacent: true}}, o.Environ, nil)
	if err != nil {
		return nil, asInvalidSource(err)
	}
	in := foreign.Input{Path: p.Source, Data: data, Env: environ.Inherit(variables).Lookup, Read: environ.ReadFile}

	if isManifest(p.Source) {
		root, err = fromManifest(p.Source, data)
	} else {
		root, err = p.fromForeign(in)
	}
	if err != nil {
		return nil, err
	}
	if filepath.Dir(p.Source) != filepath.Dir(p.Path) {
		p.relocate(root, dotenv, in.Env)
	}
	return root, nil
}

func (p *Proposal) fromForeign(in foreign.Input) (*yaml.Node, error) {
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
	if port, _ := in.Env("PORT"); port != "" && isProcfile && len(values(get(result.Root, "services"))) > 1 {
		p.note("only the first service follows PORT; the others keep the numbers that they have today", "Use ports: [auto] to have kranz choose them.")
	}
	return result.Root, nil
}

// relocate keeps commands in their directories, and with their .env, when the
// result is not written beside its source.
func (p *Proposal) relocate(root *yaml.Node, dotenv string, lookup environ.Lookup) {
	home := filepath.Dir(p.Source)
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
		p.note("its .env is listed under env_files, where it wins over the inherited environment and defaults.env, and where dir and defaults.env cannot see it",
			"Write the result beside its source to keep the old order.")
	}
}

func (p *Proposal) note(message, hint string) {
	p.Diagnostics = append(p.Diagnostics, config.Diagnostic{Position: config.Position{File: p.Source}, Code: foreign.Differs, Message: message, Hint: hint})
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
