package diagnose

import "strings"

// A logger puts labels before its message: a time, a process, a name, a level.
// Patterns are anchored to the first word that is no label.
const (
	maxLabels = 12
	// After a time, this many plain words may still come before a level in capitals.
	maxNames = 2
)

// readLabelled reads a line at the margin, word by word, as far as its message.
func readLabelled(line string) reading {
	var r reading
	var status, first string
	var names int
	var bracketed bool
	var message, messageWord string
	rest := trimStart(line)
	for range maxLabels {
		if rest == "" {
			break
		}
		here := rest
		word, after := cutWord(rest)
		rest = after
		if first == "" {
			first = word
			r.stamped = isStamp(word)
			if r.stamped && isRedisProcess(word) {
				return readRedis(line, rest)
			}
			if level := klogLevel(word); level != 0 {
				_, text, _ := strings.Cut(rest, "] ")
				return reading{level: level, block: logged, message: len(line) - len(text), traits: traits{stamped: true}}
			}
		}
		if isDigit(word[0]) || word[0] == '-' || word[0] == '|' {
			// Nest puts the number of its process before the time.
			r.stamped = r.stamped || message == "" && strings.HasPrefix(rest, "- ") && isNumber(word) && isStamp(rest[len("- "):])
			// Times, addresses and separators: most of what a flood has before its message.
			if len(word) == 3 {
				status = word
			}
			bracketed = bracketed && word[len(word)-1] != ']'
			if r.stamped || !isDigit(word[0]) || len(word) > 4 || message != "" || r.level != 0 {
				continue
			}
		}
		if isRequest(word, rest) {
			return r.withRequest(line, here, status)
		}
		if len(word) == len("[500]:") && word[0] == '[' && word[4] == ']' {
			status = word[1:4]
		}
		if r.level == 0 {
			level, n := levelLabel(word, rest, message != "", bracketed)
			if level != 0 {
				r.level, r.block = level, logged
				message = ""
				text := here[n:]
				if bracketed && !strings.Contains(word, "]") {
					_, text, _ = strings.Cut(text, "]")
				}
				r.message = len(line) - len(trimStart(text))
				if level != Info {
					return r.withLevel(line, first, word)
				}
				continue
			}
			if r.stamped && isPostgresDetail(word) {
				return reading{traits: traits{detail: true, stamped: true}}
			}
		}
		bracketed = (bracketed || word[0] == '[' && !strings.HasSuffix(word, "Error:")) && strings.IndexByte(word, ']') < 0
		if bracketed || isLabel(word, r.stamped) {
			continue
		}
		if r.level != 0 {
			return r
		}
		if message == "" {
			message, messageWord = here, word
		}
		// A word with a colon may be a program's name: "psql: error: …".
		if word[len(word)-1] == ':' && isLower(word[0]) && startsWithAny(rest, "error: ", "fatal: ", "warning: ", "ERROR: ") && placeLength(word) == 0 {
			message = ""
			continue
		}
		// Any number of fields may come before the level, as in Sidekiq's "pid=7 tid=a class=Ship WARN:".
		if key := keyLength(word); !strings.HasPrefix(word[key:], "=") || strings.Contains(word, `"`) {
			names++
		}
		if !r.stamped || names > maxNames {
			break
		}
	}
	if r.level != 0 || message == "" {
		return r
	}
	found := readMessage(line, message, messageWord, r.stamped)
	found.stamped = found.stamped || r.stamped
	found.follower = found.follower && len(message) == len(trimStart(line))
	found.message += len(line) - len(message)
	return found
}

// isStamp reports whether a line's first word starts a date, a time or an address.
func isStamp(word string) bool {
	word = strings.TrimPrefix(word, "[")
	n := digits(word)
	if n == 0 {
		return len(word) == 3 && isCalendarWord(word) || word == "::1" || len(word) == 2 && word[1] == ',' && levelOfInitial(word[0]) != 0
	}
	if n+1 >= len(word) {
		return false
	}
	c := word[n]
	return c == '-' || c == '/' || c == ':' || c == '.'
}

func isCalendarWord(word string) bool {
	switch word {
	case "Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec",
		"Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun", "AM", "PM", "UTC", "GMT":
		return true
	}
	return false
}

// isLabel reports whether a word can be passed over on the way to the message.
func isLabel(word string, stamped bool) bool {
	switch word[0] {
	case '[':
		return word != "[vite]" && word != "[nodemon]" && !strings.HasSuffix(word, "Error:")
	case '(':
		return word[len(word)-1] == ')'
	case '#':
		return stamped
	}
	return stamped && (len(word) <= 3 && isCalendarWord(word) || len(word) == 2 && word[1] == ',')
}

// levelLabel returns the level that a word gives its line, and the length of that
// label. A level needs capitals, brackets or a colon to tell it from prose, and
// capitals if prose came before it.
func levelLabel(word, rest string, inProse, bracketed bool) (Level, int) {
	start := 0
	if word[0] == '[' || word[0] == '<' {
		start = 1
	}
	end := start + letters(word[start:])
	name, tail := word[start:end], word[end:]
	if len(name) < len("err") {
		return 0, 0
	}
	capitals := isUpper(name[len(name)-1])
	var labels bool
	switch {
	case start == 1:
		labels = startsWithAny(tail, "]", ">") || tail == "" && (capitals || startsWithAny(rest, "]"))
	case !capitals && (inProse || name == "Error"):
		// A message that starts with "Error:" is an exception.
	case !capitals:
		// rustc and tsc put a code after the word: "error[E0308]:", "error TS2322:".
		labels = tail == ":" && !isNothing(rest) ||
			strings.HasPrefix(tail, "[") && strings.HasSuffix(tail, "]:") ||
			tail == "" && strings.HasPrefix(rest, "TS") && digits(rest[2:]) > 0
	case tail == "":
		labels = !startsWithAny(rest, "=") || startsWithAny(rest, "==")
	case tail[0] == ':':
		// Python's default is "ERROR:name:message".
		return levelNamed(name), end + 1
	default:
		// logrus has "ERRO[0000]", and Celery "[… ERROR/MainProcess]".
		labels = tail[0] == '[' || tail[0] == ']' || tail[0] == '/' && bracketed
	}
	if !labels {
		return 0, 0
	}
	return levelNamed(name), len(word)
}

// withLevel completes the reading of a line in which label gave the level.
func (r reading) withLevel(line, first, label string) reading {
	message := line[r.message:]
	if r.level == Warn && isRaised(message) {
		// Sidekiq reports a job's exception as a warning.
		r.level = Error
	}
	switch {
	case first == "[ERROR]":
		// Maven labels every line of its advice too.
		r.detail = message == "" || strings.HasPrefix(line, "[ERROR]  ") ||
			startsWithAny(message, "To see the full stack trace", "Re-run Maven", "For more information about", "[Help ", "-> [Help ")
	case label == first && strings.HasPrefix(label, "ERROR") && strings.HasPrefix(message, "in "):
		// webpack's message stands at the margin.
		r.block, r.slack = trace, 4
	case !r.stamped && isLower(label[0]):
		// Compilers and command-line tools: no trace belongs to these.
		r.block = trace
		r.message = 0
	case r.level == Warn && message != "" && isFrame(message, message) && strings.Contains(message, ":in "):
		// Its frames follow as another warning.
		r.detail = true
	case r.level == Error && isPreamble(message):
		r.block = announced
	case r.level >= Warn && rubySlack(line) > 0:
		r.block = loggedNameError
	}
	return r
}

// isRaised reports whether a message is an exception, whose class in Ruby may have any name: "Net::ReadTimeout: …".
func isRaised(message string) bool {
	name, _ := cutWord(message)
	class := name[strings.LastIndex(name, "::")+1:]
	inRubyModule := len(class) > 2 && class[0] == ':' && isUpper(class[1]) && isUpper(name[0])
	return strings.HasSuffix(name, ":") && (isException(message) || inRubyModule)
}

func isPostgresDetail(word string) bool {
	switch word {
	case "DETAIL:", "HINT:", "STATEMENT:", "CONTEXT:", "QUERY:", "LOCATION:":
		return true
	}
	return false
}

// klogLevel reads "E0102", a level and a date.
func klogLevel(word string) Level {
	if len(word) != len("E0102") || !isNumber(word[1:]) || word[1] > '1' {
		return 0
	}
	return levelOfInitial(word[0])
}

// isRedisProcess matches "4711:M", a process and its role.
func isRedisProcess(word string) bool {
	n := digits(word)
	return n > 0 && len(word) == n+2 && word[n] == ':' && isUpper(word[n+1])
}

// readRedis reads on from the date. Redis has one mark for errors, warnings and
// its greeting, so the words must decide.
func readRedis(line, rest string) reading {
	const date = len("01 Jan 2027 06:08:34.261 ")
	if len(rest) < date+2 {
		return reading{traits: traits{stamped: true}}
	}
	mark, message := rest[date], rest[date+2:]
	r := reading{level: Info, block: single, message: len(line) - len(message), traits: traits{stamped: true}}
	switch {
	case mark == '.' || mark == '-':
		r.level = Debug
	case mark != '#':
	case startsWithAny(message, "WARNING", "Warning") && !strings.Contains(message, "Could not"):
		r.level = Warn
	case containsAny(message, "error", "Error", "ERROR", "Failed", "failed", "Fatal", "FATAL", "Can't", "Could not", "Unable", "Wrong ", "Bad ", "crashed"):
		r.level = Error
	}
	return r
}
