package logs

import (
	"path/filepath"
	"slices"
	"time"

	"kranz/translate/config"
	"kranz/units/fault"
	"kranz/units/plan"
	"kranz/units/record"
)

// MaxChangeLimit is the most changes that one answer holds.
const MaxChangeLimit = 500

// ChangeQuery picks changes.
type ChangeQuery struct {
	// Since is a cursor; 0 asks for all that are kept.
	Since int
	// SinceGeneration starts at the reload that made this generation.
	SinceGeneration int
	// Within, unless 0, leaves out what is older than this.
	Within    time.Duration
	Kinds     []string
	Selectors []string
	// Limit keeps the newest; 0 means MaxChangeLimit.
	Limit int
}

// Changes is an answer to a ChangeQuery.
type Changes struct {
	Generation int             `json:"generation"`
	Changes    []record.Change `json:"changes"`
	Cursor     int             `json:"cursor"`
	Oldest     int             `json:"oldest,omitempty"`
	Latest     int             `json:"latest,omitempty"`
	// Truncated says that history or the limit dropped something.
	Truncated bool `json:"truncated"`
}

// Changes returns transitions, oldest first.
func (r *Reader) Changes(q ChangeQuery) (*Changes, error) {
	if err := q.validate(); err != nil {
		return nil, err
	}
	chosen, err := r.Select(q.Selectors)
	if err != nil {
		return nil, r.SuggestRuntimes(err)
	}
	if r.Runtime != nil {
		r.Runtime.RecordEdits(r.Config)
	}
	all, err := r.History.Changes()
	if err != nil {
		return nil, err
	}
	answer := &Changes{Generation: r.Generation, Changes: []record.Change{}}
	if len(all) > 0 {
		answer.Oldest, answer.Latest = all[0].Sequence, all[len(all)-1].Sequence
	}
	answer.Cursor = answer.Latest
	if q.SinceGeneration > 0 {
		if q.Since, answer.Truncated, err = r.generationStart(all, q.SinceGeneration); err != nil {
			return nil, err
		}
	}
	if q.Since > answer.Latest {
		// Either the changes up to it could not be stored, or it is from another history.
		answer.Truncated = true
		if counted, _ := r.History.Cursor(); q.Since > counted {
			q.Since = 0
		} else {
			answer.Cursor = q.Since
		}
	}

	next := q.Since + 1
	for _, c := range all {
		if c.Sequence <= q.Since {
			continue
		}
		missed := c.Sequence != next
		next = c.Sequence + 1
		if q.Within > 0 && time.Since(c.At) > q.Within {
			continue
		}
		answer.Truncated = answer.Truncated || missed
		if (len(q.Kinds) == 0 || slices.Contains(q.Kinds, string(c.Kind))) && (len(q.Selectors) == 0 || r.isAbout(c, chosen)) {
			answer.Changes = append(answer.Changes, c)
		}
	}
	if over := len(answer.Changes) - q.Limit; over > 0 {
		answer.Changes = answer.Changes[over:]
		answer.Truncated = true
	}
	return answer, nil
}

func (q *ChangeQuery) validate() error {
	for _, kind := range q.Kinds {
		if !slices.Contains(record.ChangeKinds(), record.ChangeKind(kind)) {
			return fault.New(fault.InvalidChangeKind, "%q is not a kind of change", kind).WithHint("Use one of %s.", fault.Join(record.ChangeKinds()))
		}
	}
	switch {
	case q.Since < 0 || q.SinceGeneration < 0 || q.Since > 0 && q.SinceGeneration > 0:
		return fault.New(fault.InvalidChangeQuery, "give one starting point that is not negative: a cursor or a generation").WithHint("Pass the cursor of an earlier answer, or 0 for all.")
	case q.Limit < 0 || q.Limit > MaxChangeLimit:
		return fault.New(fault.InvalidChangeQuery, "the limit must be from 1 to %d", MaxChangeLimit).WithHint("Leave it out for the newest %d.", MaxChangeLimit)
	case q.Limit == 0:
		q.Limit = MaxChangeLimit
	}
	return nil
}

// generationStart returns the cursor just before the reload that made a generation of the latest runtime.
func (r *Reader) generationStart(all []record.Change, generation int) (cursor int, dropped bool, err error) {
	if r.Runtime != nil && generation > r.Generation {
		return 0, false, fault.New(fault.InvalidChangeQuery, "there is no generation %d yet", generation).WithHint("The current one is %d.", r.Generation)
	}
	for _, c := range slices.Backward(all) {
		if c.Kind == record.ConfigReload && c.Generation <= generation {
			return c.Sequence - 1, false, nil
		}
	}
	return 0, true, nil
}

// isAbout reports whether a change is about one of the services, their actions or their files.
func (r *Reader) isAbout(c record.Change, services []*plan.Service) bool {
	if c.Kind == record.ConfigEdit {
		path := filepath.Join(r.Project.Directory, c.File)
		return slices.ContainsFunc(services, func(s *plan.Service) bool { return reads(s.Configured, path) })
	}
	owner := c.Service
	if c.Action != "" {
		if a := r.Project.Action(c.Action); a != nil {
			owner = a.Owner
		}
	}
	return slices.Contains(services, r.Service(owner))
}

// reads reports whether a file declares a service, or is one of its dotenv files.
func reads(s *config.Service, path string) bool {
	return s.SourcePath == path || slices.ContainsFunc(s.Context.Environment, func(l config.EnvLayer) bool { return l.File == path })
}
