package plan

import (
	"slices"
	"strings"

	"kranz/translate/config"
	"kranz/units/fault"
	"kranz/units/lists"
)

// Select returns the services that selectors name, in file order; all of them for no selector.
func (snap *Snapshot) Select(selectors []string) ([]*Service, error) {
	if len(selectors) == 0 {
		return snap.Services, nil
	}
	var chosen []*Service
	for _, selector := range selectors {
		matches, _, err := snap.Match(selector)
		if err != nil {
			return nil, err
		}
		if len(matches) == 0 {
			return nil, snap.SelectorNotFound(selector, nil)
		}
		chosen = append(chosen, matches...)
	}
	return snap.union(chosen), nil
}

// union returns the services that are in any of the lists, in file order.
func (snap *Snapshot) union(lists ...[]*Service) []*Service {
	return Filter(snap.Services, setOf(lists...).has)
}

// Match tries a selector as a name, a stable id or alias, an original name and a tag, in that order.
func (snap *Snapshot) Match(selector string) (matches []*Service, byTag bool, err error) {
	if s := snap.byName[selector]; s != nil {
		return []*Service{s}, false, nil
	}
	if selector == "" {
		return nil, false, nil
	}
	matches = Filter(snap.Services, func(s *Service) bool { return s.Configured.ID == selector || s.Configured.Alias == selector })
	if len(matches) == 0 {
		matches = Filter(snap.Services, func(s *Service) bool { return s.Configured.OriginalName == selector })
	}
	if names := Names(matches); len(names) > 1 {
		return nil, false, fault.New(fault.SelectorAmbiguous, "%q could be any of %s", selector, strings.Join(names, ", ")).
			WithHint("Use the full name, such as %q.", names[0]).With(fault.Facts{Selector: selector, Choices: names})
	}
	if len(matches) == 1 {
		return matches, false, nil
	}
	return Filter(snap.Services, func(s *Service) bool {
		return slices.ContainsFunc(s.Configured.Tags, func(tag string) bool { return strings.EqualFold(tag, selector) })
	}), true, nil
}

// One returns the single service that a name stands for.
func (snap *Snapshot) One(name string) (*Service, error) {
	matches, byTag, err := snap.Match(name)
	if err != nil {
		return nil, err
	}
	if byTag || len(matches) == 0 {
		return nil, fault.New(fault.ServiceNotFound, "there is no service %q", name).
			WithSuggestion(name, Names(snap.Services), "%v lists them.", fault.Try(fault.Services))
	}
	return matches[0], nil
}

// SelectorNotFound returns the error for a selector that matches no service, no tag and none of the others.
func (snap *Snapshot) SelectorNotFound(selector string, others []string) *fault.Error {
	known := append(Names(snap.Services), others...)
	for _, s := range snap.Services {
		known = append(known, s.Configured.Tags...)
	}
	return fault.New(fault.SelectorNotFound, "no service or tag matches %q", selector).
		WithSuggestion(selector, known, "%v lists the services and their tags.", fault.Try(fault.Services)).With(fault.Facts{Selector: selector})
}

// Action resolves OWNER/ACTION. The owner may go by its name before qualification, or be left out.
func (snap *Snapshot) Action(id string) (*config.Action, error) {
	if a := snap.Project.Action(id); a != nil {
		return a, nil
	}
	matches := lists.Filter(snap.ActionIDs(), func(full string) bool { return strings.HasSuffix(full, "/"+id) })
	switch len(matches) {
	case 0:
		return nil, fault.New(fault.ActionNotFound, "there is no action %q", id).
			WithSuggestion(id, snap.ActionIDs(), "%v lists them, as OWNER/ACTION.", fault.Try(fault.Actions))
	case 1:
		return snap.Project.Action(matches[0]), nil
	}
	return nil, fault.New(fault.AmbiguousAction, "%q could be any of %s", id, fault.List(matches)).
		WithHint("Use the full id, such as %q.", matches[0]).With(fault.Facts{Choices: matches})
}

// ActionIDs returns the id of every action.
func (snap *Snapshot) ActionIDs() []string {
	return lists.Map(snap.Project.Actions(), (*config.Action).ID)
}

// Tags returns the names of the services that have each tag. Tags that differ
// only in case are one, under the first spelling.
func Tags(project *config.Project) map[string][]string {
	tags, spelling := map[string][]string{}, map[string]string{}
	for _, s := range project.Services {
		for _, tag := range s.Tags {
			folded := strings.ToLower(tag)
			if spelling[folded] == "" {
				spelling[folded] = tag
			}
			if names := tags[spelling[folded]]; !slices.Contains(names, s.Name) {
				tags[spelling[folded]] = append(names, s.Name)
			}
		}
	}
	return tags
}
