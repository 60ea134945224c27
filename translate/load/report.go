package load

import (
	"cmp"
	"fmt"
	"slices"

	"kranz/translate/config"
	"kranz/translate/environ"
)

// report gathers faults and warnings.
type report struct {
	code             string
	faults, warnings config.Diagnostics
}

func (r *report) failed() bool { return len(r.faults) > 0 }

// fault records faults. The first one gives the error its code.
func (r *report) fault(code string, faults ...config.Diagnostic) {
	r.code = cmp.Or(r.code, code)
	r.faults.Add(faults...)
}

// failHint records a fault in a value, unless it has one: a value that did not
// expand is not also a bad number.
func (r *report) failHint(n *node, hint, format string, args ...any) {
	if !n.faulty {
		n.faulty = true
		r.fault(config.InvalidConfig, config.Fault(n.at, hint, format, args...))
	}
}

func (r *report) fail(n *node, format string, args ...any) { r.failHint(n, "", format, args...) }

// lacks records that a map lacks something, unless a fault in one of its keys
// may be the reason.
func (r *report) lacks(n *node, format string, args ...any) {
	if !n.suspect {
		r.fault(config.InvalidConfig, config.Fault(n.keyAt, "", format, args...))
	}
}

func (r *report) warn(at config.Position, code, format string, args ...any) {
	r.warnings.Add(config.Diagnostic{Position: at, Code: code, Message: fmt.Sprintf(format, args...)})
}

// suggest is config.Suggest, except when no more faults will be listed.
func (r *report) suggest(name string, candidates []string) string {
	if r.faults.Full() {
		return ""
	}
	return config.Suggest(name, candidates)
}

// abandon records a fault that leaves a file out. Decoding the rest would only
// add faults that follow from it.
func (l *loader) abandon(code string, at config.Position, hint, format string, args ...any) {
	l.incomplete = true
	l.fault(code, config.Fault(at, hint, format, args...))
}

// reportProblem places a problem with an expansion at the value that has it.
func (l *loader) reportProblem(p environ.Problem) {
	if l.faults.Full() || p.Unset != "" && l.warnings.Full() {
		return
	}
	if p.Var != "" && l.computed[p.Unset] {
		return // an env map is expanded again at the start
	}
	if p.File == "" {
		n := l.expanding
		if p.Var != "" {
			if p.Unset != "" && p.Unset != p.Var && n.get(p.Unset).isSet() {
				p.Hint = "A value sees only the layers below its own env map."
			}
			n = n.get(p.Var)
		}
		p.Position = n.at
		if p.Unset == "" {
			l.fail(n, "%s", p.Message)
			return
		}
	}
	if p.Unset == "" {
		l.fault(config.InvalidConfig, p.Diagnostic)
		return
	}
	l.warnings.Add(p.Diagnostic)
}

func (l *loader) refusal() error {
	order := map[string]int{}
	for i, fault := range slices.Backward(l.faults) {
		order[fault.File] = i
	}
	slices.SortStableFunc(l.faults, func(a, b config.Diagnostic) int {
		return cmp.Or(cmp.Compare(order[a.File], order[b.File]), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column))
	})
	return &config.Error{Code: l.code, Faults: l.present(l.faults)}
}

// present gives diagnostics short paths and takes secrets out of them.
func (l *loader) present(diagnostics []config.Diagnostic) []config.Diagnostic {
	for i := range diagnostics {
		diagnostics[i].File = l.display(diagnostics[i].File)
		diagnostics[i].Message = l.project.Mask(diagnostics[i].Message)
	}
	return diagnostics
}
