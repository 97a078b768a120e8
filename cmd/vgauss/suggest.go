package main

import (
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/vgauss/vgauss"
	"github.com/vgauss/vgauss/read"
	"github.com/vgauss/vgauss/report"
	"github.com/vgauss/vgauss/table"
)

func (a *app) suggestCommand() *cobra.Command {
	var (
		n    int
		goal string
	)
	cmd := &cobra.Command{
		Use:   "suggest MODEL CANDIDATES [-n 5]",
		Short: "Choose the rows to measure next, as CSV",
		Example: `  vgauss suggest model.vgauss unlabelled.csv -n 10
  vgauss suggest model.vgauss recipes.csv --goal maximize`,
		Args: arguments(2, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			model, err := vgauss.Load(args[0])
			if err != nil {
				return err
			}
			path, release, err := rereadable(args[1])
			if err != nil {
				return err
			}
			defer release()
			ctx, reading := cmd.Context(), a.forModels(false, model)
			reading.KeepAll = true
			chosen, err := model.SuggestFrom(ctx, read.FileBatches(ctx, path, reading), n, vgauss.Goal(goal))
			if err != nil {
				return inFile(args[1], err)
			}
			a.tell(chosen.Findings.Notes("passed over"))
			rows := make([]float64, n)
			for i, row := range chosen.Rows {
				rows[i] = float64(row)
			}
			columns := []table.Column{table.Numbers("row", rows), table.Numbers("gain", chosen.Gains)}
			return report.NewCSV(os.Stdout).Write(ctx, append(columns, chosen.Table.Kept...))
		},
	}
	cmd.Flags().IntVarP(&n, "count", "n", 5, "choose `N` rows")
	cmd.Flags().StringVar(&goal, "goal", "learn", "learn (gains in nats), or maximize or minimize (expected improvement)")
	complete(cmd, "goal", string(vgauss.Learn), string(vgauss.Maximize), string(vgauss.Minimize))
	return cmd
}

// rereadable returns a path that can be read more than once: a pipe is copied to a temporary file.
func rereadable(path string) (_ string, release func(), err error) {
	source := os.Stdin
	if path != "-" {
		if info, err := os.Stat(path); err != nil || info.Mode()&os.ModeNamedPipe == 0 {
			return path, func() {}, nil
		}
		if source, err = os.Open(path); err != nil {
			return "", nil, err
		}
		defer source.Close()
	}
	spool, err := os.CreateTemp("", "vgauss-")
	if err != nil {
		return "", nil, err
	}
	defer spool.Close()
	release = func() { os.Remove(spool.Name()) }
	if _, err := io.Copy(spool, source); err != nil {
		release()
		return "", nil, err
	}
	return spool.Name(), release, nil
}
