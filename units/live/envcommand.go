package live

import (
	"context"
	"strings"
	"time"

	"kranz/translate"
	"kranz/translate/config"
	"kranz/units/linux/proc"
)

// EnvResult is what is stored of one env_command, or one entry of env_cmds.
type EnvResult struct {
	// Entries are the NAME=VALUE of its last success, as bytes since they need not be UTF-8.
	Entries   [][]byte `json:"entries,omitempty"`
	Succeeded bool     `json:"succeeded,omitempty"`
	// Fresh names the variables that differed when it last ran twice in a row, such as a token. They are no reason for a restart.
	Fresh []string `json:"fresh,omitempty"`
	// Began, Ended and Failure are of its latest run.
	Began   time.Time `json:"began"`
	Ended   time.Time `json:"ended"`
	Failure string    `json:"failure,omitempty"`
}

// EnvCommandID is equal for commands that can share a run: the same text, in the same place and environment.
func (s *Spec) EnvCommandID(c *config.EnvCommand) string {
	return s.Environ + "-" + translate.Digest(portableJSON(c, s.Directory))
}

// EnvResult returns a stored result if it is usable. Otherwise it has update
// change it and stores that, while others who want the same result wait.
func (rt *Runtime) EnvResult(ctx context.Context, id string, usable func(EnvResult) bool, update func(*EnvResult) error) (EnvResult, error) {
	path := rt.Path("outputs", id)
	var result EnvResult
	stored := func() bool {
		result = EnvResult{}
		return readJSON(path, &result) == nil && usable(result)
	}
	if stored() {
		return result, nil
	}
	// No limit is needed: the holder gives up on its command in time.
	lock, err := proc.Locker{Waiting: rt.Locker.Waiting}.Lock(ctx, path+".lock")
	if err != nil {
		return result, rt.orGone(err)
	}
	defer release(lock)
	if stored() {
		return result, nil
	}
	if err := update(&result); err != nil {
		return result, rt.orGone(err)
	}
	return result, rt.orGone(writeJSON(path, result))
}

// orGone returns ErrGone in place of an error that the runtime's end has caused.
func (rt *Runtime) orGone(err error) error {
	if err != nil && rt.Gone() {
		return ErrGone
	}
	return err
}

// Digests returns a digest of each variable of the last success, or nil if there has been none.
func (r EnvResult) Digests() map[string]string {
	if !r.Succeeded {
		return nil
	}
	digests := map[string]string{}
	for _, entry := range r.Entries {
		name, value, _ := strings.Cut(string(entry), "=")
		digests[name] = translate.Digest(value)
	}
	return digests
}

// Printed returns what is stored of the env_command of a spec, or the zero value.
// An entry of env_cmds does not count, since those often print the time.
func (rt *Runtime) Printed(spec *Spec) EnvResult {
	for _, c := range spec.Context().Environment.Commands() {
		if result := rt.StoredResult(spec, c); !c.Optional() && result.Succeeded {
			return result
		}
	}
	return EnvResult{}
}

// StoredResult returns what is stored of one of a spec's commands, or the zero value. It runs nothing.
func (rt *Runtime) StoredResult(spec *Spec, c *config.EnvCommand) EnvResult {
	var result EnvResult
	if readJSON(rt.Path("outputs", spec.EnvCommandID(c)), &result) != nil {
		return EnvResult{}
	}
	return result
}
