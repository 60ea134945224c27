// Package doctor checks a project and its host, and names what in the host may be behind a failure. It repairs nothing.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"kranz/dbusclient"
	"kranz/journalread"
	"kranz/translate/config"
	"kranz/units/checkout"
	"kranz/units/engine"
)

// Verdict is how a check came out.
type Verdict string

// The verdicts.
const (
	OK   Verdict = "ok"
	Warn Verdict = "warn"
	Fail Verdict = "fail"
)

// Finding is the outcome of one check.
type Finding struct {
	Check   string  `json:"check"`
	Subject string  `json:"subject"`
	Status  Verdict `json:"status"`
	Detail  string  `json:"detail"`
}

// Diagnosis is everything that doctor found.
type Diagnosis struct {
	Findings        []Finding `json:"findings"`
	ServicesChecked int       `json:"services_checked"`
	Problems        int       `json:"problems"`
	Warnings        int       `json:"warnings"`
}

func (d *Diagnosis) add(check, subject string, status Verdict, format string, args ...any) {
	d.Findings = append(d.Findings, Finding{check, subject, status, fmt.Sprintf(format, args...)})
	switch status {
	case Fail:
		d.Problems++
	case Warn:
		d.Warnings++
	}
}

// Examine checks the host and, unless c is nil, a project's files. It changes nothing.
func Examine(ctx context.Context, systemd *engine.Systemd, c *checkout.Checkout) (*Diagnosis, error) {
	d := &Diagnosis{}
	var project *config.Project
	if c != nil {
		e, err := c.OptionalRuntime(ctx)
		if err != nil {
			return nil, err
		}
		project = d.examineProject(ctx, c, e)
		d.examineMonitor(ctx, e)
	}
	controllers, known := d.examineHost(ctx, systemd)
	if project != nil && known {
		for i := range project.Services {
			if text := engine.UnenforcedLimits(&project.Services[i], controllers); text != "" {
				d.add("cgroup", project.Services[i].Name, Warn, "%s", text)
			}
		}
	}
	return d, ctx.Err()
}

func (d *Diagnosis) examineMonitor(ctx context.Context, e *engine.Engine) {
	if e == nil {
		return
	}
	findings := e.Findings(ctx)
	for _, finding := range findings {
		d.add("monitor", e.Name, Fail, "%v", finding.Text())
	}
	if len(findings) == 0 {
		d.add("monitor", e.Name, OK, "relays output and runs the probes")
	}
}

// examineHost returns the cgroup controllers that units can use, if that is known.
func (d *Diagnosis) examineHost(ctx context.Context, systemd *engine.Systemd) (controllers []string, known bool) {
	m, err := dbusclient.Locate()
	running := err == nil
	if err != nil && !errors.Is(err, dbusclient.ErrNotRunning) {
		d.addUnusableManager(err)
		return nil, false
	}
	version := 0
	if running {
		conn := systemd.Conn(m)
		version, err = conn.Version(ctx)
		if err == nil {
			controllers, err = conn.Controllers(ctx)
		}
		if err != nil {
			d.addUnusableManager(err)
			return nil, false
		}
	} else {
		// An embedded manager can have no more than the root of the hierarchy has.
		listed, _ := os.ReadFile(m.CgroupRoot + "/cgroup.controllers")
		controllers = strings.Fields(string(listed))
	}

	switch {
	case !m.Embedded:
		d.add("manager", "host", OK, "systemd %d user manager in %s", version, m.RuntimeDir)
	case running:
		d.add("manager", "host", OK, "embedded systemd %d; systemctl --user reaches it with %s", version, config.QuoteWords(m.Environ()))
	default:
		d.add("manager", "host", OK, "an embedded one starts with the first runtime; systemctl --user then reaches it with %s", config.QuoteWords(m.Environ()))
	}
	d.examineJournal(ctx, m)
	d.examineLingering(m)
	d.examineSurroundings(m)
	if len(controllers) == 0 {
		d.add("cgroup", "host", OK, "processes are tracked; no controller is there to enforce limits")
	} else {
		d.add("cgroup", "host", OK, "processes are tracked; controllers: %s", strings.Join(controllers, ", "))
	}
	return controllers, true
}

func (d *Diagnosis) addUnusableManager(err error) {
	e := checkout.Classify(err)
	d.add("manager", "host", Fail, "%s", strings.TrimSpace(e.Message+". "+e.Hint.String()))
}

func (d *Diagnosis) examineJournal(ctx context.Context, m dbusclient.Manager) {
	switch _, err := exec.LookPath("journalctl"); {
	case err != nil:
		d.add("journal", "host", Fail, "journalctl is not on PATH, so no output can be read")
	case m.Embedded:
		d.add("journal", "host", OK, "the embedded manager has its own; `kranz journal` runs journalctl on it")
	case journalread.Journal{Socket: m.JournalSocket}.Readable(ctx):
		d.add("journal", "host", OK, "this host's journal can be read back")
	default:
		d.add("journal", "host", OK, "this host's journal cannot be read back, so kranz runs a private one; `kranz journal` runs journalctl on it")
	}
}
