package vgauss

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"github.com/vgauss/vgauss/internal/formula"
	"github.com/vgauss/vgauss/internal/hyper"
	"github.com/vgauss/vgauss/internal/parallel"
	"github.com/vgauss/vgauss/internal/remote"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/table"
)

// Fit fits a model to the rows of t, and checks it. A fit that reaches the iteration limit is no
// error: the best model is returned, and its summary says that it has not converged.
func Fit(ctx context.Context, t *table.Table, o Options) (*Model, error) {
	return fitData(ctx, &localData{table: t}, o)
}

// FitRemote is [Fit] for rows that other processes hold, as the Python package does on Dask. Send has every
// partition of the rows answer a request, and returns the replies in order. Such a fit gets no checks.
func FitRemote(ctx context.Context, send func(ctx context.Context, request []byte) (replies [][]byte, err error), o Options) (*Model, error) {
	partitions, err := remote.Open(ctx, send)
	if err != nil {
		return nil, err
	}
	return fitData(ctx, partitions, o)
}

func fitData(ctx context.Context, data data, o Options) (*Model, error) {
	start := time.Now()
	ctx = parallel.WithThreads(ctx, o.Threads)
	chosen, err := o.parse()
	if err != nil {
		return nil, err
	}
	draft, likelihood, err := examineWeighted(ctx, data, o.request(chosen.kind.kernel), chosen.likelihood, o.Strict)
	if err != nil {
		return nil, err
	}
	recipe, likelihood, err := settleLikelihood(likelihood, draft, &o)
	if err != nil {
		return nil, err
	}
	source, err := data.Rows(ctx, recipe, likelihood)
	if err != nil {
		return nil, err
	}
	posed := &problem{data, source, recipe, likelihood, chosen.method, o.control(recipe)}
	p, err := chosen.kind.fit(ctx, posed, &o)
	if err != nil {
		return nil, err
	}
	recipe, source = posed.recipe, posed.source // a GP may have warped them

	header := data.Header()
	m := newModel(record{
		Model: chosen.kind.name, Formula: cmp.Or(o.Formula, formula.Quote(recipe.Target.Name)+" ~ ."), Recipe: recipe, Conventions: header.Conventions,
		Rows: recipe.Target.Rows, Weight: recipe.Target.Weight, TargetMean: recipe.Target.Mean,
		DataNotes: slices.Concat(header.Notes, recipe.Notes()),
	}, p)
	fitted := time.Now()
	checksum, err := recipe.Checksum(ctx, source)
	if err != nil {
		return nil, err
	}
	m.record.Checksum = &checksum
	if m.record.Censored, err = m.censoredWeight(ctx, source); err != nil {
		return nil, err
	}
	if recipe.Weighting() == rows.Precisions {
		m.record.LogWeight = draft.LogWeight()
	}
	if local, ok := data.(*localData); ok {
		m.noteCounts(local.observed)
		if err := m.keepFailed(ctx, local.table, local.observed); err != nil {
			return nil, err
		}
		if err := m.diagnose(ctx, trainingOf(local.observed), o.Seed); err != nil {
			return nil, err
		}
	}
	m.seconds = &Seconds{Fit: fitted.Sub(start).Seconds(), Diagnose: time.Since(fitted).Seconds()}
	return m, nil
}

// examine surveys the data until the draft knows its levels and scales.
func examine(ctx context.Context, data data, request formula.Request, strict bool) (*formula.Draft, error) {
	draft, err := formula.NewDraft(request, data.Header())
	for err == nil && !draft.Complete() {
		var survey *formula.Survey
		if survey, err = data.Survey(ctx, draft); err == nil && strict {
			err = survey.Findings.Err()
		}
		if err == nil {
			err = draft.Absorb(survey)
		}
	}
	return draft, err
}

func (o *Options) control(recipe *formula.Recipe) hyper.Control {
	control := hyper.Control{Optimize: o.Hyperparameters == "optimize", MaxIterations: o.MaxIterations, Seed: o.Seed}
	if notify := o.Progress; notify != nil {
		control.Progress = func(p hyper.Progress) {
			notify(Progress{Stage: p.Stage, Iteration: p.Iteration, Bound: userDensity(p.Bound, recipe.Target.Weight, recipe)})
		}
	}
	return control
}

// userDensity takes the log density of scaled targets, of the given total weight, to the user's units.
func userDensity(scaled, weight float64, recipe *formula.Recipe) float64 {
	return scaled - weight*math.Log(recipe.TargetScale)
}
