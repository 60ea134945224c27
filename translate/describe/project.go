package describe

import (
	"go.yaml.in/yaml/v4"

	"kranz/translate/config"
)

// Project describes a whole project.
func Project(p *config.Project) Document {
	v := view{p}
	return Document{root: object(
		field{"project", v.text(p.Title)},
		field{"version", v.optional(p.Version)},
		field{"runtime", object(field{"name", literal(p.RuntimeName)})},
		field{"services", mapOf(p.Services, func(s config.Service) field { return field{s.Name, v.service(&s)} })},
		field{"action_groups", mapOf(p.Groups, v.group)},
		field{"ui", object(
			field{"theme", v.optional(p.UI.Theme)},
			field{"accent", v.optional(p.UI.Accent)},
			field{"background", v.optional(p.UI.Background)},
			field{"color_mode", v.optional(p.UI.ColorMode)})},
	)}
}

// Service describes one service of a project.
func Service(p *config.Project, s *config.Service) Document {
	return Document{root: view{p}.service(s)}
}

// view shows the parts of one project, whose secrets it masks.
type view struct{ project *config.Project }

func (v view) text(text string) *yaml.Node     { return literal(v.project.Mask(text)) }
func (v view) optional(text string) *yaml.Node { return nonZero(text, v.text) }

func (v view) variable(entry config.Var) field {
	if config.IsSecret(entry.Name, entry.Value) {
		return field{entry.Name, literal(config.Redacted)}
	}
	return field{entry.Name, v.text(entry.Value)}
}

func (v view) context(c config.Context) []field {
	var files []string
	var commands []config.Var
	for _, layer := range c.Environment {
		switch {
		case layer.File != "" && !layer.Adjacent:
			files = append(files, layer.File)
		case layer.Command != nil && layer.Command.Name != "":
			commands = append(commands, config.Var{Name: layer.Command.Name, Value: layer.Command.Script})
		}
	}
	return []field{
		{"dir", v.optional(c.Dir)},
		{"shell", v.optional(c.Shell)},
		{"env", mapOf(c.ShownEnv, v.variable)},
		{"env_cmds", mapOf(commands, v.variable)},
		{"env_files", listOf(files, v.text)},
	}
}

// ownerContext is the context of a service or group, whose actions share its env_command.
func (v view) ownerContext(c config.Context) []field {
	fields := v.context(c)
	for _, command := range c.Environment.Commands() {
		if command.Name == "" {
			fields = append(fields, field{"env_command", v.text(command.Script)})
		}
	}
	return fields
}

func (v view) group(g config.Group) field {
	fields := append([]field{{"description", v.optional(g.Description)}}, v.ownerContext(g.Context)...)
	return field{g.Name, object(append(fields, field{"actions", v.ownedActions(g.Actions, false)})...)}
}
