// Package term holds the terms of a latent Gaussian model. A term is a block of coefficients that adds to the
// predictor, with a prior that may have hyperparameters. Its columns come from a [formula.Layout]. All is in the
// solver's units, but for what is reported.
package term

import (
	"cmp"
	"context"
	"math"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/formula"
	"github.com/vgauss/vgauss/internal/hyper"
	"github.com/vgauss/vgauss/internal/posterior"
	"github.com/vgauss/vgauss/internal/solve"
	"github.com/vgauss/vgauss/internal/term/smooth"
	"github.com/vgauss/vgauss/site"
)

// Term is a block of coefficients with its prior.
type Term interface {
	// AddPrior gives its coefficients their prior in a problem that has its rows.
	AddPrior(ctx context.Context, p *solve.Problem) error
	// Describe adds its hyperparameters, and any notes, to the report of a fit.
	Describe(r *posterior.Report, fit Fit)
}

// Gaussian is a term with the prior N(0, Q(θ)⁻¹). The fit holds the θ of such terms in their order.
type Gaussian interface {
	Term
	solve.Structure
}

// Grouped is a Gaussian term whose rows may be in a level that the fit never saw.
type Grouped interface {
	Gaussian
	// NewLevel returns a square root R, with R·Rᵀ the covariance of such a level's coefficients.
	NewLevel(theta []float64) dense.Matrix
}

// Process is a Gaussian term whose rows may lie beyond the reach of its columns, as a forecast does.
type Process interface {
	Gaussian
	Columns() *formula.Smooth
	Given(theta []float64) smooth.Conditional
}

// kinds makes the terms of each kind that a model has, in the order in which they are reported. A term that a
// formula calls by name needs no entry here: it is one of package smooth's.
var kinds = []func(Model) []Term{
	fixedTerms,
	smoothTerms,
	groupTerms,
}

// Model is what terms are made from.
type Model struct {
	*formula.Layout
	Likelihood site.Site

	// Prior is that of the ordinary coefficients, as its flag spells it. Left empty it suits the numbers of rows and
	// coefficients. PriorSite, if set, takes its place.
	Prior     string
	PriorSite site.Site
	// Joint is what [Model.DefaultJoint] made of the training rows.
	Joint  *Joint
	Others FurtherPriors // likewise, of [Model.DefaultFurther]
}

// Terms returns all that the model has.
func (m Model) Terms() (terms []Term) {
	for _, kind := range kinds {
		terms = append(terms, kind(m)...)
	}
	return terms
}

// Fit is the posterior at the mode of the hyperparameters.
type Fit struct {
	*solve.Posterior
	Variance []float64 // of each coefficient
	Theta    []float64 // the term's own, if it is Gaussian
}

// Unit is a large change in the linear predictor.
func (m Model) Unit() float64 {
	if !m.Likelihood.Traits().Scaled || m.Standardized {
		return 1
	}
	return cmp.Or(m.Target.Deviation, math.Abs(m.Target.Mean), 1)
}

// negligible is the share of a unit at which a scale may as well be zero.
const negligible = 1e-3

// ceiling bounds a learned scale. Separated classes would otherwise drive it up without end.
func (m Model) ceiling() float64 {
	if m.Likelihood.Traits().Scaled {
		return 1e6 * m.Unit()
	}
	return 10
}

// deviation returns the parameter that is the logarithm of a standard deviation of so many coefficients.
func (m Model) deviation(coefficients int) hyper.Parameter {
	floor := negligible * m.Unit()
	if m.Likelihood.Traits().Scaled {
		floor *= negligible // the noise too may be far smaller than the target
	}
	return hyper.Parameter{
		Value: math.Log(m.Unit() / 2), Lower: math.Log(floor), Upper: math.Log(m.ceiling()),
		Prior: hyper.WeakScale(m.Unit()), Information: 1 + 0.5*float64(coefficients),
	}
}

// describe adds the readouts of a Gaussian term to a report.
func describe(r *posterior.Report, t Gaussian, theta []float64) {
	for _, readout := range t.Readouts(0) {
		r.Hyperparameters = append(r.Hyperparameters, posterior.Hyperparameter{Name: readout.Name, Value: readout.Value(theta), Learned: true})
	}
}
