package diagnose

import "strings"

// reading is what a line says when it is taken alone. The compiler keeps a struct
// in registers only if it has at most four fields, hence the nesting.
type reading struct {
	// level is 0 for a line of no known form.
	level Level
	// block is the kind of message that a warning or an error opens.
	block block
	// message is the offset of what follows the time, level and other labels.
	message int
	traits
}

type traits struct {
	// slack is how many lines of free text may follow.
	slack uint8
	// stamped is set if the line starts with a time, or is a record of fields.
	stamped bool
	// follower is set for the start of a trace, which may belong to the line before.
	follower bool
	// detail is set for a line that explains the one before, as PostgreSQL's HINT does.
	detail bool
}

// isHeading reports whether the line opens a report of failed tests.
func (r reading) isHeading() bool { return r.block == numberedReport || r.block == pytestReport }

// standsAlone reports whether the line is too clearly a message of its own to be
// taken as free text of another.
func (r reading) standsAlone() bool {
	return r.stamped || r.block == single || r.level != 0 && r.block != trace || r.follower || r.slack > 0
}

func failure(b block, slack uint8) reading {
	return reading{level: Error, block: b, traits: traits{slack: slack}}
}

func traceStart(b block) reading {
	return reading{level: Error, block: b, traits: traits{follower: true}}
}

func read(line string) reading {
	text := trimStart(line)
	if text == "" {
		return reading{}
	}
	if text[0] == '{' {
		level := levelOfFields(text)
		// An indented brace belongs to a value that is printed over several lines.
		if level != 0 || strings.HasPrefix(line, `{"`) {
			return reading{level: level, block: single, traits: traits{stamped: true}}
		}
		return reading{}
	}
	line = line[:min(len(line), maxExamined)]
	text = trimStart(line)
	if text == "" {
		return reading{}
	}
	if r := readOpening(line, text); r.level != 0 {
		return r
	}
	if isIndented(line) {
		return readIndented(line, text)
	}
	return readLabelled(line)
}

// readOpening knows the fixed words with which runtimes and tools begin a failure.
// The switch keeps most lines from being compared with any of them.
func readOpening(line, text string) reading {
	margin := !isIndented(line)
	switch text[0] {
	case 'T':
		if strings.HasPrefix(text, "Traceback (most recent call last)") {
			return traceStart(pythonFrames)
		}
		if text == "Trace" && margin {
			// Node's console.trace(), with no message.
			return reading{level: Debug}
		}
		if text == "Task exception was never retrieved" {
			return failure(logged, 0)
		}
	case '+':
		if strings.HasPrefix(text, "+ Exception Group Traceback ") {
			return traceStart(trace)
		}
	case 'E':
		if startsWithAny(text, "Exception in thread ", "Exception ignored ", "Exception in callback ", "Exception occurred ") {
			if strings.HasPrefix(text, `Exception in thread "`) {
				return failure(trace, 0)
			}
			return failure(logged, 0)
		}
		if text == "Error:" && margin {
			return failure(announced, 3)
		}
	case 'F':
		return readOpeningF(text, margin)
	case 'p':
		if strings.HasPrefix(text, "panic: ") && margin {
			return failure(goStack, 0)
		}
	case 'f':
		if strings.HasPrefix(text, "fatal error: ") && margin {
			return failure(goStack, 0)
		}
		if strings.HasPrefix(text, "failed to load config from ") {
			return failure(announced, messageSlack)
		}
	case 'e':
		if startsWithAny(text, "error during build:", "error when starting ") {
			return reading{level: Error, block: announced, traits: traits{slack: messageSlack, follower: true}}
		}
	case 't':
		if strings.HasPrefix(text, "thread '") && strings.Contains(text, " panicked at ") {
			return failure(trace, 1)
		}
		if strings.HasPrefix(text, "thread '") && strings.HasSuffix(text, " has overflowed its stack") {
			return failure(trace, 1)
		}
	case 'n':
		return readOpeningN(text)
	case '#':
		if strings.HasPrefix(text, "#<Thread:") && strings.Contains(text, " terminated with exception") {
			return failure(announced, 0)
		}
	case '*':
		if strings.HasPrefix(text, "*** FATAL ") {
			return failure(trace, 3)
		}
	case '-':
		if strings.HasPrefix(text, "--- FAIL: ") {
			return failure(trace, 0)
		}
	case '=':
		if strings.HasPrefix(text, "===") && containsAny(text, "= FAILURES =", "= ERRORS =") {
			return reading{level: Error, block: pytestReport, traits: traits{slack: 1}}
		}
		if strings.HasPrefix(text, "=== REDIS BUG REPORT START") {
			return failure(trace, 0)
		}
	case '[':
		// Rollup, which gives the place and a link at the margin.
		if rest, found := strings.CutPrefix(text, "[!] "); found && (isException(rest) || strings.HasPrefix(rest, "(plugin ")) {
			return reading{level: Error, block: trace, message: len(line) - len(rest), traits: traits{slack: 2}}
		}
	case "✘"[0], "🚨"[0]:
		return readSymbol(text)
	}
	return reading{}
}

func readOpeningF(text string, margin bool) reading {
	switch {
	case !margin:
		if strings.HasPrefix(text, `File "`) && strings.Contains(text, `", line `) {
			return traceStart(pythonFrames)
		}
	case text == "Failures:":
		return reading{level: Error, block: numberedReport}
	case text == "Failure:":
		return failure(trace, 2)
	case strings.HasPrefix(text, "FAIL  ") && containsAny(text, " > ", " [ "):
		// Vitest, whose comparison of values stands at the margin.
		return failure(announced, messageSlack)
	case strings.HasPrefix(text, "FAIL: "):
		return failure(logged, 0)
	case startsWithAny(text, "FAIL ", "FAIL\t", "FAILED "):
		return failure(single, 0)
	case strings.HasPrefix(text, "Fatal Python error: "):
		return failure(report, 0)
	}
	return reading{}
}

func readOpeningN(text string) reading {
	switch {
	case startsWithAny(text, "npm error", "npm ERR!"):
		return reading{level: Error, block: prefixed, message: min(len("npm error "), len(text))}
	case startsWithAny(text, "npm warn", "npm WARN"):
		return reading{level: Warn, block: single}
	case startsWithAny(text, "npm verbose", "npm silly", "npm timing"):
		return reading{level: Debug}
	case strings.HasPrefix(text, "not ok ") && !containsAny(text, "# TODO", "# SKIP"):
		return failure(report, 0)
	}
	return reading{}
}

// readSymbol knows the marks of JavaScript's tools.
func readSymbol(text string) reading {
	symbol, rest := cutWord(text)
	if strings.HasPrefix(rest, "Build failed") {
		return failure(announced, 0)
	}
	switch symbol {
	case "⨯":
		r := reading{level: Error, block: trace, message: len(text) - len(rest)}
		// Next.js names a file that does not compile, and gives the message on the next line.
		if isLonePath(rest) {
			r.block = announced
		}
		return r
	case "ℹ":
		// Nuxt marks an exception so, under its logger's line.
		if isException(rest) {
			r := traceStart(trace)
			r.message = len(text) - len(rest)
			return r
		}
	case "✘", "✗":
		return failure(report, 0)
	case "✖":
		// Node's test runner gives a duration, and ESLint's tally does not.
		if strings.HasSuffix(rest, "ms)") {
			return failure(report, 0)
		}
	case "●":
		if rest != "Console" && !strings.Contains(rest, "Warning") && containsAny(rest, " › ", "failed", "Error") {
			return failure(report, 0)
		}
	case "⚠", "⚠️":
		return reading{level: Warn, block: trace}
	case "▲":
		if strings.HasPrefix(rest, "[WARNING]") {
			return reading{level: Warn, block: report}
		}
	}
	return reading{}
}

func isLonePath(text string) bool {
	return startsWithAny(text, "./", "../") && !strings.Contains(text, " ")
}

// readIndented is strict, since most indented lines are data or source code.
func readIndented(line, text string) reading {
	word, rest := cutWord(text)
	switch {
	case word == "at":
		// A frame whose message was of no known form.
		if endsInPlace(rest) {
			return traceStart(trace)
		}
	case word[0] == '/' && rest == "" && strings.Count(word, ":") == 2 && endsInPlace(word):
		// The place above an excerpt of the source, under a message of no known form.
		return traceStart(trace)
	case isDigit(word[0]):
		if rest == "failing" && word != "0" {
			return reading{level: Error, block: numberedReport}
		}
		// ESLint: "2:1  error  'a' is not defined".
		if strings.Contains(word, ":") && startsWithAny(rest, "error  ", "warning  ") {
			return reading{level: levelNamed(rest[:letters(rest)]), block: single, message: len(line) - len(text)}
		}
	case isUpper(word[0]):
		if strings.HasSuffix(word, ":") && rest != "" && isException(text) {
			return traceStart(trace)
		}
		// Some loggers pad their level on the left.
		if level := levelNamed(word); level != 0 && isUpper(word[1]) && rest != "" && rest[0] != '=' {
			return reading{level: level, block: logged, message: len(line) - len(rest)}
		}
	}
	return reading{}
}

// endsInPlace matches the ends "a.js:1:2", "(a.js:1:2)" and "(A.java:5)".
func endsInPlace(s string) bool {
	s = strings.TrimSuffix(s, ")")
	colon := strings.LastIndexByte(s, ':')
	return colon > 0 && isNumber(s[colon+1:]) && containsAny(s, "/", ".java:", ".kt:", "node:")
}
