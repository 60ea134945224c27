package foreign

import (
	"errors"
	"strings"
	"text/template"
	"text/template/parse"

	"go.yaml.in/yaml/v4"
)

// maxGrowth bounds, in bytes, what templates and replicas may make of a file.
const maxGrowth = 16 << 20

// nodeCost is what a node or a turn of a loop counts for, beyond its text.
const nodeCost = 32

var errGrowth = errors.New("templates and replicas make more than 16 MiB of configuration")

// budget is what is left of maxGrowth.
type budget int

func (b *budget) spend(size int) error {
	if *b -= budget(size + nodeCost); *b < 0 {
		return errGrowth
	}
	return nil
}

// meteredText is a template's output.
type meteredText struct {
	text   strings.Builder
	budget *budget
}

func (m *meteredText) Write(p []byte) (int, error) {
	if err := m.budget.spend(len(p)); err != nil {
		return 0, err
	}
	return m.text.Write(p)
}

// renderer returns the function that fills in one process's templates. Text that
// is no template of ours, such as docker's --format '{{.Names}}', stays as written.
func (p *project) renderer(vars map[string]any) func(*yaml.Node) string {
	return func(n *yaml.Node) string {
		if !strings.Contains(n.Value, "{{") {
			return n.Value
		}
		out := meteredText{budget: &p.budget}
		parsed, err := template.New("vars").Parse(n.Value)
		if err == nil {
			for _, t := range parsed.Templates() {
				meter(t.Root)
			}
			err = parsed.Execute(&out, vars)
		}
		switch text := out.text.String(); {
		case errors.Is(err, errGrowth):
			p.fail(n, "", "%v", errGrowth)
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

// vars decodes the section's template variables, which are free-form.
func (s *section) vars() map[string]any {
	vars := map[string]any{}
	if n := s.take("vars", yaml.MappingNode); n != nil {
		if err := n.Decode(&vars); err != nil {
			s.fail(n, "", "%s: %v", s.name("vars"), err)
		}
	}
	return vars
}
