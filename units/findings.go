package units

import (
	"context"
	"time"

	"kranz/units/assess"
	"kranz/units/fault"
	"kranz/units/live"
)

// findings returns what is wrong with kranz's own part in the runtime. Every answer about how services are doing carries them.
func (obs *observation) findings(ctx context.Context) []assess.Finding {
	if obs.engine == nil {
		return nil
	}
	findings := obs.engine.Findings(ctx)
	for i := range findings {
		findings[i].Summary = obs.Project.Mask(findings[i].Summary)
	}
	return findings
}

func (obs *observation) warnOfMonitor(ctx context.Context) {
	for _, finding := range obs.findings(ctx) {
		obs.project.Warn.Printf("%v", finding.Text())
	}
}

func (obs *observation) explainMonitor(ctx context.Context) (explanations []assess.Explanation) {
	for _, finding := range obs.findings(ctx) {
		explanations = append(explanations, assess.ExplainOther(finding.Subject, finding.Summary, finding.Hint))
	}
	return explanations
}

// WatchFindings passes tell each finding that turns up and lasts, until ctx ends. It is for a command that follows output, and would only fall silent.
func (p *Project) WatchFindings(ctx context.Context, tell func(assess.Finding)) {
	obs, _ := p.WithWarn(fault.Discard).observeLive(ctx) // the command itself reports an error
	if obs == nil {
		return
	}
	// looks counts for how many seconds in a row each has been there. The command has warned of the first ones.
	const lasting = 2
	looks := map[string]int{}
	for _, finding := range obs.findings(ctx) {
		looks[finding.Summary] = lasting
	}
	for live.Pause(ctx, time.Second) == nil {
		next := map[string]int{}
		for _, finding := range obs.findings(ctx) {
			next[finding.Summary] = looks[finding.Summary] + 1
			if next[finding.Summary] == lasting {
				tell(finding)
			}
		}
		looks = next
	}
}
