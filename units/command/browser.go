package command

import (
	"cmp"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"kranz/units/fault"
)

// OpenBrowser hands a page to $BROWSER, or else to the desktop.
func OpenBrowser(url string) error {
	program, _, _ := strings.Cut(os.Getenv("BROWSER"), ":")
	words := append(strings.Fields(cmp.Or(strings.TrimSpace(program), "xdg-open")), url)
	cmd := exec.Command(words[0], words[1:]...)
	// It may be the browser itself, which must outlive this terminal.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	ended := make(chan error, 1)
	err := cmd.Start()
	if err == nil {
		go func() { ended <- cmd.Wait() }()
		select {
		case err = <-ended:
		case <-time.After(500 * time.Millisecond):
		}
	}
	if err != nil {
		return fault.New(fault.OperationFailed, "%s could not open %s: %v", words[0], url, err).WithHint("Open it by hand, or set BROWSER.")
	}
	return nil
}
