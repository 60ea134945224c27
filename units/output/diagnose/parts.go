package diagnose

import "strings"

// The forms of the lines inside an error. Here text is a line without its
// indentation, and is not empty.

// isFrame reports whether a line is a stack frame of JavaScript, Java, Ruby or PHP.
func isFrame(line, text string) bool {
	if len(text) < len(line) && startsWithAny(text, "at ", "from ", "❯ ", "⁃ ", "... ") {
		return true
	}
	if text[0] == '#' {
		return digits(text[1:]) > 0
	}
	// Gin's.
	if text[len(text)-1] == ')' && strings.Contains(text, " (0x") && placeLength(text) > 0 {
		return true
	}
	// Rails prints frames at the margin. A message would follow the method's name.
	return text[len(text)-1] == '\'' && containsAny(text, ":in `", ":in '") && !strings.Contains(text, "': ")
}

// isExcerpt reports whether a line quotes source code, or points into it.
func isExcerpt(text string) bool {
	text = strings.TrimPrefix(text, "> ")
	if n := digits(text); n > 0 {
		// Native frames are numbered too.
		return startsWithAny(trimStart(text[n:]), "|", "│", "┃") || startsWithAny(text[n:], ": ", " + ", " - ", " ~ ") || text[n:] == ":"
	}
	return startsWithAny(text, "|", "│", "╭", "╰", "─", "╷", "╵", "--> ", "::: ", "^", "~") || text == "..."
}

// isNote reports whether a line is one that runtimes and compilers add to an error.
func isNote(text string) bool {
	switch text {
	case "}", "]", "})", "}]", "Stack trace:", "Stack backtrace:", "stack backtrace:", "Require stack:", "runtime stack:",
		"ERRORS:":
		return true
	}
	return isDjangoCheck(text) || startsWithAny(text, "Caused by", "Tasks: TOP", "(See full trace ", "System check identified ", "note: ", "help: ", "hint: ", "Did you mean", "right: ", "Emitted 'error' event",
		"(Use `node ", "[signal ", "-----", "- /", "Current thread 0x", "Thread 0x", "Extension modules: ", "future: <",
		"handle: <", "DETAIL: ", "HINT: ", "STATEMENT: ", "CONTEXT: ", "LINE ", "(Background on this error", "For further information visit ", "@ ./")
}

// isDjangoCheck matches "shop.Order.user: (fields.E300) …".
func isDjangoCheck(text string) bool {
	_, rest := cutWord(text)
	id, _ := cutWord(rest)
	_, code, found := strings.Cut(id, ".E")
	return found && id[0] == '(' && digits(code) == 3
}

// isRubyException matches "a.rb:3:in `f': message (Class)".
func isRubyException(line string) bool {
	word, _ := cutWord(line)
	return strings.HasSuffix(word, ":in") && strings.HasSuffix(line, ")") && strings.Contains(line, "': ")
}

// rubyClass returns the " (NoMethodError)" that Ruby's logger puts after a message, or "".
func rubyClass(text string) string {
	open := strings.LastIndex(text, " (")
	if open < 0 || text[len(text)-1] != ')' {
		return ""
	}
	name := text[open+len(" (") : len(text)-1]
	if strings.Contains(name, " ") || !isException(name) {
		return ""
	}
	return text[open:]
}

// isProgress reports whether a line tells of work going well, however it is indented.
func isProgress(line, text string) bool {
	if startsWithAny(text, "✓", "✔", "➜", "▲", "VITE v", "--- PASS") {
		return true
	}
	// Cargo aligns its verbs to end in this column.
	const column = 12
	n := letters(text)
	return len(line)-len(text)+n == column && len(line) > column && line[column] == ' ' &&
		isUpper(text[0]) && endsWithAny(text[:n], "ing", "Finished")
}

func isGoroutine(text string) bool {
	return strings.HasPrefix(text, "goroutine ") && strings.HasSuffix(text, "]:")
}

// isGoCall matches "net/http.(*conn).serve(0xc000, {0x72, 0x5b})".
func isGoCall(text string) bool {
	name, _, found := strings.Cut(text, "(")
	return found && strings.HasSuffix(text, ")") && !strings.Contains(name, " ")
}

// isGoFunction matches "main.main" and "net/http.(*conn).serve".
func isGoFunction(text string) bool {
	if strings.IndexByte(text, ' ') >= 0 {
		return false
	}
	return startsWithAny(text, "main.", "runtime.", "net/http.", "testing.") || strings.Contains(text, ".(*") ||
		strings.Contains(text, "/") && hasExportedName(text[strings.LastIndexByte(text, '/'):])
}

func hasExportedName(s string) bool {
	_, name, _ := strings.Cut(s, ".")
	return name != "" && isUpper(name[0])
}

// isPlace reports whether text is no more than a place in a file.
func isPlace(text string) bool {
	n := placeLength(text)
	return n > 0 && n >= len(text)-1 || startsWithAny(text, "File: ", "Plugin: ")
}

// placeLength measures the "a.go:3", "a.go:3:7" or "a.ts(3,7)" that s starts with.
func placeLength(s string) int {
	word, _ := cutWord(s)
	for i := 1; i < len(word)-1; i++ {
		if word[i] != ':' && word[i] != '(' || !isDigit(word[i+1]) {
			continue
		}
		dot := strings.LastIndexByte(word[:i], '.')
		if dot < 0 || !isLetter(word[dot+1]) {
			return 0
		}
		end := i + 1 + positionLength(word[i+1:])
		if word[i] == '(' && strings.HasPrefix(word[end:], ")") {
			end++
		}
		return end
	}
	return 0
}

// isException reports whether text starts with the name of an exception's class,
// set off as runtimes print it: "KeyError: 'a'", "Error [ERR_X]: …", "NameError (…):".
func isException(text string) bool {
	n := 0
	for n < len(text) {
		if strings.HasPrefix(text[n:], "::") {
			n += 2
		} else if isAlnum(text[n]) || text[n] == '.' || text[n] == '_' || text[n] == '$' || text[n] == '\\' {
			n++
		} else {
			break
		}
	}
	name, rest := text[:n], text[n:]
	if rest != "" && rest[0] != ':' && rest[0] != ' ' {
		return false
	}
	class := name[strings.LastIndexAny(name, `.:\`)+1:]
	if class == "" || !isUpper(class[0]) {
		return false
	}
	if !endsWithAny(class, "Error", "Exception") && !strings.HasPrefix(name, "Errno::") {
		// Rails raises classes of any name.
		return strings.Contains(name, "::") && strings.HasPrefix(rest, " (") && strings.HasSuffix(rest, "):")
	}
	switch {
	case rest == "":
		return name != "Error" && name != "Exception"
	case rest[0] == ':':
		return !isNothing(trimStart(rest[1:]))
	case strings.HasPrefix(rest, " ["):
		return strings.Contains(rest, "]:")
	}
	// Rails and Sinatra end the line with a colon, unless Ruby goes on to quote the source.
	return startsWithAny(rest, " (", " - ") && (strings.HasSuffix(rest, ":") || rubySlack(rest) > 0)
}

// rubySlack is 1 for the errors after which Ruby quotes the source at the margin.
func rubySlack(message string) uint8 {
	if containsAny(message, "undefined method ", "undefined local variable ", "uninitialized c", " method `") {
		return 1
	}
	return 0
}

// isNothing reports whether the text after "error:" says that there is none.
func isNothing(text string) bool {
	word, _ := cutWord(text)
	switch strings.TrimSuffix(word, ",") {
	case "null", "nil", "<nil>", "none", "None", "undefined", "false", "0", "[]", "{}", `""`:
		return word == text || word[len(word)-1] == ','
	}
	return false
}
