package environ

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
			vars, err := RunCommand(t.Context(), commandLayers(t, script+" echo $!")[0].Command, os.Environ(), nil)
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
