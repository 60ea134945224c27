package live

import (
	"errors"
	"io/fs"
	"os"
	"slices"
)

// Debt is what a command has started for its own use, and is to be stopped after it.
type Debt struct {
	Services []string `json:"services,omitempty"`
	// Runtime says that the command has created the runtime.
	Runtime bool `json:"runtime,omitempty"`
}

// LeaveDebt stores a debt for whoever calls TakeDebts next.
func (rt *Runtime) LeaveDebt(debt Debt) error {
	return rt.orGone(writeJSON(rt.Path("debts", NewID()), debt))
}

// TakeDebts removes the stored debts, and returns them as one. Nobody may be leaving one meanwhile.
func (rt *Runtime) TakeDebts() (Debt, error) {
	var all Debt
	for _, name := range names(rt.Path("debts")) {
		var debt Debt
		err := errors.Join(readJSON(rt.Path("debts", name), &debt), os.Remove(rt.Path("debts", name)))
		if err != nil && !errors.Is(err, ErrDamaged) && !errors.Is(err, fs.ErrNotExist) {
			return all, err
		}
		all.Services = slices.Concat(all.Services, debt.Services)
		all.Runtime = all.Runtime || debt.Runtime
	}
	return all, nil
}
