package units

import (
	"fmt"
	"slices"
	"strings"

	"kranz/translate"
	"kranz/units/fault"
	"kranz/units/live"
	"kranz/units/plan"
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
		return askForToken(p, fault.New(fault.ConfirmationRequired, "%s needs confirmation, since the services expected were %s", p.Subject(), fault.List(r.Expect)))
	case r.Expect != nil && len(p.Reasons) == 0:
		return nil
	case r.Verb == plan.Up && len(p.Reasons) == 0:
		return nil // the edits to the files have said what it is to restart
	case policy.ConfirmsStops && p.RequiresConfirmation:
		return askForToken(p, fault.New(fault.ConfirmationRequired, "%s needs confirmation", p.Subject()))
	}
	return p.CheckConfirmed(false)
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
func askForToken(p *plan.Plan, refusal *fault.Error) error {
	p.ConfirmationToken = newToken(p)
	refusal.Hint = fault.Literal("Check details.plan, then repeat the call with details.confirmation_token.")
	return &plan.Refusal{Fault: refusal, Plan: p}
}
