package main

import (
	"context"
	"io"

	"github.com/spf13/cobra"

	"github.com/vgauss/vgauss"
	"github.com/vgauss/vgauss/report"
	"github.com/vgauss/vgauss/table"
)

func (a *app) sampleCommand() *cobra.Command {
	var (
		sampling vgauss.Sampling
		output   string
	)
	cmd := &cobra.Command{
		Use:   "sample MODEL [DATA] [-n 1000]",
		Short: "Draw coefficients, or joint predictions for a file's rows, as CSV with a line for each draw",
		Example: `  vgauss sample votes.vgauss -n 4000
  vgauss sample co2.vgauss future.csv --seed 7 --latent`,
		Args: arguments(1, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := checkOutput(output, args...); err != nil {
				return err
			}
			draws, err := a.sample(cmd.Context(), args, sampling)
			if err != nil {
				return err
			}
			return writeTo(output, func(w io.Writer) error { return report.NewCSV(w).Write(cmd.Context(), draws.Columns) })
		},
	}
	cmd.Flags().IntVarP(&sampling.Draws, "count", "n", 1000, "make `N` draws")
	cmd.Flags().Uint64Var(&sampling.Seed, "seed", 0, "the seed `N` of the draws")
	cmd.Flags().BoolVar(&sampling.Latent, "latent", false, "draw the latent function, not new observations")
	cmd.Flags().StringVarP(&output, "output", "o", "", "write to `FILE`, not to standard output")
	return cmd
}

func (a *app) sample(ctx context.Context, args []string, sampling vgauss.Sampling) (*table.Table, error) {
	model, err := vgauss.Load(args[0])
	if err != nil {
		return nil, err
	}
	if len(args) == 1 {
		return model.SampleCoefficients(ctx, sampling)
	}
	reading := a.forModels(false, model)
	for _, name := range model.TrialColumns() {
		reading.Kinds[name] = table.Number
	}
	data, err := a.readAll(ctx, args[1], reading)
	if err != nil {
		return nil, err
	}
	draws, findings, err := model.Sample(ctx, data, sampling)
	a.tell(findings.Notes("left empty"))
	return draws, inFile(args[1], err)
}
