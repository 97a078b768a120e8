package main

import (
	"context"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/vgauss/vgauss"
	"github.com/vgauss/vgauss/covar"
	"github.com/vgauss/vgauss/internal/kernel"
	"github.com/vgauss/vgauss/internal/spec"
	"github.com/vgauss/vgauss/internal/term"
	"github.com/vgauss/vgauss/internal/vdmgp"
	"github.com/vgauss/vgauss/read"
	"github.com/vgauss/vgauss/site"
)

func (a *app) fitCommand() *cobra.Command {
	var (
		options    vgauss.Options
		view       summaryView
		output     string
		neighbours string
	)
	cmd := &cobra.Command{
		Use:   "fit DATA [--target COL | --formula F] [-o MODEL]",
		Short: "Fit a model and print its summary",
		Long: `Fit a model and print its summary.

Likelihoods, priors, covariance forms, methods and kernels take arguments, as in 'student_t(df=4, scale=0.1)'.
A hyperparameter that is given is fixed; one left out is learned.`,
		Example: `  vgauss fit votes.csv --target vote -o votes.vgauss
  vgauss fit firms.csv --formula 'invest ~ value + (1 | firm)' --likelihood student_t
  vgauss fit co2.csv --target co2 --model gp`,
		Args: arguments(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := checkModelOutput(output, args[0], neighbours); err != nil {
				return err
			}
			model, reading, err := a.fit(cmd.Context(), args[0], neighbours, options)
			if err != nil {
				return err
			}
			return a.finish(model, output, view, reading)
		},
	}
	cmd.Flags().SortFlags = false
	cmd.Flags().StringVarP(&output, "output", "o", "", "save the model in `FILE`")
	addModelFlags(cmd, &options)
	cmd.Flags().StringVar(&neighbours, "neighbours", "", "the `FILE` that lists neighbouring regions in two columns, for mrf(region)")
	view.addFlags(cmd)
	return cmd
}

func addModelFlags(cmd *cobra.Command, o *vgauss.Options) {
	flags := cmd.Flags()
	choice := func(into *string, name, help string, choices ...string) {
		flags.StringVar(into, name, "", strings.Join(choices, ", ")+help)
		complete(cmd, name, choices...)
	}
	flags.StringVar(&o.Target, "target", "", "the column `COL` to predict from all the others")
	flags.StringVar(&o.Formula, "formula", "", "the model in R's notation, such as 'y ~ x + log(z) + (1 | g)'")
	choice(&o.Model, "model", " (default linear)", vgauss.Models()...)
	choice(&o.Likelihood, "likelihood", " (default from the target)", site.Names()...)
	choice(&o.Prior, "prior", " (default from the size of the data)", term.PriorNames()...)
	flags.StringArrayVar(&o.PriorOn, "prior-on", nil, "one coefficient's `PRIOR` in the data's units, as in 'treat=normal(mean=0, scale=1)'; may be repeated")
	choice(&o.Covariance, "covariance", " (default auto)", covar.Names()...)
	choice(&o.Method, "method", " (default gkl)", "gkl", "laplace", "vb", "ep")
	choice(&o.Correct, "correct", " (default auto)", "auto", "never", "always")
	choice(&o.Hyperparameters, "hyperparameters", " (default integrate)", "integrate", "optimize")
	choice(&o.Intervals, "intervals", " (default auto: the sandwich where the model's are too narrow)", "auto", "model", "robust")
	choice(&o.Kernel, "kernel", ", and their sums and products (default: by evidence)", kernel.Names()...)
	choice(&o.Transform, "transform", ", for a GP's skewed target and inputs (default auto)", "auto", "none")
	flags.IntVar(&o.Inducing, "inducing", 0, "make a GP sparse, with `M` inducing points (default from the size of the data)")
	flags.IntVar(&o.Nearest, "nearest", 0, "fit a GP by conditioning each row on its `M` nearest neighbours (default by evidence)")
	flags.IntVar(&o.Dimensions, "dimensions", 0, "the most directions `K` that vdmgp or spgp-dr may use")
	choice(&o.Projection, "projection", " (default full)", vdmgp.Projections()...)
	choice(&o.ProjectionPrior, "projection-prior", " (default row_column)", vdmgp.ProjectionPriors()...)
	flags.StringVar(&o.Weights, "weights", "", "the column `COL` of weights")
	choice(&o.WeightKind, "weight-kind", " (default frequency, if the weights look like repeats)", "frequency", "precision", "sampling")
	flags.StringVar(&o.SE, "se", "", "the column `COL` of each row's known standard error")
	flags.StringVar(&o.Offset, "offset", "", "the column `COL` that is added to the latent function")
	flags.StringVar(&o.Exposure, "exposure", "", "the column `COL` that a count is proportional to")
	flags.StringVar(&o.Trials, "trials", "", "the column `COL` of trials, of which the target counts the successes")
	flags.StringSliceVar(&o.Ignore, "ignore", nil, "the columns to leave out, as a `LIST` with commas")
	flags.StringVar(&o.Positive, "positive", "", "the positive `LEVEL` of two classes")
	flags.StringSliceVar(&o.Levels, "levels", nil, "the classes in order, as a `LIST` with commas")
	choice(&o.Missing, "missing", " (default drop)", "drop", "impute", "error")
	flags.BoolVar(&o.NoIntercept, "no-intercept", false, "fit no intercept")
	flags.BoolVar(&o.NoStandardize, "no-standardize", false, "let priors and kernels act on the raw values")
	flags.Uint64Var(&o.Seed, "seed", 0, "the seed `N` of the starts and checks that draw at random")
	flags.IntVar(&o.MaxIterations, "max-iterations", 0, "stop after `N` iterations, converged or not")
}

func checkModelOutput(path string, inputs ...string) error {
	if path == "-" {
		return spec.Errorf("-o needs a file name: standard output is for the summary")
	}
	return checkOutput(path, inputs...)
}

// fit returns the model, and how long the reading took.
func (a *app) fit(ctx context.Context, path, neighbours string, options vgauss.Options) (*vgauss.Model, time.Duration, error) {
	if err := options.Validate(); err != nil {
		return nil, 0, err
	}
	reading := a.options
	reading.Ignore = options.Ignore
	reading.Use, reading.Kinds = options.Reading()
	start := time.Now()
	data, err := read.File(ctx, path, reading)
	if err != nil {
		return nil, 0, inFile(path, err)
	}
	if neighbours != "" {
		if options.Neighbours, err = readNeighbours(ctx, neighbours, data); err != nil {
			return nil, 0, err
		}
	}
	elapsed := time.Since(start)

	update, stop := a.progress()
	defer stop()
	options.Progress = update
	model, err := vgauss.Fit(ctx, data, options)
	return model, elapsed, inFile(path, err)
}

// finish saves a new model, if there is a path, and prints its summary.
func (a *app) finish(model *vgauss.Model, path string, view summaryView, reading time.Duration) error {
	if path != "" {
		if err := model.Save(path); err != nil {
			return err
		}
	}
	summary, err := view.of(model)
	if err != nil {
		return err
	}
	if summary.Seconds != nil {
		summary.Seconds.Read = reading.Seconds()
	}
	if err := a.show(summary, view); err != nil || summary.Converged {
		return err
	}
	return errNotConverged
}
