package plan

import (
	"fmt"
	"maps"
	"slices"

	"kranz/translate"
	"kranz/units/lists"
	"kranz/units/record"
)

// This file has one rule: what somebody else began is theirs. An agent needs approval to end it,
// to replace it, or to start what they have stopped. People are never asked.

// Asker is who makes a request.
type Asker struct {
	record.Author
	// Alive reports whether another agent's process still runs. An agent must have it set.
	Alive func(pid int) bool
}

// Owns reports whether the asker may end what an author began without approval.
// What an agent leaves behind when it exits passes to the next of the same name.
func (a Asker) Owns(author record.Author) bool {
	if !a.IsAgent() {
		return true
	}
	return author.IsAgent() && author.Label == a.Label && (author.AgentPID == a.AgentPID || !a.Alive(author.AgentPID))
}

// Whom names an author for an agent, and for the user whom that asks.
func Whom(author record.Author) string {
	switch {
	case author.IsZero():
		return "the runtime"
	case author.IsAgent():
		return fmt.Sprintf("another agent (%s)", author.Label)
	}
	return fmt.Sprintf("the user (%s)", author)
}

// Theirs says whose each target is that the asker would end or start, unless it is the asker's own.
func (a Asker) Theirs(ending, starting []*record.Record) []string {
	var claims []string
	for _, r := range ending {
		name := r.Target.String()
		if r.Target.Kind == record.ActionKind {
			name = fmt.Sprintf("%s#%d", name, r.RunNumber()) // an approval is for this run, and not the next
		}
		if !a.Owns(r.StartedBy) {
			claims = append(claims, name+" was started by "+Whom(r.StartedBy))
		}
	}
	for _, r := range starting {
		if by := r.Stopper(); !by.IsZero() && !a.Owns(by) {
			claims = append(claims, r.Target.String()+" was stopped by "+Whom(by))
		}
	}
	return claims
}

// claims applies the rule to a plan. A restart leaves a service up as it was meant to be,
// so it ends only a task that has yet to finish, a debugger's session, or the service that the request replaces.
func (snap *Snapshot) claims(p *Plan, r Request) []string {
	restarted := setOf(p.Start)
	ending := Filter(p.Stop, func(s *Service) bool {
		return s.InUse() && (!restarted[s] || s.InForce.IsTask() || s.Record.Debugging())
	})
	ending = snap.union(ending, snap.Named(r.Replaced()))
	return r.By.Theirs(records(ending), records(p.StartingOrIdle()))
}

// PlanEnd is the plan of a Cancel or a Delete, which is made only to be approved.
func (snap *Snapshot) PlanEnd(verb Verb, by Asker, target *record.Record) *Plan {
	p := &Plan{SchemaVersion: 1, SessionID: snap.RuntimeID, Generation: snap.Generation, Verb: verb, Targets: []string{target.Target.String()}}
	p.Reasons = by.Theirs([]*record.Record{target}, nil)
	p.RequiresConfirmation = len(p.Reasons) > 0
	p.Fingerprint = translate.Fingerprint(verb, p.Targets, p.Reasons, p.SessionID)
	return p
}

// EndedByDown returns the records of all that a down would end, in the order of their keys.
func (snap *Snapshot) EndedByDown() []*record.Record {
	ending := records(Filter(snap.Services, func(s *Service) bool { return s.InUse() && s.EndsWithRuntime() }))
	for _, key := range slices.Sorted(maps.Keys(snap.Records)) {
		if r := snap.Records[key]; r.Target.Kind == record.ActionKind && r.Live() {
			ending = append(ending, r)
		}
	}
	return ending
}

// InUse reports whether the service is active, or waits for a connection to start it.
func (s *Service) InUse() bool { return s.Active() || s.Record.OnDemandOpen }

// records returns the records of some services.
func records(services []*Service) []*record.Record {
	return lists.Map(services, func(s *Service) *record.Record { return s.Record })
}
