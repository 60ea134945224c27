package mcp

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"time"

	"kranz/units/fault"
	"kranz/units/logs"
	"kranz/units/output/diagnose"
	"kranz/units/words"
)

const (
	defaultTail = 50
	maxTail     = 1000
	maxContext  = 100
)

type logsArguments struct {
	Selectors   []string `arg:"selectors" help:"Services, tags or OWNER/ACTION. Default: all services"`
	Tail        int      `arg:"tail" min:"1" max:"1000" help:"The last so many lines. Default 50"`
	Since       string   `arg:"since" help:"A duration such as 5m, or an RFC 3339 time"`
	Until       string   `arg:"until" help:"Like since, for the end"`
	Grep        string   `arg:"grep" help:"Only lines that match this RE2 pattern; (?i) ignores case"`
	Level       string   `arg:"level" enum:"error,warn,info,debug" help:"Only lines at least so severe. A trace is error on every line"`
	Context     int      `arg:"context" min:"0" max:"100" help:"Lines to add around each that grep or level picks"`
	Run         int      `arg:"run" help:"One run: its number, or -1 for the newest, -2 for the one before"`
	Runs        int      `arg:"runs" min:"1" help:"The last so many runs"`
	Sources     []string `arg:"sources" enum:"stdout,stderr,kranz" help:"Default: all"`
	WithActions bool     `arg:"with_actions" help:"Add the actions of the selected services and groups"`
	Cursor      string   `arg:"cursor" help:"next_cursor of the same query, for only what is new"`
	Before      string   `arg:"before" help:"before of the same query, for the lines that precede that answer"`
	scoped
}

// query checks the arguments, and gives them as a query.
func (in logsArguments) query() (q logs.Query, _ error) {
	if in.Tail < 0 || in.Tail > maxTail {
		return q, fault.New(fault.InvalidLogQuery, "tail must be from 1 to %d", maxTail).WithHint("Lower tail, and narrow the query with selectors, run or since.")
	}
	if in.Context > maxContext {
		return q, fault.New(fault.InvalidLogQuery, "context must be from 0 to %d", maxContext).WithHint("For more, pass until with a match's timestamp.")
	}
	since, sinceErr := timeOf("since", in.Since, fault.InvalidLogQuery)
	until, untilErr := timeOf("until", in.Until, fault.InvalidLogQuery)
	level, isLevel := diagnose.ParseLevel(in.Level)
	var levelErr error
	if !isLevel && in.Level != "" {
		levelErr = fault.New(fault.InvalidLogQuery, "%q is not a level", in.Level).WithHint("Pass level as error, warn, info or debug.")
	}
	grep, grepErr := patternOf("grep", in.Grep)
	return logs.Query{
		Selectors: in.Selectors, WithActions: in.WithActions, Tail: in.Tail, DefaultTail: defaultTail, MaxLines: maxTail,
		Run: in.Run, Runs: in.Runs, Sources: in.Sources, Context: in.Context, Cursor: in.Cursor, Before: in.Before,
		Since: since, Until: until, Level: level, Grep: grep,
	}, cmp.Or(sinceErr, untilErr, levelErr, grepErr)
}

// patternOf gives nil for an argument that was left out.
func patternOf(argument, text string) (*regexp.Regexp, error) {
	if text == "" {
		return nil, nil
	}
	pattern, err := regexp.Compile(text)
	if err != nil {
		return nil, invalid("%s is not a regular expression: %v", argument, err).WithHint("Put a backslash before each of ()[]{}.*+?|^$ that is meant as it stands.")
	}
	return pattern, nil
}

type logPage struct {
	Events []event `json:"events"`
	// Runs names those that the events are from, as STREAM#N. In detail, Window does.
	Runs       []string `json:"runs,omitempty"`
	Truncated  bool     `json:"truncated"`
	NextCursor string   `json:"next_cursor"`
	// Before is set if there are earlier lines.
	Before     string              `json:"before,omitempty"`
	Generation int                 `json:"generation,omitempty"`
	Window     *logWindow          `json:"window"`
	Retention  []logs.RunRetention `json:"retention,omitempty"`
}

// logWindow is the span of the events in one answer.
type logWindow struct {
	Count   int          `json:"count"`
	First   time.Time    `json:"first,omitzero"`
	Last    time.Time    `json:"last,omitzero"`
	Streams []streamSpan `json:"streams,omitzero"`
}

type streamSpan struct {
	Stream string `json:"stream"`
	Oldest uint64 `json:"oldest_sequence"`
	Latest uint64 `json:"latest_sequence"`
}

func logsTool() tool {
	return define(about{
		name: "logs", title: "Read logs", needs: itsLogs,
		description: "Output of services and actions, oldest first. With only actions selected, their latest run. Filters apply before tail.",
	}, func(ctx context.Context, c *call, in logsArguments) (*logPage, error) {
		q, err := in.query()
		if err != nil {
			return nil, err
		}
		earlier := false
		q.OnCut = func() { earlier = true }
		q.Progress = searchProgress(c.progress)
		events := []logs.Event{}
		page, err := c.logs.Read(ctx, q, func(e logs.Event) error {
			events = append(events, e)
			return nil
		})
		if err != nil {
			return nil, err
		}
		answer := &logPage{NextCursor: page.NextCursor}
		answer.Retention = fitHalf(c, page.Retention, "retention rows")
		var cut bool
		answer.Events, cut = c.events(events, false)
		kept := events[len(events)-len(answer.Events):]
		if cut {
			c.warnf("the output is large: this is the newest %d of %d events, with long lines cut; a smaller tail cuts them less, and `kranz logs` in a shell not at all", len(kept), len(events))
		}
		answer.Truncated = page.Truncated || cut
		answer.Window = windowOf(kept)
		if c.detail {
			answer.Generation = page.Generation
		} else {
			answer.Window.Streams = nil
			answer.Runs = runsOf(kept)
		}
		if earlier || len(kept) < len(events) {
			answer.Before = page.Earlier(kept)
		}
		if answer.Before != "" && (in.Tail == 0 || in.Cursor != "" || len(kept) < len(events)) {
			c.warnf("there are earlier lines; for those, repeat the call with this answer's before and no cursor")
		}
		return answer, nil
	})
}

// searchProgress reports, once a second, how far a search has come.
func searchProgress(p *progress) func(time.Time) {
	last := time.Now()
	return func(at time.Time) {
		if time.Since(last) > time.Second {
			last = time.Now()
			p.report("searching the output of " + at.Format(time.RFC3339))
		}
	}
}

// timeOf reads an argument such as since. It gives the zero time for one that was left out.
func timeOf(argument, text string, code fault.Code) (time.Time, error) {
	t, ok := words.ParseTime(text)
	if !ok && text != "" {
		return t, fault.New(code, "%q is not a duration or a time", text).
			WithHint(`Pass %s as a duration such as "5m", or a time such as "2026-01-02T15:04:05Z".`, argument)
	}
	return t, nil
}

func windowOf(events []logs.Event) *logWindow {
	w := &logWindow{Count: len(events), Streams: []streamSpan{}}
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
		name: "logs_clear", title: "Clear logs", effect: destroys, anew: true, needs: itsLogs,
		description: "Hide the output so far, from the user too. To read only new lines, use the cursor of logs instead.",
	}, func(ctx context.Context, c *call, in arguments) (*result, error) {
		cleared, err := c.logs.Clear(ctx, in.Selectors, in.WithActions)
		if err != nil {
			return nil, err
		}
		return &result{cleared}, nil
	})
}
