package checkout

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"time"

	"kranz/translate/config"
)

// CheckSchedules has systemd judge the project's calendar expressions, of which the loader knows only the outline.
func CheckSchedules(ctx context.Context, project *config.Project) error {
	var faults []config.Diagnostic
	for _, a := range project.Actions() {
		if _, err := time.ParseDuration(a.Schedule); a.Schedule == "" || err == nil {
			continue
		}
		// Without the program there is no verdict until a runtime asks for the timer.
		err := exec.CommandContext(ctx, "systemd-analyze", "calendar", "--", a.Schedule).Run()
		if refused, ok := errors.AsType[*exec.ExitError](err); ok && refused.Exited() {
			faults = append(faults, config.Diagnostic{
				Message: fmt.Sprintf("systemd does not accept %q, the schedule of %s", a.Schedule, a.ID()),
				Hint:    "Check its numbers and its time zone.",
			})
		}
	}
	if faults == nil {
		return nil
	}
	return config.Invalid(faults...)
}
