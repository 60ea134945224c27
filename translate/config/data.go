package config

import (
	"cmp"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
)

// A service's data directory is DataRoot/DataFolder/NAME in the checkout, and DataVariable holds its path.
const (
	DataVariable = "KRANZ_DATA"
	DataRoot     = ".kranz"
	DataFolder   = "data"
)

// DataDir returns the data directory of a service. Any name gives one step of a path.
func DataDir(checkout, service string) string {
	name := url.PathEscape(service)
	if rest, hidden := strings.CutPrefix(name, "."); hidden {
		name = "%2E" + rest
	}
	return filepath.Join(checkout, DataRoot, DataFolder, name)
}

// RestartsFor reports whether a new value of a variable is a reason to restart the service.
func (s *Service) RestartsFor(variable string) bool {
	return !s.HoldsData || slices.Contains(s.NamedVariables, variable)
}

// Tracking is the inputs and outputs of a task, whose success then outlasts the runtime. Relative ones start at its Dir.
type Tracking struct {
	Inputs  []string `json:"inputs,omitempty"`
	Outputs []string `json:"outputs,omitempty"`
}

// OutputPaths returns the absolute paths of a task's outputs.
func (s *Service) OutputPaths() []string {
	if s.Tracking == nil {
		return nil
	}
	paths := slices.Clone(s.Tracking.Outputs)
	for i, path := range paths {
		paths[i] = Absolute(s.Context.Dir, path)
	}
	return paths
}

// RelativePath returns an absolute path as it is from the checkout, and any other as it is.
func RelativePath(checkout, path string) string {
	if relative, inside := strings.CutPrefix(path, checkout+"/"); inside {
		return relative
	}
	relative, _ := filepath.Rel(checkout, path)
	return cmp.Or(relative, path)
}
