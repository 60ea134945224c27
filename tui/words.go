package tui

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/gdamore/tcell/v2"

	"kranz/tui/text"
	"kranz/units/assess"
	"kranz/units/lists"
	"kranz/units/record"
	"kranz/units/report"
	"kranz/units/words"
)

// badge returns a phase or a run's status as a symbol and a word, so that colour is never needed.
func (a *app) badge(word string) text.Line {
	symbol, style := a.symbolOf(word)
	return text.New(style, symbol+" "+strings.ReplaceAll(word, "_", " "))
}

func (a *app) symbolOf(word string) (string, tcell.Style) {
	switch look := a.look; word {
	case string(record.PhaseReady):
		return "●", look.Good
	case string(record.PhaseCompleted), string(record.StatusSucceeded):
		return "✓", look.Good
	case string(record.PhaseStarting), string(record.StatusRunning):
		return "◐", look.Busy
	case string(record.PhaseStopping):
		return "◑", look.Busy
	case string(record.PhaseWaiting):
		return "◌", look.Busy
	case string(record.PhaseRestarting):
		return "↻", look.Busy
	case string(record.PhaseBlocked):
		return "■", look.Bad
	case string(record.PhaseUnhealthy):
		return "▲", look.Bad
	case string(record.PhaseFailed), string(record.StatusTimedOut):
		return "✗", look.Bad.Bold(true)
	case string(record.PhaseIdle):
		return "◇", look.Accent
	case string(record.PhaseUnknown):
		return "?", look.Busy
	}
	return "○", a.look.Muted
}

// toneOf returns the colour of a phase or status, for text that is about it.
func (a *app) toneOf(word string) tcell.Style {
	_, style := a.symbolOf(word)
	return style.Bold(false)
}

// troubleTone is the colour for what is wrong with a service, where that of its phase would understate it.
func (a *app) troubleTone(s *report.Service) tcell.Style {
	switch {
	case s.Assessment.Down():
		return a.look.Bad
	case s.Assessment.InTrouble():
		return a.look.Busy
	}
	return a.toneOf(phaseOf(s))
}

// errorCount is "" for none.
func errorCount(errors int) string {
	switch errors {
	case 0:
		return ""
	case 1:
		return "1 error"
	}
	return roughly(errors) + " errors"
}

// errorsOf counts the errors that stand against a service, with the verdict that they have earned it.
func errorsOf(s *report.Service) string {
	if word := s.Assessment.Code.ErrorWord(); word != "" {
		return errorCount(s.State.ErrorCount) + ", " + word
	}
	return errorCount(s.State.ErrorCount)
}

func phaseOf(s *report.Service) string { return string(s.State.Phase) }

// statusOf is an action's status. One that has never run must not read as a ready service does.
func statusOf(status record.Status) string {
	if status == record.StatusNeverRun {
		return "not run"
	}
	return string(status)
}

// reason says in a few words why a service is not simply ready or stopped, or "".
func reason(s *report.Service) string {
	if s.Assessment.Reason.Kind == assess.Probe {
		return "probe: " + s.Assessment.Brief()
	}
	return s.Assessment.Brief()
}

// headline says in a sentence what there is to say about a service, or "".
func headline(s *report.Service) string {
	switch a := s.Assessment; {
	case a.Reason.Kind == assess.Probe:
		return fmt.Sprintf("%s is %s, and its probe says: %s", s.Name, a.Phase, a.Brief())
	case a.Brief() != "" || a.Down():
		return s.Name + " " + a.Sentence()
	}
	return ""
}

// age gives a duration no finer than minutes, so that an idle screen need not tick.
func age(d time.Duration) string {
	if d < time.Minute {
		return "<1m"
	}
	return words.Duration(d.Truncate(time.Minute))
}

// clock gives a time, with its date unless that is today's.
func clock(t time.Time) string {
	if t = t.Local(); t.Format(time.DateOnly) == time.Now().Format(time.DateOnly) {
		return t.Format(time.TimeOnly)
	}
	return t.Format("Jan 2 15:04")
}

func memory(bytes uint64) string {
	switch {
	case bytes >= 1<<30:
		return fmt.Sprintf("%.1fG", float64(bytes)/(1<<30))
	case bytes >= 1<<20:
		return fmt.Sprintf("%dM", bytes>>20)
	}
	return fmt.Sprintf("%dK", bytes>>10)
}

func percent(p float64) string { return fmt.Sprintf("%.0f%%", p) }

// roughly gives a count in at most four characters.
func roughly(n int) string {
	switch {
	case n >= 1e6:
		return fmt.Sprintf("%dM", n/1e6)
	case n >= 1e3:
		return fmt.Sprintf("%dk", n/1e3)
	}
	return strconv.Itoa(n)
}

func portList(ports []int) string {
	return strings.Join(lists.Map(ports, func(port int) string { return fmt.Sprint(":", port) }), " ")
}

// columns lines up cells. The last of each row is left as it is.
func columns(rows [][]text.Line) []text.Line {
	var widths []int
	for _, row := range rows {
		for i, cell := range row {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], cell.Width())
		}
	}
	lines := make([]text.Line, len(rows))
	for y, row := range rows {
		for i, cell := range row {
			if i < len(row)-1 {
				cell = cell.Left(widths[i] + 2)
			}
			lines[y] = lines[y].Then(cell)
		}
	}
	return lines
}

func (a *app) headings(names ...string) []text.Line {
	return lists.Map(names, func(name string) text.Line { return text.New(a.look.Muted, name) })
}
