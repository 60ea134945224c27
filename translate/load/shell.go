package load

import (
	"cmp"
	"os/exec"
	"path/filepath"
	"strings"

	"kranz/translate/config"
)

// usableShell returns the place's shell. Where the project has replaced PATH by
// one that lacks it, as a file may do under Process Compose, that is the shell
// on the inherited PATH.
func (p *place) usableShell() string {
	shell := p.context.Shell
	own, _ := p.scope.Lookup("PATH")
	inherited, _ := p.scope.Inherited().Lookup("PATH")
	if strings.Contains(shell, "/") || strings.Contains(own, inherited) || lookPath(shell, own, p.context.Dir) != "" {
		return shell
	}
	return cmp.Or(lookPath(shell, inherited, p.context.Dir), shell)
}

func lookPath(program, searchPath, dir string) string {
	for _, place := range filepath.SplitList(searchPath) {
		if path, err := exec.LookPath(filepath.Join(config.Absolute(dir, place), program)); err == nil {
			return path
		}
	}
	return ""
}
