package checkout

import (
	"kranz/units/fault"
	"kranz/units/linux/place"
)

// PrepareWorktree gives a new worktree what .worktreeinclude lists. A start
// calls it before it loads the project, which may need those files.
func (c *Checkout) PrepareWorktree() error {
	copied, err := place.Find(c.Directory).CopyIncluded()
	if len(copied) > 0 {
		c.Warn.Printf("copied %s from the main checkout, as %s asks", fault.List(copied), place.IncludeFile)
	}
	if err != nil {
		return fault.New(fault.OperationFailed, "cannot copy what %s lists: %v", place.IncludeFile, err).
			WithHint("Nothing was started. Copy it by hand, or take it off the list.")
	}
	return nil
}
