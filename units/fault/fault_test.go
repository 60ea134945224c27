package fault

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"testing"

	"kranz/translate/config"
)

func TestEachViewWordsTheStepsItself(t *testing.T) {
	logs := Step{Command: Logs, Targets: []string{"it's 100%"}, Run: 3}
	text := Textf("%v has %d lines. %v", logs, 2, Textf("Then %v.", Step{Command: Ports, Port: 80}))
	if got, want := text.String(), "`kranz logs 'it'\\''s 100%' --run 3` has 2 lines. Then `kranz ports 80`."; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	short := text.Render(func(s Step) string { return string(s.Command) })
	if want := "logs has 2 lines. Then ports."; short != want {
		t.Errorf("got %s, want %s", short, want)
	}
}

func TestAnEmptyHintIsLeftOutOfJSON(t *testing.T) {
	data, err := json.Marshal(struct {
		Code Code `json:"code"`
		Hint Text `json:"hint,omitzero"`
	}{WaitTimeout, Literal("")})
	if want := `{"code":"wait_timeout"}`; err != nil || string(data) != want {
		t.Errorf("got %s, %v", data, err)
	}
}

func TestAFaultKeepsItsCodeAndItsCause(t *testing.T) {
	err := fmt.Errorf("outer: %w", New(Directory, "cannot read: %w", fs.ErrPermission))
	if !Is(err, Directory) || Is(err, Internal) || !errors.Is(err, fs.ErrPermission) {
		t.Errorf("%v has lost one of them", err)
	}
}

func TestTheLoadersErrorsHaveAClass(t *testing.T) {
	for name, want := range map[string]Class{config.InvalidConfig: Config, config.GlobEmpty: Config, config.NoProject: Usage, "file_exists": Conflict} {
		if got := CodeOf(&config.Error{Code: name}); got != (Code{name, want}) {
			t.Errorf("%s has the code %#v", name, got)
		}
	}
}

func TestAStoredFaultComesBackWhole(t *testing.T) {
	sent := New(LockTimeout, "100%% of %s", "api").WithHint("%v shows it.", Try(Status)).With(Facts{PID: 7})
	data, err := json.Marshal(Store(sent))
	var stored Stored
	if err := errors.Join(err, json.Unmarshal(data, &stored)); err != nil {
		t.Fatal(err)
	}
	got := stored.Fault()
	if got.Code != LockTimeout || got.Message != "100% of api" || got.Hint.String() != "`kranz status` shows it." || got.Facts.PID != 7 {
		t.Errorf("got %+v", got)
	}
}

func TestWarningsComeOnceAndInOrder(t *testing.T) {
	var warnings Warnings
	warn := Warn(warnings.Add)
	warn.Print("b is stale")
	warn.Print("a is stale")
	warn.Printf("%s is stale", "b")
	if got := fmt.Sprint(warnings.Take(), warnings.Take()); got != "[b is stale a is stale] []" {
		t.Errorf("got %s", got)
	}
}
