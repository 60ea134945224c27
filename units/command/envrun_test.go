package command

import (
	"context"
	"errors"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"kranz/translate/config"
)

func commandLayers(t *testing.T, script string) config.Environment {
	return config.Environment{{Command: &config.EnvCommand{Name: "A", Script: script, Shell: "sh", Dir: t.TempDir(), Sees: config.Environment{{Ports: true}}}}}
}

func TestACommandEndsWithItsStart(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), outputPatience)
	defer cancel()
	_, err := Outputs{}.RunAndFill(ctx, &config.Project{}, commandLayers(t, "sleep 600; echo late"), os.Environ(), nil)
	if !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}

func TestACommandGetsNoInputAndSeesThePorts(t *testing.T) {
	project := &config.Project{PortEnv: []config.Var{{Name: "KRANZ_PORT_DB", Value: "5432"}}}
	layers, err := Outputs{}.RunAndFill(t.Context(), project, commandLayers(t, "cat; echo $KRANZ_PORT_DB"), os.Environ(), nil)
	if err != nil || len(layers[0].Vars) != 1 || layers[0].Vars[0].Value != "5432" {
		t.Errorf("got %v, %v", layers, err)
	}
}

func TestOnlyADaemonOutlivesItsCommand(t *testing.T) {
	for script, survives := range map[string]bool{
		"sleep 600 >/dev/null 2>&1 &":                           false,
		"sleep 600 &":                                           false,
		"(trap '' TERM; exec sleep 600) &":                      false,
		"timeout 600 sleep 600 &":                               false,
		"setsid sleep 600 &":                                    true,
		"(sleep 0.05; exec setsid sleep 600) >/dev/null 2>&1 &": true,
	} {
		t.Run(script, func(t *testing.T) {
			t.Parallel()
			vars, err := runEnvCommand(t.Context(), commandLayers(t, script+" echo $!")[0].Command, os.Environ(), nil)
			if err != nil {
				t.Fatal(err)
			}
			time.Sleep(200 * time.Millisecond) // for a signal to take effect
			stat, err := os.ReadFile("/proc/" + vars[0].Value + "/stat")
			alive := err == nil && !strings.Contains(string(stat), ") Z ")
			if alive != survives {
				t.Errorf("alive is %t", alive)
			}
			if pid, err := strconv.Atoi(vars[0].Value); err == nil && alive {
				_ = syscall.Kill(pid, syscall.SIGKILL)
			}
		})
	}
}
