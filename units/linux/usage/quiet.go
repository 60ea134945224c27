package usage

import "time"

// Quiet is how long a run must do next to nothing before its boot counts as over.
const Quiet = 250 * time.Millisecond

// QuietPeriod is a stretch in which a run has done next to nothing. It allows for a little
// work, because an idle worker wakes too: a loop of shell forks at each turn.
type QuietPeriod struct {
	Since    time.Time
	cpu      time.Duration
	runnable int
}

// Add counts a look, and reports whether the period has now lasted for Quiet. The period
// begins anew once the run has used a tenth of that time, or was twice found runnable.
func (p *QuietPeriod) Add(w Work) (quiet bool) {
	p.cpu += w.CPU
	if w.Runnable {
		p.runnable++
	}
	if p.cpu >= Quiet/10 || p.runnable >= 2 {
		*p = QuietPeriod{Since: w.At}
	}
	return !w.Runnable && w.At.Sub(p.Since) >= Quiet
}
