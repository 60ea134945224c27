package units

import (
	"encoding/base64"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"kranz/journalread"
	"kranz/translate"
	"kranz/translate/config"
	"kranz/units/fault"
	"kranz/units/history"
	"kranz/units/output/diagnose"
	"kranz/units/plan"
	"kranz/units/record"
)

// LogQuery picks output.
type LogQuery struct {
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
	Sources   []string
	Grep      *regexp.Regexp
	// AsShown has Grep also try a JSON line as it reads on a terminal; see Event.Matches.
	AsShown bool
	// Level, if set, keeps the lines that are at least so severe.
	Level Level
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

// Level is the severity of a line.
type Level = diagnose.Level

// LevelError is the most severe.
const LevelError = diagnose.Error

// ParseLevel reads error, warn, info or debug, or another name that loggers have for one.
func ParseLevel(name string) (Level, bool) { return diagnose.ParseLevel(name) }

// logSearch is a LogQuery as the journal is asked it.
type logSearch struct {
	journal journalread.Journal
	query   journalread.Query
	targets map[string]Target
	// oneRun says that the query names a single run of each target.
	oneRun bool
	// seal ties a cursor to the runtime and query.
	seal string
	// named holds the runs that the query names, and oldest the oldest that is kept of each one's target.
	named  []Run
	oldest map[string]int
}

// LogRetention says how much is left of one run that a query asked for.
type LogRetention struct {
	Stream            string `json:"stream"`
	Run               int    `json:"run"`
	Output            Output `json:"output"`
	OldestRetainedRun int    `json:"oldest_retained_run"`
}

func (q LogQuery) validate() error {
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

func (obs *observation) searchLogs(q LogQuery) (*logSearch, error) {
	if err := q.validate(); err != nil {
		return nil, err
	}
	targets, err := obs.logTargets(q.Selectors, q.WithActions)
	if err != nil {
		return nil, err
	}
	search := &logSearch{targets: map[string]Target{}, oldest: map[string]int{}, oneRun: q.Run != 0}
	search.query = journalread.Query{
		Sources: q.Sources, Since: q.Since, Until: q.Until, Level: q.Level, Context: q.Context, Tail: q.Tail,
		OnCut: q.OnCut, Progress: q.Progress, Runs: func() []journalread.Run { return obs.knownRuns(search.targets) },
	}
	search.journal, search.query.Checkout = obs.journal()
	runtimeID := ""
	if obs.Runtime != nil {
		runtimeID = obs.Runtime.ID
	}
	search.seal = translate.Fingerprint(runtimeID, search.query.Checkout, q.Selectors, q.WithActions, q.Run, q.Runs, q.Sources, q.Grep, q.Level)
	if search.query.After, err = search.unseal(q.Cursor); err != nil {
		return nil, err
	}
	search.query.Before, err = search.anchor(q.Before)
	if err != nil {
		return nil, err
	}
	if q.Cursor != "" {
		search.query.Since = time.Time{} // "the last minute" has moved on since the cursor
	}
	if q.Grep != nil {
		g := newGrep(q.Grep)
		if q.AsShown {
			g.includeShown()
		}
		search.query.Match, search.query.MayMatch = g.matches, g.mayMatch
	}

	onlyActions := len(targets) > 0 && !slices.ContainsFunc(targets, func(t Target) bool { return t.Kind == record.ServiceKind })
	if q.Tail == 0 && !q.All {
		search.query.Tail = q.DefaultTail
		if onlyActions && q.Run == 0 && q.Runs == 0 && q.Since.IsZero() && q.Until.IsZero() && q.Cursor == "" {
			q.Runs = 1
		}
		if q.Run != 0 || q.Runs != 0 || q.Cursor != "" {
			search.query.Tail = q.MaxLines
		}
	}
	return search, obs.selectRuns(search, targets, q)
}

func (obs *observation) selectRuns(search *logSearch, targets []Target, q LogQuery) error {
	hidden, err := obs.checkout().Hidden()
	if err != nil {
		return err
	}
	var kept []string
	for _, t := range targets {
		first, last := 0, 0
		if q.Run != 0 || q.Runs != 0 {
			h, err := obs.historyOf(t)
			if err != nil {
				return err
			}
			if len(h.runs) > 0 {
				kept = append(kept, h.kept())
			}
			runs := h.runs[max(0, len(h.runs)-q.Runs):]
			if run, ok := h.find(q.Run); ok {
				runs, last = []Run{run}, run.Number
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
	return journalread.Selection{Target: key, FirstRun: first, LastRun: last, SkipRuns: hidden[key].DeletedRuns, Since: hidden[key].ClearedAt}
}

// logTargets resolves log selectors: services first, then actions, groups, and what only history knows.
func (obs *observation) logTargets(selectors []string, withActions bool) ([]Target, error) {
	var targets []Target
	addActions := func(actions []config.Action) {
		for i := range actions {
			if withActions {
				targets = append(targets, record.ActionTarget(&actions[i]))
			}
		}
	}
	addServices := func(services []*plan.Service) {
		for _, s := range services {
			targets = append(targets, s.Record.Target)
			addActions(s.Configured.Actions)
		}
	}
	project := obs.Project
	if len(selectors) == 0 {
		addServices(obs.Services)
		for _, g := range project.Groups {
			addActions(g.Actions)
		}
	}
	for _, selector := range selectors {
		services, byTag, err := obs.Match(selector)
		if err != nil {
			return nil, err
		}
		group := slices.IndexFunc(project.Groups, func(g config.Group) bool { return g.Name == selector })
		action, _ := obs.Action(selector)
		if action != nil && action.Name == selector && (len(services) > 0 || group >= 0) {
			action = nil // a tag or a group comes before an action's bare name
		}
		switch {
		case len(services) > 0 && (!byTag || action == nil):
			addServices(services)
		case action != nil:
			targets = append(targets, record.ActionTarget(action))
		case group >= 0 && withActions:
			addActions(project.Groups[group].Actions)
		case group >= 0:
			return nil, fault.New(fault.GroupHasNoStream, "%s is a group, which has no output of its own", selector).
				WithHint("Add --with-actions, or name one, such as %s.", project.Groups[group].Actions[0].ID())
		default:
			former, err := obs.runTargets([]string{selector})
			if err != nil || former[0].String() != selector {
				notFound := obs.SelectorNotFound(selector, obs.ActionIDs())
				if run := regexp.MustCompile(`^(.+)#(-?\d+)$`).FindStringSubmatch(selector); run != nil {
					number, _ := strconv.Atoi(run[2]) // the pattern has checked it
					notFound.Hint = fault.Textf("For that run, use %v.", fault.Step{Command: fault.Logs, Targets: run[1:2], Run: number})
				}
				return nil, suggestRuntimes(notFound, obs.project.directory)
			}
			targets = append(targets, former...)
		}
	}
	seen := map[string]bool{}
	return slices.DeleteFunc(targets, func(t Target) bool {
		defer func() { seen[t.Key()] = true }()
		return seen[t.Key()]
	}), nil
}

func (search *logSearch) sealed(cursor string) string {
	return base64.RawURLEncoding.EncodeToString([]byte(search.seal + cursor))
}

func (search *logSearch) unseal(cursor string) (string, error) {
	if cursor == "" {
		return "", nil
	}
	decoded, err := base64.RawURLEncoding.DecodeString(cursor)
	inner, ours := strings.CutPrefix(string(decoded), search.seal)
	if err != nil || !ours {
		return "", errInvalidCursor()
	}
	return inner, nil
}

func errInvalidCursor() error {
	return fault.New(fault.InvalidCursor, "the cursor is not from this runtime and query").WithHint("Repeat the query that gave it, or leave the cursor out.")
}
