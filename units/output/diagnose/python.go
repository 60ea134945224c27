package diagnose

import (
	"math"
	"strings"
)

// followPython follows a traceback through its frames and its message.
func (c *Classifier) followPython(line, text string, own reading) step {
	indented := isIndented(line) || strings.HasPrefix(text, "> File ")
	switch {
	case indented && c.Block == pythonFrames:
		if startsWithAny(text, "File ", "> File ") {
			c.Slack = 0
		} else if _, raised, found := strings.Cut(text, "raise "); found {
			c.Slack = spelledLines(raised)
		}
	case !indented && (own.stamped || own.block == single || own.block == pythonFrames):
		// Another thread's line cuts the traceback short.
		return leaves
	case c.Block == pythonMessage:
		c.Slack--
		if c.Slack == 0 {
			c.Block = trace
		}
	case c.Slack > 0 && !startsWithAny(text, "KeyError", "NameError", "AttributeError", "SyntaxError"):
		// A KeyError escapes its newlines, and the others are faults of the raise itself.
		c.Block = pythonMessage
	default:
		c.Block = trace
		c.Slack = announcedLines(text)
	}
	return continues
}

// spelledLines counts the lines after the first that the strings in source code
// spell out. Nothing else tells the rest of a message from the output that follows it.
func spelledLines(source string) uint8 {
	n := 0
	for i := 0; i+2 < len(source); i++ {
		if source[i] != '\\' {
			continue
		}
		i++
		// Before a quote, as in "\n".join(…), there may be no line.
		if source[i] == 'n' && !startsWithAny(trimStart(source[i+1:]), `\n`, `"`, "'") {
			n++
		}
	}
	return uint8(min(n, math.MaxUint8))
}

// announcedLines is how many lines at the margin an exception's first line promises.
func announcedLines(text string) uint8 {
	// Pydantic counts the fields that it goes on to name.
	_, message, _ := strings.Cut(text, ": ")
	count, rest := cutWord(message)
	switch {
	case isNumber(count) && strings.HasPrefix(rest, "validation error"):
		return uint8(min(number(count), math.MaxUint8))
	case strings.HasSuffix(text, ":"):
		return 1
	}
	return 0
}
