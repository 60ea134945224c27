package report

import (
	"maps"
	"slices"

	"kranz/translate/config"
	"kranz/units/assess"
	"kranz/units/fault"
	"kranz/units/plan"
)

// This file has the warnings about services that several calls give.

// WarnOfPlan names what a plan relies on, and is not as the user may think.
func (obs *Observation) WarnOfPlan(planned *plan.Plan) {
	if planned.Run != nil {
		obs.project.WarnOfOtherCheckout(obs.Project, obs.Runtime.Name, obs.Project.Service(planned.Run.Owner).Dependencies()...)
	}
	concerned := obs.WithDependencies(planned.Start, false)
	if planned.Verb == plan.Up {
		concerned = obs.Services
		for _, s := range plan.Filter(concerned, func(s *plan.Service) bool { return s.Record.Debugging() }) {
			obs.project.Warn.Printf("%s is being debugged, and is left as it is until that ends", s.Name())
		}
	}
	obs.warnIfOutdated(plan.Filter(concerned, func(s *plan.Service) bool { return !slices.Contains(planned.Start, s) }))
}

func (obs *Observation) warnIfOutdated(services []*plan.Service) {
	changed := plan.Filter(services, func(s *plan.Service) bool { return s.Outdated != nil && !s.Removed() && s.Outdated.Kind != plan.Stale })
	if len(changed) > 0 {
		obs.project.Warn.Printf("still running by an earlier configuration: %s; %v applies the new one", fault.List(plan.Names(changed)), fault.Try(fault.Up))
	}
	for _, s := range plan.Filter(services, func(s *plan.Service) bool { return s.Outdated != nil && s.Outdated.Kind == plan.Stale }) {
		obs.project.Warn.Printf("%s needs a restart: %s; %v does that", s.Name(), s.Outdated.Reason, fault.Try(fault.Up))
	}
	if removed := plan.Names(plan.Filter(services, (*plan.Service).Removed)); len(removed) > 0 {
		obs.project.Warn.Printf("still running, and no longer in the configuration: %s; %v ends that", fault.List(removed), fault.Try(fault.Stop, removed...))
	}
}

// WarnOfSetup says what the configuration of some services should do differently.
func (obs *Observation) WarnOfSetup(services []*plan.Service) {
	for _, s := range services {
		if s.Record.WatchError != "" && s.Configured.Watch != nil {
			obs.project.Warn.Printf("changes to the files of %s may go unnoticed: %s", s.Name(), s.Record.WatchError)
		}
		if dependent := assess.EndedAfterDependent(obs.Snapshot.Snapshot, s); dependent != nil && !s.Configured.IsTask() {
			obs.project.Warn.Printf("%s ended after %s had begun; if %[2]s must wait for that, give %[1]s `task: true`", s.Name(), dependent.Name())
		}
	}
}

// warnOfStopped keeps an answer that finds nothing wrong from being taken for "all is running".
func (obs *Observation) warnOfStopped(stopped []*plan.Service) {
	stopped = plan.Filter(stopped, func(s *plan.Service) bool { return !s.Configured.Disabled })
	if obs.Runtime == nil {
		return
	}
	byAuthor := map[string][]string{}
	for _, s := range stopped {
		author := s.Record.Stopper().String()
		byAuthor[author] = append(byAuthor[author], s.Name())
	}
	for _, author := range slices.Sorted(maps.Keys(byAuthor)) {
		if author == "" {
			obs.project.Warn.Printf("%s stopped", fault.ListAre(byAuthor[author]))
		} else {
			obs.project.Warn.Printf("%s stopped by %s", fault.ListAre(byAuthor[author]), author)
		}
	}
}

// WarnDetached says how to stop those detached services that have a stop command, which takes a runtime.
func (obs *Observation) WarnDetached(what string, services []*plan.Service) {
	names := plan.Names(plan.Filter(services, func(s *plan.Service) bool { return s.InForce.Lifecycle.Stop != nil && s.CanStart() }))
	if len(names) > 0 {
		obs.project.Warn.Printf("%s %s; to stop that, run `kranz up -d %s` and then %v", what, fault.List(names), config.QuoteWords(names), fault.Try(fault.Stop, names...))
	}
}
