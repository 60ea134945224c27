package config

import (
	"path"
	"slices"
	"strings"
	"unicode"
)

// namesSecret reports whether a name makes all of its value a secret.
func namesSecret(name, value string) bool {
	if strings.HasPrefix(name, PortVariablePrefix) {
		return false // the port of a service named auth
	}
	words := nameWords(name)
	return isSecretName(words) || slices.Contains(words, "WEBHOOK") && isRemoteURL(value)
}

// nameWords splits db_password, X-Api-Key and clientSecret into upper-case words.
// Digits only part words, as in API_KEY_2.
func nameWords(name string) []string {
	var spaced strings.Builder
	previous := ' '
	for _, r := range name {
		if unicode.IsUpper(r) && unicode.IsLower(previous) || !unicode.IsLetter(r) {
			spaced.WriteByte(' ')
		}
		if unicode.IsLetter(r) {
			spaced.WriteRune(unicode.ToUpper(r))
		}
		previous = r
	}
	return strings.Fields(spaced.String())
}

// isSecretName reports whether a name has a word for a secret, and does not go
// on to say that it is only about one, as TOKEN_TTL and PASSWORD_FILE do.
func isSecretName(words []string) bool {
	if len(words) == 0 || describesSecret(words[len(words)-1]) {
		return false
	}
	for i := range words {
		if isSecretWord(words, i) {
			return true
		}
	}
	return false
}

func describesSecret(lastWord string) bool {
	switch lastWord {
	case "FILE", "FILENAME", "PATH", "DIR", "DIRECTORY", "SOCK", "SOCKET", "STDIN", "HELPER", "COMMAND", "CMD",
		"URL", "URI", "HOST", "PORT", "DOMAIN", "ENDPOINT", "REGION", "ARN",
		"NAME", "USER", "USERNAME", "EMAIL", "PREFIX", "ISSUER", "AUDIENCE", "SCOPE", "SCOPES",
		"TTL", "TIMEOUT", "EXPIRY", "EXPIRE", "EXPIRES", "EXPIRATION", "LIFETIME", "DURATION", "AGE", "IN",
		"MS", "SECONDS", "MINUTES", "HOURS", "DAYS", "LENGTH", "SIZE", "LIMIT", "COUNT", "ROUNDS",
		"ENABLE", "ENABLED", "DISABLE", "DISABLED", "REQUIRED", "SECURE", "POLICY", "SAMESITE",
		"METHOD", "MODE", "TYPE", "PROVIDER", "BACKEND", "DRIVER", "STORE", "ALGORITHM", "ALG", "FORMAT", "VERSION":
		return true
	}
	return false
}

func isSecretWord(words []string, i int) bool {
	word, last := words[i], i == len(words)-1
	var before, after string
	if i > 0 {
		before = words[i-1]
	}
	if !last {
		after = words[i+1]
	}
	if oneOf(before, "NO", "ASK", "SKIP", "MAX", "MIN", "NUM", "USE", "ENABLE", "DISABLE", "EMPTY") {
		return false
	}
	// A short word that opens a longer name is mostly a verb or an adjective, as in PASS_THROUGH.
	noun := last || i > 0
	switch word {
	case "KEY", "KEYS":
		return noun && !oneOf(before, "PUBLIC", "PUB", "PUBLISHABLE", "SORT", "PARTITION", "FOREIGN", "CACHE", "IDEMPOTENCY")
	case "PASS":
		return noun && before != "PROXY"
	case "PW", "PAT", "SALT", "PEPPER":
		return noun
	case "PWD":
		return i > 0
	case "AUTH":
		return last || oneOf(after, "BASIC", "CODE", "CONFIG", "DATA", "HEADER", "JSON", "STRING")
	case "COOKIE", "JWT", "BEARER", "SIGNING":
		return last
	case "AUTHORIZATION", "DSN", "CREDS", "MNEMONIC":
		return true
	case "BYPASS", "COMPASS", "ASKPASS", "MULTIPASS", "OVERPASS", "TOKENIZER", "TOKENIZERS", "SECRETARY", "PASSWORDLESS":
		return false
	}
	if strings.HasSuffix(word, "FILE") {
		return false
	}
	for _, part := range []string{
		"PASSWORD", "PASSWD", "PASSPHRASE", "PASSCODE", "SECRET", "TOKEN", "CREDENTIAL",
		"APIKEY", "APPKEY", "AUTHKEY", "ACCESSKEY", "MASTERKEY", "PRIVATEKEY", "PRIVKEY",
	} {
		if strings.Contains(word, part) {
			return true
		}
	}
	return last && strings.HasSuffix(word, "PASS")
}

// isPath reports whether a value only says where a secret is kept. Base64 can
// start with a slash too, but has capitals and no dot.
func isPath(value string) bool {
	if strings.ContainsAny(value, "\n=+") {
		return false
	}
	if oneOf(path.Ext(value), ".pem", ".key", ".crt", ".json") {
		return true
	}
	first, rest, _ := strings.Cut(value, "/")
	if first == "" {
		return strings.Contains(rest, "/") && (strings.Contains(rest, ".") || rest == strings.ToLower(rest))
	}
	return rest != "" && oneOf(first, ".", "..", "~")
}

// isPlainWord reports whether a value could be an ordinary word, such as
// postgres or Changeme. Random letters seldom have vowels often enough.
func isPlainWord(value string) bool {
	const longest, mostConsonants = len("elasticsearch"), 4
	lower := strings.ToLower(value)
	if value == "" || len(value) > longest || value[1:] != lower[1:] && value != strings.ToUpper(value) {
		return false
	}
	consonants := 0
	for _, r := range lower {
		consonants++
		if strings.ContainsRune("aeiouy", r) {
			consonants = 0
		}
		if r < 'a' || r > 'z' || consonants > mostConsonants {
			return false
		}
	}
	return true
}

// readsAsName reports whether a value is only plain words and small numbers, as
// service_account, me@example.com and 127.0.0.1 are.
func readsAsName(value string) bool {
	for _, word := range splitAtAny(value, "_-.@/:=()") {
		if !isPlainWord(word) && !isPort(word) {
			return false
		}
	}
	return true
}

// looksRandom reports whether a value is long, and mixes letters with digits or
// cases as no name does.
func looksRandom(value string) bool {
	const shortest, fewestChanges = 16, 4
	changes, previous := 0, 0
	for _, r := range value {
		class := previous
		switch {
		case unicode.IsDigit(r):
			class = 1
		case unicode.IsUpper(r):
			class = 2
		case unicode.IsLower(r):
			class = 3
		}
		if class != previous {
			changes++
		}
		previous = class
	}
	return len(value) >= shortest && changes > fewestChanges
}
