package units

import (
	"context"

	"kranz/units/checkout"
	"kranz/units/command"
	"kranz/units/report"
)

// The types of package report that the views still name as ours.
type (
	Service        = report.Service
	Snapshot       = report.Snapshot
	Action         = report.Action
	RuntimeSummary = report.RuntimeSummary
	Metrics        = report.Metrics
	ServiceAddress = report.ServiceAddress
	HealthReport   = report.HealthReport
	WhyQuery       = report.WhyQuery
	Attached       = report.Attached
	News           = report.News
	NewsQuery      = report.NewsQuery
	Graph          = report.Graph
	Node           = report.Node
	Edge           = report.Edge
	Session        = report.Session
	ServiceState   = report.ServiceState
	Page           = report.Page
	Definition     = report.Definition
	CheckRequest   = report.CheckRequest
	ServicePort    = report.ServicePort
	PortReport     = report.PortReport
	Captured       = command.Captured
)

// As in packages report and checkout.
const (
	DefaultMetricsWindow = report.DefaultMetricsWindow
	AgentsEnvironWarning = checkout.AgentsEnvironWarning
)

// Addresses is report.Addresses.
func Addresses(services []Service) []ServiceAddress { return report.Addresses(services) }

// FindPage is Project.FindPage.
func FindPage(ctx context.Context, p *Project, name string) (Page, error) {
	return p.FindPage(ctx, name)
}
