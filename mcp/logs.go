package mcp

import (
	"context"
	"slices"
	"time"

	"kranz/units"
	"kranz/units/fault"
)

const (
	defaultTail = 200
	maxTail     = 1000
	// roomPerEvent is the text that each event of a long tail is allowed, on average.
	roomPerEvent = 256
)

type logsArguments struct {
	Selectors   []string `arg:"selectors" help:"Services, tags or OWNER/ACTION. Default: all services"`
	Tail        int      `arg:"tail" min:"1" max:"1000" help:"The last so many lines. Default 200; ask for few"`
	Since       string   `arg:"since" help:"A duration such as 5m, or an RFC 3339 time"`
	Run         int      `arg:"run" help:"One run: its number, or -1 for the newest, -2 for the one before"`
	Runs        int      `arg:"runs" min:"1" help:"The last so many runs"`
	Sources     []string `arg:"sources" enum:"stdout,stderr,kranz" help:"Default: all"`
	WithActions bool     `arg:"with_actions" help:"Add the actions of the selected services and groups"`
	Cursor      string   `arg:"cursor" help:"next_cursor of the same query, for only what is new"`
	scoped
}

type logPage struct {
	Events     []units.Event        `json:"events"`
	Truncated  bool                 `json:"truncated"`
	NextCursor string               `json:"next_cursor"`
	Generation int                  `json:"generation"`
	Window     logWindow            `json:"window"`
	Retention  []units.LogRetention `json:"retention,omitempty"`
}

// logWindow is the span of the events in one answer.
type logWindow struct {
	Count   int          `json:"count"`
	First   time.Time    `json:"first,omitzero"`
	Last    time.Time    `json:"last,omitzero"`
	Streams []streamSpan `json:"streams"`
}

type streamSpan struct {
	Stream string `json:"stream"`
	Oldest uint64 `json:"oldest_sequence"`
	Latest uint64 `json:"latest_sequence"`
}

func logsTool() tool {
	return define(about{
		name:        "logs",
		description: "Output of services and actions, oldest first. With only actions selected, their latest run. truncated says that there was more.",
	}, func(ctx context.Context, c *call, in logsArguments) (*logPage, error) {
		if in.Tail < 0 || in.Tail > maxTail {
			return nil, fault.New(fault.InvalidLogQuery, "tail must be from 1 to %d", maxTail).WithHint("Lower tail, and narrow the query with selectors, run or since.")
		}
		since, ok := pointInTime(in.Since)
		if !ok {
			return nil, fault.New(fault.InvalidLogQuery, "%q is not a duration or a time", in.Since).WithHint(sinceHint)
		}
		events := []units.Event{}
		page, err := c.project.Logs(ctx, units.LogQuery{
			Selectors: in.Selectors, WithActions: in.WithActions, Tail: in.Tail, DefaultTail: defaultTail, MaxLines: maxTail,
			Since: since, Run: in.Run, Runs: in.Runs, Sources: in.Sources, Cursor: in.Cursor,
		}, func(e units.Event) error {
			events = append(events, e)
			return nil
		})
		if err != nil {
			return nil, err
		}
		kept, cut := fitOutput(events, max(budget, in.Tail*roomPerEvent), func(e *units.Event) []*string { return []*string{&e.Text, &e.Raw} })
		if cut {
			c.warnf("the output is large: this is the newest %d of %d events, with long lines cut; a smaller tail cuts them less, and `kranz logs` in a shell not at all", len(kept), len(events))
		}
		if page.Truncated && !cut && (in.Cursor != "" || in.Run != 0) {
			c.warnf("some earlier lines are not here; `kranz logs --all` in a shell prints all that the journal has")
		}
		return &logPage{
			Events: kept, Truncated: page.Truncated || cut, NextCursor: page.NextCursor, Generation: page.Generation,
			Window: windowOf(kept), Retention: fit(c, page.Retention, "retention rows"),
		}, nil
	})
}

const sinceHint = `Pass since as a duration such as "5m", or a time such as "2026-01-02T15:04:05Z".`

// pointInTime gives the zero time for an argument that was left out.
func pointInTime(text string) (t time.Time, ok bool) {
	t, ok = units.ParseTime(text)
	return t, ok || text == ""
}

func windowOf(events []units.Event) logWindow {
	w := logWindow{Count: len(events), Streams: []streamSpan{}}
	if len(events) > 0 {
		w.First, w.Last = events[0].Timestamp, events[len(events)-1].Timestamp
	}
	for _, e := range events {
		if at := slices.IndexFunc(w.Streams, func(s streamSpan) bool { return s.Stream == e.Stream }); at >= 0 {
			w.Streams[at].Latest = e.Sequence
		} else {
			w.Streams = append(w.Streams, streamSpan{e.Stream, e.Sequence, e.Sequence})
		}
	}
	return w
}

func logsClearTool() tool {
	type arguments struct {
		Selectors   []string `arg:"selectors,required" help:"Services, tags or OWNER/ACTION"`
		WithActions bool     `arg:"with_actions" help:"Their actions too"`
		scoped
	}
	type result struct {
		Cleared []string `json:"cleared"`
	}
	return define(about{
		name: "logs_clear", effect: destroys,
		description: "Hide the output so far, from the user too. To read only new lines, use the cursor of logs instead.",
	}, func(ctx context.Context, c *call, in arguments) (*result, error) {
		cleared, err := c.project.ClearLogs(ctx, in.Selectors, in.WithActions)
		if err != nil {
			return nil, err
		}
		c.warnf("%s", units.JournalNotice)
		return &result{cleared}, nil
	})
}
