package vgauss

import (
	"context"

	"github.com/vgauss/vgauss/internal/covar"

	"github.com/vgauss/vgauss/internal/formula"
	"github.com/vgauss/vgauss/internal/hyper"
	"github.com/vgauss/vgauss/internal/model"
	"github.com/vgauss/vgauss/internal/posterior"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/solve"
	"github.com/vgauss/vgauss/internal/spec"
	"github.com/vgauss/vgauss/internal/term/process"
	"github.com/vgauss/vgauss/internal/vdmgp"
	"github.com/vgauss/vgauss/site"
)

// problem is what every kind of model is given, in scaled units.
type problem struct {
	data       data
	source     rows.Source
	recipe     *formula.Recipe
	likelihood site.Site
	method     solve.Method
	control    hyper.Control
}

// kind is one kind of model.
type kind struct {
	name    string
	flags   []string // those that only some kinds take
	kernel  bool     // its rows are the inputs of a kernel, not a design matrix
	fit     func(context.Context, *problem, *Options) (*posterior.Posterior, error)
	restore func(*formula.Recipe) posterior.Restorer
}

var kinds = []kind{
	{"linear", []string{"method", "prior", "prior-on", "covariance", "correct", "intervals robust", "no-intercept"}, false, fitLinear, restoreLinear},
	{"gp", []string{"method", "correct", "kernel", "inducing", "nearest"}, true, fitGP, restoreGP},
	{"vdmgp", []string{"inducing", "dimensions", "projection", "projection-prior"}, true, fitVDMGP, restoreVDMGP},
	{"spgp-dr", []string{"inducing", "dimensions", "projection"}, true, fitVDMGP, restoreVDMGP},
}

// Models lists the values of [Options.Model].
func Models() []string {
	names := make([]string, len(kinds))
	for i, e := range kinds {
		names[i] = e.name
	}
	return names
}

func findKind(name string) (*kind, error) {
	for i := range kinds {
		if kinds[i].name == name {
			return &kinds[i], nil
		}
	}
	return nil, spec.Unknown("model", name, Models())
}

func fitLinear(ctx context.Context, p *problem, o *Options) (*posterior.Posterior, error) {
	form, err := covar.Import(o.Custom.Covariance)
	if err != nil {
		return nil, err
	}
	return model.Fit(ctx, p.source, model.Options{
		Site: p.likelihood, Method: p.method, Layout: p.recipe.Layout(), Control: p.control,
		Prior: o.Prior, PriorSite: o.Custom.Prior, Covariance: o.Covariance, Form: form, Correct: o.policy(),
		Intervals: o.Intervals, PriorOn: o.PriorOn,
	})
}

func restoreLinear(recipe *formula.Recipe) posterior.Restorer {
	return model.Restorer(recipe.Layout())
}

func fitGP(ctx context.Context, p *problem, o *Options) (*posterior.Posterior, error) {
	warper := p.warper(ctx, o)
	return process.Fit(ctx, p.source, process.Options{
		Site: p.likelihood, Method: p.method, Units: p.recipe.Units(), Control: p.control, Correct: o.policy(),
		Kernel: o.Kernel, Custom: o.Custom.Kernels, Inducing: o.Inducing, Nearest: o.Nearest, Warp: warper, ConstantNoise: formula.ConstantScale(o.Formula),
	})
}

func restoreGP(recipe *formula.Recipe) posterior.Restorer {
	return process.Restorer(recipe.Units(), recipe.Columns())
}

func fitVDMGP(ctx context.Context, p *problem, o *Options) (*posterior.Posterior, error) {
	warper := p.warper(ctx, o)
	return vdmgp.Fit(ctx, p.source, vdmgp.Options{
		Site: p.likelihood, Units: p.recipe.Units(), Control: p.control, PointEstimate: o.Model == "spgp-dr", Warp: warper,
		Dimensions: o.Dimensions, Inducing: o.Inducing, Projection: o.Projection, ProjectionPrior: o.ProjectionPrior,
	})
}

func restoreVDMGP(recipe *formula.Recipe) posterior.Restorer { return vdmgp.Restorer(recipe.Columns()) }
