package units

import (
	"fmt"
	"strings"

	"kranz/translate"
	"kranz/units/live"
)

// A token is a nonce, the plan's fingerprint and a seal that ties both to a
// runtime and generation. So issuing one writes nothing; only spending it does.
// It guards against acting on a stale plan, not against the user.

func (plan *Plan) token() string { return plan.seal(live.NewID()[:12] + "." + plan.Fingerprint) }

func (plan *Plan) seal(body string) string {
	return body + "." + translate.Digest(fmt.Sprint(body, " ", plan.SessionID, " ", plan.Generation))
}

// approve fails unless the request carries whatever approval its plan needs.
func (p *Project) approve(rt *live.Runtime, plan *Plan, r Request) error {
	switch {
	case r.Token != "":
		return spend(rt, plan, r.Token)
	case r.Confirmed:
		return nil
	case p.client.Surface == MCP && plan.RequiresConfirmation:
		return plan.refusal("confirmation_required", "%s needs confirmation", plan.subject())
	case len(plan.Reasons) > 0:
		return Errorf("confirmation_required", "%s needs confirmation: %s", plan.subject(), strings.Join(plan.Reasons, "; ")).
			WithHint("Repeat the command with --confirm.").With(Details{Plan: plan})
	}
	return nil
}

func spend(rt *live.Runtime, plan *Plan, token string) error {
	parts := strings.Split(token, ".")
	if rt == nil || len(parts) != 3 || token != plan.seal(parts[0]+"."+parts[1]) || !rt.Spend(token) {
		return plan.refusal("confirmation_expired", "the confirmation token is unknown, spent, or from another runtime or configuration")
	}
	if parts[1] != plan.Fingerprint {
		return plan.refusal("confirmation_plan_changed", "the token is for another plan than this one, %s", plan.subject())
	}
	return nil
}

// refusal returns an error that carries the plan as it stands, and a token for it.
func (plan *Plan) refusal(code, format string, args ...any) error {
	plan.ConfirmationToken = plan.token()
	return Errorf(code, format, args...).
		WithHint("Check details.plan, then repeat the call with details.confirmation_token.").
		With(Details{Plan: plan, ConfirmationToken: plan.ConfirmationToken})
}

// list joins names for a message, leaving out the end of a long list.
func list(names []string) string {
	const most = 8
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}
