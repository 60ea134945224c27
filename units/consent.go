package units

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"kranz/translate"
	"kranz/units/editing"
	"kranz/units/fault"
	"kranz/units/live"
	"kranz/units/plan"
	"kranz/units/record"
	"kranz/units/report"
)

// A token is a nonce, the plan's fingerprint and a seal that ties both to a
// runtime and generation. So issuing one writes nothing; only spending it does.
// It guards against acting on a stale plan, not against the user.

func newToken(p *plan.Plan) string { return seal(p, live.NewID()[:12]+"."+p.Fingerprint) }

func seal(p *plan.Plan, body string) string {
	return body + "." + translate.Digest(fmt.Sprint(body, " ", p.SessionID, " ", p.Generation))
}

// approve fails unless the request carries whatever approval its plan needs.
func (policy Policy) approve(rt *live.Runtime, p *plan.Plan, r plan.Request) error {
	switch {
	case r.Token != "":
		return spend(rt, p, r.Token)
	case r.Confirmed:
		return nil
	case r.Expect != nil && !sameSet(r.Expect, p.Targets):
		refusal := askForToken(p, fault.New(fault.ConfirmationRequired, "%s needs confirmation, since the services expected were %s", p.Subject(), fault.List(r.Expect)))
		refusal.Unexpected = true
		return refusal
	case r.Expect != nil && len(p.Reasons) == 0:
		return nil
	case r.Verb == plan.Up && len(p.Reasons) == 0:
		return nil // it asks for whatever has changed, and leaves nothing stopped
	case policy.ConfirmsStops && p.RequiresConfirmation:
		return askForToken(p, fault.New(fault.ConfirmationRequired, "%s needs confirmation", p.Subject()))
	}
	return p.RefuseUnconfirmed()
}

// approveEnd fails unless the caller may cancel or delete a target.
func (p *Project) approveEnd(obs *report.Observation, verb plan.Verb, target *record.Record, token string) error {
	client := p.client
	return client.approve(obs.Runtime, obs.PlanEnd(verb, client.asker(), target), plan.Request{Token: token})
}

// ApproveDelete fails unless the caller may delete a service. That ends one that is in use, and
// one that no file declares is gone for good even if it is not. The token may be empty.
func (p *Project) ApproveDelete(ctx context.Context, name, token string) error {
	obs, _ := p.ObserveLive(ctx) // the files can be edited where systemd cannot be asked
	if obs == nil {
		return nil
	}
	s, unknown := obs.One(name)
	if unknown != nil || !s.InUse() && obs.Project.AdHocService(s.Name()) == nil {
		return nil
	}
	// The user is not asked about what could not be done anyway.
	if err := editing.CheckUnneeded(obs.Project, s.Name()); err != nil {
		return err
	}
	return p.approveEnd(obs, plan.Delete, s.Record, token)
}

// ApproveDown fails if the runtime, or anything that would end with it, is somebody else's, or if the user has it open.
func (p *Project) ApproveDown(ctx context.Context) error {
	obs, err := p.ObserveLive(ctx)
	if obs == nil {
		return err
	}
	asker := p.client.asker()
	claims := asker.Theirs(obs.EndedByDown(), nil)
	if creator := obs.Runtime.CreatedBy; !asker.Owns(creator) {
		claims = append([]string{"it was created by " + plan.Whom(creator)}, claims...)
	}
	for _, other := range obs.Runtime.Clients() {
		if other.Surface != record.MCP {
			claims = append(claims, plan.Whom(record.Author{Surface: other.Surface, Label: other.Label})+" has it open")
		}
	}
	if len(claims) == 0 {
		return nil
	}
	return fault.New(fault.NotOwned, "runtime %s is not yours to end: %s", obs.Runtime.Name, fault.List(claims)).
		WithHint("Leave it up; only the user should run `kranz down`. %v stops what you have started.", fault.Try(fault.Stop))
}

func sameSet(a, b []string) bool {
	set := func(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }
	return slices.Equal(set(a), set(b))
}

func spend(rt *live.Runtime, p *plan.Plan, token string) error {
	parts := strings.Split(token, ".")
	if rt == nil || len(parts) != 3 || token != seal(p, parts[0]+"."+parts[1]) || !rt.Spend(token) {
		return askForToken(p, fault.New(fault.ConfirmationExpired, "the confirmation token is unknown, spent, or from another runtime or configuration"))
	}
	if parts[1] != p.Fingerprint {
		return askForToken(p, fault.New(fault.ConfirmationPlanChanged, "the token is for another plan than this one, %s", p.Subject()))
	}
	return nil
}

// askForToken adds to a refusal the plan as it stands, and a token for it.
func askForToken(p *plan.Plan, refusal *fault.Error) *plan.Refusal {
	if len(p.Reasons) > 0 {
		refusal.Message += ": " + strings.Join(p.Reasons, "; ")
	}
	p.ConfirmationToken = newToken(p)
	refusal.Hint = fault.Literal("Check details.plan, then repeat the call with details.confirmation_token.")
	return &plan.Refusal{Fault: refusal, Plan: p}
}
