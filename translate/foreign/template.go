package foreign

import (
	"errors"
	"io"
	"strings"
	"text/template/parse"

	template "github.com/DataDog/datadog-agent/pkg/template/text"
	"go.yaml.in/yaml/v4"
)

// maxGrowth bounds, in bytes, what templates and replicas may make of a file.
const maxGrowth = 16 << 20

// nodeCost is what a node or a turn of a loop counts for, beyond its text.
const nodeCost = 32

// maxReferences bounds the references that one template uses, each of which costs a rendering.
const maxReferences = 256

var (
	errGrowth     = errors.New("templates and replicas make more than 16 MiB of configuration")
	errReferences = errors.New("the template uses more than 256 ${...} references")
)

// budget is what is left of maxGrowth.
type budget int

func (b *budget) spend(size int) error {
	if *b -= budget(size + nodeCost); *b < 0 {
		return errGrowth
	}
	return nil
}

// Write spends what a template prints.
func (b *budget) Write(text []byte) (int, error) { return len(text), b.spend(len(text)) }

// renderer returns the function that fills in one process's templates. Text that
// is no template of ours, such as docker's --format '{{.Names}}', stays as written.
func (p *project) renderer(vars variables) func(*yaml.Node) string {
	return func(n *yaml.Node) string {
		if !strings.Contains(n.Value, "{{") {
			return n.Value
		}
		switch text, err := p.renderKeepingReferences(n.Value, vars); {
		case p.budget < 0:
			p.fail(n, "", "%v", errGrowth)
		case errors.Is(err, errReferences):
			p.fail(n, "", "%v", err)
		case err != nil:
			p.warn(n, "", "{{…}} is left as written: %v", err)
		case strings.Contains(text, "<no value>"):
			p.warn(n, "Define it under vars.", "{{…}} is left as written: it names an unknown variable")
		default:
			return text
		}
		return n.Value
	}
}

// renderKeepingReferences gives what Process Compose does, which expands
// references before it runs a template. Each one that makes no difference to the
// outcome stays a reference, so that a secret which only passes through is not copied.
func (p *project) renderKeepingReferences(source string, vars variables) (string, error) {
	var references []string
	kept := map[string]bool{}
	fill := func(reference string) string {
		keep, seen := kept[reference]
		if !seen {
			kept[reference] = false
			references = append(references, reference)
		}
		if keep {
			return reference
		}
		return p.valueOf(reference)
	}
	render := func() (string, error) {
		return p.execute(fillActions(source, fill), p.filledIn(vars, source, fill))
	}
	text, err := render()
	if err != nil {
		return "", err
	}
	if len(references) > maxReferences {
		return "", errReferences
	}
	outcome := p.substituted(text)
	for _, reference := range references {
		kept[reference] = true
		candidate, err := render()
		if p.budget < 0 {
			return "", errGrowth
		}
		if err == nil && p.substituted(candidate) == outcome {
			text = candidate
		} else {
			kept[reference] = false
		}
	}
	return text, nil
}

func (p *project) execute(source string, values map[string]any) (string, error) {
	if err := p.budget.spend(len(source)); err != nil {
		return "", err
	}
	parsed, err := template.New("vars").Parse(source)
	if err != nil {
		return "", err
	}
	for _, t := range parsed.Templates() {
		meter(t.Root)
	}
	var out strings.Builder
	err = parsed.Execute(io.MultiWriter(&p.budget, &out), values)
	return out.String(), err
}

// meter starts every block with an empty write, so that a loop that prints
// nothing still uses up the budget.
func meter(block *parse.ListNode) {
	if block == nil {
		return
	}
	for _, n := range block.Nodes {
		var branch parse.BranchNode
		switch n := n.(type) {
		case *parse.IfNode:
			branch = n.BranchNode
		case *parse.RangeNode:
			branch = n.BranchNode
		case *parse.WithNode:
			branch = n.BranchNode
		}
		meter(branch.List)
		meter(branch.ElseList)
	}
	block.Nodes = append([]parse.Node{&parse.TextNode{NodeType: parse.NodeText}}, block.Nodes...)
}
