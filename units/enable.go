package units

import "context"

// Enabled is the unit that brings a checkout up when the user manager starts.
type Enabled struct {
	Unit string `json:"unit"`
	Path string `json:"path"`
	// Changed is false when there was nothing to do.
	Changed bool `json:"changed"`
}

func enabled(string) bool { return false }

// Disable removes the checkout's unit.
func (p *Project) Disable(context.Context) (*Enabled, error) { return &Enabled{}, nil }
