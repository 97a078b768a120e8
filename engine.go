package vgauss

import (
	"context"

	"github.com/vgauss/vgauss/infer"
	"github.com/vgauss/vgauss/internal/fit"
	"github.com/vgauss/vgauss/internal/formula"
	"github.com/vgauss/vgauss/internal/gp"
	"github.com/vgauss/vgauss/internal/linear"
	"github.com/vgauss/vgauss/internal/modelfile"
	"github.com/vgauss/vgauss/internal/spec"
	"github.com/vgauss/vgauss/internal/vdmgp"
	"github.com/vgauss/vgauss/rows"
	"github.com/vgauss/vgauss/site"
)

// posterior is what every kind of model gives, in scaled units.
type posterior interface {
	Report() fit.Report
	// Site is the likelihood at the reported hyperparameters.
	Site() site.Site
	Components() []fit.Component
	// Cavities fills the leave-one-out marginals, offset included, of a block of training rows.
	Cavities(ctx context.Context, b *rows.Block, mean, variance []float64) error
	Store(*modelfile.Bundle)
}

// problem is what every kind of model is given, in scaled units.
type problem struct {
	source     rows.Source
	recipe     *formula.Recipe
	likelihood site.Site
	method     infer.Method
	control    fit.Control
}

// engine is one kind of model.
type engine struct {
	name    string
	flags   []string // those that only some kinds take
	kernel  bool     // its rows are the inputs of a kernel, not a design matrix
	fit     func(context.Context, problem, *Options) (posterior, error)
	restore func(*modelfile.Bundle, *formula.Recipe) (posterior, error)
}

var engines = []engine{
	{"linear", []string{"method", "prior", "covariance", "no-intercept"}, false, fitLinear, restoreLinear},
	{"gp", []string{"method", "kernel", "inducing"}, true, fitGP, restoreGP},
	{"vdmgp", []string{"inducing", "dimensions", "projection", "projection-prior"}, true, fitVDMGP, restoreVDMGP},
	{"spgp-dr", []string{"inducing", "dimensions", "projection"}, true, fitVDMGP, restoreVDMGP},
}

// Models lists the values of [Options.Model].
func Models() []string {
	names := make([]string, len(engines))
	for i, e := range engines {
		names[i] = e.name
	}
	return names
}

func findEngine(name string) (*engine, error) {
	for i := range engines {
		if engines[i].name == name {
			return &engines[i], nil
		}
	}
	return nil, spec.Unknown("model", name, Models())
}

func fitLinear(ctx context.Context, p problem, o *Options) (posterior, error) {
	return linear.Fit(ctx, p.source, linear.Options{
		Site: p.likelihood, Method: p.method, Layout: p.recipe.Layout(), Control: p.control,
		Prior: o.Prior, PriorSite: o.Custom.Prior, Covariance: o.Covariance, Form: o.Custom.Covariance,
	})
}

func restoreLinear(b *modelfile.Bundle, recipe *formula.Recipe) (posterior, error) {
	return linear.Restore(b, recipe.Layout())
}

func fitGP(ctx context.Context, p problem, o *Options) (posterior, error) {
	return gp.Fit(ctx, p.source, gp.Options{
		Site: p.likelihood, Method: p.method, Units: p.recipe.Units(), Control: p.control,
		Kernel: o.Kernel, Custom: o.Custom.Kernels, Inducing: o.Inducing,
	})
}

func restoreGP(b *modelfile.Bundle, recipe *formula.Recipe) (posterior, error) {
	return gp.Restore(b, recipe.Units(), recipe.Columns())
}

func fitVDMGP(ctx context.Context, p problem, o *Options) (posterior, error) {
	return vdmgp.Fit(ctx, p.source, vdmgp.Options{
		Site: p.likelihood, Units: p.recipe.Units(), Control: p.control, PointEstimate: o.Model == "spgp-dr",
		Dimensions: o.Dimensions, Inducing: o.Inducing, Projection: o.Projection, ProjectionPrior: o.ProjectionPrior,
	})
}

func restoreVDMGP(b *modelfile.Bundle, recipe *formula.Recipe) (posterior, error) {
	return vdmgp.Restore(b, recipe.Columns())
}
