package diagnose

import "strings"

// fields walks the top-level members of a JSON object, or the pairs of a logfmt
// line, without allocating. It does not validate, so a line that was cut short
// still gives what it has.
type fields struct {
	line string
	// at is an offset, because storing a slice would move the line to the heap.
	at   int
	json bool
}

// fieldsOf takes a line that starts with a brace for JSON, and any other for logfmt.
func fieldsOf(line string) fields {
	rest, json := strings.CutPrefix(line, "{")
	return fields{line: rest, json: json}
}

// next returns a key without its quotes, and a value as it was written.
func (f *fields) next() (key, value string, ok bool) {
	s := trimStart(f.line[f.at:])
	if f.json {
		s = trimStart(strings.TrimPrefix(s, ","))
		if s == "" || s[0] != '"' {
			return "", "", false
		}
		n := quotedLength(s)
		key = unwrap(s[:n])
		s, ok = strings.CutPrefix(trimStart(s[n:]), ":")
		s = trimStart(s)
	} else {
		n := keyLength(s)
		key = s[:n]
		s, ok = strings.CutPrefix(s[n:], "=")
	}
	if !ok {
		return "", "", false
	}
	n := f.valueLength(s)
	f.at = len(f.line) - len(s) + n
	return key, s[:n], true
}

func keyLength(s string) int {
	n := 0
	for n < len(s) && (isAlnum(s[n]) || s[n] == '_' || s[n] == '.' || s[n] == '-') {
		n++
	}
	return n
}

func (f *fields) valueLength(s string) int {
	if s != "" && (s[0] == '"' || s[0] == '\'') {
		return quotedLength(s)
	}
	if !f.json {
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
	f := fieldsOf(object)
	for f.json {
		key, value, ok := f.next()
		if !ok || key == name {
			return value
		}
	}
	return ""
}

// levelOfFields returns the level that a JSON or logfmt line gives itself. One
// without a level is an error if it tells of a request that got a 5xx status.
func levelOfFields(line string) Level {
	var request, failed bool
	f := fieldsOf(line)
	for {
		key, value, ok := f.next()
		if !ok {
			break
		}
		if level := levelOfField(key, value); level != 0 {
			return level
		}
		switch {
		case isRequestKey(key):
			request = true
		case isStatusKey(key):
			failed = isStatus(unwrap(value)) && unwrap(value)[0] == '5'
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
