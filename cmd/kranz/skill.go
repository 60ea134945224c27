package main

import (
	"github.com/spf13/cobra"

	"kranz/contrib/skills"
	"kranz/units/fault"
)

// installedSkill is the result of skill install.
type installedSkill struct {
	// Directory is the first that was written to.
	Directory string   `json:"directory"`
	Files     []string `json:"files"`
}

func (a *app) skillCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "skill",
		Short:   "Teach a coding agent to use kranz",
		Example: "  kranz skill install",
		RunE: func(*cobra.Command, []string) error {
			return fault.New(fault.MissingSubcommand, "skill needs a subcommand").WithHint("`kranz skill install` writes the skill.")
		},
	}
	cmd.AddCommand(&cobra.Command{
		Use:     "install [DIR]",
		Short:   "Write the agent skill",
		Long:    "Write the agent skill into DIR, replacing any earlier version. With no DIR it goes\ninto ~/.agents/skills and, if Claude Code is installed, ~/.claude/skills.",
		Example: "  kranz skill install\n  kranz skill install .claude/skills   # for this project alone",
		RunE: func(_ *cobra.Command, args []string) error {
			dirs, err := a.skillDirectories(args)
			if err != nil {
				return err
			}
			files, err := skills.Install(dirs...)
			if err != nil {
				return fault.New(fault.Directory, "cannot install the skill: %v", err).WithHint("Name a directory that you can write to.")
			}
			return a.say(installedSkill{dirs[0], files}, "Wrote %s.", joined(files))
		},
	})
	return cmd
}

func (a *app) skillDirectories(args []string) ([]string, error) {
	if len(args) > 0 {
		dir, err := a.path(args[0])
		return []string{dir}, err
	}
	dirs, err := skills.Directories()
	if err != nil {
		return nil, fault.New(fault.Directory, "%v", err).WithHint("Name a directory: `kranz skill install DIR`.")
	}
	return dirs, nil
}
