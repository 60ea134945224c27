package monitor

import (
	"context"
	"slices"

	"kranz/units/linux/ports"
	"kranz/units/linux/proc"
	"kranz/units/probe"
)

// workerWatch follows one port of a server that holds it for its workers.
type workerWatch struct {
	probe.Worker
	answers bool
	// children are the server's when a worker last answered, and so include that worker.
	children []int
}

// askWorker asks until a worker answers, and again once one may have ended: a reloader keeps its
// port when the application no longer loads. Asking at other times would take a busy worker for none.
func (w *portWatch) askWorker(ctx context.Context, server ports.Listener) portResult {
	worker := w.workers[server.Port]
	if worker == nil {
		worker = &workerWatch{}
		w.workers[server.Port] = worker
	}
	if worker.answers && !slices.ContainsFunc(worker.children, proc.Ended) {
		return portResult{answers: true, polled: len(worker.children) > 0}
	}
	err := worker.Ask(ctx, server.Port)
	worker.answers = err == nil
	pids, _ := w.members.PIDs() // a run that has ended has none
	worker.children = slices.DeleteFunc(pids, func(pid int) bool { return proc.Stat(pid).Parent != server.PID })
	return portResult{answers: worker.answers, err: err, polled: true}
}

func (w *portWatch) closeWorkers() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, worker := range w.workers {
		worker.Close()
	}
}
