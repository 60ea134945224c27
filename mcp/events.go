package mcp

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"kranz/units/lists"
	"kranz/units/logs"
)

// event is a briefEvent, or with detail a logs.Event.
type event any

// briefEvent is a line of output, with only the fields that tell it from the others of its answer.
type briefEvent struct {
	// Timestamp is left out while it is in the same second as the line before.
	Timestamp time.Time `json:"timestamp,omitzero"`
	Stream    string    `json:"stream,omitempty"`
	Run       int       `json:"run,omitempty"`
	// Source is left out for stdout, and Level for info.
	Source  string `json:"source,omitempty"`
	Level   string `json:"level,omitempty"`
	Text    string `json:"text"`
	Split   bool   `json:"split,omitempty"`
	Context bool   `json:"context,omitempty"`
	Lost    bool   `json:"lost,omitempty"`
}

// events returns the newest lines that fit, and whether anything was cut. With labelled, each names its stream.
func (c *call) events(all []logs.Event, labelled bool) (events []event, cut bool) {
	if c.detail {
		kept, cut := fitOutput(c, all, func(e *logs.Event) []*string { return []*string{&e.Text, &e.Raw} })
		return asEvents(kept), cut
	}
	kept, cut := fitOutput(c, briefEvents(all, labelled), func(e *briefEvent) []*string { return []*string{&e.Text} })
	if len(kept) > 0 {
		kept[0].Timestamp = secondOf(all[len(all)-len(kept)])
	}
	return asEvents(kept), cut
}

func asEvents[T any](all []T) []event { return lists.Map(all, func(e T) event { return e }) }

func secondOf(e logs.Event) time.Time { return e.Timestamp.Truncate(time.Second) }

func briefEvents(all []logs.Event, labelled bool) []briefEvent {
	firstRun := map[string]int{}
	severalRuns := map[string]bool{}
	for _, e := range all {
		firstRun[e.Stream] = cmp.Or(firstRun[e.Stream], e.Run)
		severalRuns[e.Stream] = severalRuns[e.Stream] || e.Run != firstRun[e.Stream]
	}
	brief := make([]briefEvent, len(all))
	for i, e := range all {
		b := briefEvent{Text: e.Text, Split: e.Split, Context: e.Context, Lost: e.Lost}
		if i == 0 || !secondOf(e).Equal(secondOf(all[i-1])) {
			b.Timestamp = secondOf(e)
		}
		if labelled || len(firstRun) > 1 {
			b.Stream = e.Stream
		}
		if severalRuns[e.Stream] {
			b.Run = e.Run
		}
		if e.Source != "stdout" {
			b.Source = e.Source
		}
		if e.Level != "info" {
			b.Level = e.Level
		}
		brief[i] = b
	}
	return brief
}

// runsOf names the runs that some lines are from, unless they are so many that each line's own fields must do.
func runsOf(events []logs.Event) []string {
	const most = 10
	var runs []string
	for _, e := range events {
		if run := fmt.Sprintf("%s#%d", e.Stream, e.Run); !slices.Contains(runs, run) {
			runs = append(runs, run)
		}
		if len(runs) > most {
			return nil
		}
	}
	return runs
}
