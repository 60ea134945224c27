package report

import (
	"cmp"
	"context"
	"net/url"
	"os/exec"
	"slices"
	"strings"
	"time"

	"kranz/units/assess"
	"kranz/units/command"
	"kranz/units/engine"
	"kranz/units/fault"
	"kranz/units/live"
	"kranz/units/plan"
	"kranz/units/probe"
	"kranz/units/record"
)

// DefaultWait bounds a wait for services, unless that is told.
const DefaultWait = time.Minute

// CheckRequest asks whether the code works as it is saved now.
type CheckRequest struct {
	Selectors []string
	// Paths are requested of the one server that is selected, or that Open would take.
	Paths []string
	// Command is run in the environment of the one selected service, or else of the project, by Run, which returns its exit code.
	Command []string
	Run     func(*exec.Cmd) (int, error)
	// Timeout bounds each wait for services. It is DefaultWait if it is 0.
	Timeout time.Duration
}

// Check waits for the reloads that the last edit has caused, makes the requests, runs the command, and judges each service.
func (p Reporter) Check(ctx context.Context, r CheckRequest) (*assess.Checked, error) {
	for _, path := range r.Paths {
		if _, err := url.ParseRequestURI(path); err != nil || !strings.HasPrefix(path, "/") {
			return nil, fault.New(fault.InvalidArguments, "%q is not a path", path).WithHint("Give one such as /orders?page=2; the selector names the server.")
		}
	}
	obs, chosen, err := p.ObserveSelected(ctx, r.Selectors)
	if err != nil {
		return nil, err
	}
	if obs.Engine == nil {
		return nil, p.NotRunning(ctx)
	}
	c := &checker{obs: obs, names: plan.Names(chosen), limit: cmp.Or(r.Timeout, DefaultWait)}
	if err := c.settle(ctx); err != nil {
		return nil, err
	}
	for _, path := range r.Paths {
		if err := c.get(ctx, path, len(r.Selectors) > 0); err != nil {
			return nil, err
		}
	}
	if len(r.Command) > 0 {
		if err := c.run(ctx, r); err != nil {
			return nil, err
		}
	}
	return c.conclude(ctx, r.Selectors), nil
}

// checker is one call of Check.
type checker struct {
	obs   *Observation
	names []string
	limit time.Duration
	// reloading are the services that the limit has cut short.
	reloading []string
	answer    assess.Checked
}

func (c *checker) chosen() []*plan.Service { return c.obs.Named(c.names) }

// settle waits until each service has reloaded, and then for those that are starting.
func (c *checker) settle(ctx context.Context) (err error) {
	if err := c.awaitReloads(ctx); err != nil {
		return err
	}
	starting := plan.Names(plan.Filter(c.chosen(), func(s *plan.Service) bool { return c.obs.Assess(s).WorthAwaiting() }))
	if len(starting) == 0 {
		return nil
	}
	bounded, cancel := context.WithTimeout(ctx, c.limit)
	defer cancel()
	for len(starting) > 0 {
		last, err := c.obs.Engine.Await(bounded, engine.Goal{Services: starting, Condition: record.UntilReady, OfStart: true}, nil)
		if err != nil {
			break // the verdicts say how far they have come
		}
		starting = plan.Names(plan.Filter(last.Unmet, func(s *plan.Service) bool { return s != last.Blocked && !slices.Contains(last.Culprits, s) }))
	}
	return c.awaitReloads(ctx)
}

func (c *checker) awaitReloads(ctx context.Context) (err error) {
	p := c.obs.project
	c.obs, c.reloading, err = c.obs.afterReloads(ctx, c.chosen(), c.limit)
	if err == nil && c.obs.Engine == nil {
		return p.NotRunning(ctx)
	}
	return err
}

func (c *checker) get(ctx context.Context, path string, selected bool) error {
	server, err := c.server(selected)
	if err != nil {
		return err
	}
	made := assess.CheckedRequest{Service: server.Name, Path: path}
	if len(server.Addresses) == 0 {
		made.Error = "it listens on no port"
		c.answer.Requests = append(c.answer.Requests, made)
		return nil
	}
	began := c.beginRequest()
	sent, status, err := probe.Get(ctx, server.origin(), path, c.limit)
	made.Status = status
	if err != nil {
		made.Error = err.Error()
	}
	c.obs.Runtime.TellOfRequest(c.obs.Service(server.Name).Key(), assess.Answered{Request: assess.Request{Path: sent, Status: status}, Began: began})
	made.Printed, err = c.printedSince(ctx, began, made.Failed())
	c.answer.Requests = append(c.answer.Requests, made)
	return err
}

// beginRequest keeps what any service prints in answer from being taken for a reload. A request of one may give another a job.
func (c *checker) beginRequest() time.Time {
	for _, s := range c.obs.Services {
		c.obs.Runtime.Tell(live.RequestBegins, s.Key())
	}
	return time.Now()
}

// server returns the service that a request goes to. One that is down is still the one that is meant.
func (c *checker) server(selected bool) (Service, error) {
	chosen := c.chosen()
	isNamed := selected && len(chosen) == 1
	if isNamed || len(c.obs.Services) == 1 {
		return c.obs.Describe(chosen)[0], nil
	}
	server, err := c.obs.frontServer(chosen)
	speaksHTTP := err == nil && server.URL != ""
	down := plan.Filter(chosen, func(s *plan.Service) bool { return s.InForce.Serves() && s.Record.Cause() != nil })
	if !speaksHTTP && len(down) > 0 {
		return c.obs.Describe(down)[len(down)-1], nil
	}
	return server, err
}

func (c *checker) run(ctx context.Context, r CheckRequest) error {
	owner := ""
	if len(r.Selectors) > 0 && len(c.names) == 1 {
		owner = c.names[0]
	}
	cmd, err := c.obs.project.CommandOf(ctx, owner, r.Command)
	if err != nil {
		return err
	}
	began := c.beginRequest()
	code, err := r.Run(cmd)
	if err != nil {
		return err
	}
	for _, s := range c.chosen() {
		c.obs.Runtime.TellOfRequest(s.Key(), assess.Answered{Began: began})
	}
	c.answer.Command = &assess.CheckedCommand{ExitCode: code}
	c.answer.Command.Printed, err = c.printedSince(ctx, began, code != 0)
	return err
}

func (c *checker) printedSince(ctx context.Context, began time.Time, failed bool) ([]assess.Printed, error) {
	if err := c.settle(ctx); err != nil {
		return nil, err
	}
	return c.obs.project.PrintedSince(ctx, began, failed)
}

func (c *checker) conclude(ctx context.Context, selectors []string) *assess.Checked {
	obs := c.obs
	c.answer.Others = slices.Concat(explainFiles(obs.ReadDisk(ctx)), obs.ExplainMonitor(ctx))
	services := plan.Filter(c.chosen(), func(s *plan.Service) bool { return assess.CountsInCheck(s, obs.WhyDue(s) != "", selectors) })
	if len(selectors) == 0 {
		obs.warnOfStopped(plan.Filter(obs.Services, func(s *plan.Service) bool { return s.Record.Phase() == record.PhaseStopped }))
	}
	failures := obs.probeAfresh(ctx, services)
	c.answer.Services = []assess.CheckedService{}
	for i, s := range services {
		a := obs.Assess(s)
		facts := assess.CheckFacts{Checked: c.names, ProbeFailure: failures[i], Reloading: slices.Contains(c.reloading, s.Name())}
		if a.NeedsExplaining() {
			facts.Explanation = obs.Explain(ctx, []*plan.Service{s})[0]
		}
		c.answer.Services = append(c.answer.Services, assess.CheckService(s, a, facts))
	}
	c.answer.Conclude()
	return &c.answer
}

// ExecCaptured runs shell text as `kranz exec` does, in the context of a service or group, or for "" of the project.
// If it fails, printed has what the services have printed meanwhile.
func (p Reporter) ExecCaptured(ctx context.Context, owner, text string, limit time.Duration) (ran command.Captured, printed []assess.Printed, err error) {
	cmd, err := p.CommandOf(ctx, owner, []string{text})
	if err != nil {
		return ran, nil, err
	}
	began := time.Now()
	ran, err = p.RunCaptured(ctx, cmd, limit)
	if err == nil && ran.ExitCode != 0 {
		printed, _ = p.PrintedSince(ctx, began, false) // the command's failure is the answer, with or without them
	}
	return ran, printed, err
}
