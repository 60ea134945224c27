// Package editing changes a project's files on behalf of a user or an agent. It writes a
// file only if the whole project still loads, and then has the runtime reload.
package editing

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"kranz/translate/config"
	"kranz/translate/describe"
	"kranz/translate/edit"
	"kranz/translate/load"
	"kranz/units/checkout"
	"kranz/units/fault"
	"kranz/units/plan"
)

// Editor changes the files of a checkout.
type Editor struct {
	*checkout.Checkout
	// Confined keeps edits, and what they include, within the checkout.
	Confined bool
	// DropsNeedRevision refuses an update that leaves out a field, unless its revision shows that the caller has read the definition.
	DropsNeedRevision bool
}

// ServiceFile is a service's place in a configuration file. An ad hoc service has no File or Revision.
type ServiceFile struct {
	Name string `json:"name"`
	File string `json:"file"`
	// Revision identifies the file's contents.
	Revision string `json:"revision"`
	// Definition, from GetService alone, is as written, with secret literals masked.
	Definition json.RawMessage `json:"definition,omitempty"`
	// Difference is from UpdateService alone.
	edit.Difference
}

// DeletedService is the outcome of DeleteService.
type DeletedService struct {
	Name string `json:"name"`
	// File is empty for an ad hoc service.
	File    string `json:"file"`
	Stopped bool   `json:"stopped"`
}

// AddedProject is the outcome of AddProject.
type AddedProject struct {
	File  string   `json:"file"`
	Added []string `json:"added"`
}

// GetService returns a service's definition as it is written in its file.
func (ed Editor) GetService(ctx context.Context, name string) (*ServiceFile, error) {
	project, origins, err := ed.ConfigOnDisk(ctx)
	if err != nil {
		return nil, err
	}
	if project.AdHocService(name) != nil {
		definition, err := describe.Service(project, project.Service(name)).MarshalJSON()
		return &ServiceFile{Name: name, Definition: definition}, err
	}
	s, err := editable(project, name)
	if err != nil {
		return nil, err
	}
	ed.warnIfPatched(origins, s.Name)
	data, err := os.ReadFile(s.SourcePath)
	if err != nil {
		return nil, err
	}
	definition, err := edit.Get(s.SourcePath, data, s.OriginalName)
	return &ServiceFile{Name: s.Name, File: s.SourcePath, Revision: edit.Revision(data), Definition: definition}, explainEdit(err)
}

// CreateService adds a service, given as JSON or YAML, to the root file. It starts nothing.
func (ed Editor) CreateService(ctx context.Context, name string, definition []byte) (*ServiceFile, error) {
	around, aroundErr := load.Discover(ed.Directory, nil)
	e, err := ed.editFile(ctx, func(project *config.Project) (string, splice, error) {
		if project.Service(name) != nil {
			return "", nil, explainEdit(edit.ErrExists)
		}
		path := project.Sources[0].Path
		return path, func(data []byte) ([]byte, error) { return edit.Create(path, data, name, definition) }, native(project, path)
	})
	if fault.Is(err, fault.ServiceExists) {
		return nil, fault.New(fault.ServiceExists, "there is a service %q already", name).WithHint("%v replaces its definition.", fault.Try(fault.ServiceUpdate))
	} else if err != nil {
		return nil, err
	}
	if ed.MayBeEmpty && aroundErr == nil && around.Directory != ed.Directory {
		ed.Warn.Printf("%s begins a separate project inside the one in %s; if the service belongs to that, delete the new file and create it there, with dir", e.path, around.Directory)
	}
	// A clash with an included service qualifies the name.
	if at := slices.IndexFunc(e.after.Services, func(s config.Service) bool { return s.SourcePath == e.path && s.OriginalName == name }); at >= 0 {
		name = e.after.Services[at].Name
	}
	return &ServiceFile{Name: name, File: e.path, Revision: e.revision}, nil
}

// UpdateService replaces a service's whole definition. Revision, unless empty, must be the file's.
func (ed Editor) UpdateService(ctx context.Context, name string, definition []byte, revision string) (*ServiceFile, error) {
	var difference edit.Difference
	e, err := ed.editFile(ctx, func(project *config.Project) (string, splice, error) {
		s, err := editable(project, name)
		if err != nil {
			return "", nil, err
		}
		name = s.Name
		return s.SourcePath, func(data []byte) ([]byte, error) {
			if revision != "" && revision != edit.Revision(data) {
				return nil, changedMeanwhile(s.SourcePath)
			}
			updated, err := edit.Update(s.SourcePath, data, s.OriginalName, definition)
			if err == nil {
				difference, err = edit.Compare(s.SourcePath, data, updated, s.OriginalName)
			}
			if len(difference.Removed) > 0 && revision == "" && ed.DropsNeedRevision {
				return nil, fault.New(fault.InvalidArguments, "the definition replaces the whole of %s, and would drop %s", name, fault.List(difference.Removed)).
					WithHint("Nothing was written. Make the change on what %v returns, and pass its revision.", fault.Try(fault.ServiceGet, name))
			}
			return updated, err
		}, nil
	})
	if err != nil {
		return nil, err
	}
	_, origins, _ := ed.ConfigOnDisk(ctx) // it has just loaded
	ed.warnIfPatched(origins, name)
	return &ServiceFile{Name: name, File: e.path, Revision: e.revision, Difference: difference}, nil
}

// patches lists the fields of a service that an override or `protected` sets, each with its file.
func patches(origins []load.Origin, name string) []string {
	var fields []string
	for _, o := range origins {
		if o.Patches == name {
			fields = append(fields, strings.TrimPrefix(o.Field, "services."+name+".")+" in "+o.Source)
		}
	}
	return fields
}

func (ed Editor) warnIfPatched(origins []load.Origin, name string) {
	if fields := patches(origins, name); len(fields) > 0 {
		ed.Warn.Printf("an override or `protected` wins over the definition of %s: %s", name, fault.List(fields))
	}
}

// DeleteService removes a service from its file, and stops it if it runs.
func (ed Editor) DeleteService(ctx context.Context, name string) (*DeletedService, error) {
	if rt, snap, _ := ed.FindAndObserve(ctx); rt != nil {
		if s, err := snap.One(name); err == nil && snap.Project.AdHocService(s.Name()) != nil {
			if err := CheckUnneeded(snap.Project, s.Name()); err != nil {
				return nil, err
			}
			return &DeletedService{Name: s.Name(), Stopped: s.Active()}, rt.RemoveAdHoc(ctx, *snap.Project.AdHocService(s.Name()))
		}
	}
	e, err := ed.editFile(ctx, func(project *config.Project) (string, splice, error) {
		s, err := editable(project, name)
		if err != nil {
			return "", nil, err
		}
		name = s.Name
		if err := CheckUnneeded(project, name); err != nil {
			return "", nil, err
		}
		_, origins, _ := ed.ConfigOnDisk(ctx) // it has just loaded
		if fields := patches(origins, name); len(fields) > 0 {
			return "", nil, fault.New(fault.InvalidConfig, "%s cannot be deleted, because an override or `protected` sets %s", name, fault.List(fields)).
				WithHint("Remove its entry there by hand first.")
		}
		return s.SourcePath, func(data []byte) ([]byte, error) { return edit.Delete(s.SourcePath, data, s.OriginalName) }, nil
	})
	if err != nil {
		return nil, err
	}
	deleted := &DeletedService{Name: name, File: e.path}
	// The reload has left it in the runtime only if it still runs.
	if rt, snap, _ := ed.FindAndObserve(ctx); rt != nil && snap.Service(name) != nil && snap.Service(name).CanStop() {
		_, err = rt.Apply(ctx, plan.Request{Verb: plan.Stop, Selectors: []string{name}, NoDeps: true}, nil)
		err = checkout.UnlessGone(err)
		deleted.Stopped = err == nil
	}
	return deleted, err
}

// CheckUnneeded fails if other services depend on one, or on an action of it.
func CheckUnneeded(project *config.Project, name string) error {
	var users []string
	for _, s := range project.Services {
		if s.Name != name && (slices.ContainsFunc(s.DependsOn, func(d config.Dependency) bool { return d.Service == name }) ||
			slices.ContainsFunc(s.BeforeStart, func(e config.Prerequisite) bool { return project.Action(e.Action).Owner == name })) {
			users = append(users, s.Name)
		}
	}
	if len(users) == 0 {
		return nil
	}
	return fault.New(fault.InvalidConfig, "%s cannot be deleted, because it is needed by %s", name, fault.List(users)).
		WithHint("Change or delete those first.").With(fault.Facts{Choices: users})
}

// AddProject includes another directory's configuration in the root file. It starts nothing.
func (ed Editor) AddProject(ctx context.Context, dir string) (*AddedProject, error) {
	real, err := checkout.RealDirectory(dir)
	if err != nil {
		return nil, err
	}
	if err := ed.Confine(real); err != nil {
		return nil, err
	}
	included, ok := load.RootFile(real)
	if !ok {
		return nil, fault.New(fault.ConfigNotFound, "%s has no configuration to include", real).WithHint("`kranz init %s` writes one.", config.QuoteWords([]string{real}))
	}
	e, err := ed.editFile(ctx, func(project *config.Project) (string, splice, error) {
		path := project.Sources[0].Path
		return path, func(data []byte) ([]byte, error) {
			if slices.ContainsFunc(project.Sources, func(s config.Source) bool { return load.RealPath(s.Path) == load.RealPath(included) }) {
				return data, nil
			}
			relative, err := filepath.Rel(filepath.Dir(path), included)
			if err != nil {
				return nil, err
			}
			return edit.AddInclude(path, data, relative)
		}, native(project, path)
	})
	if err != nil {
		return nil, err
	}
	added := &AddedProject{File: e.path, Added: []string{}}
	for _, s := range e.after.Services {
		if !slices.ContainsFunc(e.before.Services, func(old config.Service) bool { return old.ID == s.ID }) {
			added.Added = append(added.Added, s.Name)
		}
	}
	return added, nil
}

// editable returns the service that a name stands for, if its file can be edited.
func editable(project *config.Project, name string) (*config.Service, error) {
	s, err := plan.AtRest(project).One(name)
	if err != nil {
		return nil, err
	}
	if project.AdHocService(s.Name()) != nil {
		return nil, fault.New(fault.InvalidConfig, "%s is in no file", s.Name()).WithHint("%v with the same name replaces it.", fault.Try(fault.Run))
	}
	return s.Configured, native(project, s.Configured.SourcePath)
}

func native(project *config.Project, path string) error {
	for _, source := range project.Sources {
		if source.Path == path && source.Format != config.Native {
			return fault.New(fault.InvalidConfig, "%s is not a kranz.yaml, and kranz edits no other format", path).
				WithHint("`kranz init --from %s` converts it.", config.QuoteWords([]string{path}))
		}
	}
	return nil
}
