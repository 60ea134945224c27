package mcp

import (
	"context"
	"fmt"
	"time"

	"kranz/units"
)

// need is what must exist before a tool can run.
type need int

const (
	// aRuntime is the project's live runtime.
	aRuntime need = iota
	// aProject is its files.
	aProject
	// theHost needs no project, but is told of one if there is one.
	theHost
	// nothing leaves addressing to the tool.
	nothing
)

// call is one request, and what is known so far of where it goes.
type call struct {
	*bridge
	// tool is empty for a resource.
	tool string
	// runtime is the argument of that name.
	runtime  string
	project  *units.Project
	session  *units.Session
	progress *progress
	warnings []string
}

// join finds the project that the call means. It creates nothing.
func (c *call) join(ctx context.Context, n need) error {
	if n == nothing {
		return nil
	}
	project, err := c.home.resolve(ctx, c.runtime)
	if err != nil {
		if n == theHost && c.runtime == "" {
			return nil
		}
		return err
	}
	err = c.enter(ctx, project)
	switch {
	case n != aRuntime:
		return nil // the files are enough, even with no manager to ask
	case err == nil && c.session == nil:
		return project.NotRunning(ctx)
	}
	return err
}

// enter makes a project the call's, and lists the server among its runtime's clients.
func (c *call) enter(ctx context.Context, project *units.Project) (err error) {
	c.project = project
	c.waitForLocks(0)
	c.session, err = project.Session(ctx)
	if c.session != nil {
		project.Attach(ctx)
	}
	return err
}

// waitForLocks bounds the wait for another process's lock, and reports that as progress.
func (c *call) waitForLocks(limit duration) {
	c.project.WaitForLocks(time.Duration(limit), c.progress.report)
}

// refresh notes the generation that a change may have made.
func (c *call) refresh(ctx context.Context) {
	if c.session == nil {
		return
	}
	if now, _ := c.project.Session(ctx); now != nil { // else the one that answered has ended
		c.session = now
	}
}

// patiently returns a context for a long wait, which also ends when the client has left.
func (c *call) patiently(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	release := context.AfterFunc(c.transport.patience, cancel)
	return ctx, func() {
		release()
		cancel()
	}
}

func (c *call) warnf(format string, args ...any) {
	c.warnings = append(c.warnings, fmt.Sprintf(format, args...))
}

// envelope is the form of every answer.
type envelope struct {
	SchemaVersion int          `json:"schema_version"`
	Session       *identity    `json:"session,omitempty"`
	Generation    int          `json:"generation,omitempty"`
	Data          any          `json:"data,omitempty"`
	Warnings      []string     `json:"warnings,omitempty"`
	Error         *units.Error `json:"error,omitempty"`
}

// identity is the runtime that answered.
type identity struct {
	ID        string        `json:"id"`
	Name      string        `json:"name"`
	Project   string        `json:"project"`
	Directory string        `json:"directory"`
	Mode      string        `json:"runtime_mode"`
	Version   string        `json:"kranz_version"`
	Pinned    bool          `json:"pinned,omitempty"`
	CreatedBy units.Surface `json:"created_by,omitempty"`
}

func (c *call) identity() *identity {
	s := c.session
	id := &identity{ID: s.ID, Name: s.Name, Project: s.Project, Directory: s.Directory, Mode: s.Mode, Version: s.Version, Pinned: c.home.pinned}
	if s.CreatedBy == units.MCP {
		id.CreatedBy = units.MCP
	}
	return id
}

func (c *call) envelope(data any, err error) envelope {
	e := envelope{SchemaVersion: 2, Data: data}
	if c.session != nil {
		e.Session, e.Generation = c.identity(), c.session.Generation
	}
	if err != nil {
		e.Error = c.failure(err)
	}
	if c.project != nil {
		for _, warning := range fit(c, c.project.Warnings(), "warnings") {
			e.Warnings = append(e.Warnings, c.word(warning))
		}
	}
	e.Warnings = append(e.Warnings, c.warnings...)
	return e
}
