package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/vgauss/vgauss"
	"github.com/vgauss/vgauss/report"
	"github.com/vgauss/vgauss/table"
)

func (a *app) scoreCommand() *cobra.Command {
	var (
		level  float64
		asJSON bool
	)
	cmd := &cobra.Command{
		Use:     "score MODEL DATA",
		Short:   "Measure predictions against a file's targets",
		Example: "  vgauss score votes.vgauss test.csv --json",
		Args:    arguments(2, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			model, err := vgauss.Load(args[0])
			if err != nil {
				return err
			}
			ctx, scorer := cmd.Context(), model.NewScorer(level)
			err = a.stream(ctx, args[1], a.forModels(true, model), func(batch *table.Table) error { return scorer.Add(ctx, batch) })
			if err != nil {
				return err
			}
			score, err := scorer.Score()
			if err != nil {
				return inFile(args[1], err)
			}
			a.tell(score.Findings.Notes("left out"))
			if asJSON {
				return printJSON(score)
			}
			_, err = fmt.Print(report.Score(score))
			return err
		},
	}
	levelFlag(cmd, &level)
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}
