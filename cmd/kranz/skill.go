package main

import (
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"kranz/contrib/skills"
	"kranz/units/fault"
)

// installedSkill is the result of skill install.
type installedSkill struct {
	Directory string   `json:"directory"`
	Files     []string `json:"files"`
}

func (a *app) skillCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "skill",
		Short:   "Teach a coding agent to use kranz",
		Example: "  kranz skill install",
		Args:    noSubcommand,
		RunE: func(*cobra.Command, []string) error {
			return fault.New(fault.MissingSubcommand, "skill needs a subcommand").WithHint("`kranz skill install` writes the skill.")
		},
	}
	cmd.AddCommand(&cobra.Command{
		Use:               "install [DIR]",
		Short:             "Write the agent skill",
		Long:              "Write the agent skill into DIR, or ~/.agents/skills, replacing any earlier version.",
		Example:           "  kranz skill install\n  kranz skill install .claude/skills   # for this project alone",
		Args:              arguments(0, 1),
		ValidArgsFunction: first(completeDirectories),
		RunE: func(_ *cobra.Command, args []string) error {
			dir, err := a.skillDirectory(args)
			if err != nil {
				return err
			}
			files, err := skills.Install(dir)
			if err != nil {
				return fault.New(fault.Directory, "cannot install the skill: %v", err).WithHint("Name a directory that you can write to.")
			}
			return a.say(installedSkill{dir, files}, "Wrote %s.", joined(files))
		},
	})
	return cmd
}

func (a *app) skillDirectory(args []string) (string, error) {
	if len(args) > 0 {
		return a.path(args[0])
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", fault.New(fault.Directory, "%v", err).WithHint("Name a directory: `kranz skill install DIR`.")
	}
	return filepath.Join(home, ".agents", "skills"), nil
}
