package translate

import "testing"

func TestArgumentsAreSpeltLiterally(t *testing.T) {
	for argument, want := range map[string]string{
		"--port=80":    `--port=80`,
		"":             `""`,
		";":            `";"`,
		"a b":          `"a b"`,
		"$X ${Y} $$":   `"$$X $${Y} $$$$"`,
		"100%n":        `"100%%n"`,
		`'"\`:          `"'\"\\"`,
		"a\nb\r\t\x1b": `"a\nb\r\t\x1b"`,
		"é\xff\ufffe":  `"é\xff\xef\xbf\xbe"`,
	} {
		got := settings("ExecStart", []ExecCommand{Command("/bin/echo", argument).MayFail()})
		if want := "ExecStart=-/bin/echo " + want; len(got) != 1 || got[0] != want {
			t.Errorf("%q gives %q, not %s", argument, got, want)
		}
	}
}

func TestFitsSetting(t *testing.T) {
	for path, want := range map[string]bool{
		"/a b/é%$'\"": true, `/a\b`: true, "/a ": false, `/a\`: false, "/a\nb": false, "/\xff": false, "/\ufffe": false,
	} {
		if FitsSetting(path) != want {
			t.Errorf("FitsSetting(%q) is not %t", path, want)
		}
	}
}
