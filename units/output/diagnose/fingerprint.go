package diagnose

import "strings"

// fingerprint returns text without what differs between repeats of an error:
// times, ids, addresses, process numbers, ports and durations. It keeps the numbers
// that tell errors apart, which are codes and places in files; [servers] has
// the addresses that do.
func fingerprint(text string) string {
	out := make([]byte, 0, len(text))
	// masked is the length of out after the last mask, while no word has followed it.
	masked := -1
	previous := ""
	for i := 0; i < len(text); {
		random := 0
		if i == 0 || !isAlnum(text[i-1]) {
			random = randomLength(text[i:])
		}
		n := max(random, wordLength(text[i:]))
		if n == 0 {
			out = append(out, text[i])
			i++
			continue
		}
		word := text[i : i+n]
		switch {
		case random == 0 && isDigit(word[0]) && (namesCode(previous) || endsInSourceFile(text[:i])):
			n = max(n, positionLength(text[i:]))
			out = append(out, text[i:i+n]...)
			masked = -1
		case random > 0 || varies(word) || masked >= 0 && isUnit(word) || namesID(previous, text[:i]):
			// One mask stands for a whole run, so "1.5 ms" and "2s" are alike.
			if masked < 0 {
				out = append(out, '#')
				masked = len(out)
			}
			out = out[:masked]
		default:
			out = append(out, word...)
			masked = -1
		}
		previous = word
		i += n
	}
	return string(out)
}

// wordLength measures the letters and digits, or the UUID, that s starts with.
func wordLength(s string) int {
	const uuid = len("123e4567-e89b-12d3-a456-426614174000")
	if len(s) >= uuid && s[8] == '-' && s[13] == '-' && s[18] == '-' && s[23] == '-' && isHex(s[:uuid]) {
		return uuid
	}
	n := 0
	for n < len(s) && isAlnum(s[n]) {
		n++
	}
	return n
}

func isHex(s string) bool { return strings.Trim(s, "0123456789abcdefABCDEF-") == "" }

// positionLength measures "12:7" or "12,7".
func positionLength(s string) int {
	n := digits(s)
	if n+1 < len(s) && (s[n] == ':' || s[n] == ',') && isDigit(s[n+1]) {
		n += 1 + digits(s[n+1:])
	}
	return n
}

func varies(word string) bool {
	name := letters(word)
	switch {
	case name == 0 || isCalendarWord(word):
		return true
	case name == len(word):
		return len(word) >= 8 && isHex(word)
	case startsWithAny(word, "TS", "CS", "E") && name <= 2 && len(word) == name+4 && isNumber(word[name:]):
		// A compiler's code.
		return false
	case isNumber(word[name:]):
		// "user4711" is an id, but "s3", "utf8" and "int64" are names.
		return !isSized(word[:name]) && (len(word)-name >= 2 || name >= 5 || len(word) >= 4 && isHex(word))
	}
	return len(word) >= 6 || isHex(word)
}

func isSized(name string) bool {
	switch name {
	case "i", "u", "f", "int", "uint", "float", "utf", "sha", "base", "psycopg", "sqlite", "urllib", "python":
		return true
	}
	return false
}

func isUnit(word string) bool {
	switch word {
	case "ns", "us", "s", "ms", "m", "h", "sec", "second", "seconds", "milliseconds", "min", "minute", "minutes",
		"B", "bytes", "kB", "KB", "KiB", "MB", "MiB", "GB", "GiB":
		return true
	}
	return false
}

func namesCode(word string) bool {
	switch word {
	case "status", "code", "Errno", "errno", "HTTP", "signal", "line", "returned", "SQLSTATE":
		return true
	}
	return false
}

// namesID reports whether before, whose last word is given, ends like "request_id=".
func namesID(word, before string) bool {
	return (word == "id" || endsWithAny(word, "ID", "Id")) && endsWithAny(before, "=", `="`)
}

// endsInSourceFile matches the "app.js:" before a line number, and not the
// "db.local:" before a port.
func endsInSourceFile(s string) bool {
	return endsWithAny(s, ":", "(") && isSourceFile(s[:len(s)-1])
}

func isSourceFile(s string) bool {
	return endsWithAny(s, ".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".tsx", ".vue", ".svelte", ".css", ".scss",
		".py", ".rb", ".erb", ".go", ".rs", ".java", ".kt", ".c", ".h", ".cc", ".cpp", ".cs", ".php", ".ex", ".sql")
}
