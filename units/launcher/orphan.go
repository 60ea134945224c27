package launcher

import (
	"os"

	"kranz/translate/config"
	"kranz/units/live"
)

// withoutCheckout moves a command that stops a service to an empty directory, if its own
// has been deleted. `docker stop NAME` still works there, and a relative path reaches nothing.
func withoutCheckout(rt *live.Runtime, c *config.Command) *config.Command {
	if _, err := os.Stat(c.Dir); !os.IsNotExist(err) {
		return c
	}
	moved := *c
	moved.Dir = rt.Path("nowhere")
	_ = os.Mkdir(moved.Dir, 0o700) // without it the command fails as it would have
	return &moved
}
