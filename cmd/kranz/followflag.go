package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

// spellOutFollow turns -f after `logs` into --follow, as other tools have it, unless
// a configuration follows it. A flag of cobra's cannot have both meanings.
func spellOutFollow(root *cobra.Command, args []string) []string {
	start := slices.Index(args, "logs")
	if start < 0 {
		return args
	}
	cmd, _, _ := root.Find(args) // it is the root if there is no such command
	if cmd.Flags().Lookup("follow") == nil {
		return args
	}
	args = slices.Clone(args)
	for i := start + 1; i < len(args) && args[i] != "--"; i++ {
		if flag := cmd.Flags().Lookup(strings.TrimPrefix(args[i], "--")); flag != nil && flag.NoOptDefVal == "" && args[i] != flag.Name {
			i++ // the next word is its value, as in --grep -f
		} else if args[i] == "-f" && !namesConfig(optional(args[i+1:])) {
			args[i] = "--follow"
		}
	}
	return args
}

// namesConfig tells a path from a selector. That something has the name is not enough:
// a service is often named after its directory or its binary, and db/migrate is an action too.
func namesConfig(word string) bool {
	if strings.HasPrefix(word, "-") {
		return false
	}
	info, err := os.Stat(word)
	return err == nil && info.Mode().IsRegular() && strings.ContainsAny(word, "./") ||
		slices.Contains([]string{".yaml", ".yml"}, filepath.Ext(word)) || strings.HasPrefix(filepath.Base(word), "Procfile") ||
		strings.HasPrefix(word, ".") || filepath.IsAbs(word) || strings.ContainsAny(word, "*?[")
}
