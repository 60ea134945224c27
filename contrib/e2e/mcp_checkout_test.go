package e2e_test

import (
	"os"
	"testing"
)

func TestMCPReachesAWorktreeByItsPathAndNeverTestsAnother(t *testing.T) {
	main := newRepository(t, `services:
  api: {command: '@SERVE@ 127.0.0.1:@PORT1@', ports: [@PORT1@], actions: {test: {command: touch tested}}}
  web: {command: sleep 600, depends_on: [api], actions: {test: {command: 'true'}}}
  seeded: {command: sleep 600, before_start: [{service: api, action: test}], disabled: true}
`)
	main.OK("up", "-d")
	agent := newAgent(t, &main.Runner)
	agent.ok("start", `{"selectors":["api"]}`).want("warnings", "null")

	feature := main.addWorktree("feature")
	agent.ok("action_run", `{"action":"web/test"}`).mentions("warnings", "this went to the checkout in "+main.Dir)
	wantEqual(t, "the code with no runtime", feature.Fail(1, "actions", "run", "api/test").Code, "port_conflict")
	agent.follow(agent.fails("runtime_not_found", "status", `{"runtime":%q}`, feature.Dir).text("error.hint"))
	feature.Write("sub/file", "")
	agent.ok("status", `{"runtime":%q}`, feature.Path("sub")).want("session.directory", feature.Dir)
	agent.fails("invalid_arguments", "status", `{"runtime":%q}`, feature.Path("nowhere"))
	agent.ok("start", `{"selectors":["api"],"runtime":%q}`, main.Dir).want("warnings", "null")

	agent.fails("port_conflict", "action_run", `{"action":"api/test","runtime":%q}`, feature.Dir).mentions("error.message", "api in runtime "+main.Name)
	agent.fails("port_conflict", "start", `{"selectors":["seeded"],"wait":"1m","runtime":%q}`, feature.Dir)
	agent.ok("action_run", `{"action":"web/test","runtime":%q}`, feature.Dir).mentions("warnings", "another checkout")
	wantText(t, feature.Run("exec", "api", "--", "true").Stderr, "another checkout")
	_, err := os.Stat(feature.Path("tested"))
	wantEqual(t, "whether the test has not run", os.IsNotExist(err), true)
	agent.ok("action_run", `{"action":"api/test"}`)
}

func TestMCPAPinnedServerEditsNothingOutsideItsCheckout(t *testing.T) {
	s := newRepository(t, "services: {web: {command: sleep 600}}\n")
	other := stackIn(t, s.env, "services: {ghost: {command: sleep 600}}\n")
	before := other.Read("kranz.yaml")
	s.git("worktree", "add", "-q", s.Path("nested"))
	mustDo(t, os.Symlink(other.Dir, s.Path("link")))
	agent := newAgent(t, &s.Runner, "-C", s.Dir)
	for _, outside := range []string{other.Dir, s.Path("link"), s.Path("nested")} {
		agent.fails("runtime_pinned", "project_add", `{"directory":%q}`, outside)
		agent.fails("runtime_pinned", "service_get", `{"name":"web","runtime":%q}`, outside)
	}
	s.OK("project", "add", other.Dir)
	agent.fails("runtime_pinned", "service_update", `{"name":"ghost","definition":{"command":"x"}}`)
	agent.fails("runtime_pinned", "service_delete", `{"name":"ghost","confirm":true}`)
	wantEqual(t, "the other project's file", other.Read("kranz.yaml"), before)
	agent.ok("service_update", `{"name":"web","definition":{"command":"x"},"runtime":%q}`, s.Dir)
}

func TestMCPADevelopersShellReplacesTheAgentsEnvironment(t *testing.T) {
	s := newStack(t, `services:
  first: {command: 'echo "first $WHO"; sleep 600'}
  second: {command: 'echo "second $WHO"; sleep 600'}
  tool: {command: mytool}
`)
	s.Write("bin/mytool", "#!/bin/sh\nsleep 600\n")
	agent := newAgent(t, s.With("WHO=agent"))
	agent.ok("up", `{"confirm":true}`).mentions("warnings", "reduced environment")
	agent.ok("start", `{"selectors":["first","second"],"wait":"1m"}`)
	agent.fails("terminal_failure", "start", `{"selectors":["tool"],"wait":"1m"}`).mentions("warnings", "reduced environment")

	developer := s.With("WHO=developer", "PATH="+s.Path("bin")+":"+os.Getenv("PATH"))
	developer.OK("restart", "first")
	s.awaitLine("first developer", "first")
	wantEqual(t, "whether second is outdated", s.service("second").PendingRestart, false)
	agent.ok("start", `{"all":true,"wait":"1m"}`).want("warnings", "null")
	developer.OK("restart", "second")
	s.awaitLine("second developer", "second")

	s.With("WHO=another").OK("restart", "first")
	s.awaitLine("first developer", "first", "--run", "3")
}
