package main

import (
	"context"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/vgauss/vgauss"
	"github.com/vgauss/vgauss/internal/spec"
	"github.com/vgauss/vgauss/read"
	"github.com/vgauss/vgauss/report"
	"github.com/vgauss/vgauss/table"
)

// suggestFlags holds the flags of the suggest command.
type suggestFlags struct {
	n                   int
	goal, space, target string
	seed                uint64
}

func (a *app) suggestCommand() *cobra.Command {
	var f suggestFlags
	cmd := &cobra.Command{
		Use:   "suggest MODEL (CANDIDATES | --space S) [-n 5]",
		Short: "Choose the rows to measure next, as CSV",
		Long: "Choose the rows to measure next, among candidates or in a space, as CSV.\n" +
			"With --target, a file of the trials so far takes the place of MODEL.",
		Example: `  vgauss suggest model.vgauss unlabelled.csv -n 10
  vgauss suggest model.vgauss --space 'a=real(-1, 1); c=choice(x, y)' --goal maximize
  vgauss suggest trials.csv --target loss --space 'rate=log(1e-5, 1); depth=int(1, 8)' --goal minimize`,
		Args: arguments(1, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			choose := a.suggestAmong
			switch {
			case (f.space == "") != (len(args) == 2):
				return spec.Errorf("give either a file of candidates or --space")
			case f.target != "" && f.space == "":
				return spec.Errorf("--target needs --space")
			case f.target != "":
				choose = a.suggestTrials
			case f.space != "":
				choose = suggestInSpace
			}
			chosen, err := choose(cmd.Context(), args, f)
			if err != nil {
				return err
			}
			columns := append([]table.Column{table.Numbers("gain", chosen.Gains)}, chosen.Table.Columns...)
			if f.space == "" {
				rows := make([]float64, f.n)
				for i, row := range chosen.Rows {
					rows[i] = float64(row)
				}
				columns = append([]table.Column{table.Numbers("row", rows), columns[0]}, chosen.Table.Kept...)
			}
			return report.NewCSV(os.Stdout).Write(cmd.Context(), columns)
		},
	}
	flags := cmd.Flags()
	flags.IntVarP(&f.n, "count", "n", 5, "choose `N` rows")
	flags.StringVar(&f.goal, "goal", "learn", "learn (gains in nats), or maximize or minimize (expected improvement)")
	flags.StringVar(&f.space, "space", "", "search this `SPACE` of real, log, int, logint and choice dimensions")
	flags.StringVar(&f.target, "target", "", "the `COL` that holds each trial's value; empty for one that failed")
	flags.Uint64Var(&f.seed, "seed", 0, "seed the search among trials with `N`")
	complete(cmd, "goal", string(vgauss.Learn), string(vgauss.Maximize), string(vgauss.Minimize))
	return cmd
}

func (a *app) suggestAmong(ctx context.Context, args []string, f suggestFlags) (*vgauss.Suggestions, error) {
	model, err := vgauss.Load(args[0])
	if err != nil {
		return nil, err
	}
	path, release, err := rereadable(args[1])
	if err != nil {
		return nil, err
	}
	defer release()
	reading := a.forModels(false, model)
	reading.KeepAll = true
	chosen, err := model.SuggestFrom(ctx, read.FileBatches(ctx, path, reading), f.n, vgauss.Goal(f.goal))
	if err != nil {
		return nil, inFile(args[1], err)
	}
	a.tell(chosen.Findings.Notes("passed over"))
	return chosen, nil
}

func suggestInSpace(ctx context.Context, args []string, f suggestFlags) (*vgauss.Suggestions, error) {
	model, err := vgauss.Load(args[0])
	if err != nil {
		return nil, err
	}
	return model.SuggestIn(ctx, f.space, f.n, vgauss.Goal(f.goal))
}

func (a *app) suggestTrials(ctx context.Context, args []string, f suggestFlags) (*vgauss.Suggestions, error) {
	optimizer, err := vgauss.NewOptimizer(f.space, vgauss.Goal(f.goal), f.seed)
	if err != nil {
		return nil, err
	}
	reading := a.options
	reading.Use, reading.Kinds = []string{}, map[string]table.Kind{f.target: table.Number}
	for _, in := range optimizer.Inputs() {
		reading.Kinds[in.Name] = in.Kind
	}
	trials, err := a.readAll(ctx, args[0], reading)
	if err != nil {
		return nil, err
	}
	if err := optimizer.TellTable(trials, f.target); err != nil {
		return nil, inFile(args[0], err)
	}
	return optimizer.AskTable(ctx, f.n)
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
