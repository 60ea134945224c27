// Package diagnose finds the errors in what programs print. A Classifier gives
// each line its level, a Folder counts repeats of an error as one, and ParseJSON
// takes a JSON log line apart for display. It does no I/O.
package diagnose

// Level is the severity of a line. A greater level is more severe.
type Level uint8

// The zero Level stands for a line that names none.
const (
	Debug Level = iota + 1
	Info
	Warn
	Error
)

// String returns "debug", "info", "warn" or "error".
func (l Level) String() string {
	switch l {
	case Debug:
		return "debug"
	case Warn:
		return "warn"
	case Error:
		return "error"
	}
	return "info"
}

// ParseLevel reads a level by any of the names that loggers use, in any case.
func ParseLevel(name string) (Level, bool) {
	level := levelNamed(name)
	return level, level != 0
}

func levelNamed(name string) Level {
	var lower [len("information")]byte
	if len(name) < len("err") || len(name) > len(lower) {
		return 0
	}
	for i := range len(name) {
		lower[i] = name[i] | 0x20
	}
	switch string(lower[:len(name)]) {
	case "error", "err", "erro", "eror", "fatal", "fata", "ftl", "panic", "pani", "pnc", "dpanic",
		"critical", "crit", "severe", "alert", "emerg", "emergency":
		return Error
	case "warn", "warning", "wrn":
		return Warn
	case "info", "inf", "information", "notice", "log":
		return Info
	case "debug", "debu", "dbg", "dbug", "trace", "trac", "trc", "verbose", "silly", "fine", "finer", "finest":
		return Debug
	}
	return 0
}

// levelOfInitial reads the one-letter levels of klog and MongoDB.
func levelOfInitial(c byte) Level {
	switch c {
	case 'E', 'F':
		return Error
	case 'W':
		return Warn
	case 'I':
		return Info
	case 'D':
		return Debug
	}
	return 0
}

// levelOfNumber reads the scale of pino and bunyan (10 to 60) and that of Monolog
// (100 to 600). Below 10, loggers disagree about which end is severe.
func levelOfNumber(n int) Level {
	switch {
	case n < 10 || n > 600:
		return 0
	case n < 30 || n == 100:
		return Debug
	case n < 40 || n >= 200 && n < 300:
		return Info
	case n < 50 || n == 300:
		return Warn
	case n <= 60 || n >= 400:
		return Error
	}
	return 0
}
