package edit_test

import (
	"strings"
	"testing"

	"kranz/translate/edit"
)

func TestGetMasksSecretsThatAreTypedIntoAnyField(t *testing.T) {
	for written, want := range map[string]string{
		`command: PGPASSWORD=abc psql --token=$T`:                  `"command":"PGPASSWORD=[redacted] psql --token=$T"`,
		`argv: [app, --password, abc, --token, 123, --pass, $PW]`:  `"argv":["app","--password","[redacted]","--token","[redacted]","--pass","$PW"]`,
		`env: {DB: "Server=db;Password=abc;", GIT_AUTHOR_NAME: x}`: `"env":{"DB":"Server=db;Password=[redacted];","GIT_AUTHOR_NAME":"x"}`,
		`healthcheck: {readiness: {url: "http://h/?key=abc", headers: {Cookie: a=b}}}`: `"healthcheck":{"readiness":` +
			`{"url":"http://h/?key=[redacted]","headers":{"Cookie":"[redacted]"}}}`,
	} {
		file := "services:\n  a:\n    " + written + "\n"
		got, err := edit.Get(path, []byte(file), "a")
		checkFile(t, got, err, "{"+want+"}")
		got, err = edit.Update(path, []byte(file), "a", got)
		checkFile(t, got, err, file)
	}
}

func TestAHiddenArgumentStaysWithItsOption(t *testing.T) {
	const head = "services:\n  a:\n    argv: "
	const file = head + "[app, --password, one, --token, two, --token, three]\n"
	for definition, want := range map[string]string{
		`{"argv":["app","--token","[redacted]","--token","[redacted]"]}`:                        "[app, --token, two, --token, three]",
		`{"argv":["app","--token","[redacted]","--password","[redacted]"]}`:                     "[app, --token, two, --password, one]",
		`argv: [app, -v, -v, --password, [redacted], --token, [redacted], --token, [redacted]]`: "[app, -v, -v, --password, one, --token, two, --token, three]",
	} {
		got, err := edit.Update(path, []byte(file), "a", []byte(definition))
		checkFile(t, got, err, head+want+"\n")
	}
	if _, err := edit.Update(path, []byte(file), "a", []byte(`{"argv":["app","--echo","[redacted]"]}`)); err == nil {
		t.Error("a secret was given to another option")
	}
}

func TestTheMarkerIsNeverStoredAsASecret(t *testing.T) {
	for definition, refused := range map[string]bool{
		`{"command":"psql --password=[redacted]"}`:       true,
		`{"command":"git clone https://[redacted]@h/x"}`: true,
		`{"argv":["app","--password","[redacted]"]}`:     true,
		`{"command":"grep -F [redacted] log"}`:           false,
	} {
		_, err := edit.Create(path, []byte("services: {}\n"), "copy", []byte(definition))
		if (err != nil) != refused || refused && !strings.Contains(err.Error(), "holds [redacted]") {
			t.Errorf("%s gave %v", definition, err)
		}
	}
}
