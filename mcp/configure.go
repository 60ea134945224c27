package mcp

import (
	"context"
	"encoding/json"

	"kranz/units/checkout"
	"kranz/units/editing"
)

// namingService is in the arguments of each tool that concerns one service's definition.
type namingService struct {
	Name string `arg:"name,required" help:"The service's name"`
	scoped
}

func reloadTool() tool {
	type arguments struct {
		Force bool `arg:"force" help:"Even if no file changed"`
		scoped
	}
	return define(about{
		name: "reload", title: "Reload configuration", effect: adds,
		description: "Read edits made to the configuration files. Starts and stops nothing; restart with changed does.",
	}, func(ctx context.Context, c *call, in arguments) (*checkout.Reloaded, error) {
		r, err := c.project.Reload(ctx, checkout.ReloadOptions{Force: in.Force})
		if err != nil {
			return nil, err
		}
		r.Added = fitHalf(c, r.Added, "names")
		r.Removed = fitHalf(c, r.Removed, "names")
		r.Updated = fitHalf(c, r.Updated, "names")
		r.Pending = fit(c, r.Pending, "pending restarts")
		return r, nil
	})
}

func serviceGetTool() tool {
	return define(about{
		name: "service_get", title: "Read a definition", needs: aProject,
		description: "A service's definition as written in its file, and the revision for service_update. Secrets show as [redacted].",
	}, func(ctx context.Context, c *call, in namingService) (*editing.ServiceFile, error) {
		return c.project.Editor().GetService(ctx, in.Name)
	})
}

func serviceCreateTool() tool {
	type arguments struct {
		namingService
		Definition json.RawMessage `arg:"definition,required" help:"Such as {\"command\":\"npm run dev\",\"ports\":[3000]}; kranz://schema has all fields"`
		Directory  string          `arg:"directory" help:"Instead of runtime: the project's root, where a kranz.yaml is written if it has none"`
	}
	return define(about{
		name: "service_create", title: "Add a service", effect: adds, needs: nothing,
		description: `Add a service to kranz.yaml for good, and reload; then call start. For one that belongs in no file, use run.`,
	}, func(ctx context.Context, c *call, in arguments) (*editing.ServiceFile, error) {
		if err := c.joinDirectory(ctx, in.Directory); err != nil {
			return nil, err
		}
		return c.project.Editor().CreateService(ctx, in.Name, in.Definition)
	})
}

// joinDirectory is join for a call that may name its project by a directory.
func (c *call) joinDirectory(ctx context.Context, directory string) error {
	if directory == "" {
		return c.join(ctx, aProject)
	}
	if err := absolute(directory); err != nil {
		return err
	}
	c.addressed = true
	project, err := c.home.rootedAt(ctx, directory, c.raised.Add)
	if err != nil {
		return err
	}
	if c.runtime == "" {
		_ = c.enter(ctx, project) // the files are enough
		return nil
	}
	if err := c.join(ctx, aProject); err != nil || c.project.Directory == project.Directory {
		return err
	}
	return invalid("runtime %s is in %s, not %s", c.runtime, c.project.Directory, directory).
		WithHint("Pass runtime or directory, not both. The service's own working directory is definition.dir.")
}

func serviceUpdateTool() tool {
	type arguments struct {
		namingService
		Definition json.RawMessage `arg:"definition,required" help:"The whole new definition. [redacted] keeps a stored secret"`
		Revision   string          `arg:"revision" help:"From service_get. Needed to drop a field"`
	}
	return define(about{
		name: "service_update", title: "Replace a definition", effect: destroys, needs: aProject,
		description: "Replace a service's whole definition and reload. Start from service_get. A running service keeps the old one until restart.",
	}, func(ctx context.Context, c *call, in arguments) (*editing.ServiceFile, error) {
		return c.project.Editor().UpdateService(ctx, in.Name, in.Definition, in.Revision)
	})
}

func serviceDeleteTool() tool {
	type arguments struct {
		namingService
		Confirm bool `arg:"confirm" help:"Must be true"`
		withToken
	}
	return define(about{
		name: "service_delete", title: "Delete a service", effect: destroys, needs: aProject,
		description: "Stop a service and remove it, from its file if it has one. Refused while another service needs it.",
	}, func(ctx context.Context, c *call, in arguments) (*editing.DeletedService, error) {
		if err := confirmed(in.Confirm, "deleting %s removes it from its file and stops it", in.Name); err != nil {
			return nil, err
		}
		if err := c.project.ApproveDelete(ctx, in.Name, in.Token); err != nil {
			return nil, err
		}
		return c.project.Editor().DeleteService(ctx, in.Name)
	})
}

func projectAddTool() tool {
	type arguments struct {
		Directory string `arg:"directory,required" help:"Absolute path of the project to include"`
		scoped
	}
	return define(about{
		name: "project_add", title: "Include a project", effect: adds, needs: aProject,
		description: "Include another directory's configuration in this project, so that its services join this runtime. Starts nothing.",
	}, func(ctx context.Context, c *call, in arguments) (*editing.AddedProject, error) {
		if err := absolute(in.Directory); err != nil {
			return nil, err
		}
		return c.project.Editor().AddProject(ctx, in.Directory)
	})
}
