package checkout

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"kranz/dbusclient"
	"kranz/translate"
	"kranz/units/engine"
	"kranz/units/fault"
	"kranz/units/live"
	"kranz/units/words"
)

// OtherBuild is the error of any call that meets a runtime which another binary
// has created. A runtime's files and its units agree only with that binary, so
// a view hands the call to the runtime's own copy of it.
type OtherBuild struct {
	ID, Runtime, Version string
	// Program is the path of that copy.
	Program string
}

func (e *OtherBuild) Error() string {
	return fmt.Sprintf("runtime %s was started by another build of kranz (%s)", e.Runtime, e.Version)
}

// Advice says how to move the runtime to this build.
func (e *OtherBuild) Advice() string { return "`kranz down` and `kranz up -d` move it to this one" }

// Notice is what to tell the user whose call is handed over.
func (e *OtherBuild) Notice() string { return fmt.Sprintf("%v, which answers; %s", e, e.Advice()) }

// Rerun returns a command of the copy that takes the place of this process: args is its own command line,
// and it has the same directory and variables. Every start of another build goes through here.
func (e *OtherBuild) Rerun(ctx context.Context, args []string) *exec.Cmd {
	return exec.CommandContext(ctx, e.Program, args...)
}

// Command returns a command of the copy that is about its runtime, whichever project this process is about.
func (e *OtherBuild) Command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := e.Rerun(ctx, append(args, "--project", e.ID))
	cmd.Env = append(cmd.Environ(), "KRANZ_CONFIG=", "KRANZ_OVERRIDE=", "KRANZ_DIRECTORY=")
	return cmd
}

// CheckBuild returns an *OtherBuild if the next call would, and otherwise nil.
func (c *Checkout) CheckBuild(ctx context.Context) error {
	if rt := live.RootedAt(live.Listed(), c.Directory); rt == nil || !rt.OtherBuild() {
		return nil
	}
	_, err := c.OptionalRuntime(ctx)
	return err
}

// checkEnded fails with an *OtherBuild unless another build's directory has outlived its units.
func (finder *Finder) checkEnded(ctx context.Context, m dbusclient.Manager, rt *live.Runtime) error {
	slice := translate.Slice(rt.Name)
	units, err := finder.Systemd.List(ctx, m, translate.Literal(slice))
	if err != nil || !units.Busy(slice) {
		return err
	}
	if IsSelf(rt.Program()) { // it would hand the call to itself without end
		return fault.New(fault.RuntimeUnavailable, "runtime %s is damaged: its copy of kranz is not the build that started it", rt.Name).
			WithHint(engine.ForceHint)
	}
	return &OtherBuild{ID: rt.ID, Runtime: rt.Name, Version: rt.Version, Program: rt.Program()}
}

// IsSelf reports whether a path leads to the file of this program.
func IsSelf(path string) bool {
	ours, _ := os.Stat(live.Self) // a file that cannot be found is the same as no other
	theirs, _ := os.Stat(path)
	return os.SameFile(ours, theirs)
}

// Annotate adds the notice to one of the copy's JSON answers, from the command line
// or over MCP. If the copy has refused what this build accepts, the hint gains the
// advice. Anything else comes back as it is.
func (e *OtherBuild) Annotate(answer []byte) []byte {
	var envelope struct {
		SchemaVersion int             `json:"schema_version"`
		Session       json.RawMessage `json:"session,omitempty"`
		Generation    int             `json:"generation,omitempty"`
		Data          json.RawMessage `json:"data,omitempty"`
		Error         *struct {
			Code    string          `json:"code"`
			Message string          `json:"message"`
			Hint    string          `json:"hint,omitempty"`
			Details json.RawMessage `json:"details,omitempty"`
		} `json:"error,omitempty"`
		Warnings []string `json:"warnings"`
	}
	if json.Unmarshal(answer, &envelope) != nil || envelope.SchemaVersion == 0 {
		return answer
	}
	envelope.Warnings = append(envelope.Warnings, e.Notice())
	if failure := envelope.Error; failure != nil {
		switch failure.Code {
		case fault.UnknownCommand.Name, fault.UnknownSubcommand.Name, fault.UnknownOption.Name, fault.InvalidArguments.Name, fault.InvalidCondition.Name:
			failure.Hint = strings.TrimSpace(fmt.Sprintf("%s If that build lacks it, %s.", failure.Hint, e.Advice()))
		}
	}
	annotated, _ := words.AppendJSON(nil, envelope) // what was decoded can be encoded
	return append(annotated, '\n')
}
