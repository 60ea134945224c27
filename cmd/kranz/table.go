package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	template "github.com/DataDog/datadog-agent/pkg/template/text"
	"github.com/spf13/cobra"

	"kranz/units/fault"
	"kranz/units/lists"
)

// withFormat gives a command the --format flag, for showRows.
func (a *app) withFormat(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().StringVar(&a.format, "format", "", "print each row through a Go `TEMPLATE`; a leading \"table \" aligns it")
	return cmd
}

// showRows prints a result: data as JSON, or else its rows, in columns or through the user's template.
// The fields of R are what a template sees. Empty is what a terminal is told when there are no rows.
func showRows[R any](a *app, data any, rows []R, empty string) error {
	switch {
	case a.format != "":
		return printTemplate(a.out, a.format, rows)
	case len(rows) == 0 && empty != "" && a.out.terminal != nil:
		return a.say(data, "%s", empty)
	}
	return a.show(data, func() { printRows(a.out, rows) })
}

func printTemplate[R any](out *stream, format string, rows []R) error {
	if format == "json" {
		return fault.New(fault.InvalidArguments, "--format takes a Go template, not json").WithHint("Use --json, or --format '{{json .}}' for a line a row.")
	}
	body, aligned := strings.CutPrefix(strings.ReplaceAll(format, `\t`, "\t"), "table ")
	lines, err := fillTemplate(body, rows)
	if err != nil {
		fields := lists.Map(reflect.VisibleFields(reflect.TypeFor[R]()), func(f reflect.StructField) string { return "." + f.Name })
		// Package template names itself, a position and our Go types, of which the user knows nothing.
		reason := regexp.MustCompile(`^template: format:[\d:]+ (executing "format" )?| in type \S+$`).ReplaceAllString(err.Error(), "")
		return fault.New(fault.InvalidArguments, "--format does not work: %s", reason).WithHint("The fields are %s.", strings.Join(fields, ", "))
	}
	if aligned {
		cells := lists.Map(lines, func(line string) []string { return strings.Split(plainLines(line), "\t") })
		printGrid(out, slices.Insert(cells, 0, templateHeaders(body)))
	} else {
		out.lines("%s", lines)
	}
	return nil
}

// fillTemplate returns what a template makes of each row.
func fillTemplate[R any](body string, rows []R) (lines []string, _ error) {
	if !strings.Contains(body, "{{") {
		return nil, errors.New("it has no {{.Field}}")
	}
	parsed, err := template.New("format").Funcs(template.FuncMap{
		"json": func(value any) (string, error) {
			text, err := json.Marshal(value)
			return string(text), err
		},
		"lower": func(value any) string { return strings.ToLower(fmt.Sprint(value)) },
		"upper": func(value any) string { return strings.ToUpper(fmt.Sprint(value)) },
		"split": func(value any, separator string) []string { return strings.Split(fmt.Sprint(value), separator) },
		"join":  strings.Join,
	}).Parse(body)
	if err != nil {
		return nil, err
	}
	for _, row := range rows {
		var line strings.Builder
		if err := parsed.Execute(&line, row); err != nil {
			return nil, err
		}
		lines = append(lines, line.String())
	}
	return lines, nil
}

// templateHeaders replaces each action of a template by the name of its field.
func templateHeaders(body string) []string {
	field := regexp.MustCompile(`\.[A-Z]\w*`)
	hump := regexp.MustCompile(`([a-z])([A-Z])`)
	return strings.Split(regexp.MustCompile(`\{\{.*?\}\}`).ReplaceAllStringFunc(body, func(action string) string {
		return strings.ToUpper(hump.ReplaceAllString(strings.TrimPrefix(field.FindString(action), "."), "$1 $2"))
	}), "\t")
}

// printRows prints the fields of R that have a `column` tag. A header that ends in "?" is left out when no row has a value.
func printRows[R any](out *stream, rows []R) {
	grid := make([][]string, len(rows)+1)
	for _, field := range reflect.VisibleFields(reflect.TypeFor[R]()) {
		header, optional := strings.CutSuffix(field.Tag.Get("column"), "?")
		cells := lists.Map(rows, func(row R) string { return cell(reflect.ValueOf(row).FieldByIndex(field.Index).Interface()) })
		if header == "" || optional && !slices.ContainsFunc(cells, func(c string) bool { return c != "-" }) {
			continue
		}
		grid[0] = append(grid[0], out.paint(bold, header))
		for i, text := range cells {
			if header == "STATE" || header == "STATUS" || header == "HEALTH" {
				text = out.state(text)
			}
			grid[i+1] = append(grid[i+1], text)
		}
	}
	printGrid(out, grid)
}

func cell(value any) string {
	if text := plain(fmt.Sprint(value)); text != "" {
		return text
	}
	return "-"
}

// printGrid aligns cells that are already safe for a terminal.
func printGrid(out *stream, grid [][]string) {
	var widths []int
	for _, row := range grid {
		for i, text := range row {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], width(text))
		}
	}
	for _, row := range grid {
		var line strings.Builder
		for i, text := range row {
			line.WriteString(pad(text, widths[i]+2))
		}
		out.line("%s", strings.TrimRight(line.String(), " "))
	}
}

// fact is one line of a description.
type fact struct {
	label string
	value any
}

// printFacts prints the facts that have a value.
func printFacts(out *stream, facts ...fact) {
	var grid [][]string
	for _, f := range facts {
		text := fmt.Sprint(f.value)
		switch value := f.value.(type) {
		case []string:
			text = strings.Join(value, ", ")
		case bool:
			text = map[bool]string{true: "yes"}[value]
		}
		label := out.paint(bold, f.label+":")
		for line := range strings.Lines(text) {
			grid, label = append(grid, []string{label, plain(line)}), ""
		}
	}
	printGrid(out, grid)
}
