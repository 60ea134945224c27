// Package tui is kranz's terminal interface, a view of package units.
package tui

import (
	"context"

	"github.com/rivo/tview"

	"kranz/units"
)

// Options say what the interface opens.
type Options struct {
	Address units.Address
	// Attach demands a live runtime, where otherwise an empty one is created.
	Attach  bool
	Version string
}

// Run shows the interface until the user leaves it or ctx ends. It stops nothing.
func Run(ctx context.Context, o Options) error {
	client := units.New(units.Options{Surface: units.TUI, Version: o.Version})
	defer client.Close()
	project, err := client.Open(ctx, o.Address)
	if err != nil {
		return err
	}
	return tview.NewApplication().SetRoot(tview.NewBox().SetTitle(project.Directory()), true).Run()
}
