package main

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"os"
	"strconv"

	"github.com/spf13/cobra"
	"go.yaml.in/yaml/v4"

	"kranz/translate/config"
	"kranz/translate/edit"
	"kranz/units"
	"kranz/units/fault"
	"kranz/units/lists"
)

func (a *app) servicesGetCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "get SERVICE",
		Short:   "Print a service's definition as it is written",
		Long:    "Print a service's definition as it is written. Secrets show as [redacted], which `services update` reads as \"keep\".",
		Example: "  kranz services get api > api.yaml\n  kranz services update api --from api.yaml",
		RunE: a.onProject(func(ctx context.Context, p *units.Project, args []string) error {
			file, err := p.Editor().GetService(ctx, args[0])
			if err != nil {
				return err
			}
			text, err := asYAML(file.Definition)
			if err != nil {
				return err
			}
			return a.show(file, func() {
				a.out.line("%s", a.out.paint(dim, "# "+plain(file.Name+" in "+file.File)+", revision "+file.Revision))
				a.out.text(plainLines(string(text)))
			})
		}),
	}
}

// asYAML rewrites JSON in block style, with its keys in order.
func asYAML(text json.RawMessage) ([]byte, error) {
	var document yaml.Node
	if err := yaml.Unmarshal(text, &document); err != nil {
		return nil, err
	}
	return edit.Encode(document.Content[0])
}

// definitionFlags is a service's definition as flags give it.
type definitionFlags struct {
	from       string
	ports, env []string

	Command     string            `json:"command"`
	Description string            `json:"description,omitempty"`
	Dir         string            `json:"dir,omitempty"`
	Tags        []string          `json:"tags,omitempty"`
	DependsOn   []string          `json:"depends_on,omitempty"`
	Ports       []any             `json:"ports,omitempty"`
	Env         map[string]string `json:"env,omitempty"`
	Disabled    bool              `json:"disabled,omitempty"`
}

func (a *app) addDefinitionFlags(cmd *cobra.Command) *definitionFlags {
	d, flags := &definitionFlags{}, cmd.Flags()
	flags.StringVar(&d.from, "from", "", "read the definition, as YAML or JSON, from `PATH`; - is stdin")
	flags.StringVar(&d.Command, "command", "", "shell `COMMAND` that runs it")
	flags.StringVar(&d.Description, "description", "", "one line of `TEXT` about it")
	flags.StringVar(&d.Dir, "dir", "", "working `DIR`, from its configuration file")
	flags.StringSliceVar(&d.Tags, "tag", nil, "`TAG` that selects it; repeatable")
	flags.StringSliceVar(&d.DependsOn, "depends-on", nil, "`SERVICE` that it needs; repeatable")
	flags.StringSliceVar(&d.ports, "port", nil, "`PORT` that it listens on, or auto; repeatable")
	flags.StringArrayVar(&d.env, "env", nil, "variable, as `NAME=VALUE`; repeatable")
	flags.BoolVar(&d.Disabled, "disabled", false, "leave it out of a plain up")
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error {
		if d.from == "" && d.Command == "" {
			return fault.New(fault.MissingCommand, "the service has no command").WithHint("Give --command, or a whole definition with --from.")
		}
		return exclusive(cmd, "from", "command", "description", "dir", "tag", "depends-on", "port", "env", "disabled")
	}
	return d
}

// definition returns the definition as YAML or JSON.
func (a *app) definition(d *definitionFlags) ([]byte, error) {
	if d.from != "" {
		return a.readSource(d.from)
	}
	d.Ports = lists.Map(d.ports, func(port string) any {
		if number, err := strconv.Atoi(port); err == nil {
			return number
		}
		return port
	})
	vars, err := parseVariables(d.env)
	if err != nil {
		return nil, err
	}
	d.Env = map[string]string{}
	for _, v := range vars {
		d.Env[v.Name] = v.Value
	}
	return json.Marshal(d)
}

// readSource reads a file, or stdin for "-".
func (a *app) readSource(name string) ([]byte, error) {
	source := a.in
	if name != "-" {
		path, err := a.path(name)
		if err != nil {
			return nil, err
		}
		file, err := os.Open(path)
		if err != nil {
			return nil, fault.New(fault.SourceNotFound, "cannot %v", err).WithHint("--from takes a YAML or JSON file, or - for stdin.")
		}
		defer file.Close() //nolint:errcheck // nothing was written
		source = file
	}
	data, err := untilInterrupted(a, func() ([]byte, error) { return io.ReadAll(io.LimitReader(source, config.MaxFileSize+1)) })
	if err != nil {
		return nil, fault.New(fault.InvalidArguments, "cannot read the definition: %v", err)
	}
	return config.Text(name, data)
}

func (a *app) servicesCreateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "create NAME",
		Short:   "Add a service to the configuration",
		Long:    "Add a service to the root kranz.yaml. The rest of the file stays as it is, and nothing is started.",
		Example: "  kranz services create web --command 'npm run dev' --port auto --depends-on api\n  kranz services create web --from web.yaml",
	}
	flags := a.addDefinitionFlags(cmd)
	cmd.RunE = a.onProject(func(ctx context.Context, p *units.Project, args []string) error {
		definition, err := a.definition(flags)
		if err != nil {
			return err
		}
		file, err := p.Editor().CreateService(ctx, args[0], definition)
		if err != nil {
			return err
		}
		return a.say(file, "Added %s to %s. `kranz start %s` starts it.", plain(file.Name), plain(file.File), plain(config.QuoteWords([]string{file.Name})))
	})
	return cmd
}

func (a *app) servicesUpdateCommand() *cobra.Command {
	var revision string
	cmd := &cobra.Command{
		Use:     "update SERVICE",
		Short:   "Replace a service's whole definition",
		Long:    "Replace a service's whole definition: a field that is left out goes. A running service takes it at its next restart.",
		Example: "  kranz services get api | sed s/8080/8081/ | kranz services update api --from -",
	}
	flags := a.addDefinitionFlags(cmd)
	cmd.Flags().StringVar(&revision, "revision", "", "refuse if the file is no longer at this `REVISION`")
	cmd.RunE = a.onProject(func(ctx context.Context, p *units.Project, args []string) error {
		definition, err := a.definition(flags)
		if err != nil {
			return err
		}
		file, err := p.Editor().UpdateService(ctx, args[0], definition, revision)
		if err != nil {
			return err
		}
		return a.say(file, "Replaced the definition of %s in %s.", plain(file.Name), plain(file.File))
	})
	return cmd
}

func (a *app) servicesDeleteCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "delete SERVICE",
		Short:   "Remove a service from the configuration, and stop it",
		Example: "  kranz services delete cache --confirm",
		RunE: a.onProject(func(ctx context.Context, p *units.Project, args []string) error {
			file, err := p.Editor().GetService(ctx, args[0])
			if err != nil {
				return err
			}
			from := cmp.Or(file.File, "the runtime")
			if err := a.confirm("deleting " + file.Name + " from " + from); err != nil {
				return err
			}
			deleted, err := p.Editor().DeleteService(ctx, file.Name)
			if err != nil {
				return err
			}
			if deleted.Stopped {
				return a.say(deleted, "Stopped %s and deleted it from %s.", plain(deleted.Name), plain(from))
			}
			return a.say(deleted, "Deleted %s from %s.", plain(deleted.Name), plain(from))
		}),
	}
	cmd.Flags().BoolVar(&a.confirmed, "confirm", false, "do not ask")
	return cmd
}
