package config

import "strings"

// programNamed returns the program that a word starts, given the one before it,
// if programSecret knows how it takes a password.
func programNamed(previous, word string) string {
	switch word {
	case "mysql", "mysqldump", "mysqladmin", "mariadb", "mariadb-dump", "mariadb-admin":
		return "mysql"
	case "mongosh", "mongodump", "mongorestore", "mongoimport", "mongoexport":
		return "mongosh"
	case "redis-cli", "valkey-cli":
		return "redis-cli"
	case "sqlcmd", "bcp":
		return "sqlcmd"
	case "ldapsearch", "ldapadd", "ldapmodify", "ldapdelete", "ldapwhoami":
		return "ldapsearch"
	case "curl", "sshpass", "sqlplus":
		return word
	case "login":
		if oneOf(previous, "docker", "podman", "nerdctl", "buildah", "skopeo", "registry", "oc", "az") {
			return word
		}
	}
	return ""
}

// isOptionValue reports whether the word after a text is an option's value, as in `--name mysql` or
// `DB=mysql`. After a switch it may be a program, as in `sh -c mysql` or `docker run --rm mysql`.
func isOptionValue(before, previous string) bool {
	switches := []string{"--rm", "--tty", "--interactive", "--command", "-lc", "-ec", "-it", "-ti"}
	isOption := len(previous) > len("-x") && previous[0] == '-' && !oneOf(previous, switches...)
	return strings.HasSuffix(before, "=") || isOption && strings.HasSuffix(strings.TrimRight(before, " \t"), previous)
}

// programSecret returns the password that a word of a program's arguments introduces.
func programSecret(text string, at span, program string) span {
	word := text[at.start:at.end]
	switch program {
	case "mysql":
		// Its -p by itself asks for the password, and a database follows it.
		if word != "-p" || leadingQuote(text[at.end:]) != "" {
			return optionValue(text, at, "-p")
		}
	case "mongosh", "sshpass", "login":
		return optionValue(text, at, "-p")
	case "redis-cli":
		return optionValue(text, at, "-a")
	case "sqlcmd":
		return optionValue(text, at, "-P")
	case "ldapsearch":
		return optionValue(text, at, "-w")
	case "sqlplus":
		if strings.HasPrefix(text[at.end:], "/") {
			return oraclePassword(text, at.start)
		}
	case "curl":
		if oneOf(word, "--user", "--proxy-user") {
			return loginPassword(text, optionValue(text, at, word))
		}
		// Switches may share the dash, as in -fsSu.
		rest := strings.TrimLeft(word[1:], "fgiIkLsSv")
		if word[0] == '-' && rest != "" && oneOf(rest[:1], "u", "U") {
			return loginPassword(text, optionValue(text, at, word[:len(word)-len(rest)+1]))
		}
	}
	return span{}
}

// optionValue returns the x of -o x, -ox or -o=x, if the word at a place starts with the option.
func optionValue(text string, at span, option string) span {
	if !strings.HasPrefix(text[at.start:at.end], option) {
		return span{}
	}
	end := at.start + len(option)
	switch rest := text[end:]; {
	case strings.HasPrefix(rest, "="):
		end++
	case rest == "" || strings.IndexByte(spaces+`\`, rest[0]) >= 0:
		return nextWord(text, end)
	case endsWord(rest):
		return span{}
	}
	return shellValue(text, end, trailingQuote(text[:at.start]))
}

// loginPassword returns the password of user:password.
func loginPassword(text string, login span) span {
	// The colon of ${USER:-me} is not the one.
	user := login.start
	if strings.HasPrefix(text[user:login.end], "${") {
		user += indexOrEnd(text[user:login.end], "}")
	}
	colon := strings.IndexByte(text[user:login.end], ':')
	if colon < 0 {
		return span{}
	}
	start := user + colon + 1
	if leadingQuote(text[start:login.end]) != "" {
		return shellValue(text, start, "")
	}
	return span{start, login.end}
}

// oraclePassword returns the password of the user/password@database at start.
func oraclePassword(text string, start int) span {
	const longest = 256
	word := text[start:min(start+longest, len(text))]
	word = word[:indexOrEnd(word, spaces)]
	slash, at := strings.IndexByte(word, '/'), strings.LastIndexByte(word, '@')
	if slash < 0 || strings.IndexByte(word, '@') < slash {
		return span{}
	}
	if leadingQuote(word[slash+1:]) != "" {
		return shellValue(text, start+slash+1, "")
	}
	return span{start + slash + 1, start + at}
}

// opensAccountSQL reports whether a word, given the one before it, shows that SQL is about an account.
func opensAccountSQL(previous, word string) bool {
	word = strings.ToUpper(word)
	return word == "IDENTIFIED" || oneOf(word, "USER", "ROLE") && oneOf(strings.ToUpper(previous), "CREATE", "ALTER")
}

// sqlPassword returns the x of PASSWORD 'x' or IDENTIFIED BY 'x'.
func sqlPassword(text string, at span) span {
	value := strings.TrimLeft(text[at.end:], " \t\n")
	start := len(text) - len(value)
	if !oneOf(strings.ToUpper(text[at.start:at.end]), "PASSWORD", "BY") || start == at.end || leadingQuote(value) == "" {
		return span{}
	}
	return shellValue(text, start, "")
}
