package config

import (
	"net/url"
	"slices"
	"strings"
)

// OutputSecrets is RunSecrets for all of a project's variables, commands and probes.
// A database logs what its clients send, so any of them can turn up in any service's output.
func (p *Project) OutputSecrets() []string {
	var probes []*Probe
	for i := range p.Services {
		probes = append(probes, p.Services[i].Readiness, p.Services[i].Liveness)
	}
	secrets := RunSecrets(p.SecretVariables, p.Secrets, nil, probes...)
	for _, c := range p.commands() {
		secrets = append(secrets, RunSecrets(nil, nil, c.Exec())...)
	}
	return secrets
}

// NoteVariables sets SecretVariables and PlainNames, given each NAME=VALUE that the project's files set.
func (p *Project) NoteVariables(entries []string) {
	for _, entry := range entries {
		if len(RunSecrets([]string{entry}, nil, nil)) > 0 {
			p.SecretVariables = append(p.SecretVariables, entry)
		}
	}
	names := append(strings.Split(p.Directory, "/"), p.Title, p.RuntimeName)
	names = append(names, LoginNames(entries)...)
	for _, c := range p.commands() {
		names = append(names, LoginNames(c.Exec())...)
	}
	slices.Sort(names)
	p.PlainNames = slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == "" })
}

func (p *Project) commands() []*Command {
	var commands []*Command
	for i := range p.Services {
		life := p.Services[i].Lifecycle
		commands = append(commands, life.Start, life.Stop, life.Logs)
	}
	for _, a := range p.Actions() {
		commands = append(commands, &a.Command)
	}
	return slices.DeleteFunc(commands, func(c *Command) bool { return c == nil })
}

// LoginNames returns the names of users and databases in NAME=VALUE entries or in the words of a command.
// It leaves out what looks random, since some providers take one token as both user and password.
func LoginNames(texts []string) (names []string) {
	for _, text := range texts {
		for _, field := range splitAtAny(text, `;"'`+spaces) {
			if key, value, assigns := strings.Cut(field, "="); assigns && !strings.Contains(key, "://") {
				if namesLogin(key) {
					names = append(names, value)
				}
				field = value
			}
			names = append(names, namesInURL(field)...)
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "" || looksRandom(name) })
}

// namesLogin reports whether a key is one such as PGUSER, POSTGRES_DB or DATABASE_NAME.
func namesLogin(key string) bool {
	words := nameWords(key)
	joined := strings.TrimSuffix(strings.Join(words, ""), "NAME")
	endsIn := func(word string) bool { return strings.HasSuffix(joined, word) }
	return (endsIn("USER") || endsIn("DB") || endsIn("DATABASE")) && !isSecretName(words)
}

// namesInURL returns the user and the database of pg://user:password@host/database.
// In a web address either place may hold a token.
func namesInURL(text string) []string {
	if !strings.Contains(text, "://") {
		return nil
	}
	u, err := url.Parse(text)
	if err != nil || strings.HasPrefix(u.Scheme, "http") {
		return nil
	}
	return []string{u.User.Username(), strings.TrimPrefix(u.Path, "/")}
}
