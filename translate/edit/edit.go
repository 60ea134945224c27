// Package edit changes one entry of a native configuration file and leaves
// every other byte as it was. Each edit is a splice, which is parsed again and
// kept only if the rest of the file means what it did. The functions do no I/O
// and do not validate a definition's fields; path only labels errors.
package edit

import (
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"

	"kranz/translate"
	"kranz/translate/config"
	"kranz/translate/foreign"
	"kranz/translate/yamlfile"
)

// Errors are wrapped with the subject and the reason. A file or a definition
// that does not parse gives a *config.Error instead.
var (
	ErrExists   = errors.New("already exists")
	ErrNotFound = errors.New("not found")
	ErrUnsafe   = errors.New("cannot be edited safely")
)

// addedMark tells a services key that Create added, and that Delete may
// therefore take away again, from one that the user wrote.
const addedMark = "# added by kranz"

// New returns a file with no services yet.
func New(project string) []byte {
	title := strings.ToValidUTF8(foreign.Literal(project), "\uFFFD")
	return []byte(layout{indent: 2, quoted: true}.render(single("project", yamlfile.Text(title))) + "\nservices:\n")
}

// Revision identifies a file's contents.
func Revision(data []byte) string { return translate.Digest(string(data)) }

// Get returns a service as a JSON object in file order, with aliases resolved,
// references unexpanded and secret literals masked.
func Get(path string, data []byte, service string) (json.RawMessage, error) {
	root, err := yamlfile.Parse(path, data)
	if err != nil {
		return nil, err
	}
	definition := yamlfile.Get(root, "services", service)
	if definition == nil {
		return nil, notFound(path, service)
	}
	return yamlfile.AppendJSON(nil, masked(definition, nil), literal), nil
}

// Create adds a service, given as JSON or YAML, after the last one.
func Create(path string, data []byte, service string, definition []byte) ([]byte, error) {
	if service == "" || !utf8.ValidString(service) {
		return nil, config.Invalid(config.Diagnostic{Message: "a service needs a name that is UTF-8 text"})
	}
	d, err := open(path, data)
	if err != nil {
		return nil, err
	}
	if yamlfile.Get(d.meaning, "services", service) != nil {
		return nil, fmt.Errorf("service %q %w in %s", service, ErrExists, path)
	}
	wanted, err := parseDefinition(definition, yamlfile.Map())
	if err != nil {
		return nil, err
	}
	return d.try(d.serviceIs(service, wanted), func(l layout) [][]splice {
		return d.extend(l, "services", single(service, wanted), addedMark)
	})
}

// Update replaces a service's definition. The marker [redacted] keeps what is
// stored, and fields and items that do not change keep their bytes.
func Update(path string, data []byte, service string, definition []byte) ([]byte, error) {
	d, services, i, err := openService(path, data, service)
	if err != nil {
		return nil, err
	}
	stored := yamlfile.Get(d.meaning, "services", service)
	wanted, err := parseDefinition(definition, stored)
	if err != nil {
		return nil, err
	}
	return d.try(d.serviceIs(service, wanted), func(l layout) [][]splice {
		plans := [][]splice{
			patcher{d, l, false}.patch(services, i, stored, wanted),
			patcher{d, l, true}.patch(services, i, stored, wanted),
		}
		if !slices.ContainsFunc(services.inside(i).node.Content, hasComment) {
			plans = append(plans, []splice{d.replace(l, services, i, wanted)})
		}
		return plans
	})
}

// Delete removes a service. Comments above it stay.
func Delete(path string, data []byte, service string) ([]byte, error) {
	d, services, i, err := openService(path, data, service)
	if err != nil {
		return nil, err
	}
	top := d.top()
	header := top.find("services")
	removal := d.remove(services, i)
	if whole := d.remove(top, header); !services.isFlow() && services.count() == 1 &&
		strings.TrimSpace(string(d.data[whole.from:removal.from])) == "services: "+addedMark && whole.to == removal.to {
		removal = whole
	}
	return d.try(d.serviceIs(service, nil), func(layout) [][]splice { return [][]splice{{removal}} })
}

// AddInclude adds an include by path. The path is taken literally.
func AddInclude(path string, data []byte, include string) ([]byte, error) {
	if include == "" || !utf8.ValidString(include) {
		return nil, config.Invalid(config.Diagnostic{Message: "an include needs a path that is UTF-8 text"})
	}
	d, err := open(path, data)
	if err != nil {
		return nil, err
	}
	include = foreign.Literal(include)
	var items []*yaml.Node
	if list := yamlfile.Get(d.meaning, "include"); list != nil {
		items = list.Content
	}
	for _, item := range items {
		if other := yamlfile.Get(item, "path"); other != nil && filepath.Clean(other.Value) == filepath.Clean(include) {
			return nil, fmt.Errorf("include %q %w in %s", include, ErrExists, path)
		}
	}
	added := single("path", yamlfile.Text(include))
	wanted := yamlfile.List(append(slices.Clone(items), added)...)
	check := func(after *yaml.Node) bool {
		return equal(yamlfile.Get(after, "include"), wanted) && equal(without(after, "include"), without(d.meaning, "include"))
	}
	return d.try(check, func(l layout) [][]splice { return d.extend(l, "include", yamlfile.List(added), "") })
}

func notFound(path, service string) error {
	return fmt.Errorf("service %q %w in %s", service, ErrNotFound, path)
}

// openService finds the place where a service is written.
func openService(path string, data []byte, service string) (d *document, services collection, index int, err error) {
	if d, err = open(path, data); err != nil {
		return nil, services, 0, err
	}
	if yamlfile.Get(d.meaning, "services", service) == nil {
		return nil, services, 0, notFound(path, service)
	}
	if header := d.top().find("services"); header >= 0 {
		services = d.top().inside(header)
		if index = services.find(service); index >= 0 {
			return d, services, index, nil
		}
	}
	return nil, services, 0, d.unsafe(fmt.Sprintf("service %q comes from a YAML alias or merge key", service))
}

// serviceIs returns the check that a tree is the document's but for this one
// service. A nil definition means that it is gone.
func (d *document) serviceIs(service string, definition *yaml.Node) func(*yaml.Node) bool {
	return func(after *yaml.Node) bool {
		was, is := yamlfile.Get(d.meaning, "services"), yamlfile.Get(after, "services")
		// A field that overrides a merged one need not land where the definition has it.
		return same(yamlfile.Get(is, service), definition) &&
			equal(without(is, service), without(was, service)) &&
			equal(without(after, "services"), without(d.meaning, "services"))
	}
}
