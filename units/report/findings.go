package report

import (
	"context"
	"time"

	"kranz/units/assess"
	"kranz/units/fault"
	"kranz/units/lists"
	"kranz/units/live"
)

// findings returns what is wrong with kranz's own part in the runtime. Every answer about how services are doing carries them.
func (obs *Observation) findings(ctx context.Context) []assess.Finding {
	if obs.Engine == nil {
		return nil
	}
	findings := obs.Engine.Findings(ctx)
	for i := range findings {
		findings[i].Summary = obs.Project.Mask(findings[i].Summary)
	}
	return findings
}

// WarnOfMonitor warns of each finding.
func (obs *Observation) WarnOfMonitor(ctx context.Context) {
	for _, finding := range obs.findings(ctx) {
		obs.project.Warn.Printf("%v", finding.Text())
	}
}

// ExplainMonitor has an explanation for each finding.
func (obs *Observation) ExplainMonitor(ctx context.Context) []assess.Explanation {
	return lists.Map(obs.findings(ctx), func(f assess.Finding) assess.Explanation { return assess.ExplainOther(f.Subject, f.Summary, f.Hint) })
}

// WatchFindings passes tell each finding that lasts, until ctx ends.
func (p Reporter) WatchFindings(ctx context.Context, tell func(assess.Finding)) {
	if live.Pause(ctx, time.Second) != nil {
		return // most commands are over by then, and pay for no look
	}
	obs, _ := p.withWarn(fault.Discard).ObserveLive(ctx) // the command itself reports an error
	// looks counts for how many seconds in a row each has been there. A monitor that is replaced is back sooner.
	const lasting = 2
	var looks map[string]int
	for obs != nil {
		next := map[string]int{}
		for _, finding := range obs.findings(ctx) {
			next[finding.Subject] = looks[finding.Subject] + 1
			if next[finding.Subject] == lasting && ctx.Err() == nil {
				tell(finding)
			}
		}
		looks = next
		if live.Pause(ctx, time.Second) != nil {
			return
		}
	}
}
