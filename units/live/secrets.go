package live

import (
	"kranz/translate/config"
	"kranz/units/output/stream"
)

// A runtime has one list of secrets, by which the output of all its runs is masked. Each
// configuration adds what its files hold, and each command what it is started with.

// AddSecrets adds those of a command's environment, its words and its probes.
func (rt *Runtime) AddSecrets(spec *Spec, env, argv []string, probes ...*config.Probe) error {
	return stream.AddSecrets(rt.Dir, stream.Secrets{Values: config.RunSecrets(env, spec.Secrets, argv, probes...), PlainNames: config.LoginNames(env)})
}

func (rt *Runtime) addProjectSecrets(p *config.Project) error {
	return stream.AddSecrets(rt.Dir, stream.Secrets{Values: p.OutputSecrets(), PlainNames: p.PlainNames})
}

// Secrets returns the list, and the names that count as plain words.
func (rt *Runtime) Secrets() (values, plainNames []string, err error) {
	secrets, _, err := stream.ReadSecrets(rt.Dir, 0)
	return secrets.Values, secrets.PlainNames, err
}
