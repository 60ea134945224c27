package engine

// goesDownRegardless reports whether a down goes on after a failure to stop a service, which it
// then logs. Once git has removed the worktree, nobody is there to mend a stop command and try again.
func (e *Engine) goesDownRegardless(failure error) bool {
	if !e.Worktree.Removed() {
		return false
	}
	e.warnf("the worktree is gone, so the runtime ends although %v", failure)
	return true
}
