package compose

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
)

// Summary is what loading a project needs of one service. It holds no variable's value, and so may be cached.
type Summary struct {
	// Service has only its ports, mounts, missing env files, dependencies and policies.
	Service Service
	// Digest stands for all of its definition.
	Digest string
	// OwnCommand says that it replaces the image's command.
	OwnCommand bool
	// SharedVolume is a volume that it writes to, and whose name is the same in every project.
	SharedVolume string
	// Unset has the variables that the files use, for any service, and that Compose takes as empty.
	Unset []string
	// Inputs stands for the files and variables that it was made from.
	Inputs string
}

// anyProject is the project's name in a Summary, which is the same for every runtime.
const anyProject = "kranz-project"

// Summarize describes a service. It runs Compose only if a file or variable has changed since
// the answer in the user's cache. It passes every file that may matter to read, present or not.
func (p *Project) Summarize(ctx context.Context, name string, read func(path string) ([]byte, error)) (*Summary, error) {
	inputs := p.digestInputs(read)
	s := &Summary{}
	cache := p.cachePath(name)
	if data, err := os.ReadFile(cache); err == nil && json.Unmarshal(data, s) == nil && s.Inputs == inputs {
		return s, nil
	}
	named := Project{Dir: p.Dir, Files: p.Files, Env: append(slices.Clip(p.Env), "KRANZ_RUNTIME="+anyProject, "COMPOSE_PROJECT_NAME="+anyProject)}
	c, err := named.Read(ctx, name)
	if err != nil {
		return nil, err
	}
	s, err = summarize(c, name)
	if err != nil {
		return nil, err
	}
	s.Inputs = inputs
	// Without the cache a load is only slower, and a file that is half written is no JSON.
	if data, err := json.Marshal(s); err == nil && cache != "" && os.MkdirAll(filepath.Dir(cache), 0o700) == nil {
		_ = os.WriteFile(cache, data, 0o600)
	}
	return s, nil
}

func summarize(c *Config, name string) (*Summary, error) {
	var whole struct{ Services map[string]json.RawMessage }
	_ = json.Unmarshal(c.whole, &whole) // it has just been parsed
	all, found := c.Services[name]
	if !found {
		return nil, fmt.Errorf("the Compose file has no service %q", name)
	}
	s := &Summary{
		Service:    Service{Ports: all.Ports, Volumes: all.Volumes, EnvFiles: all.EnvFiles, DependsOn: all.DependsOn, Restart: all.Restart, StopGracePeriod: all.StopGracePeriod},
		Digest:     digest(string(whole.Services[name])),
		OwnCommand: all.Command != nil || all.Entrypoint != nil,
		// kranz's own have their values only at a start.
		Unset: slices.DeleteFunc(c.unset, func(name string) bool { return strings.HasPrefix(name, "KRANZ_") }),
	}
	for _, m := range all.Volumes {
		volume := c.Volumes[m.Source].Name
		if m.Type == "volume" && !m.ReadOnly && volume != "" && !strings.Contains(volume, anyProject) {
			s.SharedVolume = volume
		}
	}
	return s, nil
}

func (p *Project) cachePath(service string) string {
	dir, err := os.UserCacheDir()
	if err != nil {
		return ""
	}
	return filepath.Join(dir, "kranz", "compose", digest(append([]string{p.Dir, service}, p.Files...)...))
}

// digestInputs stands for all that Compose may read. Compose does not say what that is, so it takes
// too much: every YAML or dotenv file that one of them names, and every variable whose name is in one.
func (p *Project) digestInputs(read func(string) ([]byte, error)) string {
	var paths []string
	add := func(dir, path string) {
		if !filepath.IsAbs(path) {
			path = filepath.Join(dir, path)
		}
		if !slices.Contains(paths, path) {
			paths = append(paths, path)
		}
	}
	roots := slices.Concat(p.Files, filepath.SplitList(p.getenv("COMPOSE_FILE")))
	if len(p.Files) == 0 {
		for _, stem := range []string{"compose", "compose.override", "docker-compose", "docker-compose.override"} {
			roots = append(roots, stem+".yaml", stem+".yml")
		}
	}
	for _, root := range roots {
		add(p.Dir, root)
		add(p.Dir, filepath.Join(filepath.Dir(root), ".env"))
	}

	var parts []string
	words := map[string]bool{}
	for i := 0; i < len(paths); i++ {
		data, _ := read(paths[i]) // a missing file counts as an empty one
		parts = append(parts, paths[i], string(data))
		for word := range strings.FieldsFuncSeq(string(data), outsideWord("_")) {
			words[word] = true
		}
		for word := range strings.FieldsFuncSeq(string(data), outsideWord("_-./@+")) {
			base := filepath.Base(word)
			if strings.HasSuffix(base, ".yml") || strings.HasSuffix(base, ".yaml") || strings.Contains(base, ".env") {
				add(filepath.Dir(paths[i]), word)
			}
		}
	}
	for _, entry := range slices.Sorted(slices.Values(p.Env)) {
		if name, _, _ := strings.Cut(entry, "="); words[name] && name != "PWD" || strings.HasPrefix(name, "COMPOSE_") {
			parts = append(parts, entry)
		}
	}
	return digest(parts...)
}

func outsideWord(marks string) func(rune) bool {
	return func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune(marks, r)
	}
}

func digest(parts ...string) string {
	return fmt.Sprintf("%.12x", sha256.Sum256([]byte(strings.Join(parts, "\x00"))))
}
