package main

import (
	"cmp"
	"runtime/debug"

	"github.com/spf13/cobra"
)

// A release sets these with -ldflags "-X main.version=…".
var version, commit, buildTime string

type build struct {
	Version string `json:"version"`
	Commit  string `json:"commit"`
	Time    string `json:"build_time"`
}

func currentBuild() build {
	var recorded build
	if info, ok := debug.ReadBuildInfo(); ok {
		if info.Main.Version != "(devel)" {
			recorded.Version = info.Main.Version
		}
		for _, setting := range info.Settings {
			switch setting.Key {
			case "vcs.revision":
				recorded.Commit = setting.Value
			case "vcs.time":
				recorded.Time = setting.Value
			}
		}
	}
	return build{cmp.Or(version, recorded.Version, "dev"), cmp.Or(commit, recorded.Commit, "unknown"), cmp.Or(buildTime, recorded.Time, "unknown")}
}

func (a *app) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Show the version",
		Example: "  kranz version --json",
		RunE:    func(*cobra.Command, []string) error { return a.showVersion() },
	}
}

func (a *app) showVersion() error {
	b := currentBuild()
	return a.say(b, "kranz %s (commit %s, built %s)", b.Version, shortID(b.Commit), b.Time)
}
