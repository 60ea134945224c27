// Package load reads configuration files into a project.
package load

import "kranz/translate/config"

type Options struct {
	Directory      string
	Paths          []string
	Overrides      []string
	FollowSymlinks bool
	Inherited      func(ownerID string) []string
	AutoPort       func(serviceID string, index int) (int, error)
	Overlay        map[string][]byte
}

type Origin struct {
	Field  string `json:"field"`
	Source string `json:"source"`
}

func Load(Options) (*config.Project, error) { return nil, config.Invalid() }

func LoadWithProvenance(Options) (*config.Project, []Origin, error) {
	return nil, nil, config.Invalid()
}

func RootDirectory(o Options) (string, error) { return o.Directory, nil }
