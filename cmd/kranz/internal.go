package main

import (
	"context"
	"fmt"
	"log"
	"os/signal"
	"syscall"

	"kranz/translate"
	"kranz/units/engine"
	"kranz/units/launcher"
	"kranz/units/live"
	"kranz/units/monitor"
	"kranz/units/proxy"
)

// internal is `kranz internal ROLE RUNTIME_DIR [SUBJECT]`, which a runtime's
// units run and people do not. It returns the exit code.
func internal(args []string) int {
	log.SetFlags(0) // the journal has the time
	if len(args) < 2 {
		log.Print("kranz internal is for kranz's own units")
		return 2
	}
	subject := ""
	if len(args) > 2 {
		subject = args[2]
	}
	rt, err := live.Open(args[1])
	if err != nil {
		log.Print(err)
		return 1
	}
	code := 0
	if role := translate.Role(args[0]); role == translate.RoleContainer {
		code, err = launcher.ContainerEnded(context.Background(), rt, subject)
	} else {
		err = runRole(role, rt, subject)
	}
	if err != nil {
		log.Print(err)
		return 1
	}
	return code
}

func runRole(role translate.Role, rt *live.Runtime, subject string) error {
	ctx := context.Background()
	switch role {
	case translate.RoleLaunch, translate.RoleStart:
		return launcher.Service(rt, subject)
	case translate.RoleAction:
		return launcher.Action(ctx, rt, subject)
	case translate.RoleStop, translate.RoleLogs:
		return launcher.Lifecycle(ctx, rt, subject, role)
	case translate.RoleShutdown:
		return launcher.Shutdown(ctx, rt, subject)
	case translate.RoleFinish:
		return launcher.Finish(ctx, rt, subject)
	case translate.RoleAbort:
		return launcher.Abort(ctx, rt)
	case translate.RoleOperation:
		return engine.Unattended(rt).Operate(ctx, subject)
	case translate.RoleDrain:
		return engine.Unattended(rt).Drain(ctx)
	case translate.RoleSchedule:
		return engine.Unattended(rt).RunScheduled(ctx, subject)
	case translate.RoleDemand:
		return proxy.Serve(ctx, rt, subject)
	}

	ctx, stop := signal.NotifyContext(ctx, syscall.SIGTERM, syscall.SIGINT)
	defer stop()
	switch role {
	case translate.RoleMonitor:
		return monitor.Run(ctx, rt)
	case translate.RoleTerminal:
		return launcher.Terminal(ctx, rt, subject)
	}
	return fmt.Errorf("unknown role %q", role)
}
