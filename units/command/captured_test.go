package command

import (
	"os/exec"
	"strings"
	"testing"
	"time"

	"kranz/translate/config"
)

func TestCapturedOutputHasNoEscapedSecret(t *testing.T) {
	cmd := exec.Command("/bin/sh", "-c", `printf '%s\n' 'saw s3cr%2Ft%22value' 'saw s3cr/t\"value' 'saw other%2Fhidden' "saw $API_TOKEN"`)
	cmd.Env = []string{`API_TOKEN=s3cr/t"value`}
	ran, err := RunCaptured(t.Context(), &config.Project{Secrets: []string{"other/hidden"}}, cmd, time.Minute)
	if got, want := strings.Join(ran.Lines, "\n")+"\n", strings.Repeat("saw "+config.Redacted+"\n", 4); err != nil || got != want {
		t.Errorf("the output is %q (%v)", got, err)
	}
}
