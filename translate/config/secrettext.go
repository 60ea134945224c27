package config

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"kranz/translate/lazy"
)

const (
	// wordBreak joins the words of an argument vector, which cannot hold it, for findSecrets.
	wordBreak = "\x00"
	spaces    = " \t\r\n" + wordBreak
	// quotedQuote is what QuoteWords makes of a single quote.
	quotedQuote = `'\''`
)

// findSecrets returns the places, in no order, of the secrets that a command, a
// URL or a connection string spells out:
//
//	pg://u:x@db   https://x@host   a webhook's path   u:x@tcp(db)
//	?token=x   Password=x;   PGPASSWORD=x   --password=x   --password x
//	"password": "x"   'Authorization: x'   curl -u u:x   mysql -px
//	${PASSWORD:-x}   CREATE USER u PASSWORD 'x'   jdbc:oracle:thin:u/x@db
//	a private key in PEM form, or a token with a well-known prefix
func findSecrets(text string) []span {
	spans := append(urlSecrets(text), privateKeys(text)...)
	// program is the last one seen that takes its password in a way of its own.
	program, previous := "", ""
	// inSQL is set within a statement that can give an account its password.
	inSQL := false
	for i := 0; i < len(text); {
		if !isNameByte(text[i]) {
			if strings.IndexByte("\n;|&", text[i]) >= 0 && !strings.HasSuffix(text[:i], `\`) {
				program = ""
				inSQL = inSQL && text[i] == '\n'
			}
			i++
			continue
		}
		end := i
		for end < len(text) && isNameByte(text[end]) {
			end++
		}
		name := text[i:end]
		if !isOptionValue(text[:i], previous) {
			program = cmp.Or(programNamed(previous, name), program)
		}
		inSQL = inSQL || opensAccountSQL(previous, name)
		previous = name
		value := programSecret(text, span{i, end}, program)
		if value != (span{}) && program == "sshpass" {
			program = "" // any other -p is that of the command that it runs
		}
		if inSQL {
			value = cmp.Or(value, sqlPassword(text, span{i, end}))
		}
		if value == (span{}) {
			value = secretAfter(text, span{i, end})
		}
		if value.start < value.end && tellsSecret(text[value.start:value.end]) {
			spans = append(spans, value)
		}
		i = max(end, value.end)
	}
	return spans
}

func isNameByte(c byte) bool { return isLetterOrDigit(c) || c == '_' || c == '-' || c == '.' }

// secretAfter returns the secret that a name in text introduces, or is, if any.
func secretAfter(text string, at span) span {
	before, name, rest := text[:at.start], text[at.start:at.end], text[at.end:]
	switch {
	case hasTokenPrefix(name):
		return at
	case strings.HasSuffix(before, "${"):
		variable, fallback := fallbackOf(text, at.start-len("${"))
		if isSecretName(nameWords(variable)) {
			return fallback
		}
		return span{}
	case strings.HasPrefix(strings.TrimLeft(rest, " "), "="):
		return assignedSecret(text, at)
	case strings.HasPrefix(name, "-"):
		return optionSecret(text, at)
	case strings.HasPrefix(rest, ":") && strings.HasSuffix(before, "jdbc:oracle:"):
		return oraclePassword(text, at.end+1)
	case strings.HasPrefix(rest, ":") && isSecretHeader(before, name):
		start := len(text) - len(strings.TrimLeft(rest[1:], " "))
		return span{start, start + indexOrEnd(text[start:], "'\"\n"+wordBreak)}
	case strings.HasPrefix(rest, ":"):
		return goDSNPassword(text, at.end+1)
	}
	// A member of a JSON object.
	quote := leadingQuote(rest)
	value, isKey := strings.CutPrefix(rest[len(quote):], ":")
	value = strings.TrimLeft(value, " ")
	if quote != "" && isKey && leadingQuote(value) != "" && name != "key" && isSecretName(nameWords(name)) {
		return shellValue(text, len(text)-len(value), "")
	}
	return span{}
}

// fallbackOf returns the name and the place of x in the ${NAME:-x}, ${NAME-x},
// ${NAME:=x} or ${NAME=x} at start. Of nested ones it returns the innermost x.
func fallbackOf(text string, start int) (name string, fallback span) {
	const deepest = 8
	for range deepest {
		rest, braced := strings.CutPrefix(text[start:], "${")
		operator := strings.TrimLeftFunc(rest, func(r rune) bool { return r == '_' || r < 128 && isLetterOrDigit(byte(r)) })
		name = cmp.Or(name, rest[:len(rest)-len(operator)])
		operator = strings.TrimPrefix(operator, ":")
		if !braced || operator == "" || operator[0] != '-' && operator[0] != '=' {
			break
		}
		value := operator[1:]
		start = len(text) - len(value)
		if leadingQuote(value) != "" {
			return name, shellValue(text, start, "")
		}
		if !strings.HasPrefix(value, "${") {
			return name, span{start, start + indexOrEnd(value, "}\n"+wordBreak)}
		}
	}
	return "", span{}
}

// assignedSecret returns the value in NAME=VALUE if the name makes it a secret.
func assignedSecret(text string, at span) span {
	before, name := text[:at.start], text[at.start:at.end]
	inQuery := strings.HasSuffix(before, "?") || strings.HasSuffix(before, "&") || strings.HasSuffix(before, "#")
	secret := isSecretName(nameWords(name)) || oneOf(name, "Pwd", "pwd") || name == "PWD" && strings.HasSuffix(before, ";") ||
		inQuery && oneOf(strings.ToLower(name), "sig", "signature", "x-amz-signature", "x-goog-signature")
	if !secret {
		return span{}
	}
	start := at.end + strings.IndexByte(text[at.end:], '=') + 1
	spaced := start > at.end+1
	if spaced {
		start = len(text) - len(strings.TrimLeft(text[start:], " "))
	}
	rest := text[start:]
	switch {
	case strings.HasPrefix(rest, "="):
		return span{} // a comparison
	case inQuery:
		return span{start, start + indexOrEnd(rest, "&'\""+spaces)}
	case leadingQuote(rest) != "":
		return shellValue(text, start, "")
	case strings.HasPrefix(rest, "{") && !strings.HasPrefix(rest, "{{"):
		return span{start + 1, start + indexOrEnd(rest, "}"+wordBreak)}
	case oneOf(name, "Password", "Pwd") || name == "PWD":
		// In a connection string a value may have spaces.
		return span{start, start + indexOrEnd(rest, ";'\"\n"+wordBreak)}
	case spaced:
		return span{}
	case name[0] == '-':
		return shellValue(text, start, trailingQuote(before))
	}
	return shellValue(text, start, "")
}

// optionSecret returns the secret in the word after an option, whatever the program.
func optionSecret(text string, at span) span {
	option, value := text[at.start:at.end], nextWord(text, at.end)
	word := text[value.start:value.end]
	switch {
	case strings.Contains(option, "pass") && strings.HasPrefix(word, "pass:"):
		return span{value.start + len("pass:"), value.end} // OpenSSL's -passin
	case isSecretOption(option):
		return value
	case strings.HasSuffix(option, "-auth") && isSecretName(nameWords(option)):
		// It may as well take a method or an address.
		password := loginPassword(text, value)
		if rest := text[password.start:password.end]; !isPort(rest) && !strings.HasPrefix(rest, "/") {
			return password
		}
	}
	return span{}
}

// isSecretOption reports whether the word after an option is a secret. Many
// options that end in key or auth take a column, a method or nothing.
func isSecretOption(option string) bool {
	words := nameWords(option)
	if !isSecretName(words) {
		return false
	}
	last := words[len(words)-1]
	return isSecretWord(words, len(words)-1) && !oneOf(last, "AUTH", "KEYS", "SIGNING", "CREDENTIALS", "SECRETS") &&
		(last != "KEY" || len(words) > 1)
}

// isSecretHeader tells a header from prose such as "bad token: unexpected end".
func isSecretHeader(before, name string) bool {
	lower := strings.ToLower(name)
	return trailingQuote(before) != "" && (oneOf(lower, "authorization", "cookie", "apikey") ||
		strings.Contains(name, "-") && isSecretName(nameWords(name)))
}

// goDSNPassword finds the password of user:password@tcp(host), which has no scheme.
func goDSNPassword(text string, start int) span {
	const longest = 128
	word := text[start:min(start+longest, len(text))]
	word = word[:indexOrEnd(word, spaces)]
	if strings.HasPrefix(word, "//") {
		return span{}
	}
	return span{start, start + max(strings.Index(word, "@tcp("), strings.Index(word, "@unix("), 0)}
}

// nextWord returns the argument that follows an option, which ends at from.
func nextWord(text string, from int) span {
	rest := strings.TrimLeft(text[from:], " \t")
	for strings.HasPrefix(rest, "\\\n") {
		rest = strings.TrimLeft(rest[2:], " \t")
	}
	start, quote := len(text)-len(rest), ""
	if strings.HasPrefix(text[from:], wordBreak) {
		start, quote = from+1, wordBreak
	}
	if start == from || start == len(text) || strings.IndexByte("-<>|&;#(\\", text[start]) >= 0 && leadingQuote(rest) == "" {
		return span{}
	}
	return shellValue(text, start, quote)
}

// shellValue returns the value at start, without its quotes. open is the quote
// within which it stands, if any. An argument's end closes every quote.
func shellValue(text string, start int, open string) span {
	if open == "" {
		open = leadingQuote(text[start:])
		start += len(open)
	}
	for end := start; end < len(text); end++ {
		rest := text[end:]
		switch {
		case open == "'" && strings.HasPrefix(rest, quotedQuote):
			end += len(quotedQuote) - 1
		case rest[:1] == wordBreak, open != "" && strings.HasPrefix(rest, open), open == "" && endsWord(rest):
			return span{start, end}
		case rest[0] == '\\' && open != "'" && !strings.HasPrefix(rest[1:], wordBreak):
			end++
		}
	}
	return span{start, len(text)}
}

// endsWord reports whether an unquoted value stops where rest starts. People
// leave operators and quotes in passwords, so those count only at a word's end.
func endsWord(rest string) bool {
	const operators = "&|)'\"`"
	if strings.IndexByte(spaces+";", rest[0]) >= 0 {
		return true
	}
	return strings.IndexByte(operators, rest[0]) >= 0 && (len(rest) == 1 || strings.IndexByte(spaces+operators+";,:", rest[1]) >= 0)
}

func leadingQuote(text string) string {
	for _, quote := range []string{quotedQuote, `\"`, `"`, "'"} {
		if strings.HasPrefix(text, quote) {
			return quote
		}
	}
	return ""
}

func trailingQuote(text string) string {
	for _, quote := range []string{quotedQuote, `\"`, `"`, "'", wordBreak} {
		if strings.HasSuffix(text, quote) {
			return quote
		}
	}
	return ""
}

// tellsSecret reports whether the value in a secret's place is one, and does not
// just say where it comes from.
func tellsSecret(value string) bool {
	for _, scheme := range []string{"Bearer ", "Basic ", "token "} {
		value = strings.TrimPrefix(value, scheme)
	}
	return value != "" && !isReference(value) && !isPath(value) && !isSetting(value)
}

// isReference reports whether a value is only $NAME, ${name}, a command
// substitution or an action's {{placeholder}}. $ecret is more likely a password.
func isReference(value string) bool {
	if strings.HasPrefix(value, "$(") || strings.HasPrefix(value, "`") || strings.HasPrefix(value, "{{") {
		return true
	}
	name := strings.TrimLeft(value, "$")
	if name == value || name == "" {
		return false
	}
	if braced, ok := strings.CutPrefix(name, "{"); ok {
		rest := strings.TrimLeftFunc(braced, func(r rune) bool { return r < 128 && r != '-' && isNameByte(byte(r)) })
		return rest == "}" || strings.HasPrefix(rest, "?") || strings.HasPrefix(rest, ":?")
	}
	return strings.Trim(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") == ""
}

// hasTokenPrefix recognises the tokens of some well-known issuers.
func hasTokenPrefix(word string) bool {
	prefixes := []string{"ghp_", "gho_", "ghs_", "ghu_", "github_pat_", "glpat-", "xoxb-", "xoxp-", "sk-", "sk_live_", "sk_test_", "whsec_"}
	return slices.ContainsFunc(prefixes, func(prefix string) bool {
		return strings.HasPrefix(word, prefix) && looksRandom(word[len(prefix):]) && path.Ext(word) == ""
	})
}

var pemBody = lazy.Regexp{Pattern: `PRIVATE KEY-----\s*([^\x00]*?)\s*-----END (?:[\w ]*-----)?`}

// privateKeys finds what stands between the first and last line of each private key in PEM form.
func privateKeys(text string) (spans []span) {
	if !strings.Contains(text, "PRIVATE KEY") {
		return nil
	}
	for _, at := range pemBody.Get().FindAllStringSubmatchIndex(text, -1) {
		if at[2] < at[3] {
			spans = append(spans, span{at[2], at[3]})
		}
	}
	return spans
}
