package harness

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"

	"kranz/translate/lazy"
)

// Project is a directory of files. As a Runner it runs kranz there.
type Project struct {
	Runner
	// Name is what @NAME@ stands for, and the name of the directory.
	Name string

	mu    sync.Mutex
	ports map[int]int
}

// Project writes files, keyed by relative path, to a new directory. See
// Project.Write for what happens to their text.
func (e *Env) Project(files map[string]string) *Project {
	e.t.Helper()
	name := e.Name(fmt.Sprintf("p%d", e.projects.Add(1)))
	p := &Project{Runner: *e.In(filepath.Join(e.Dir, name)), Name: name, ports: map[int]int{}}
	must(e.t, os.Mkdir(p.Dir, 0o700))
	for path, text := range files {
		p.Write(path, text)
	}
	return p
}

// Write creates or replaces a file with the text after Expand. A text that
// starts with #! is made executable.
func (p *Project) Write(path, text string) {
	p.t.Helper()
	mode := os.FileMode(0o600)
	if strings.HasPrefix(text, "#!") {
		mode = 0o700
	}
	must(p.t, os.MkdirAll(filepath.Dir(p.Path(path)), 0o700))
	text = p.Expand(text)
	// A child that another test forks now would hold the file open, and executing it would fail.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	must(p.t, os.WriteFile(p.Path(path), []byte(text), mode))
}

// Read returns the text of a file, or "" if there is none yet.
func (p *Project) Read(path string) string {
	p.t.Helper()
	data, err := os.ReadFile(p.Path(path))
	if !os.IsNotExist(err) {
		must(p.t, err)
	}
	return string(data)
}

// Path returns the absolute path of a file of the project.
func (p *Project) Path(path string) string { return filepath.Join(p.Dir, path) }

var portPlaceholder = lazy.Regexp{Pattern: `@PORT\d+@`}

// Expand replaces @NAME@ by p.Name, and @PORT1@, @PORT2@ and so on by p.Port.
func (p *Project) Expand(text string) string {
	p.t.Helper()
	return portPlaceholder.Get().ReplaceAllStringFunc(strings.ReplaceAll(text, "@NAME@", p.Name), func(match string) string {
		n, err := strconv.Atoi(strings.Trim(match, "@PORT"))
		must(p.t, err)
		return strconv.Itoa(p.Port(n))
	})
}

// Port returns the port that @PORTn@ stands for.
func (p *Project) Port(n int) int {
	p.t.Helper()
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.ports[n] == 0 {
		p.ports[n] = FreePort(p.t)
	}
	return p.ports[n]
}
