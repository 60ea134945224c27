// Package scaffold is the logic of `kranz init`: it proposes a first kranz.yaml
// from what a directory already holds, and writes it. It runs none of the
// directory's code, and only asks Compose what a Compose file means.
package scaffold

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"

	"kranz/translate/config"
	"kranz/translate/edit"
	"kranz/translate/foreign"
	"kranz/translate/load"
	"kranz/translate/yamlfile"
)

// The codes of this package's *config.Error values, besides config.InvalidConfig.
const (
	FileExists       = "file_exists"
	SourceNotFound   = "source_not_found"
	InvalidSource    = "invalid_source"
	MissingCommand   = "missing_command"
	InvalidArguments = "invalid_arguments"
)

// Options are the arguments of `kranz init`. All are optional.
type Options struct {
	// Directory is the project's, and the base for From and OutputFile.
	Directory string
	// From is a Procfile, a Process Compose or Docker Compose file, a package.json, or a directory to look through.
	From string
	// Name is the project's title.
	Name string
	// Service and Command describe one service, in place of a source.
	Service, Command string
	OutputFile       string
	// Environ is the caller's environment.
	Environ []string
}

// Proposal is a file that loads, and has not been written yet.
type Proposal struct {
	// Path is absolute.
	Path    string
	Content []byte
	// Project is Content, loaded.
	Project *config.Project
	// Source is the absolute path of the file or directory that it was derived from, or "" for a Command.
	Source      string
	Diagnostics []config.Diagnostic

	// detector has the notes and what was found. It has no root if Source is something that kranz could load itself.
	detector detector
}

// Propose works out a configuration. Its error is a *config.Error.
func Propose(o Options) (Proposal, error) {
	if err := o.check(); err != nil {
		return Proposal{}, err
	}
	o.Directory = load.RealPath(o.Directory)
	p := Proposal{Path: o.path(cmp.Or(o.OutputFile, "kranz.yaml"))}

	var root *yaml.Node
	var err error
	if o.Command != "" {
		only := yamlfile.Map(yamlfile.Text("command"), yamlfile.Text(foreign.Script(o.Command)))
		root = yamlfile.Map(yamlfile.Text("services"), yamlfile.Map(yamlfile.Text(cmp.Or(o.Service, "app")), only))
	} else if root, err = p.convert(o); err != nil {
		return Proposal{}, err
	}
	p.entitle(root, o)
	p.keepComposeProject(root)
	if p.Content, err = edit.Encode(root); err != nil {
		return Proposal{}, refuse(config.InvalidConfig, "", "%v", err)
	}
	p.Content = spaced(p.Content, p.detector.services)

	if p.Project, err = o.load(p.Path, map[string][]byte{load.RealPath(p.Path): p.Content}); err != nil {
		// A fault is more use at its place in the source than in a file that does not exist.
		if p.Source != "" && p.detector.root == "" {
			if _, sourceErr := o.load(p.Source, nil); sourceErr != nil {
				err = asInvalidSource(sourceErr)
			}
		}
		return Proposal{}, err
	}
	p.Diagnostics = slices.Concat(p.Diagnostics, p.detector.notes, p.Project.Diagnostics)
	return p, nil
}

func (o Options) check() error {
	switch {
	case !utf8.ValidString(o.Name + " " + o.Service + " " + o.Command):
		return refuse(InvalidArguments, "", "--name, --service and --command must be UTF-8 text")
	case o.From != "" && o.Service+o.Command != "":
		return refuse(InvalidArguments, "Convert first, then add to the result with `kranz services create`.", "--from cannot go with --service or --command")
	case o.Service+o.Command != "" && strings.TrimSpace(o.Command) == "":
		return refuse(MissingCommand, "Give it with --command.", "the service has no command")
	}
	return nil
}

// path makes a name absolute, with a real directory.
func (o Options) path(name string) string {
	if !filepath.IsAbs(name) {
		name = filepath.Join(o.Directory, name)
	}
	return filepath.Join(load.RealPath(filepath.Dir(name)), filepath.Base(name))
}

func (o Options) load(path string, overlay map[string][]byte) (*config.Project, error) {
	return load.Load(load.Options{
		Directory: o.Directory, Paths: []string{path}, Overlay: overlay,
		Inherited: func(string) []string { return o.Environ },
	})
}

// entitle puts the project's title first. A title that the source gives beats the directory's name.
func (p *Proposal) entitle(root *yaml.Node, o Options) {
	title := yamlfile.Get(root, "project")
	if title == nil {
		title = yamlfile.Text("")
		root.Content = append([]*yaml.Node{yamlfile.Text("project"), title}, root.Content...)
	}
	if o.Name != "" || title.Value == "" || title.Value == foreign.Literal(filepath.Base(filepath.Dir(p.Source))) {
		title.Value = foreign.Literal(cmp.Or(o.Name, strings.ToValidUTF8(filepath.Base(o.Directory), "-")))
	}
}

// spaced puts a blank line before each section, and between services or groups.
// It says above each detected service why it is disabled, since the encoder keeps no comments.
func spaced(content []byte, services []*service) []byte {
	var out []byte
	section, first := "", false
	for line := range bytes.Lines(content) {
		switch indent := len(line) - len(bytes.TrimLeft(line, " ")); {
		case indent == 0 && bytes.HasSuffix(line, []byte(":\n")):
			section, first = string(line), true
			out = append(out, '\n')
		case indent == 2 && line[indent] != ':' && (section == "services:\n" || section == "action_groups:\n"):
			if !first {
				out = append(out, '\n')
			}
			first = false
			if len(services) > 0 {
				if services[0].Disabled {
					out = append(out, "  # Disabled: "+services[0].reason+".\n"...)
				}
				services = services[1:]
			}
		}
		out = append(out, line...)
	}
	return out
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir()
}

// ensure returns the value of a map's key, which it first adds with this value if it is missing.
func ensure(m *yaml.Node, key string, value *yaml.Node) *yaml.Node {
	if yamlfile.Get(m, key) == nil {
		m.Content = append(m.Content, yamlfile.Text(key), value)
	}
	return yamlfile.Get(m, key)
}

func refuse(code, hint, format string, args ...any) error {
	return &config.Error{Code: code, Faults: []config.Diagnostic{{Message: fmt.Sprintf(format, args...), Hint: hint}}}
}
