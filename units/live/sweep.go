package live

import (
	"errors"
	"maps"
	"os"
	"slices"
	"strings"

	"kranz/translate"
)

// Sweeper removes what a runtime's configuration has left unused: the directories of targets that it no
// longer has, and the environments that nothing inherits, with what their env_command has set.
type Sweeper struct {
	// Due says that there may be some.
	Due bool
	// unused are the paths that the last sweep found. Only the next removes them, since
	// a client that takes no lock may just have read the configuration that names them.
	unused []string
}

// Sweep returns the keys of the targets that it has removed. It does nothing while the runtime's lock is held.
func (s *Sweeper) Sweep(rt *Runtime) (removed []string, err error) {
	if !s.Due {
		return nil, nil
	}
	unlock, ok := rt.TryLock()
	if !ok {
		return nil, nil
	}
	defer unlock()
	cfg, err := rt.Config()
	if err != nil {
		return nil, err
	}
	earlier := s.unused
	s.unused = nil
	remove := func(path string) bool {
		if !slices.Contains(earlier, path) {
			s.unused = append(s.unused, path)
			return false
		}
		err = errors.Join(err, os.RemoveAll(path))
		return true
	}

	former := rt.formerTargets(cfg)
	for _, key := range former {
		if rt.isOver(key) && remove(rt.TargetPath(key)) {
			removed = append(removed, key)
			err = errors.Join(err, os.RemoveAll(rt.Path("evidence", key)))
		}
	}
	unused := rt.unusedEnvirons(cfg)
	for _, output := range names(rt.Path("outputs")) {
		if environ, _, _ := strings.Cut(output, "-"); slices.Contains(unused, environ) {
			remove(rt.Path("outputs", output))
		}
	}
	for _, id := range unused {
		remove(rt.Path("environ", id))
	}
	s.Due = len(former) > 0 || len(s.unused) > 0 || err != nil
	return removed, err
}

// formerTargets returns the keys that have a directory and are not in the configuration.
func (rt *Runtime) formerTargets(cfg *Config) []string {
	configured := map[string]bool{}
	for _, s := range cfg.Project.Services {
		configured[translate.ServiceKey(s.Name)] = true
	}
	for _, a := range cfg.Project.Actions() {
		configured[translate.ActionKey(a.ID())] = true
	}
	return slices.DeleteFunc(rt.Keys(), func(key string) bool { return configured[key] })
}

// isOver reports whether a target neither runs nor will, and has no output on its way.
func (rt *Runtime) isOver(key string) bool {
	r := rt.Record(key)
	sending := slices.ContainsFunc(rt.Streams(), func(name string) bool { return strings.HasPrefix(name, key+".") })
	return !r.Active() && !r.RestartDue() && !r.OnDemandOpen && !sending
}

func (rt *Runtime) unusedEnvirons(cfg *Config) []string {
	used := append(slices.Collect(maps.Values(cfg.Recaptured)), cfg.Environ)
	unused := slices.DeleteFunc(names(rt.Path("environ")), func(id string) bool { return slices.Contains(used, id) })
	for _, key := range rt.Keys() {
		if len(unused) == 0 {
			break
		}
		if spec, err := rt.Spec(key); err == nil {
			unused = slices.DeleteFunc(unused, func(id string) bool { return id == spec.Environ })
		}
	}
	return unused
}
