package monitor

import (
	"context"
	"regexp"

	"kranz/journalread"
	"kranz/translate/ansi"
	"kranz/translate/config"
	"kranz/units/record"
)

// bannerLines is how far into a run's output a server may still print its address.
const bannerLines = 2000

// lineWatcher returns what looks at a service's output for its ready_log_line and its addresses.
func (m *monitor) lineWatcher(ctx context.Context, origin journalread.Origin) func(text string) (more bool) {
	spec := m.serviceSpec(ctx, origin.Target)
	if spec == nil {
		return nil
	}
	var ready *regexp.Regexp
	if spec.Service.ReadyLogLine != "" {
		ready, _ = regexp.Compile(spec.Service.ReadyLogLine) // the loader has checked it
	}
	lines := 0
	known := map[int]bool{}
	return func(text string) bool {
		lines++
		plain := ansi.Plain(text)
		for _, address := range config.LocalURLs(plain) {
			if !known[address.Port] && len(known) < record.MaxPrintedURLs {
				known[address.Port] = true
				m.fire(ctx, origin.Target, record.URLPrinted{InRun: record.InRun(origin.Run), URL: address})
			}
		}
		if ready != nil && (ready.MatchString(plain) || ready.MatchString(text)) {
			ready = nil
			m.lineMatched(ctx, origin)
		}
		return ready != nil || lines < bannerLines
	}
}

func (m *monitor) lineMatched(ctx context.Context, origin journalread.Origin) {
	if w, runs := m.runOf(origin.Target).(*runWatch); runs && w.run == origin.Run {
		w.ports.update(ctx, m.listing.fresh()) // the line does not count if the server has taken the wrong port
	}
	m.fire(ctx, origin.Target, record.LineMatched{InRun: record.InRun(origin.Run)})
}
