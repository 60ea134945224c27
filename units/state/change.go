package state

import "time"

// MaxChanges is how many changes a checkout keeps.
const MaxChanges = 2048

// ChangeKind is what a change is about.
type ChangeKind string

// The kinds of change.
const (
	ServiceState ChangeKind = "service_state"
	ServicePorts ChangeKind = "service_ports"
	ActionState  ChangeKind = "action_state"
	ConfigReload ChangeKind = "config_reload"
)

// Change is one transition. Sequence numbers have no gaps unless one was lost.
type Change struct {
	Sequence   int        `json:"sequence"`
	At         time.Time  `json:"at"`
	Kind       ChangeKind `json:"kind"`
	Service    string     `json:"service,omitempty"`
	Action     string     `json:"action,omitempty"`
	From       string     `json:"from,omitempty"`
	To         string     `json:"to"`
	Phase      string     `json:"phase,omitempty"`
	Run        int        `json:"run,omitempty"`
	PID        int        `json:"pid,omitempty"`
	ExitCode   *int       `json:"exit_code,omitempty"`
	Ports      []int      `json:"ports,omitempty"`
	Cause      *Cause     `json:"cause,omitempty"`
	Generation int        `json:"generation,omitempty"`
	Summary    string     `json:"summary,omitempty"`
}

func (c Checkout) changes() ledger[Change] {
	return ledger[Change]{
		store:   c.store,
		path:    c.path("changes"),
		number:  func(c Change) int { return c.Sequence },
		compact: func(all []Change) []Change { return all[max(0, len(all)-MaxChanges):] },
	}
}

// Record numbers a change and appends it.
func (c Checkout) Record(change Change) error {
	l := c.changes()
	return l.locked(func(n *counter) error {
		// Counted first: a change that cannot be stored then shows as a gap.
		n.last++
		if err := n.save(); err != nil {
			return err
		}
		change.Sequence = n.last
		return l.append(n, change)
	})
}

// Cursor returns the sequence number of the latest change.
func (c Checkout) Cursor() (cursor int, err error) {
	if c.JournalID() == "" {
		return 0, nil // the checkout never ran, and asking must create nothing
	}
	err = c.changes().locked(func(n *counter) error {
		cursor = n.last
		return nil
	})
	return cursor, err
}

// Changes returns the changes that are kept, oldest first.
func (c Checkout) Changes() ([]Change, error) { return c.changes().read() }
