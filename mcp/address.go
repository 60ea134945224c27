package mcp

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"sync"

	"kranz/units"
	"kranz/units/checkout"
	"kranz/units/fault"
)

// home is where a call goes when it names no runtime: the pin, or else the launch directory.
type home struct {
	client  *units.Client
	address checkout.Address
	pinned  bool

	mu sync.Mutex
	// bound is the checkout that a pinned name first stood for. Another may
	// take the name while that one is down, and must not be mistaken for it.
	bound string
}

func locates(a checkout.Address) bool {
	return a.Directory != "" || len(a.Configs) > 0 || len(a.Overrides) > 0
}

// pins reports whether a server's options keep it to one project.
func pins(a checkout.Address) bool { return locates(a) || a.Runtime != "" }

func newHome(ctx context.Context, client *units.Client, a checkout.Address) *home {
	h := &home{client: client, pinned: pins(a)}
	a.Naming = locates(a)
	if launch, err := os.Getwd(); err == nil && !filepath.IsAbs(a.Directory) {
		a.Directory = filepath.Join(launch, a.Directory)
	}
	h.address = a
	if a.Runtime == "" {
		return h
	}
	// This binds the name, and trades an id for it, which a later runtime will have too.
	// What is wrong is for the first call to report.
	if project, err := h.open(ctx, fault.Discard); err == nil {
		if session, _ := project.Session(ctx); session != nil {
			h.address.Runtime = session.Name
		}
	}
	return h
}

// open returns the server's own project.
func (h *home) open(ctx context.Context, warn fault.Warn) (*units.Project, error) {
	project, err := h.client.Open(ctx, h.address, warn)
	if err != nil || h.address.Runtime == "" {
		return project, err
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.bound = cmp.Or(h.bound, project.Directory); h.bound != project.Directory {
		return nil, fault.New(fault.RuntimePinned, "this server is pinned to %s in %s, and that name now belongs to %s", h.address.Runtime, h.bound, project.Directory).
			WithHint("Ask the user to take that runtime down, or to restart this server.")
	}
	return project, nil
}

// resolve returns the project of a call with this runtime argument.
func (h *home) resolve(ctx context.Context, runtime string, warn fault.Warn) (*units.Project, error) {
	if runtime == "" || runtime == h.address.Runtime && !h.address.Naming {
		project, err := h.open(ctx, warn)
		if !h.pinned && (units.HasCode(err, fault.NoProject) || units.HasCode(err, fault.Directory)) {
			return nil, h.runtimeRequired(ctx)
		}
		return project, err
	}
	address := checkout.Address{Runtime: runtime}
	if filepath.IsAbs(runtime) {
		address = checkout.Address{Directory: runtime}
	}
	named, err := h.client.Open(ctx, address, warn)
	if !h.pinned {
		return named, err
	}
	own, ownErr := h.open(ctx, warn)
	if err == nil && ownErr == nil && named.Directory == own.Directory {
		return own, nil
	}
	if err != nil && ownErr == nil {
		// A project that has never been up has no runtime to answer to its name.
		if cfg, _ := own.Config(ctx); cfg != nil && runtime == cmp.Or(h.address.Runtime, cfg.RuntimeName) {
			return own, nil
		}
	}
	return nil, h.refuse(own, "runtime "+runtime, "runtime")
}

// toCreate returns the project that `up` means by a directory, which may be empty.
func (h *home) toCreate(ctx context.Context, directory string, warn fault.Warn) (*units.Project, error) {
	if !h.pinned {
		return h.client.Open(ctx, checkout.Address{Directory: cmp.Or(directory, h.address.Directory), FollowSymlinks: h.address.FollowSymlinks, MayBeEmpty: true}, warn)
	}
	own, err := h.open(ctx, warn)
	if units.HasCode(err, fault.RuntimeNotFound) || units.HasCode(err, fault.NoProject) {
		naming := h.address
		naming.Naming = true
		naming.MayBeEmpty = h.address.Naming
		own, err = h.client.Open(ctx, naming, warn)
	}
	if err != nil || directory == "" {
		return own, err
	}
	if real, _ := filepath.EvalSymlinks(directory); real == own.Directory {
		return own, nil
	}
	if asked, err := h.client.Open(ctx, checkout.Address{Directory: directory}, warn); err == nil && asked.Directory == own.Directory {
		return own, nil
	}
	return nil, h.refuse(own, directory, "directory")
}

// rootedAt returns the project rooted exactly at a directory, which may have no configuration yet.
func (h *home) rootedAt(ctx context.Context, directory string, warn fault.Warn) (*units.Project, error) {
	asked, err := h.client.OpenDirectory(directory, warn)
	if err != nil || !h.pinned {
		return asked, err
	}
	own, err := h.open(ctx, warn)
	if err == nil && own.Directory == asked.Directory {
		return own, nil
	}
	if real, _ := filepath.EvalSymlinks(h.address.Directory); units.HasCode(err, fault.NoProject) && real == asked.Directory {
		return asked, nil
	}
	return nil, h.refuse(own, directory, "directory")
}

// refuse is the error for an argument that leads away from the pin. Own is nil if the pin leads nowhere.
func (h *home) refuse(own *units.Project, asked, argument string) error {
	pin := cmp.Or(h.address.Runtime, h.address.Directory)
	if own != nil {
		pin = "the project in " + own.Directory
	}
	return fault.New(fault.RuntimePinned, "this server is pinned to %s, and cannot reach %s", pin, asked).
		WithHint("Leave out %s. To reach other projects, the user must register `kranz mcp` with no options.", argument)
}

func (h *home) runtimeRequired(ctx context.Context) error {
	candidates, err := h.client.Candidates(ctx)
	if err != nil {
		return err
	}
	return fault.New(fault.RuntimeRequired, "there is no project in this server's directory, %s, so the call must name a runtime", h.address.Directory).
		With(fault.Facts{Candidates: candidates})
}
