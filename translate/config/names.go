package config

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/agnivade/levenshtein"
)

const maxRuntimeName = 63

// PortVariablePrefix starts the name of each variable in Project.PortEnv.
const PortVariablePrefix = "KRANZ_PORT_"

// PortVariable names the variable that holds a service's port, counted from 0.
func PortVariable(service string, index int) string {
	name := PortVariablePrefix + strings.ToUpper(strings.Map(func(r rune) rune {
		if isAlphanumeric(r) {
			return r
		}
		return '_'
	}, strings.ToLower(service)))
	if index > 0 {
		name += fmt.Sprintf("_%d", index+1)
	}
	return name
}

func isAlphanumeric(r rune) bool { return 'a' <= r && r <= 'z' || '0' <= r && r <= '9' }

func outsideRuntimeName(r rune) bool { return !isAlphanumeric(r) && !strings.ContainsRune("_.-", r) }

// Slug turns a project's title into a valid runtime name.
func Slug(title string) string {
	slug := strings.Join(strings.FieldsFunc(strings.ToLower(title), outsideRuntimeName), "-")
	slug = strings.Trim(slug, "-._")
	if slug == "" {
		return "kranz"
	}
	return slug[:min(len(slug), maxRuntimeName)]
}

// ValidRuntimeName reports whether name matches [a-z0-9][a-z0-9_.-]{0,62}.
func ValidRuntimeName(name string) bool {
	return name != "" && len(name) <= maxRuntimeName && isAlphanumeric(rune(name[0])) &&
		!strings.ContainsFunc(name, outsideRuntimeName)
}

// Nearest returns the candidate that name is most likely a misspelling of, or
// "" if none is near.
func Nearest(name string, candidates []string) string {
	const longest = 256 // edit distance is quadratic
	if name == "" || len(name) > longest {
		return ""
	}
	name = strings.ToLower(name)
	best, bestDistance := "", min(len(name)/4+1, 3)+1
	for _, candidate := range candidates {
		if len(candidate) > longest {
			continue
		}
		lower := strings.ToLower(candidate)
		distance := levenshtein.ComputeDistance(name, lower)
		if distance == 2 && transposed(name, lower) {
			distance = 1
		}
		if distance < bestDistance && distance < max(len(name), len(lower)) {
			best, bestDistance = candidate, distance
		}
	}
	return best
}

// transposed reports whether swapping two neighbours turns a into b.
func transposed(a, b string) bool {
	for i := 0; len(a) == len(b) && i+1 < len(a); i++ {
		if a[i] != b[i] {
			return a[i] == b[i+1] && a[i+1] == b[i] && a[i+2:] == b[i+2:]
		}
	}
	return false
}

// Suggest returns a `Did you mean "db"?` hint for a near miss, or "".
func Suggest(name string, candidates []string) string {
	if near := Nearest(name, candidates); near != "" {
		return fmt.Sprintf("Did you mean %q?", near)
	}
	return ""
}

// Absolute returns a clean path, which starts at base if it was relative.
func Absolute(base, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(base, path)
}
