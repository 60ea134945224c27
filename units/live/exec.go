package live

import (
	"os"
	"slices"

	"kranz/translate"
	"kranz/units/lists"
)

// Started is what commands have started for their own use, as `kranz exec --up` does, and is to be stopped after them.
type Started struct {
	Services []string
	// Runtime says that one of them has created the runtime.
	Runtime bool
}

// Each service, and the runtime, is noted as an empty file, which even a full file system has room for.
const runtimeFile = "runtime"

func (s Started) files() []string {
	files := lists.Map(s.Services, translate.ServiceKey)
	if s.Runtime {
		files = append(files, runtimeFile)
	}
	return files
}

// AddStartedByExec notes what `kranz exec --up` is about to start.
func (rt *Runtime) AddStartedByExec(started Started) error {
	for _, file := range started.files() {
		if err := os.WriteFile(rt.Path("started-by-exec", file), nil, 0o600); err != nil {
			return rt.orGone(err)
		}
	}
	return nil
}

// DropStartedByExec forgets that of something, so that it stays up.
func (rt *Runtime) DropStartedByExec(started Started) {
	if len(names(rt.Path("started-by-exec"))) == 0 {
		return // as at nearly every start
	}
	for _, file := range started.files() {
		_ = os.Remove(rt.Path("started-by-exec", file)) // exec may not have started it
	}
}

// TakeStartedByExec forgets all that was noted, and returns what that was of the runtime itself and of these services.
func (rt *Runtime) TakeStartedByExec(services []string) Started {
	files := names(rt.Path("started-by-exec"))
	for _, file := range files {
		_ = os.Remove(rt.Path("started-by-exec", file)) // a start may just have done so
	}
	noted := lists.Filter(services, func(name string) bool { return slices.Contains(files, translate.ServiceKey(name)) })
	return Started{Services: noted, Runtime: slices.Contains(files, runtimeFile)}
}
