package live

import (
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
)

// What LookPath can find wrong. Each reads after the program's name.
var (
	ErrNoProgram     = errors.New("was not found, or cannot be executed")
	ErrNotExecutable = errors.New("is not an executable file")
)

// LookPath finds a program as a shell would in dir with env. exec.LookPath
// alone would use this process's PATH and directory, which are systemd's.
func LookPath(program, dir string, env []string) (string, error) {
	places := []string{"."}
	if !strings.Contains(program, "/") {
		path := "/usr/local/bin:/usr/bin:/bin"
		for _, entry := range env {
			if value, ok := strings.CutPrefix(entry, "PATH="); ok {
				path = value
			}
		}
		places = filepath.SplitList(path)
	} else if filepath.IsAbs(program) {
		places = []string{"/"}
	}
	problem := ErrNoProgram
	for _, place := range places {
		if !filepath.IsAbs(place) {
			place = filepath.Join(dir, place)
		}
		path := filepath.Join(place, program)
		if found, err := exec.LookPath(path); err == nil {
			return found, nil
		}
		if strings.Contains(program, "/") && exists(path) {
			problem = ErrNotExecutable
		}
	}
	return "", fmt.Errorf("%s %w", program, problem)
}
