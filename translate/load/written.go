package load

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"kranz/translate/config"
	"kranz/translate/environ"
)

// This file reads a definition as it is written, before any variable is expanded.

// notOfTheRun are the keys of a service that say nothing about what a run of it does.
var notOfTheRun = []string{"description", "tags", "url", "disabled", "actions", "watch", "offered_port", "ui"}

// ownDigest stands for a service's own keys. Neither the defaults, the dotenv files,
// the order of keys nor the place of the checkout changes it, and nor may a new release.
func ownDigest(service *node) string {
	var text strings.Builder
	var write func(n *node)
	write = func(n *node) {
		fmt.Fprintf(&text, "%q(", n.text)
		children := n.entries()
		if n.shape == mapping {
			slices.SortFunc(children, func(a, b *node) int { return strings.Compare(a.key, b.key) })
		}
		for _, child := range children {
			if n != service || !slices.Contains(notOfTheRun, child.key) {
				fmt.Fprintf(&text, "%q:", child.key)
				write(child)
			}
		}
		text.WriteString(")")
	}
	write(service)
	return stableID(text.String())
}

// namedVariables returns, sorted, the variables to which a definition refers. Those of an owner's actions are not its own.
func namedVariables(n *node) []string {
	names := environ.References(n.text)
	for _, child := range n.children {
		if n.owner == nil || !slices.Contains(notOfTheRun, child.key) {
			names = append(names, namedVariables(child)...)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// listedDotenvs returns the base names of the env_files in some definitions, and in their actions.
func listedDotenvs(definitions ...*node) []string {
	var names []string
	for _, n := range definitions {
		names = append(names, each(n.get("env_files"), func(file *node) string { return filepath.Base(file.text) })...)
		if n.owner != nil {
			names = append(names, listedDotenvs(n.get("actions").entries()...)...)
		}
	}
	return names
}

// withReader returns layers whose .env knows who reads it.
func withReader(layers config.Environment, reader config.DotenvReader) config.Environment {
	layers = slices.Clone(layers)
	for i, layer := range layers {
		if layer.Adjacent && filepath.Base(layer.File) == ".env" {
			layers[i].Reader = &reader
		}
	}
	return layers
}

// variableDigests returns a digest of each variable that the project gives to a service's start command.
func (p place) variableDigests(service *node) map[string]string {
	p.evaluator = p.draft
	if start := service.get("lifecycle").get("start"); !start.isOff() {
		p = p.enterCommand(start)
	}
	return p.draft.Digests(p.scope, p.context.Environment)
}
