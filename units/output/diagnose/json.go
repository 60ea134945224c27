package diagnose

import (
	"cmp"
	"encoding/json"
	"strconv"
	"strings"
)

// Entry is a JSON log line in parts. Each is one line of text that is safe to
// print on a terminal.
type Entry struct {
	// Level is the one that a Classifier gives the line.
	Level   Level
	Message string
	// Fields are all the other members, in the order printed.
	Fields []Field
}

// Field is a member of a JSON log line, to be shown as Key=Value. A string keeps
// its quotes only if it needs them, and an object or array stays JSON.
type Field struct {
	Key, Value string
}

// ParseJSON takes a line apart if it is a JSON object with a level or a message.
func ParseJSON(line string) (Entry, bool) {
	if !strings.Contains(line, "{") {
		return Entry{}, false
	}
	line = trimStart(printable(strings.TrimPrefix(line, "\uFEFF")))
	if !strings.HasPrefix(line, "{") || !json.Valid([]byte(line)) {
		return Entry{}, false
	}
	var entry Entry
	var hasLevel bool
	var messageKey string
	for f := firstField(line); f.found; f = f.next() {
		switch {
		case !hasLevel && levelOfField(f.key, f.value) != 0:
			hasLevel = true
			// An object holds more than the level.
			if f.value[0] != '{' {
				continue
			}
		case isMessageKey(f.key) && f.value[0] == '"' && (messageKey == "" || messageKey == "event" && f.key != "event"):
			// Only structlog means the message by "event", and it has no other.
			if messageKey != "" {
				entry.Fields = append(entry.Fields, Field{messageKey, quoteIfNeeded(entry.Message)})
			}
			messageKey = f.key
			entry.Message = printable(strings.ReplaceAll(trimEnd(decode(f.value)), "\n", `\n`))
			continue
		}
		if f.value[0] == '"' {
			f.value = quoteIfNeeded(decode(f.value))
		}
		entry.Fields = append(entry.Fields, Field{quoteIfNeeded(decode(`"` + f.key + `"`)), f.value})
	}
	if !hasLevel && messageKey == "" {
		return Entry{}, false
	}
	entry.Level = cmp.Or(levelOfFields(line), Info)
	return entry, true
}

// String gives the entry without colours.
func (e Entry) String() string {
	parts := []string{strings.ToUpper(e.Level.String())}
	if e.Message != "" {
		parts = append(parts, e.Message)
	}
	for _, field := range e.Fields {
		parts = append(parts, field.Key+"="+field.Value)
	}
	return strings.Join(parts, " ")
}

// decode returns the text of a JSON or logfmt value.
func decode(value string) string {
	if !strings.Contains(value, `\`) {
		return unwrap(value)
	}
	var text string
	if json.Unmarshal([]byte(value), &text) != nil {
		// Python's repr, or a string that was cut short.
		return strings.NewReplacer(`\n`, "\n", `\'`, "'").Replace(unwrap(value))
	}
	return text
}

func quoteIfNeeded(s string) string {
	special := func(r rune) bool { return r == ' ' || r == '"' || !strconv.IsPrint(r) }
	if s == "" || strings.ContainsFunc(s, special) {
		return strconv.Quote(s)
	}
	return s
}
