package live

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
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
	for _, place := range places {
		if !filepath.IsAbs(place) {
			place = filepath.Join(dir, place)
		}
		if found, err := exec.LookPath(filepath.Join(place, program)); err == nil {
			return found, nil
		}
	}
	return "", fmt.Errorf("%s was not found, or cannot be executed", program)
}
