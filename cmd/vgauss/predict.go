package main

import (
	"context"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/vgauss/vgauss"
	"github.com/vgauss/vgauss/internal/formula"
	"github.com/vgauss/vgauss/report"
	"github.com/vgauss/vgauss/table"
)

// rowMapper gives columns with a line for each row of a batch.
type rowMapper func(ctx context.Context, model *vgauss.Model, batch *table.Table) ([]table.Column, formula.Findings, error)

func (a *app) predictCommand() *cobra.Command {
	var (
		level  float64
		groups string
		times  []float64
	)
	cmd := a.mapRows(&cobra.Command{
		Use:     "predict MODEL DATA [-o FILE]",
		Short:   "Predict each row of a file, as CSV",
		Example: "  vgauss predict votes.vgauss new.csv --level 0.9 --keep id",
	}, func(ctx context.Context, model *vgauss.Model, batch *table.Table) ([]table.Column, formula.Findings, error) {
		predictions, err := model.PredictGroups(ctx, batch, level, vgauss.Groups(groups))
		if err != nil {
			return nil, nil, err
		}
		var curves []table.Column
		if times != nil {
			curves, err = model.PredictSurvival(ctx, batch, times, level, vgauss.Groups(groups))
		}
		return append(predictions.Columns(), curves...), predictions.Findings, err
	})
	levelFlag(cmd, &level)
	cmd.Flags().StringVar(&groups, "groups", "known", "whose group effects to include: known (the row's own), new or none")
	cmd.Flags().Float64SliceVar(&times, "times", nil, "add the probability of surviving past each of this `LIST` of times")
	cmd.Flags().Lookup("times").DefValue = ""
	complete(cmd, "groups", "known", "new", "none")
	return cmd
}

// mapRows completes a command that streams a file through a model and writes CSV.
func (a *app) mapRows(cmd *cobra.Command, mapper rowMapper) *cobra.Command {
	var (
		output string
		keep   []string
	)
	cmd.Flags().StringVarP(&output, "output", "o", "", "write to `FILE`, not to standard output")
	cmd.Flags().StringSliceVar(&keep, "keep", nil, "copy this `LIST` of columns, with commas, to the end of each line")
	cmd.Args = arguments(2, 2)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := checkOutput(output, args...); err != nil {
			return err
		}
		model, err := vgauss.Load(args[0])
		if err != nil {
			return err
		}
		ctx, reading := cmd.Context(), a.forModels(false, model)
		reading.Keep = keep
		var findings formula.Findings
		defer func() { a.tell(findings.Notes("left empty")) }()
		return writeTo(output, func(w io.Writer) error {
			csv := report.NewCSV(w)
			return a.stream(ctx, args[1], reading, func(batch *table.Table) error {
				columns, found, err := mapper(ctx, model, batch)
				if err != nil {
					return err
				}
				findings.Merge(found)
				return csv.Write(ctx, slices.Concat(columns, batch.Kept))
			})
		})
	}
	return cmd
}
