package logs

import (
	"time"

	"kranz/journalread"
	"kranz/translate/ansi"
	"kranz/units/live"
	"kranz/units/output/diagnose"
	"kranz/units/record"
)

// Event is one line of output.
type Event struct {
	// Stream is the service's name or the action's id.
	Stream    string      `json:"stream"`
	Kind      record.Kind `json:"kind"`
	Owner     string      `json:"owner"`
	Action    string      `json:"action,omitempty"`
	Run       int         `json:"run,omitempty"`
	Source    string      `json:"source"`
	Sequence  uint64      `json:"sequence"`
	Timestamp time.Time   `json:"timestamp"`
	Level     string      `json:"level"`
	// Text has no escape sequences, and Raw keeps them.
	Text string `json:"text"`
	Raw  string `json:"raw"`
	// Split says that the line was too long and goes on in the next event.
	Split bool `json:"split,omitempty"`
	// Begins says that the line is the first of an error.
	Begins bool `json:"begins_error,omitempty"`
	// Context says that the line is only near one that the query picked.
	Context bool `json:"context,omitempty"`
	// Lost says that nobody wrote the line: it stands for output that is missing.
	Lost bool `json:"lost,omitempty"`
	// ShowRun says that the stream's name needs its run number to be told apart.
	ShowRun bool `json:"-"`
	// Place is where the journal has the line, from where Before and After go on.
	Place journalread.Place `json:"-"`
}

// Structured takes the line apart if it is a JSON object with a level or a message.
func (e Event) Structured() (diagnose.Entry, bool) { return diagnose.ParseJSON(e.Raw) }

// runLabels holds, by target, the one run that has been shown, or severalRuns.
type runLabels map[string]int

const severalRuns = -1

func (r runLabels) see(l journalread.Line) {
	if r[l.Target] == 0 {
		r[l.Target] = l.Run
	} else if r[l.Target] != l.Run {
		r[l.Target] = severalRuns
	}
}

func (search *logSearch) event(l journalread.Line, labels runLabels) Event {
	t := search.targets[l.Target]
	e := Event{
		Stream: t.String(), Kind: t.Kind, Owner: t.Name, Run: l.Run, Source: l.Source, Sequence: l.Sequence,
		Timestamp: l.Time, Place: l.Place, Raw: l.Text, Level: l.Level.String(), Begins: l.Begins,
		Split: l.Split, Context: l.Context, Lost: l.Lost, ShowRun: labels[l.Target] == severalRuns,
	}
	if t.Action != nil {
		e.Owner = t.Action.Owner
		e.Action = t.Action.Name
		e.ShowRun = true
	}
	if l.Lost {
		e.Raw = live.NotePrefix + e.Raw
	}
	e.Text = ansi.Plain(e.Raw)
	return e
}
