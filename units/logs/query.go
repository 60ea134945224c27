package logs

import (
	"encoding/base64"
	"regexp"
	"slices"
	"strings"
	"time"

	"kranz/journalread"
	"kranz/translate"
	"kranz/units/fault"
	"kranz/units/history"
	"kranz/units/output/diagnose"
	"kranz/units/record"
)

// Query picks output.
type Query struct {
	// Selectors also take OWNER/ACTION and, with WithActions, a group's name.
	Selectors   []string
	WithActions bool
	// Tail keeps the last lines, after all other filters; All keeps every one.
	// With neither, DefaultTail applies, unless only actions or given runs are
	// selected: those come whole, up to MaxLines if that is set.
	Tail, DefaultTail, MaxLines int
	All                         bool
	Since, Until                time.Time
	// Run is one run, counted back from the newest if negative; Runs is the last so many.
	Run, Runs int
	// FromRun, if neither is set, leaves out the runs before this one.
	FromRun int
	Sources []string
	Grep    *regexp.Regexp
	// AsShown has Grep also try a JSON line as it reads on a terminal; see Event.Matches.
	AsShown bool
	// Level, if set, keeps the lines that are at least so severe.
	Level diagnose.Level
	// Context adds so many lines around each that passes Grep and Level. A tail does not count them.
	Context int
	// Cursor is the NextCursor of an earlier answer to the same query.
	Cursor string
	// Before is the Earlier of such an answer.
	Before string
	// OnCut, if set, is called if a tail leaves lines out.
	OnCut func()
	// Progress, if set, is told again and again the time of the output that is being read.
	Progress func(at time.Time)
}

// logSearch is a Query as the journal is asked it.
type logSearch struct {
	query   journalread.Query
	targets map[string]record.Target
	// oneRun says that the query names a single run of each target.
	oneRun bool
	// queryID ties a cursor to the runtime and query.
	queryID string
	// named holds the runs that the query names, and oldest the oldest that is kept of each one's target.
	named  []record.Run
	oldest map[string]int
}

// RunRetention says how much is left of one run that a query asked for.
type RunRetention struct {
	Stream            string        `json:"stream"`
	Run               int           `json:"run"`
	Output            record.Output `json:"output"`
	OldestRetainedRun int           `json:"oldest_retained_run"`
}

func (q Query) validate() error {
	for _, source := range q.Sources {
		if source != journalread.Stdout && source != journalread.Stderr && source != journalread.Kranz {
			return fault.New(fault.InvalidSource, "%q is not a source of output", source).WithHint("Use stdout, stderr or kranz.")
		}
	}
	if q.Run != 0 && q.Runs != 0 || q.Runs < 0 || q.Tail < 0 {
		return fault.New(fault.InvalidLogQuery, "ask for one run or for the last few, and for no negative count").WithHint("Run -1 is the newest.")
	}
	switch {
	case q.Context < 0 || q.Context > 0 && q.Grep == nil && q.Level == 0:
		return fault.New(fault.InvalidLogQuery, "context is a number of lines around those that grep or level picks").WithHint("Add one of these, or leave context out.")
	case !q.Until.IsZero() && !q.Until.After(q.Since):
		return fault.New(fault.InvalidLogQuery, "until must be later than since").WithHint("Durations count back from now: since 10m goes with until 5m.")
	case q.Cursor != "" && q.Before != "":
		return fault.New(fault.InvalidLogQuery, "cursor pages forwards and before backwards").WithHint("Pass one of them.")
	}
	return nil
}

func (r *Reader) newSearch(q Query) (*logSearch, error) {
	if err := q.validate(); err != nil {
		return nil, err
	}
	targets, err := r.logTargets(q.Selectors, q.WithActions)
	if err != nil {
		return nil, err
	}
	search := &logSearch{targets: map[string]record.Target{}, oldest: map[string]int{}, oneRun: q.Run != 0}
	search.query = journalread.Query{
		Checkout: r.JournalID, Sources: q.Sources, Since: q.Since, Until: q.Until, Level: q.Level, Context: q.Context, Tail: q.Tail,
		OnCut: q.OnCut, Progress: q.Progress, Runs: func() []journalread.Run { return r.knownRuns(search.targets) },
	}
	search.queryID = translate.Fingerprint(r.RuntimeID, search.query.Checkout, q.Selectors, q.WithActions, q.Run, q.Runs, q.Sources, q.Grep, q.Level)
	if search.query.After, err = search.decodeCursor(q.Cursor); err != nil {
		return nil, err
	}
	search.query.Before, err = search.anchor(q.Before)
	if err != nil {
		return nil, err
	}
	if q.Cursor != "" {
		search.query.Since = time.Time{} // "the last minute" may by now begin after the cursor, and would skip lines
	}
	if q.Grep != nil {
		search.query.Match, search.query.MayMatch = q.matcher()
	}

	onlyActions := len(targets) > 0 && !slices.ContainsFunc(targets, func(t record.Target) bool { return t.Kind == record.ServiceKind })
	if q.Tail == 0 && !q.All {
		search.query.Tail = q.DefaultTail
		if onlyActions && q.Run == 0 && q.Runs == 0 && q.Since.IsZero() && q.Until.IsZero() && q.Cursor == "" {
			q.Runs = 1
		}
		if q.Run != 0 || q.Runs != 0 || q.Cursor != "" {
			search.query.Tail = q.MaxLines
		}
	}
	return search, r.selectRuns(search, targets, q)
}

func (r *Reader) selectRuns(search *logSearch, targets []record.Target, q Query) error {
	hidden, err := r.History.Hidden()
	if err != nil {
		return err
	}
	var kept []string
	for _, t := range targets {
		first := q.FromRun
		last := 0
		if q.Run != 0 || q.Runs != 0 {
			h, err := r.historyOf(t)
			if err != nil {
				return err
			}
			if len(h.runs) > 0 {
				kept = append(kept, h.kept())
			}
			runs := h.runs[max(0, len(h.runs)-q.Runs):]
			if run, ok := h.find(q.Run); ok {
				runs = []record.Run{run}
				last = run.Number
			} else if q.Run != 0 {
				continue
			}
			for _, run := range slices.Backward(runs) {
				first = run.Number
				search.named = append(search.named, run)
			}
			search.oldest[t.Key()] = h.oldest()
		}
		if q.Cursor != "" && q.Run <= 0 {
			first = 0 // the newest run may no longer be the one that the cursor is in
		}
		search.targets[t.Key()] = t
		search.query.Targets = append(search.query.Targets, selection(t.Key(), first, last, hidden))
	}
	switch {
	case q.Run == 0 || len(search.targets) > 0:
		return nil
	case len(kept) == 0:
		return fault.New(fault.RunNotRetained, "there is no run %d: nothing that is selected has a run", q.Run).
			WithHint("%v lists the runs.", fault.Try(fault.Runs)).With(fault.Facts{Run: q.Run})
	}
	return fault.New(fault.RunNotRetained, "run %d is not among those kept", q.Run).WithHint("%s.", strings.Join(kept[:min(len(kept), 8)], "; "))
}

func selection(key string, first, last int, hidden map[string]history.Hidden) journalread.Selection {
	h := hidden[key]
	s := journalread.Selection{Target: key, FirstRun: first, LastRun: last, SkipRuns: h.DeletedRuns}
	if h.ShownFrom.Run == 0 {
		s.Since = h.ClearedAt
	} else if h.ShownFrom.Run >= first {
		s.FirstRun = h.ShownFrom.Run
		s.FirstLine = h.ShownFrom.Sequence
	}
	return s
}

func (search *logSearch) encodeCursor(cursor string) string {
	return base64.RawURLEncoding.EncodeToString([]byte(search.queryID + cursor))
}

func (search *logSearch) decodeCursor(cursor string) (string, error) {
	if cursor == "" {
		return "", nil
	}
	decoded, err := base64.RawURLEncoding.DecodeString(cursor)
	inner, ours := strings.CutPrefix(string(decoded), search.queryID)
	if err != nil || !ours {
		return "", errInvalidCursor()
	}
	return inner, nil
}

func errInvalidCursor() error {
	return fault.New(fault.InvalidCursor, "the cursor is not from this runtime and query").WithHint("Repeat the query that gave it, or leave the cursor out.")
}
