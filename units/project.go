package units

import (
	"cmp"
	"context"
	"time"

	"kranz/units/checkout"
	"kranz/units/doctor"
	"kranz/units/editing"
	"kranz/units/fault"
	"kranz/units/install"
	"kranz/units/linux/proc"
	"kranz/units/report"
)

// Project is the API to one checkout, whether or not it has a runtime. It never changes, and is safe for concurrent use.
type Project struct {
	report.Reporter
	client *Client
}

func (c *Client) project(found *checkout.Checkout) *Project {
	return &Project{Reporter: report.Reporter{Checkout: found}, client: c}
}

// Open finds the project at an address. Its warnings, and those of the project's calls, go to warn.
func (c *Client) Open(ctx context.Context, a checkout.Address, warn fault.Warn) (*Project, error) {
	found, err := c.Finder.Open(ctx, a, warn)
	if err != nil {
		return nil, err
	}
	install.WarnIfEnabledElsewhere(found)
	return c.project(found), nil
}

// OpenDirectory returns the project rooted exactly at dir, even if it has no
// configuration yet: creating a service then writes a kranz.yaml there.
func (c *Client) OpenDirectory(dir string, warn fault.Warn) (*Project, error) {
	real, err := checkout.RealDirectory(dir)
	if err != nil {
		return nil, err
	}
	found := c.At(real, warn)
	found.MayBeEmpty = true
	return c.project(found), nil
}

// WithWarn returns a copy whose warnings go elsewhere. Calls that overlap each take one, so that each gets its own.
func (p *Project) WithWarn(warn fault.Warn) *Project {
	next := p.clone()
	next.Warn = warn
	return next
}

// WithLockWait returns a copy that waits so long, unless that is 0, for a
// lock that another process holds, and calls waiting after a second.
func (p *Project) WithLockWait(limit time.Duration, waiting func(message string)) *Project {
	next := p.clone()
	next.Locks = proc.Locker{
		Limit:   cmp.Or(limit, checkout.DefaultLockWait),
		Waiting: func(held *proc.HeldError) { waiting("waiting: " + held.Error()) },
	}
	return next
}

func (p Project) clone() *Project {
	p.Checkout = new(*p.Checkout)
	return &p
}

// Editor returns the means to change the project's files.
func (p *Project) Editor() editing.Editor {
	return editing.Editor{Checkout: p.Checkout, Confined: p.client.Confined, DropsNeedRevision: p.client.asker().IsAgent()}
}

// Doctor checks the host and, unless p is nil, a project's files.
func (c *Client) Doctor(ctx context.Context, p *Project) (*doctor.Diagnosis, error) {
	if p == nil {
		return doctor.Examine(ctx, &c.Systemd, nil)
	}
	return doctor.Examine(ctx, &c.Systemd, p.Checkout)
}

// Runtimes returns the user's live runtimes by name and, if all is set, then the stopped checkouts.
func (c *Client) Runtimes(ctx context.Context, all bool) ([]report.RuntimeSummary, error) {
	return report.Runtimes(ctx, c.Finder, all)
}
