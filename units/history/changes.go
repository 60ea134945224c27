package history

import (
	"errors"

	"kranz/units/record"
)

// MaxChanges is how many changes a checkout keeps.
const MaxChanges = 2048

func (c Checkout) changes() ledger[record.Change] {
	return ledger[record.Change]{
		store:   c.store,
		path:    c.path("changes"),
		number:  func(c record.Change) int { return c.Sequence },
		compact: func(all []record.Change) []record.Change { return all[max(0, len(all)-MaxChanges):] },
	}
}

// SaveChange numbers a change and appends it. One that cannot be stored takes no number.
func (c Checkout) SaveChange(change record.Change) error {
	l := c.changes()
	return l.locked(func(n *counter) error {
		// Counted first, so that a crash in between leaves a gap, and no number comes twice.
		if err := n.add(1); err != nil {
			return err
		}
		change.Sequence = n.last
		if err := l.append(n, change); err != nil {
			return errors.Join(err, n.add(-1))
		}
		return nil
	})
}

// SkipChange leaves a gap in the numbers, by which readers know that something is lost. It works on a full disk.
func (c Checkout) SkipChange() error {
	return c.changes().locked(func(n *counter) error { return n.add(1) })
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
func (c Checkout) Changes() ([]record.Change, error) { return c.changes().read() }
