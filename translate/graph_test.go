package translate

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"kranz/translate/config"
)

// graphOf reads lines of a service's name and then its dependencies.
func graphOf(lines ...string) *Graph {
	var services []*config.Service
	for _, line := range lines {
		names := strings.Fields(line)
		s := &config.Service{Name: names[0]}
		for _, name := range names[1:] {
			s.DependsOn = append(s.DependsOn, config.Dependency{Service: name})
		}
		services = append(services, s)
	}
	return NewGraph(services)
}

func TestGraph(t *testing.T) {
	g := graphOf("web api", "worker db cache", "api cache db gone", "db", "cache", "docs")
	for name, c := range map[string]struct{ got, want any }{
		"dependents are direct":            {g.Dependents("db"), []string{"worker", "api"}},
		"dependencies come in file order":  {g.WithDependencies("web"), []string{"web", "api", "db", "cache"}},
		"each comes once":                  {g.WithDependencies("api", "worker", "api"), []string{"worker", "api", "db", "cache"}},
		"dependents are transitive":        {g.WithDependents("db"), []string{"web", "worker", "api", "db"}},
		"no names reach nothing":           {g.WithDependents(), []string{}},
		"ordering is transitive":           {g.Ordering("web"), Ordering{After: []string{"api", "db", "cache"}}},
		"a dependency is needed":           {g.Ordering("db"), Ordering{Needed: true}},
		"an unknown dependency is ignored": {g.Dependents("gone"), []string{}},
		"waves follow depth": {
			g.Waves([]string{"web", "worker", "api", "db", "cache", "docs"}),
			[][]string{{"db", "cache", "docs"}, {"worker", "api"}, {"web"}},
		},
		"waves keep order across a gap": {g.Waves([]string{"web", "db", "docs"}), [][]string{{"db", "docs"}, {"web"}}},
	} {
		if diff := cmp.Diff(c.want, c.got, cmpopts.EquateEmpty()); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestACycleLosesNoService(t *testing.T) {
	g, all := graphOf("a b", "b c", "c a"), []string{"a", "b", "c"}
	if got := g.WithDependencies("b"); !slices.Equal(got, all) {
		t.Errorf("b reaches %q", got)
	}
	if got := g.Waves(all); !slices.Equal(slices.Sorted(slices.Values(slices.Concat(got...))), all) {
		t.Errorf("the waves are %q", got)
	}
}

func TestEachServiceIsInALaterWaveThanItsDependencies(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var lines, chosen []string
		for i := range rapid.IntRange(1, 10).Draw(t, "services") {
			line := strconv.Itoa(i)
			if rapid.Bool().Draw(t, "chosen") {
				chosen = append(chosen, line)
			}
			for earlier := range i {
				if rapid.IntRange(0, 3).Draw(t, "edge") == 0 {
					line += " " + strconv.Itoa(earlier)
				}
			}
			lines = append(lines, line)
		}
		g := graphOf(rapid.Permutation(lines).Draw(t, "order")...)
		waves := g.Waves(chosen)
		waveOf := func(name string) int {
			return slices.IndexFunc(waves, func(wave []string) bool { return slices.Contains(wave, name) })
		}
		for _, name := range chosen {
			for _, dependency := range g.Ordering(name).After {
				if waveOf(dependency) >= waveOf(name) {
					t.Fatalf("%s is not before %s in %q", dependency, name, waves)
				}
			}
		}
		if len(slices.Concat(waves...)) != len(chosen) {
			t.Fatalf("%q became %q", chosen, waves)
		}
	})
}
