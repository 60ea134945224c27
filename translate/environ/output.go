package environ

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"kranz/translate/config"
	"kranz/translate/lazy"
)

// ParseOutput returns the variables that a command's output sets, given the
// environment that it ran in. With an error it returns those that it could read.
func ParseOutput(c *config.EnvCommand, output []byte, env []string) (vars []config.Var, err error) {
	hasNUL := bytes.IndexByte(output, 0) >= 0
	switch {
	case len(output) > config.MaxFileSize:
		return nil, errors.New("its command printed more than 4 MiB")
	case c.Name != "" && hasNUL:
		return nil, errors.New("its command printed a NUL character")
	case c.Name != "":
		vars = []config.Var{{Name: c.Name, Value: strings.TrimSpace(string(output))}}
	case hasNUL:
		vars, err = parseEnvZero(string(output), Inherit(env))
	default:
		vars, err = parseDotenv(output, Inherit(env))
		if err = cmp.Or(err, checkNotShell(output)); err != nil {
			err = fmt.Errorf("%w; it must print a dotenv file or end in `env -0`, as in `direnv exec . env -0`", err)
		}
	}
	// The value goes into a layer, in which each $ is doubled.
	tooLong := func(v config.Var) bool { return len(v.Name)+len(v.Value)+strings.Count(v.Value, "$") >= maxValue-1 }
	if slices.ContainsFunc(vars, tooLong) {
		return vars, errTooLong
	}
	return vars, err
}

// parseEnvZero reads what `env -0` prints. That repeats all that the command was
// given, which must not replace what the layers below make for each service.
func parseEnvZero(output string, given *Scope) ([]config.Var, error) {
	var vars []config.Var
	for entry := range strings.SplitSeq(output, "\x00") {
		if strings.TrimSpace(entry) == "" {
			continue
		}
		name, value, ok := strings.Cut(entry, "=")
		if !ok || name == "" || strings.Contains(name, "\n") {
			return vars, errors.New("it printed something other than NAME=VALUE among the entries of `env -0`; send messages to stderr")
		}
		before, wasSet := given.Lookup(name)
		if !isBookkeeping(name) && (!wasSet || before != value) {
			vars = append(vars, config.Var{Name: name, Value: value})
		}
	}
	return vars, nil
}

// isBookkeeping reports whether a variable is the note of the command's shell, of direnv or
// of mise to itself. The last two encode other variables in theirs, where no secret could be masked.
func isBookkeeping(name string) bool {
	own := []string{"PWD", "OLDPWD", "SHLVL", "_", "DIRENV_DIFF", "DIRENV_DIR", "DIRENV_FILE", "DIRENV_WATCHES"}
	return slices.Contains(own, name) || strings.HasPrefix(name, "__MISE_")
}

// shellPattern finds what a dotenv file would take for part of an unquoted value,
// and a shell would not: $'…', a further command, or a further name after export.
var shellPattern = lazy.Regexp{Pattern: `^[^=]*=(?:\$'|[^'"#]*;\s*(?:export|unset)\s)|^export\s[^=]*=[^'"#]*(?:;\s*$|\s\w+=)`}

// checkNotShell fails for output that the grammar of dotenv files accepts and misreads,
// such as the one line of `direnv export bash`, or the message "direnv: loading".
func checkNotShell(output []byte) error {
	text, _ := config.Text("output", output) // parseDotenv reports that
	for _, s := range statements(string(text)) {
		if s.name() == "" || shellPattern.Get().MatchString(s.text) {
			return fmt.Errorf("line %d of its output: expected one NAME=VALUE", s.line)
		}
	}
	return nil
}

func parseDotenv(output []byte, given *Scope) (vars []config.Var, err error) {
	evaluator := NewEvaluator(nil)
	evaluator.Read = func(string) ([]byte, error) { return output, nil }
	evaluator.Report = func(p Problem) {
		if p.Unset == "" && err == nil {
			err = fmt.Errorf("line %d of its output: %s", max(p.Line, 1), p.Message)
		}
	}
	set := evaluator.dotenvScope(given, "output", false).vars
	for _, name := range slices.Sorted(maps.Keys(set)) {
		vars = append(vars, config.Var{Name: name, Value: set[name]})
	}
	return vars, err
}
