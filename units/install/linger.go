package install

import (
	"context"
	"os"
	"path/filepath"

	"kranz/dbusclient"
	"kranz/units/checkout"
	"kranz/units/fault"
	"kranz/units/history"
)

// Linger says whether services survive the user's last logout.
type Linger struct {
	// Needed says that they do not: the account does not linger.
	Needed bool
	// Asked says that the user has been asked about it before.
	Asked bool
}

// LingerWarning is what to tell a user whose services will end at logout.
const LingerWarning = "services end when you log out, because your account does not linger; `loginctl enable-linger` changes that"

// LingerOf reports on lingering, for a view that has just started services in the background.
func LingerOf(c *checkout.Checkout) Linger {
	if home, err := c.Home(); err != nil || home.Manager.Embedded {
		return Linger{}
	}
	on, err := dbusclient.Lingering()
	return Linger{Needed: err == nil && !on, Asked: !checkout.Missing(lingerMarker(c.Store()))}
}

// WarnOfLinger is for a user who cannot be asked. It warns once for the account, and not after they have been asked.
func WarnOfLinger(c *checkout.Checkout) {
	warned := filepath.Join(c.Store().Dir, "linger-warned")
	if linger := LingerOf(c); linger.Needed && !linger.Asked && checkout.Missing(warned) {
		c.Warn.Print(LingerWarning)
		_ = os.WriteFile(warned, nil, 0o600) // then the warning comes again
	}
}

// AnswerLinger records that the user was asked, and turns lingering on if they said so.
func AnswerLinger(ctx context.Context, c *checkout.Checkout, enable bool) error {
	if err := os.WriteFile(lingerMarker(c.Store()), nil, 0o600); err != nil || !enable {
		return err
	}
	if err := dbusclient.EnableLinger(ctx); err != nil {
		return fault.New(fault.OperationFailed, "cannot turn lingering on: %v", err).WithHint("Try `sudo loginctl enable-linger $USER`.")
	}
	return nil
}

func lingerMarker(store history.Store) string { return filepath.Join(store.Dir, "linger-asked") }
