// Package infer fits a Gaussian q(w) = N(m, S) to a Gaussian factor times one-dimensional sites on linear projections,
//
//	p(w) ∝ N(w | μ, Σ) ∏ₙ φₙ(hₙᵀw),
//
// by maximising the lower bound B = H[q] + E log N(w | μ, Σ) + Σₙ E log φₙ on the log evidence, or by one of three
// other methods. A parameter that a site marks as learned maximises the bound, with no prior.
package infer

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/vgauss/vgauss/covar"
	"github.com/vgauss/vgauss/internal/solve"
	"github.com/vgauss/vgauss/rows"
	"github.com/vgauss/vgauss/site"
)

// Problem is a product of sites on linear projections of the coefficients.
type Problem struct {
	// Source and Site are the observations and their likelihood. Both may be nil if there are Terms. Under a softmax
	// every class has its own coefficients, each with its column's prior.
	Source rows.Source
	Site   site.Site

	Terms  []Term
	Priors []Prior // a coefficient that none covers has a flat prior
	Factor *Factor // nil for none
}

// Term is one site on each of a further set of rows: either those of Source, or those of Operator with the targets Y.
// A nil Y means zeros, as for a filter.
type Term struct {
	Site     site.Site
	Source   rows.Source
	Operator rows.Operator
	Y        []float64
}

// Prior is one site on each of a set of coefficients.
type Prior struct {
	// Coefficients lists them. Nil stands for all that no other prior lists.
	Coefficients []int
	// Site is the density, or nil for a flat one. A scale that it marks as learned starts at its present value.
	Site site.Site
	// Floor and Ceiling bound a learned scale. Zero means a thousandth of the starting value, and 10 times it, or no
	// practical limit if the likelihood has a scale of its own.
	Floor, Ceiling float64
	// Separate gives each coefficient a scale of its own: automatic relevance determination.
	Separate bool
	// Charge times the logarithm of each learned scale is taken from the bound while it is learned.
	Charge float64
	// Scales holds the separate scales, in rising order of coefficient. Nil starts them at the site's.
	Scales []float64
}

// Factor is a Gaussian density over all coefficients.
type Factor struct {
	Mean       []float64 // nil means zeros
	Covariance mat.Symmetric
}

// Options control a fit. The zero value is G-KL with a full covariance.
type Options struct {
	Form   covar.Form
	Method Method
	// Start is an earlier posterior to start from. Learned parameters then start at the values in the problem, not at
	// ones taken from the data: see [Posterior.Refit].
	Start *Posterior
	// Tolerance is the gain, in nats, that may be left. Zero means 1e-4 or less.
	Tolerance float64
	// IndependentClasses gives each class of a softmax a full covariance of its own, and no link to the others.
	IndependentClasses bool
	Control
}

// Control holds the settings that every fit takes.
type Control struct {
	MaxIterations int // 0 leaves the limit to the solver
	Seed          uint64
	Progress      func(Progress) // called after each iteration; may be nil
}

// Progress is the state of a running fit.
type Progress struct {
	Stage     string // what is being fitted, if not yet the whole model to all rows
	Iteration int
	Bound     float64
}

// Method is a way to approximate the posterior. The zero value is G-KL.
type Method struct {
	site.Rule
	// Lanczos, if above zero, makes the local bound take its variances from so many Lanczos vectors. The result is then
	// no bound.
	Lanczos int
}

// ParseMethod reads "gkl", "laplace", "vb(k)" or "ep(power)". The empty text is "gkl".
func ParseMethod(text string) (Method, error) {
	m, err := solve.ParseMethod(text)
	return Method(m), err
}

// String spells the method as ParseMethod reads it.
func (m Method) String() string { return solve.Method(m).String() }

// IsBound reports whether the method's evidence is a lower bound.
func (m Method) IsBound() bool { return solve.Method(m).IsBound() }

// Posterior is a fitted Gaussian, with the sites at their fitted parameters. Under a softmax, class k has the
// coefficients [k·d, (k+1)·d).
type Posterior struct {
	Mean       []float64
	Covariance covar.Covariance
	// Exact says that the covariance is the inverse of the precision, not a constrained stand-in.
	Exact bool

	Site   site.Site
	Terms  []site.Site
	Priors []Prior

	Method Method
	Report Report
}

// Report is what a finished fit says of itself.
type Report struct {
	Method       string
	LogEvidence  float64
	IsLowerBound bool
	Converged    bool
	Evaluations  int
	Covariance   string // the form, as its flag spells it
	Notes        []string
}

var (
	// ErrImproper says that the posterior has no finite integral.
	ErrImproper = solve.ErrImproper

	// ErrNotFinite says that not even the starting point could be evaluated.
	ErrNotFinite = solve.ErrNotFinite
)

// Fit approximates the problem's posterior. At the iteration limit it returns the best state, marked as not converged.
func Fit(ctx context.Context, problem Problem, options Options) (*Posterior, error) {
	o, err := options.internal()
	if err != nil {
		return nil, err
	}
	p, err := solve.Fit(ctx, problem.internal(), o)
	if err != nil {
		return nil, err
	}
	return exported(p), nil
}

// LogJoint returns the problem's unnormalised log density at each row of draws.
func LogJoint(ctx context.Context, problem Problem, draws mat.Matrix) ([]float64, error) {
	return solve.LogJoint(ctx, problem.internal(), draws)
}

// Refit returns problem, which has the terms and priors of the fitted one, with the fitted parameters in place. Unless
// learn is set they are held fixed.
func (p *Posterior) Refit(problem Problem, learn bool) Problem {
	fitted := p.internal().Refit(problem.internal(), learn)
	problem.Site, problem.Terms, problem.Priors = fitted.Site, slices.Clone(problem.Terms), exportedPriors(fitted.Priors)
	for i := range problem.Terms {
		problem.Terms[i].Site = fitted.Terms[i].Site
	}
	return problem
}

// Factor returns the posterior as the Gaussian factor of a later problem.
func (p *Posterior) Factor() *Factor {
	return &Factor{Mean: p.Mean, Covariance: p.internal().Matrix()}
}
