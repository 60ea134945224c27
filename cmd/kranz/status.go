package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"kranz/units"
	"kranz/units/assess"
	"kranz/units/lists"
	"kranz/units/record"
	"kranz/units/report"
	"kranz/units/words"
)

type statusReport struct {
	Session  *report.Session `json:"session"`
	Services []serviceStatus `json:"services"`
}

type serviceStatus struct {
	Name           string         `json:"name"`
	State          record.Status  `json:"state"`
	PID            int            `json:"pid"`
	Ready          *bool          `json:"ready"`
	Alive          *bool          `json:"alive"`
	DeclaredPorts  []int          `json:"declared_ports,omitempty"`
	DetectedPorts  []int          `json:"detected_ports"`
	URL            string         `json:"url,omitempty"`
	StoppedBy      string         `json:"stopped_by,omitempty"`
	StartedBy      string         `json:"started_by,omitempty"`
	ExpiresAt      time.Time      `json:"expires_at,omitzero"`
	Phase          record.Phase   `json:"phase"`
	ReadyBy        record.ReadyBy `json:"ready_by"`
	Problem        string         `json:"problem,omitempty"`
	Concerns       []string       `json:"concerns,omitempty"`
	Loop           string         `json:"loop,omitempty"`
	Run            int            `json:"run"`
	RestartCount   int            `json:"restart_count"`
	UptimeSeconds  int            `json:"uptime_seconds"`
	ExitCode       *int           `json:"exit_code,omitempty"`
	Cause          *record.Cause  `json:"cause,omitempty"`
	PendingRestart bool           `json:"pending_restart,omitempty"`
	Verdict        assess.Verdict `json:"verdict,omitempty"`
	assess.ErrorTally
}

func newServiceStatus(s report.Service) serviceStatus {
	status := serviceStatus{
		Name: s.Name, State: s.State.Status, PID: s.State.PID, DeclaredPorts: s.DeclaredPorts, DetectedPorts: s.DetectedPorts,
		Phase: s.State.Phase, ReadyBy: s.State.ReadyBy, Problem: s.State.Problem, Loop: s.State.Loop, Run: s.State.Run, RestartCount: s.State.RestartCount,
		UptimeSeconds: int(s.State.Uptime().Seconds()), Cause: s.State.Cause, PendingRestart: s.PendingRestart(),
		URL: s.URL, StoppedBy: s.State.StoppedBy, StartedBy: s.StartedBy, ExpiresAt: s.ExpiresAt,
		Verdict: s.State.Verdict, Concerns: s.State.Concerns, ErrorTally: s.State.ErrorTally,
	}
	status.Ready, status.Alive = s.Health.Probed()
	if s.State.Exited {
		status.ExitCode = new(s.State.ExitCode)
	}
	return status
}

type statusRow struct {
	Name      string       `column:"NAME"`
	Phase     record.Phase `column:"STATE"`
	State     record.Status
	Health    string `column:"HEALTH"`
	Uptime    string `column:"UPTIME"`
	PID       string `column:"PID"`
	Ports     list   `column:"PORTS"`
	Restarts  int    `column:"RESTARTS"`
	Errors    string `column:"ERRORS?"`
	URL       string `column:"URL?"`
	StartedBy string `column:"STARTED BY?"`
	Error     string `column:"CAUSE?"`
}

func newStatusRow(s report.Service) statusRow {
	row := statusRow{
		Name: s.Name, Phase: s.State.Phase, State: s.State.Status, Health: cell(s.Health.Word()), PID: cell(positive(s.State.PID)),
		Uptime: "-", Ports: numbers(s.Ports()), Restarts: s.State.RestartCount, Error: s.Assessment.Brief(),
		URL: s.URL, StartedBy: s.Origin(),
	}
	if s.State.ErrorCount > 0 {
		row.Errors = fmt.Sprintf("%d (%s)", s.State.ErrorCount, words.Ago(s.State.LastErrorAt, time.Now()))
		if word := s.Assessment.Code.ErrorWord(); word != "" {
			row.Errors += ", " + word
		}
	}
	if s.State.Live {
		row.Uptime = cell(age(s.State.StartedAt))
	}
	return row
}

func (a *app) statusCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "status [SELECTOR...]",
		Aliases: []string{"ls"},
		Short:   "Show how each service is doing",
		Example: `  kranz status
  kranz status --watch
  kranz status --filter state=failed,blocked
  kranz status api --format '{{.PID}}'`,
	}
	watcher := newWatcher(cmd, "name", "state", "health")
	cmd.RunE = a.onProject(func(ctx context.Context, p *units.Project, selectors []string) error {
		return watcher.run(ctx, a, func() error {
			found, err := p.Status(ctx, selectors)
			if err != nil {
				return err
			}
			services := slices.DeleteFunc(found.Services, func(s report.Service) bool {
				return !watcher.keeps(map[string][]string{
					"name": {s.Name}, "state": {string(s.State.Phase), string(s.State.Status)}, "health": {cell(s.Health.Word())},
				})
			})
			return showRows(a, statusReport{found.Session, lists.Map(services, newServiceStatus)}, lists.Map(services, newStatusRow), "No services.")
		})
	})
	return a.withFormat(cmd)
}
