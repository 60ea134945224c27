package config

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"kranz/translate/shell"
)

// Append adds arguments to an invocation of the action, as words that no shell
// reads. Shell text gets them as "$@": at its end, unless it uses them itself.
// Errors are *ArgumentError.
func (a *Action) Append(inv Invocation, args []string) (Invocation, error) {
	if len(args) == 0 {
		return inv, nil
	}
	refuse := func(format string, details ...any) (Invocation, error) {
		return inv, &ArgumentError{Message: fmt.Sprintf("cannot pass arguments to %s: ", a.ID()) + fmt.Sprintf(format, details...)}
	}
	if slices.ContainsFunc(args, func(arg string) bool { return strings.Contains(arg, "\x00") }) {
		return refuse("one has a NUL character")
	}
	// No list of spellings can tell that --wip or -fw means --wipe to the program.
	if guarded := a.confirmedParams(); len(guarded) > 0 {
		inv.Confirm = append(slices.Clip(inv.Confirm), fmt.Sprintf("arguments could stand in for %s, marked confirm in %s", strings.Join(guarded, " or "), a.ID()))
	}
	if a.Script == "" {
		inv.Command.Argv = slices.Concat(inv.Command.Argv, args)
		inv.Preview += " " + QuoteWords(args)
		return inv, nil
	}

	script := strings.TrimLeft(a.Script, " \t\n")
	head := shell.UpToLastArgument(a.Shell, script)
	switch {
	case !slices.Contains([]string{"bash", "sh", "dash", "ash", "zsh", "ksh", "mksh"}, filepath.Base(a.Shell)):
		return refuse(`its shell, %s, has no "$@"; give the action an argv`, a.Shell)
	case shell.UsesArguments(a.Shell, script):
		inv.Preview = "set -- " + QuoteWords(args) + "; " + strings.TrimSpace(script)
	case head != "":
		inv.Preview = head + " " + QuoteWords(args)
		script = head + ` "$@"`
	default:
		return refuse(`its command does not end in a program that could take them; write "$@" where they belong`)
	}
	inv.Command.Argv = slices.Concat([]string{a.Shell, "-c", script, a.Shell}, args)
	return inv, nil
}

// confirmedParams names the parameters that need approval, for any value or for some.
func (a *Action) confirmedParams() []string {
	var names []string
	for _, p := range a.Params {
		if p.Confirm != "" || slices.ContainsFunc(p.Options, func(o Option) bool { return o.Confirm != "" }) {
			names = append(names, p.Name)
		}
	}
	return names
}
