// Package lazy has regular expressions that are compiled at their first use. Unlike sync.OnceValue,
// one needs no package initialiser, whose code every launcher and monitor would have to load.
package lazy

import (
	"regexp"
	"sync"
)

// Regexp is safe for concurrent use.
type Regexp struct {
	Pattern  string
	once     sync.Once
	compiled *regexp.Regexp
}

// Get returns the compiled Pattern, which must be valid.
func (r *Regexp) Get() *regexp.Regexp {
	r.once.Do(func() { r.compiled = regexp.MustCompile(r.Pattern) })
	return r.compiled
}
