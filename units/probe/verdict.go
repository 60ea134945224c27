package probe

import (
	"slices"

	"kranz/translate/config"
	"kranz/units/record"
)

// Judge reads the result of Try by the probe's lists of exit codes. An attempt
// that gave no exit code, or one in neither list, is no answer.
func Judge(p config.StatusProbe, err error) record.Answer {
	code := 0
	if err != nil {
		code = classify(err).ExitCode
	}
	switch {
	case code < 0:
		return record.NoAnswer
	case slices.Contains(p.RunningExitCodes, code), len(p.RunningExitCodes) == 0 && code == 0:
		return record.AnswerUp
	case slices.Contains(p.StoppedExitCodes, code), len(p.StoppedExitCodes) == 0:
		return record.AnswerDown
	}
	return record.NoAnswer
}
