package probe

import (
	"slices"

	"kranz/translate/config"
)

// Verdict is what one attempt of a status probe says about a detached resource.
type Verdict int

// The verdicts.
const (
	Inconclusive Verdict = iota
	Up
	Down
)

// Judge reads the result of Try by the probe's lists of exit codes. An attempt
// that gave no exit code, or one in neither list, is inconclusive.
func Judge(p config.StatusProbe, err error) Verdict {
	code := 0
	if err != nil {
		code = classify(err).ExitCode
	}
	switch {
	case code < 0:
		return Inconclusive
	case slices.Contains(p.RunningExitCodes, code), len(p.RunningExitCodes) == 0 && code == 0:
		return Up
	case slices.Contains(p.StoppedExitCodes, code), len(p.StoppedExitCodes) == 0:
		return Down
	}
	return Inconclusive
}
