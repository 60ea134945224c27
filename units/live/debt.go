package live

import (
	"os"
	"slices"

	"kranz/translate"
)

// Debt is what commands have started for their own use, and is to be stopped after them.
type Debt struct {
	Services []string
	// Runtime says that one of them has created the runtime.
	Runtime bool
}

// Each part of the debt is an empty file, which even a full file system has room for.
const runtimeDebt = "runtime"

func (d Debt) files() (files []string) {
	for _, name := range d.Services {
		files = append(files, translate.ServiceKey(name))
	}
	if d.Runtime {
		files = append(files, runtimeDebt)
	}
	return files
}

// AddDebt adds to the runtime's debt.
func (rt *Runtime) AddDebt(debt Debt) error {
	for _, file := range debt.files() {
		if err := os.WriteFile(rt.Path("debts", file), nil, 0o600); err != nil {
			return rt.orGone(err)
		}
	}
	return nil
}

// DropDebt takes something out of the runtime's debt, if it is in it.
func (rt *Runtime) DropDebt(debt Debt) {
	if len(names(rt.Path("debts"))) == 0 {
		return // as at nearly every start
	}
	for _, file := range debt.files() {
		_ = os.Remove(rt.Path("debts", file)) // it may never have been owed
	}
}

// TakeDebt empties the runtime's debt, and returns what it had of the runtime itself and of these services.
func (rt *Runtime) TakeDebt(services []string) Debt {
	files := names(rt.Path("debts"))
	for _, file := range files {
		_ = os.Remove(rt.Path("debts", file)) // a start may just have done so
	}
	owed := slices.DeleteFunc(slices.Clone(services), func(name string) bool { return !slices.Contains(files, translate.ServiceKey(name)) })
	return Debt{Services: owed, Runtime: slices.Contains(files, runtimeDebt)}
}
