package main

import (
	"fmt"
	"math"

	"github.com/spf13/cobra"

	"github.com/vgauss/vgauss"
	"github.com/vgauss/vgauss/report"
)

func (a *app) compareCommand() *cobra.Command {
	var (
		path   string
		asJSON bool
	)
	cmd := &cobra.Command{
		Use:     "compare MODEL MODEL… --data DATA",
		Short:   "Rank models of the same rows by leave-one-out density",
		Example: "  vgauss compare linear.vgauss gp.vgauss --data train.csv",
		Args:    arguments(2, math.MaxInt),
		RunE: func(cmd *cobra.Command, names []string) (err error) {
			models := make([]*vgauss.Model, len(names))
			for i, name := range names {
				if models[i], err = vgauss.Load(name); err != nil {
					return err
				}
			}
			training, err := a.readAll(cmd.Context(), path, a.forModels(true, models...))
			if err != nil {
				return err
			}
			comparison, err := vgauss.Compare(cmd.Context(), training, names, models)
			if err != nil {
				return inFile(path, err)
			}
			defer a.tell(comparison.Notes)
			if asJSON {
				return printJSON(comparison)
			}
			_, err = fmt.Print(report.Comparison(comparison))
			return err
		},
	}
	cmd.Flags().StringVar(&path, "data", "", "the file `DATA` that the models were fitted to")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	cobra.CheckErr(cmd.MarkFlagRequired("data"))
	return cmd
}
