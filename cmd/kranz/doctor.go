package main

import (
	"github.com/spf13/cobra"

	"kranz/units"
	"kranz/units/doctor"
	"kranz/units/fault"
	"kranz/units/lists"
	"kranz/units/words"
)

type findingRow struct {
	Check   string         `column:"CHECK"`
	Subject string         `column:"SUBJECT"`
	Status  doctor.Verdict `column:"STATUS"`
	Detail  string         `column:"DETAIL"`
}

func (a *app) doctorCommand() *cobra.Command {
	return a.withFormat(&cobra.Command{
		Use:     "doctor",
		Short:   "Check the project and this host",
		Long:    "Check the project's files, directories, programs and ports, and this host's systemd and journal. It changes nothing. Any failed check exits 3.",
		Example: "  kranz doctor",
		RunE: func(cmd *cobra.Command, _ []string) error {
			p, err := a.open(cmd.Context())
			if units.HasCode(err, fault.NoProject) {
				p = nil
			} else if err != nil {
				return err
			}
			d, err := a.client().Doctor(cmd.Context(), p)
			if err != nil {
				return err
			}
			if err := showRows(a, d, lists.Map(d.Findings, func(f doctor.Finding) findingRow { return findingRow(f) }), ""); err != nil {
				return err
			}
			if !a.json && a.format == "" {
				a.out.line("\n%s, %s.", words.Count(d.Problems, "problem"), words.Count(d.Warnings, "warning"))
			}
			if d.Problems > 0 {
				return exitStatus(fault.Config)
			}
			return nil
		},
	})
}
