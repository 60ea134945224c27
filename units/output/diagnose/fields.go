package diagnose

import "strings"

// field is a top-level member of a JSON object, or a pair of a logfmt line. Reading them does
// not validate, so a line that was cut short still gives what it has. An iterator would allocate.
type field struct {
	// key is without its quotes, and value as it was written.
	key, value, rest string
	json, found      bool
}

// firstField takes a line that starts with a brace for JSON, and any other for logfmt.
func firstField(line string) field {
	rest, json := strings.CutPrefix(line, "{")
	return field{rest: rest, json: json}.next()
}

func (f field) next() field {
	s := trimStart(f.rest)
	if f.json {
		s = trimStart(strings.TrimPrefix(s, ","))
		if s == "" || s[0] != '"' {
			return field{}
		}
		n := quotedLength(s)
		f.key = unwrap(s[:n])
		s, f.found = strings.CutPrefix(trimStart(s[n:]), ":")
		s = trimStart(s)
	} else {
		f.key = s[:keyLength(s)]
		s, f.found = strings.CutPrefix(s[len(f.key):], "=")
	}
	f.value = s[:valueLength(s, f.json)]
	f.rest = s[len(f.value):]
	return f
}

func keyLength(s string) int {
	n := 0
	for n < len(s) && (isAlnum(s[n]) || s[n] == '_' || s[n] == '.' || s[n] == '-') {
		n++
	}
	return n
}

func valueLength(s string, json bool) int {
	if s != "" && (s[0] == '"' || s[0] == '\'') {
		return quotedLength(s)
	}
	if !json {
		word, _ := cutWord(s)
		return len(word)
	}
	depth := 0
	for i := 0; i < len(s); i++ {
		switch s[i] {
		case '"':
			i += quotedLength(s[i:]) - 1
		case '{', '[':
			depth++
		case '}', ']':
			if depth == 0 {
				return i
			}
			depth--
		case ',', ' ':
			if depth == 0 {
				return i
			}
		}
	}
	return len(s)
}

// quotedLength measures the string that s starts with, quotes included.
func quotedLength(s string) int {
	for i := 1; i < len(s); i++ {
		switch s[i] {
		case s[0]:
			return i + 1
		case '\\':
			i++
		}
	}
	return len(s)
}

// unwrap drops the quotes around a value and leaves its escapes.
func unwrap(value string) string {
	if len(value) >= 2 && (value[0] == '"' || value[0] == '\'') {
		return value[1 : len(value)-1]
	}
	return value
}

// levelOfField returns 0 unless the field gives the level of its line.
func levelOfField(key, value string) Level {
	switch key {
	case "level", "lvl", "severity", "levelname", "level_name", "levelName", "log.level", "loglevel", "log_level",
		"logLevel", "LogLevel", "Level", "LEVEL", "@l", "@level", "severity_text", "severityText", "SeverityText",
		"error_severity":
		value = unwrap(value)
		if isNumber(value) {
			return levelOfNumber(number(value))
		}
		// slog writes levels such as ERROR+2, and PostgreSQL DEBUG1.
		return levelNamed(value[:letters(value)])
	case "s":
		if len(value) == len(`"E"`) && value[0] == '"' {
			return levelOfInitial(value[1])
		}
	case "log", "@fields":
		return levelOfField("level", member(value, "level"))
	}
	return 0
}

// member returns the value of a key in a JSON object, or "".
func member(object, name string) string {
	for f := firstField(object); f.found; f = f.next() {
		if f.key == name && f.json {
			return f.value
		}
	}
	return ""
}

// levelOfFields returns the level that a JSON or logfmt line gives itself. One
// without a level is an error if it tells of a request that got a 5xx status.
func levelOfFields(line string) Level {
	var request, failed bool
	for f := firstField(line); f.found; f = f.next() {
		if level := levelOfField(f.key, f.value); level != 0 {
			return level
		}
		switch {
		case isRequestKey(f.key):
			request = true
		case isStatusKey(f.key):
			failed = isStatus(unwrap(f.value)) && unwrap(f.value)[0] == '5'
		}
	}
	if request && failed {
		return Error
	}
	return 0
}

func isRequestKey(key string) bool {
	switch key {
	case "method", "request_method", "request", "uri", "request_uri", "url", "path":
		return true
	}
	return false
}

func isStatusKey(key string) bool {
	return key == "status" || key == "status_code" || key == "statusCode"
}

func isMessageKey(key string) bool {
	switch key {
	case "msg", "message", "Message", "event", "@m", "@mt", "@message":
		return true
	}
	return false
}
