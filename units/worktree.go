package units

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"kranz/translate/config"
	"kranz/units/engine"
	"kranz/units/fault"
	"kranz/units/linux/place"
	"kranz/units/linux/ports"
	"kranz/units/live"
	"kranz/units/plan"
	"kranz/units/record"
)

// Whereabouts is what tells one checkout of a project from another.
type Whereabouts struct {
	// Branch is the short commit where no branch is checked out, and empty outside git.
	Branch        string `json:"branch,omitempty"`
	DirectoryGone bool   `json:"directory_gone,omitempty"`
	// Addresses are those of the services that are running.
	Addresses []ServiceAddress `json:"addresses,omitempty"`
}

func whereabouts(directory string) Whereabouts {
	if missing(directory) {
		return Whereabouts{DirectoryGone: true}
	}
	return Whereabouts{Branch: place.Find(directory).Branch()}
}

// missingDotenv is a dotenv file that a linked worktree lacks and its main checkout has.
type missingDotenv struct {
	// name is its path from the project's directory.
	name, inMain string
}

func (m missingDotenv) String() string {
	return fmt.Sprintf("this worktree has no %s, but the main checkout has %s; git does not bring ignored files along, so copy it or write one", m.name, m.inMain)
}

// missingDotenvs looks for the files of a project's environments, or only for its .env if project is nil.
func missingDotenvs(directory string, project *config.Project) []missingDotenv {
	worktree := place.Find(directory)
	if worktree.InMain(directory) == "" {
		return nil
	}
	paths := []string{filepath.Join(directory, ".env")}
	add := func(c config.Context) {
		for _, layer := range c.Environment {
			if layer.File != "" {
				paths = append(paths, layer.File)
			}
		}
	}
	if project != nil {
		for _, s := range project.Services {
			add(s.Context)
		}
		for _, g := range project.Groups {
			add(g.Context)
		}
	}
	slices.Sort(paths)
	var all []missingDotenv
	for _, path := range slices.Compact(paths) {
		inMain := worktree.InMain(path)
		// A directory named .env is usually a Python virtual environment.
		if info, err := os.Stat(inMain); err == nil && !info.IsDir() && missing(path) {
			name, _ := filepath.Rel(directory, path) // both are absolute
			all = append(all, missingDotenv{name, inMain})
		}
	}
	return all
}

func warnOfDotenvs(p *Project, project *config.Project) {
	for _, lack := range missingDotenvs(p.directory, project) {
		p.warn(lack.String())
	}
}

// withWorktreeAdvice adds to the hint about a service that is not well what comes of having several checkouts.
func (obs *observation) withWorktreeAdvice(s *plan.Service, hint fault.Text) fault.Text {
	cause := s.Record.Cause()
	if cause != nil && cause.Type == record.PortConflict && hasFixedPort(s.Configured, cause.Port) && obs.inOtherCheckout(cause.Port) {
		return fault.Textf("%s %v", autoPortAdvice(cause.Port), hint)
	}
	if cause != nil || s.Active() {
		warnOfDotenvs(obs.project, &config.Project{Services: []config.Service{*s.Configured}})
	}
	return hint
}

// inOtherCheckout reports whether another of the user's runtimes holds a port.
func (obs *observation) inOtherCheckout(port int) bool {
	listeners, _ := ports.Inspect(port) // the usual hint will do
	if len(listeners) == 0 {
		return false
	}
	holder := engine.Attribute(&listeners[0], live.Listed())
	return holder.Runtime != "" && (obs.Runtime == nil || holder.Runtime != obs.Runtime.Name)
}

// warnOfOtherCheckout says which of some services have their ports held by a runtime other than own.
func warnOfOtherCheckout(p *Project, project *config.Project, own string, services ...string) {
	for _, name := range services {
		if holder := engine.HeldElsewhere(project.Service(name), own, live.Listed); holder != nil {
			p.warnf("port %d of %s is held by %s, so what is sent there reaches another checkout", holder.Port, name, holder)
		}
	}
}

// LiveSiblings returns the live runtimes in the other worktrees of a directory's repository.
func LiveSiblings(directory string) []fault.Candidate {
	runtimes := slices.DeleteFunc(live.Listed(), func(rt *live.Runtime) bool { return rt.Directory == directory })
	if len(runtimes) == 0 {
		return nil
	}
	own := place.Find(directory)
	return candidates(slices.DeleteFunc(runtimes, func(rt *live.Runtime) bool { return !own.IsSibling(place.Find(rt.Directory)) }))
}

func hasFixedPort(s *config.Service, port int) bool {
	return slices.Contains(s.Ports, config.Port{Number: port})
}

func autoPortAdvice(port int) string {
	return fmt.Sprintf("To run beside that checkout, write the port as auto(%d) and have the command listen on $PORT.", port)
}
