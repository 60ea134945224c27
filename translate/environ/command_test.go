package environ

import (
	"context"
	"errors"
	"os"
	"testing"

	"kranz/translate/config"
)

func commandLayers(t *testing.T, script string) config.Environment {
	return config.Environment{{Command: &config.EnvCommand{Name: "A", Script: script, Shell: "sh", Dir: t.TempDir(), Sees: config.Environment{{Ports: true}}}}}
}

func TestACommandEndsWithItsStart(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), outputPatience)
	defer cancel()
	failures := Outputs{}.Run(ctx, commandLayers(t, "sleep 600; echo late"), os.Environ(), nil)
	if len(failures) != 1 || !errors.Is(failures[0], context.DeadlineExceeded) {
		t.Errorf("got %v", failures)
	}
}

func TestACommandGetsNoInputAndSeesThePorts(t *testing.T) {
	layers, outputs := commandLayers(t, "cat; echo $KRANZ_PORT_DB"), Outputs{}
	failures := outputs.Run(t.Context(), layers, os.Environ(), []config.Var{{Name: "KRANZ_PORT_DB", Value: "5432"}})
	if got := outputs.Fill(layers)[0].Vars; failures != nil || len(got) != 1 || got[0].Value != "5432" {
		t.Errorf("got %v, %v", got, failures)
	}
}
