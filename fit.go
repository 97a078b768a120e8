package vgauss

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/vgauss/vgauss/internal/fit"
	"github.com/vgauss/vgauss/internal/formula"
	"github.com/vgauss/vgauss/internal/parallel"
	"github.com/vgauss/vgauss/table"
)

// Fit fits a model to the rows of t, and checks it. A fit that reaches the iteration limit is no
// error: the best model is returned, and its summary says that it has not converged.
func Fit(ctx context.Context, t *table.Table, o Options) (*Model, error) {
	return FitData(ctx, &Local{Table: t}, o)
}

// FitData is [Fit] for rows that may be held elsewhere. Only [Local] rows get the checks.
func FitData(ctx context.Context, data Data, o Options) (*Model, error) {
	start := time.Now()
	ctx = parallel.WithThreads(ctx, o.Threads)
	chosen, err := o.parse()
	if err != nil {
		return nil, err
	}
	draft, err := examine(ctx, data, o.request(chosen.engine.kernel), o.Strict)
	if err != nil {
		return nil, err
	}
	recipe, likelihood, err := settleLikelihood(chosen.likelihood, draft, &o)
	if err != nil {
		return nil, err
	}
	source, err := data.Rows(ctx, recipe, likelihood)
	if err != nil {
		return nil, err
	}
	posterior, err := chosen.engine.fit(ctx, problem{source, recipe, likelihood, chosen.method, o.control(recipe)}, &o)
	if err != nil {
		return nil, err
	}

	header := data.Header()
	m := newModel(record{
		Model: chosen.engine.name, Recipe: recipe, Conventions: header.Conventions,
		Rows: recipe.Target.Rows, Weight: recipe.Target.Weight, TargetMean: recipe.Target.Mean,
		DataNotes: slices.Concat(header.Notes, recipe.Notes()),
	}, posterior)
	fitted := time.Now()
	if local, ok := data.(*Local); ok {
		m.noteCounts(local.observed)
		if err := m.diagnose(ctx, trainingOf(local.observed), o.Seed); err != nil {
			return nil, err
		}
	}
	m.seconds = &Seconds{Fit: fitted.Sub(start).Seconds(), Diagnose: time.Since(fitted).Seconds()}
	return m, nil
}

// examine surveys the data until the draft knows its levels and scales.
func examine(ctx context.Context, data Data, request formula.Request, strict bool) (*formula.Draft, error) {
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

func (o *Options) control(recipe *formula.Recipe) fit.Control {
	control := fit.Control{MaxIterations: o.MaxIterations, Seed: o.Seed}
	if notify := o.Progress; notify != nil {
		control.Progress = func(p fit.Progress) {
			p.Bound = userDensity(p.Bound, recipe.Target.Weight, recipe)
			notify(p)
		}
	}
	return control
}

// userDensity takes the log density of scaled targets, of the given total weight, to the user's units.
func userDensity(scaled, weight float64, recipe *formula.Recipe) float64 {
	return scaled - weight*math.Log(recipe.TargetScale)
}
