package monitor

import (
	"context"

	"kranz/units/probe"
	"kranz/units/stream"
)

// workerWatch follows one port of a server that holds it for its workers.
type workerWatch struct {
	probe.Worker
	answers bool
	// errors is how many the run had printed when a worker was last asked for.
	errors int64
}

// askWorker asks until a worker answers, and again after each error in the
// output: a reloader keeps its port when the application no longer loads.
func (w *portWatch) askWorker(ctx context.Context, port int) portVerdict {
	worker := w.workers[port]
	if worker == nil {
		worker = &workerWatch{}
		w.workers[port] = worker
	}
	progress, _ := stream.ReadProgress(w.rt.StreamDir(w.key, w.run)) // a stream that is gone has no errors
	var err error
	if !worker.answers || progress.Errors != worker.errors {
		err = worker.Ask(ctx, port)
		worker.answers = err == nil
		worker.errors = progress.Errors
	}
	return portVerdict{answers: err == nil, err: err, indirect: true}
}

func (w *portWatch) closeWorkers() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, worker := range w.workers {
		worker.Close()
	}
}
