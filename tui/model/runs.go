package model

import (
	"slices"

	"kranz/units/assess"
	"kranz/units/record"
)

// A RunPicker chooses among runs, oldest first, given the number of the one
// that is shown, or 0 if all are. It returns 0 if there is none to go to.
type RunPicker func(runs []record.Run, shown int) int

// LatestRun picks the newest run.
func LatestRun(runs []record.Run, _ int) int {
	return lastRun(runs, 0, func(record.Run) bool { return true })
}

// OlderRun picks the run before the one shown. From all runs that is the last but one.
func OlderRun(runs []record.Run, shown int) int {
	if shown == 0 && len(runs) > 1 {
		shown = LatestRun(runs, 0)
	}
	return lastRun(runs, shown, func(record.Run) bool { return true })
}

// NewerRun picks the run after the one shown.
func NewerRun(runs []record.Run, shown int) int {
	if at := slices.IndexFunc(runs, func(r record.Run) bool { return r.Number > shown }); shown > 0 && at >= 0 {
		return runs[at].Number
	}
	return 0
}

// PreviousFailure picks the last run that went wrong before the one shown.
func PreviousFailure(runs []record.Run, shown int) int { return lastRun(runs, shown, assess.RunFailed) }

func lastRun(runs []record.Run, before int, wanted func(record.Run) bool) int {
	for _, r := range slices.Backward(runs) {
		if (before == 0 || r.Number < before) && wanted(r) {
			return r.Number
		}
	}
	return 0
}
