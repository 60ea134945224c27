package config

import (
	"slices"
	"strconv"
	"time"
)

// AdHoc is a service that no file declares. `kranz run` adds it to a runtime, with which it ends at the latest.
type AdHoc struct {
	Name string `json:"name"`
	// Words are shell text if there is one, and otherwise a program and its arguments.
	Words []string `json:"words"`
	// Dir is absolute.
	Dir string `json:"dir"`
	// Port is as in a file's ports, or empty.
	Port      string   `json:"port,omitempty"`
	Env       []Var    `json:"env,omitempty"`
	DependsOn []string `json:"depends_on,omitempty"`
	// For is how long it was asked to last, and Until when that is over. Both are zero for no limit.
	For   time.Duration `json:"for,omitempty"`
	Until time.Time     `json:"until,omitzero"`
	// By is the client that started it.
	By string `json:"by"`
}

// SameCall reports whether two were asked for in the same words, by whomever and whenever.
func (a AdHoc) SameCall(b AdHoc) bool {
	return a.Name == b.Name && a.Dir == b.Dir && a.Port == b.Port && a.For == b.For &&
		slices.Equal(a.Words, b.Words) && slices.Equal(a.Env, b.Env) && slices.Equal(a.DependsOn, b.DependsOn)
}

// Expired reports whether its time is over.
func (a AdHoc) Expired(now time.Time) bool { return !a.Until.IsZero() && !now.Before(a.Until) }

// AdHocService returns how the service with this name was asked for, or nil if a file declares it.
func (p *Project) AdHocService(name string) *AdHoc {
	if i := slices.IndexFunc(p.AdHoc, func(a AdHoc) bool { return a.Name == name }); i >= 0 {
		return &p.AdHoc[i]
	}
	return nil
}

// WithoutAdHoc returns the project as it would load without one of its ad hoc
// services. It reads no file, so it also works while one is broken.
func (p *Project) WithoutAdHoc(name string) *Project {
	rest := *p
	rest.AdHoc = slices.DeleteFunc(slices.Clone(p.AdHoc), func(a AdHoc) bool { return a.Name == name })
	rest.Services = nil
	for _, s := range p.Services {
		if s.Name == name {
			rest.PortEnv = slices.DeleteFunc(slices.Clone(p.PortEnv), s.isOwnPortVariable)
			continue
		}
		s.DependsOn = slices.DeleteFunc(slices.Clone(s.DependsOn), func(d Dependency) bool { return d.Service == name })
		rest.Services = append(rest.Services, s)
	}
	if len(rest.AdHoc) == 0 && p.Format != NoFile {
		rest.Sources = slices.DeleteFunc(slices.Clone(p.Sources), func(s Source) bool { return s.Format == NoFile })
	}
	return &rest
}

func (s *Service) isOwnPortVariable(v Var) bool {
	return len(s.Ports) > 0 && v == Var{Name: PortVariable(s.Name, 0), Value: strconv.Itoa(s.Ports[0].Number)}
}
