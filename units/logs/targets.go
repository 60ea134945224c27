package logs

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"kranz/translate"
	"kranz/translate/config"
	"kranz/units/fault"
	"kranz/units/lists"
	"kranz/units/plan"
	"kranz/units/record"
)

// logTargets resolves log selectors: services first, then actions, groups, and what only history knows.
func (r *Reader) logTargets(selectors []string, withActions bool) ([]record.Target, error) {
	var targets []record.Target
	addActions := func(actions []config.Action) {
		for i := range actions {
			if withActions {
				targets = append(targets, record.ActionTarget(&actions[i]))
			}
		}
	}
	addServices := func(services []*plan.Service) {
		for _, s := range services {
			targets = append(targets, s.Record.Target)
			addActions(s.Configured.Actions)
		}
	}
	project := r.Project
	if len(selectors) == 0 {
		addServices(r.Services)
		for _, g := range project.Groups {
			addActions(g.Actions)
		}
	}
	for _, selector := range selectors {
		services, byTag, err := r.Match(selector)
		if err != nil {
			return nil, err
		}
		group := slices.IndexFunc(project.Groups, func(g config.Group) bool { return g.Name == selector })
		action, _ := r.Action(selector)
		if action != nil && action.Name == selector && (len(services) > 0 || group >= 0) {
			action = nil // a tag or a group comes before an action's bare name
		}
		switch {
		case len(services) > 0 && (!byTag || action == nil):
			addServices(services)
		case action != nil:
			targets = append(targets, record.ActionTarget(action))
		case group >= 0 && withActions:
			addActions(project.Groups[group].Actions)
		case group >= 0:
			return nil, fault.New(fault.GroupHasNoStream, "%s is a group, which has no output of its own", selector).
				WithHint("Add --with-actions, or name one, such as %s.", project.Groups[group].Actions[0].ID())
		default:
			former, err := r.runTargets([]string{selector})
			if err != nil || former[0].String() != selector {
				notFound := r.SelectorNotFound(selector, r.ActionIDs())
				if run := regexp.MustCompile(`^(.+)#(-?\d+)$`).FindStringSubmatch(selector); run != nil {
					number, _ := strconv.Atoi(run[2]) // the pattern has checked it
					notFound.Hint = fault.Textf("For that run, use %v.", fault.Step{Command: fault.Logs, Targets: run[1:2], Run: number})
				}
				return nil, r.SuggestRuntimes(notFound)
			}
			targets = append(targets, former...)
		}
	}
	seen := map[string]bool{}
	return slices.DeleteFunc(targets, func(t record.Target) bool {
		defer func() { seen[t.Key()] = true }()
		return seen[t.Key()]
	}), nil
}

// runTargets resolves names among all that is configured or has ever run.
func (r *Reader) runTargets(names []string) ([]record.Target, error) {
	all, err := r.allTargets()
	if err != nil || len(names) == 0 {
		return all, err
	}
	known := lists.Map(all, record.Target.String)
	var targets []record.Target
	for _, name := range names {
		at := slices.Index(known, name)
		if at < 0 {
			at = slices.IndexFunc(known, func(other string) bool { return strings.EqualFold(other, name) })
		}
		if at < 0 {
			return nil, fault.New(fault.SelectorNotFound, "no service or action is called %q", name).
				WithSuggestion(name, known, "%v lists the targets that have run.", fault.Try(fault.Runs)).With(fault.Facts{Selector: name})
		}
		if !slices.Contains(targets, all[at]) {
			targets = append(targets, all[at])
		}
	}
	return targets, nil
}

// allTargets returns those that are configured, and then those that only history knows.
func (r *Reader) allTargets() ([]record.Target, error) {
	all := slices.Concat(lists.Map(plan.Names(r.Services), record.ServiceTarget), lists.Map(r.Project.Actions(), record.ActionTarget))
	configured := map[string]bool{}
	for _, t := range all {
		configured[t.Key()] = true
	}
	keys, err := r.History.Keys()
	for _, key := range slices.DeleteFunc(keys, func(key string) bool { return configured[key] }) {
		if run := r.History.NewestRun(key); run != nil {
			all = append(all, run.Target)
		}
	}
	return all, err
}

// ActionTarget also finds an action that only history knows.
func (r *Reader) ActionTarget(id string) (record.Target, error) {
	a, err := r.Action(id)
	if err == nil {
		return record.ActionTarget(a), nil
	}
	if run := r.History.NewestRun(translate.ActionKey(id)); run != nil {
		return run.Target, nil
	}
	return record.Target{}, err
}
