package live

import (
	"os"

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
	for _, file := range debt.files() {
		_ = os.Remove(rt.Path("debts", file)) // most were never owed
	}
}

// Debt returns the runtime's debt, as far as it concerns the runtime itself or these services.
func (rt *Runtime) Debt(services []string) Debt {
	debt := Debt{Runtime: exists(rt.Path("debts", runtimeDebt))}
	for _, name := range services {
		if exists(rt.Path("debts", translate.ServiceKey(name))) {
			debt.Services = append(debt.Services, name)
		}
	}
	return debt
}
