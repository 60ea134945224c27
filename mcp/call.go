package mcp

import (
	"context"
	"fmt"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"kranz/units"
	"kranz/units/fault"
	"kranz/units/logs"
	"kranz/units/record"
	"kranz/units/report"
)

// need is what must exist before a tool can run.
type need int

const (
	// aRuntime is the project's live runtime.
	aRuntime need = iota
	// itsLogs is that, and a reader of its output, runs and changes.
	itsLogs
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
	runtime string
	// addressed says that an argument names the project, and detail that the call asks for whole shapes.
	addressed, detail bool
	// canAsk says that the client can put a question to its user.
	canAsk bool
	// spent is how much of the answer's budget its lists have taken.
	spent    int
	project  *units.Project
	session  *report.Session
	logs     *logs.Reader
	progress *progress
	// waiting is the context for a long wait: the request's, which also ends when the client has left.
	waiting  context.Context
	warnings []string
	// raised are the project's warnings, which have yet to be worded for an agent.
	raised fault.Warnings
}

// join finds the project that the call means. It creates nothing.
func (c *call) join(ctx context.Context, n need) error {
	if n == nothing {
		return nil
	}
	project, err := c.home.resolve(ctx, c.runtime, c.raised.Add)
	if err != nil {
		if n == theHost && (c.runtime == "" || units.HasCode(err, fault.NoProject)) {
			return nil
		}
		return err
	}
	err = c.enter(ctx, project)
	switch {
	case n != aRuntime && n != itsLogs:
		return nil // the files are enough, even with no manager to ask
	case err == nil && c.session == nil:
		return project.NotRunning(ctx)
	case err == nil && n == itsLogs:
		c.logs, err = c.project.Logs(ctx)
	}
	return err
}

// enter makes a project the call's, and lists the server among its runtime's clients.
func (c *call) enter(ctx context.Context, project *units.Project) (err error) {
	c.project = project
	c.waitForLocks(0)
	c.session, err = c.project.Session(ctx)
	if c.session != nil {
		project.Attach(ctx)
	}
	return err
}

// waitForLocks bounds the wait for another process's lock, and reports that as progress.
func (c *call) waitForLocks(limit duration) {
	c.project = c.project.WithLockWait(time.Duration(limit), c.progress.report)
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

// warnOfSiblings is for a change. Clients leave the server where they launched it when their agent moves to a worktree.
func (c *call) warnOfSiblings() {
	if !c.addressed && !c.home.pinned && c.project != nil && c.project.HasSiblings() {
		c.warnf("this went to the checkout in %s. If you work in another worktree, pass its absolute path as runtime", c.project.Directory)
	}
}

// defaultWait is under the minute after which clients give up, so that the diagnosis arrives.
const defaultWait = 45 * time.Second

// timeLeft returns the rest of a wait. The client's own timeout has been running since the call began.
func timeLeft(wait time.Duration, began time.Time) time.Duration {
	return max(wait-time.Since(began).Truncate(time.Second), min(wait, time.Second))
}

// begin returns the call for a request, and what ends it.
func (b *bridge) begin(ctx context.Context, tool string, meta *mcp.Meta) (c *call, end func()) {
	waiting, cancel := context.WithCancel(ctx)
	release := context.AfterFunc(b.transport.clientPresent, cancel)
	c = &call{bridge: b, tool: tool, canAsk: b.meetClient(ctx), progress: &progress{transport: b.transport}, waiting: waiting}
	if meta != nil {
		c.progress.token = meta.ProgressToken
	}
	return c, func() {
		c.progress.stop()
		release()
		cancel()
	}
}

func (c *call) warnf(format string, args ...any) {
	c.warnings = append(c.warnings, fmt.Sprintf(format, args...))
}

// takeWarnings makes the project's warnings so far the call's.
func (c *call) takeWarnings() {
	for _, warning := range c.raised.Take() {
		c.warnings = append(c.warnings, c.word(warning))
	}
}

// envelope is the form of every answer.
type envelope struct {
	SchemaVersion int       `json:"schema_version"`
	Session       *identity `json:"session,omitempty"`
	Generation    int       `json:"generation,omitempty"`
	Data          any       `json:"data,omitempty"`
	Warnings      []string  `json:"warnings,omitempty"`
	Error         *failure  `json:"error,omitempty"`
}

// identity is the runtime that answered.
type identity struct {
	ID        string         `json:"id"`
	Name      string         `json:"name"`
	Project   string         `json:"project"`
	Directory string         `json:"directory"`
	Mode      string         `json:"runtime_mode"`
	Version   string         `json:"kranz_version"`
	Pinned    bool           `json:"pinned,omitempty"`
	CreatedBy record.Surface `json:"created_by,omitempty"`
}

func (c *call) identity() *identity {
	s := c.session
	id := &identity{ID: s.ID, Name: s.Name, Project: s.Project, Directory: s.Directory, Mode: s.Mode, Version: s.Version, Pinned: c.home.pinned}
	if s.CreatedBy == record.MCP {
		id.CreatedBy = record.MCP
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
	c.takeWarnings()
	e.Warnings = fitWarnings(c.warnings)
	if _, isSchema := data.(*configSchema); c.detail || isSchema {
		return e
	}
	if bytes := size(e); bytes > maxAnswer {
		return c.withoutBulk(e, bytes)
	}
	return e
}
