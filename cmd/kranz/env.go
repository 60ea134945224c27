package main

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"mvdan.cc/sh/v3/syntax"

	"kranz/translate/config"
	"kranz/units"
)

func (a *app) envCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "env [SERVICE]",
		Short: "Print a service's variables, or the ports, for eval",
		Long: `Print the variables that "kranz exec SERVICE" would add to this shell's, or with
no service the KRANZ_PORT_* variables. Secrets are hidden only on a terminal.`,
		Example: "  eval \"$(kranz env api)\"\n  eval \"$(kranz env)\"; curl localhost:$KRANZ_PORT_API",
		RunE: a.onProject(func(ctx context.Context, p *units.Project, args []string) error {
			variables, err := a.variables(ctx, p, args)
			if err != nil {
				return err
			}
			values := map[string]string{}
			for _, v := range variables {
				values[v.Name] = v.Value
			}
			return a.show(values, func() {
				for _, v := range slices.DeleteFunc(variables, unassignable) {
					a.out.line("export %s=%s", v.Name, quoteValue(v.Value))
				}
			})
		}),
	}
}

func (a *app) variables(ctx context.Context, p *units.Project, args []string) ([]config.Var, error) {
	if len(args) == 0 {
		return p.PortVariables(ctx)
	}
	environment, err := p.ServiceEnvironment(ctx, args[0])
	if err != nil {
		return nil, err
	}
	variables := environment.Variables()
	// Whatever reads a terminal is not eval.
	if a.out.terminal != nil {
		for i, v := range variables {
			variables[i].Value = plainLines(environment.Mask(v))
		}
	}
	return variables, nil
}

// unassignable reports whether a shell would take a variable's name for something else, or refuse to set it.
func unassignable(v config.Var) bool {
	return !syntax.ValidName(v.Name) || slices.Contains([]string{"UID", "EUID", "PPID", "SHELLOPTS", "BASHOPTS"}, v.Name)
}

// quoteValue also quotes a value with = in it, which zsh would expand at the start or after a colon.
func quoteValue(value string) string {
	quoted := config.QuoteWords([]string{value})
	if quoted == value && strings.Contains(value, "=") {
		return "'" + value + "'"
	}
	return quoted
}
