package units

import (
	"slices"
	"strings"

	"kranz/translate/config"
	"kranz/units/live"
)

// choose returns the services that selectors name, in file order; all of them for no selector.
func (sc *scene) choose(selectors []string) ([]*service, error) {
	if len(selectors) == 0 {
		return sc.services, nil
	}
	chosen := map[*service]bool{}
	for _, selector := range selectors {
		matches, _, err := sc.match(selector)
		if err != nil {
			return nil, err
		}
		if len(matches) == 0 {
			return nil, sc.selectorNotFound(selector, nil)
		}
		for _, s := range matches {
			chosen[s] = true
		}
	}
	return filter(sc.services, func(s *service) bool { return chosen[s] }), nil
}

// match tries a selector as a name, a stable id, an original name and a tag, in that order.
func (sc *scene) match(selector string) (matches []*service, byTag bool, err error) {
	if s := sc.byName[selector]; s != nil {
		return []*service{s}, false, nil
	}
	if selector == "" {
		return nil, false, nil
	}
	if matches = filter(sc.services, func(s *service) bool { return s.def.ID == selector }); len(matches) > 0 {
		return matches, false, nil
	}
	matches = filter(sc.services, func(s *service) bool { return s.def.OriginalName == selector })
	if names := namesOf(matches); len(names) > 1 {
		return nil, false, Errorf("selector_ambiguous", "%q could be any of %s", selector, strings.Join(names, ", ")).
			WithHint("Use the full name, such as %q.", names[0]).With(Details{Selector: selector, Choices: names})
	} else if len(names) == 1 {
		return matches, false, nil
	}
	return filter(sc.services, func(s *service) bool {
		return slices.ContainsFunc(s.def.Tags, func(tag string) bool { return strings.EqualFold(tag, selector) })
	}), true, nil
}

// one returns the single service that a name stands for.
func (sc *scene) one(name string) (*service, error) {
	matches, byTag, err := sc.match(name)
	if err != nil {
		return nil, err
	}
	if byTag || len(matches) == 0 {
		return nil, Errorf("service_not_found", "there is no service %q", name).
			WithHint("%s", suggestion(name, namesOf(sc.services), "`kranz services` lists them."))
	}
	return matches[0], nil
}

func (sc *scene) selectorNotFound(selector string, others []string) *Error {
	known := append(namesOf(sc.services), others...)
	for _, s := range sc.services {
		known = append(known, s.def.Tags...)
	}
	details := Details{Selector: selector, AvailableIn: sc.elsewhere(selector)}
	hint := "`kranz services` and `kranz tags` list what there is."
	if len(details.AvailableIn) > 0 {
		hint = "Runtime " + details.AvailableIn[0].Runtime + " has it: add -p " + details.AvailableIn[0].Runtime + "."
	}
	return Errorf("selector_not_found", "no service or tag matches %q", selector).
		WithHint("%s", suggestion(selector, known, hint)).With(details)
}

// elsewhere returns the other runtimes in which a selector matches.
func (sc *scene) elsewhere(selector string) []Availability {
	var found []Availability
	for _, rt := range listedRuntimes() {
		cfg, err := rt.Config()
		if err != nil || rt.Directory == sc.cfg.Project.Directory {
			continue
		}
		switch matches, byTag, _ := newScene(rt, cfg, map[string]*live.Record{}).match(selector); {
		case len(matches) == 0:
		case byTag:
			found = append(found, Availability{Runtime: rt.Name, ID: rt.ID, Kind: "tag", Tag: selector})
		default:
			found = append(found, Availability{Runtime: rt.Name, ID: rt.ID, Kind: "service", Service: matches[0].name()})
		}
	}
	return found
}

// suggestion asks whether a near name was meant, or else says otherwise.
func suggestion(name string, known []string, otherwise string) string {
	if question := config.Suggest(name, known); question != "" {
		return question
	}
	return otherwise
}
