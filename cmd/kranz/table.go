package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"text/template"
	"unicode"

	"github.com/spf13/cobra"

	"kranz/units/fault"
)

// table prints rows of type R, in columns or through the user's template.
// The fields of R are what a template sees. Those with a `column` tag are the
// columns; a header that ends in "?" is left out when no row has a value.
type table[R any] struct {
	format   string
	template *template.Template
	// empty is what a terminal is told when there are no rows.
	empty string
}

// newTable gives a command the --format flag.
func newTable[R any](a *app, cmd *cobra.Command, empty string) *table[R] {
	t := &table[R]{empty: empty}
	cmd.Flags().StringVar(&t.format, "format", "", "print each row through a Go `TEMPLATE`; a leading \"table \" aligns it")
	check := cmd.Args
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if err := t.parse(a); err != nil || check == nil {
			return err
		}
		return check(cmd, args)
	}
	return t
}

func (t *table[R]) parse(a *app) (err error) {
	if t.format == "" {
		return nil
	}
	if err := a.textOnly("--format"); err != nil {
		return err
	}
	if t.format == "json" {
		return fault.New(fault.InvalidArguments, "--format takes a Go template, not json").WithHint("Use --json, or --format '{{json .}}' for a line a row.")
	}
	if !strings.Contains(t.format, "{{") {
		return t.templateError(errors.New("it has no {{.Field}}"))
	}
	t.format = strings.ReplaceAll(t.format, `\t`, "\t")
	t.template, err = template.New("format").Funcs(template.FuncMap{
		"json": func(value any) (string, error) {
			text, err := json.Marshal(value)
			return string(text), err
		},
		"lower": func(value any) string { return strings.ToLower(fmt.Sprint(value)) },
		"upper": func(value any) string { return strings.ToUpper(fmt.Sprint(value)) },
		"split": func(value any, separator string) []string { return strings.Split(fmt.Sprint(value), separator) },
		"join":  strings.Join,
	}).Parse(strings.TrimPrefix(t.format, "table "))
	if err != nil {
		return t.templateError(err)
	}
	return nil
}

func (t *table[R]) templateError(err error) error {
	fields := each(reflect.VisibleFields(reflect.TypeFor[R]()), func(f reflect.StructField) string { return "." + f.Name })
	// Package template names itself, a position and our Go types, of which the user knows nothing.
	reason := regexp.MustCompile(`^template: format:[\d:]+ (executing "format" )?| in type \S+$`).ReplaceAllString(err.Error(), "")
	return fault.New(fault.InvalidArguments, "--format does not work: %s", reason).WithHint("The fields are %s.", strings.Join(fields, ", "))
}

// show prints a result: data as JSON, or else its rows.
func (t *table[R]) show(a *app, data any, rows []R) error {
	if a.json {
		return a.writeEnvelope(envelope{Data: data})
	}
	return t.print(a.out, rows)
}

func (t *table[R]) print(out *stream, rows []R) error {
	switch {
	case t.template != nil:
		return t.printTemplate(out, rows)
	case len(rows) == 0 && t.empty != "" && out.terminal != nil:
		out.line("%s", t.empty)
	default:
		printRows(out, rows)
	}
	return nil
}

func (t *table[R]) printTemplate(out *stream, rows []R) error {
	lines := make([]string, len(rows))
	for i, row := range rows {
		var line strings.Builder
		if err := t.template.Execute(&line, row); err != nil {
			return t.templateError(err)
		}
		lines[i] = plainLines(line.String())
	}
	if body, aligned := strings.CutPrefix(t.format, "table "); aligned {
		cells := each(lines, func(line string) []string { return strings.Split(line, "\t") })
		printGrid(out, slices.Insert(cells, 0, templateHeaders(body)))
		return nil
	}
	for _, line := range lines {
		out.line("%s", line)
	}
	return nil
}

// templateHeaders replaces each action of a template by the name of its field.
func templateHeaders(body string) []string {
	field := regexp.MustCompile(`\.[A-Z]\w*`)
	return strings.Split(regexp.MustCompile(`\{\{.*?\}\}`).ReplaceAllStringFunc(body, func(action string) string {
		var header strings.Builder
		previous := '.'
		for _, r := range strings.TrimPrefix(field.FindString(action), ".") {
			if unicode.IsUpper(r) && unicode.IsLower(previous) {
				header.WriteByte(' ')
			}
			header.WriteRune(unicode.ToUpper(r))
			previous = r
		}
		return header.String()
	}), "\t")
}

// printRows prints the columns of R under their headers.
func printRows[R any](out *stream, rows []R) {
	grid := make([][]string, len(rows)+1)
	for _, field := range reflect.VisibleFields(reflect.TypeFor[R]()) {
		header, optional := strings.CutSuffix(field.Tag.Get("column"), "?")
		cells := each(rows, func(row R) string { return cell(reflect.ValueOf(row).FieldByIndex(field.Index).Interface()) })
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
