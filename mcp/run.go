package mcp

import (
	"context"
	"maps"
	"slices"
	"time"

	"kranz/translate/config"
	"kranz/units"
)

type runArguments struct {
	Name      string          `arg:"name,required" help:"A name that no file declares"`
	Command   string          `arg:"command" help:"Shell text"`
	Argv      []string        `arg:"argv" help:"Instead of command: a program and its arguments"`
	Port      word            `arg:"port" help:"A number, or auto. The command gets it as $PORT"`
	Env       map[string]word `arg:"env" help:"Variables by name"`
	Dir       string          `arg:"dir" help:"Default: the project's directory"`
	DependsOn []string        `arg:"depends_on" help:"Services that must be ready first"`
	For       duration        `arg:"for" help:"Stop and remove it after so long, such as 2h"`
	Wait      duration        `arg:"wait" help:"Default 45s"`
	consenting
}

func (in runArguments) service() (config.AdHoc, error) {
	a := config.AdHoc{Name: in.Name, Words: in.Argv, Dir: in.Dir, Port: string(in.Port), DependsOn: in.DependsOn, For: time.Duration(in.For)}
	switch {
	case (in.Command == "") == (len(in.Argv) == 0):
		return a, invalid("run needs either command or argv").WithHint(`Pass command, such as "npm run dev".`)
	case in.Command != "":
		a.Words = []string{in.Command}
	case len(in.Argv) == 1:
		a.Words = []string{config.QuoteWords(in.Argv)} // one word is shell text
	}
	for _, name := range slices.Sorted(maps.Keys(in.Env)) {
		a.Env = append(a.Env, config.Var{Name: name, Value: string(in.Env[name])})
	}
	return a, nil
}

func runTool() tool {
	return define(about{
		name: "run", title: "Run a server", effect: destroys, runsCommands: true,
		description: "Start a lasting server that no file declares, and wait until it is ready; use it instead of a background shell. Another call replaces it, and service_delete removes it.",
	}, func(ctx context.Context, c *call, in runArguments) (*operated, error) {
		a, err := in.service()
		if err != nil {
			return nil, err
		}
		r, _, err := c.project.AddAdHoc(ctx, a, units.Consent{Token: in.Token})
		if err != nil {
			return nil, err
		}
		return c.operate(ctx, r, in.Wait.orDefault())
	})
}
