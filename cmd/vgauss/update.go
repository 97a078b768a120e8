package main

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/vgauss/vgauss"
	"github.com/vgauss/vgauss/table"
)

func (a *app) updateCommand() *cobra.Command {
	var (
		view                 summaryView
		output, previousPath string
	)
	cmd := &cobra.Command{
		Use:   "update MODEL DATA [--previous DATA] -o MODEL",
		Short: "Add rows to a fit, at the same hyperparameters",
		Example: `  vgauss update model.vgauss new.csv -o model.vgauss
  vgauss update votes.vgauss new.csv --previous votes.csv -o more.vgauss`,
		Args: arguments(2, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := checkModelOutput(output, args[1], previousPath); err != nil {
				return err
			}
			model, err := vgauss.Load(args[0])
			if err != nil {
				return err
			}
			ctx, reading, start := cmd.Context(), a.forModels(true, model), time.Now()
			var previous *table.Table
			if previousPath != "" {
				if previous, err = a.readAll(ctx, previousPath, reading); err != nil {
					return err
				}
			}
			added, err := a.readAll(ctx, args[1], reading)
			if err != nil {
				return err
			}
			elapsed := time.Since(start)
			if model, err = model.Update(ctx, added, previous); err != nil {
				return err
			}
			return a.finish(model, output, view, elapsed)
		},
	}
	cmd.Flags().StringVarP(&output, "output", "o", "", "save the new model in `FILE`, which may be the old one")
	cmd.Flags().StringVar(&previousPath, "previous", "", "the file `DATA` of all rows that the model has seen so far")
	cobra.CheckErr(cmd.MarkFlagRequired("output"))
	view.addFlags(cmd)
	return cmd
}
