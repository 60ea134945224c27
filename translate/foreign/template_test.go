package foreign_test

import (
	"fmt"
	"strings"
	"testing"
)

func TestReferencesAreExpandedBeforeTemplates(t *testing.T) {
	const head = `
vars:
  LEVEL: info
  MODE: "${MODE}"
  COUNT: ${COUNT}
  OFF: ${OFF}
  NONE: ${UNSET}
  KEY: ${API_TOKEN}
  DB: {host: "${UNSET}"}
  LIST: [a, b]
processes:
  a:
    command: |-
      `
	for command, want := range map[string]string{
		`{{or "${UNSET}" .LEVEL}}`:                         "info",
		"{{or `${UNSET}` .LEVEL}}":                         "info",
		`{{or .NONE .LEVEL}} {{or .DB.host "db"}}`:         "info db",
		`{{if eq "${MODE}" "dev"}}yes{{else}}no{{end}}`:    "yes",
		`{{if eq .MODE "dev"}}yes{{else}}no{{end}}`:        "yes",
		`{{if .OFF -}} yes {{- else -}} no {{- end}}`:      "no",
		`{{if eq .COUNT 3}}three{{end}}`:                   "three",
		`{{if gt ${COUNT} 2}}many{{end}}`:                  "many",
		`{{if ${OFF}}}yes{{else}}no{{end}}`:                "no",
		`{{len "${QUOTED}"}} {{len "\"${MODE}"}}`:          "5 4",
		`{{range $i, $v := .LIST}}{{$i}}{{$v}}{{end}}`:     "0a1b",
		`{{range $$i, $$v := .LIST}}{{$$i}}{{$$v}}{{end}}`: "0a1b",

		// What only passes through stays a reference.
		`{{or "${MODE}" .LEVEL}}`: "${MODE}",
		`${API_TOKEN} {{.KEY}} {{or "${API_TOKEN}" "none"}} {{or "${UNSET}" .LEVEL}}`: "${API_TOKEN} ${API_TOKEN} ${API_TOKEN} info",
	} {
		p := mustLoad(t, compose, files{compose: head + command}, "MODE=dev", "COUNT=3", "OFF=false", "API_TOKEN=hunter2", `QUOTED=a"\}}`)
		check(t, command, p.Services[0].Lifecycle.Start.Script, want)
		checkRemarks(t, p.Diagnostics)
	}
}

func TestASecretThatATemplateCopiesIsMasked(t *testing.T) {
	p := mustLoad(t, compose, files{compose: `processes: {a: {command: x, description: '{{printf "%-9s|" "${API_TOKEN}"}}'}}`}, "API_TOKEN=hunter2")
	check(t, "description", p.Mask(p.Services[0].Description), "[redacted]  |")
}

func TestATemplateOfManyReferencesIsRefused(t *testing.T) {
	var command strings.Builder
	for i := range 300 {
		fmt.Fprintf(&command, `{{"${A%d}"}}`, i)
	}
	_, err := tryLoad(compose, files{compose: "processes: {a: {command: '" + command.String() + "'}}"})
	checkRefusal(t, err, "more than 256 ${...} references")
}
