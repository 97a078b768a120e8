package solve

import (
	"errors"

	"gonum.org/v1/gonum/mat"

	"github.com/vgauss/vgauss/internal/covar"
	"github.com/vgauss/vgauss/internal/hyper"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/site"
)

// Problem is a product of sites on linear projections of the coefficients. What a site marks as
// learned is learned.
type Problem struct {
	// Source and Site are the observations and their likelihood. Both may be nil if there are
	// Terms. Under a softmax every class has its own coefficients, each with its column's prior.
	// Targets must pass Site.Check, which Fit sees to only for rows held in memory.
	Source rows.Source
	Site   site.Site
	Split  *rows.Split // the columns of each predictor, if Site has further ones

	Start *Start // of Source and Site, if a [Gram] has summed it
	Wild  Wild   // the rows that a likelihood with heavy tails starts without, since a line through one is a mode of its own

	Terms     []Term
	Priors    []Prior    // a coefficient that none covers has a flat prior
	Gaussians []Gaussian // the priors of further coefficients
	Factor    *Factor    // nil for none

	// Weight is the total weight of the observations, and Unit their spread. They set the prior of the likelihood's
	// parameters; zero means the number of rows, and 1. TargetScale takes a scale to the user's units.
	Weight, Unit, TargetScale float64
}

// Term is one site on each of a further set of rows: either those of Source, or those of
// Operator with the targets Y. A nil Y means zeros, as for a filter.
type Term struct {
	Site     site.Site
	Source   rows.Source
	Operator rows.Operator
	Y        []float64

	split    *rows.Split
	narrowed int // see [splitPass]
}

// Prior is one site on each of a set of coefficients.
type Prior struct {
	// Coefficients lists them. Nil stands for all that no other prior lists.
	Coefficients []int
	// Site is the density, or nil for a flat one. A scale that it marks as learned starts at its
	// present value.
	Site site.Site
	// Floor and Ceiling bound a learned scale. Zero means a thousandth of the starting value, and
	// 10 times it, or no practical limit if the likelihood has a scale of its own.
	Floor, Ceiling float64
	// Hyperprior is that of the logarithm of a learned scale, which is reported as Name.
	Hyperprior hyper.Prior
	Name       string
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

	whitener *covar.Cholesky // stands in for Covariance
}

// Options control a fit. The zero value is G-KL with a full covariance.
type Options struct {
	Form   covar.Form
	Method Method
	// Start is an earlier posterior to start from. Learned parameters then start at the values in
	// the problem, not at ones taken from the data: see [Posterior.Refit].
	Start *Posterior
	// Tolerance is the gain, in nats, that may be left. Zero means 1e-4 or less.
	Tolerance float64
	// IndependentClasses gives each class of a softmax a full covariance of its own, and no link to the others.
	IndependentClasses bool
	// Factors says that most columns are levels of a few factors, so that the precision may be sparse. If it fills in
	// too far, the form is a chevron on so many Leading columns, unless that is 0.
	Factors bool
	Leading int
	// Further lists the later columns that are no group's effects either: the fixed terms of further predictors.
	Further []int
	// Check has the fit estimate its gap or, under a chevron or a diagonal, the variances that it misses. The method must be G-KL.
	Check bool
	hyper.Control

	matrixFree bool // for tests: even if the precision is small enough to form
}

var (
	// ErrImproper says that the posterior has no finite integral.
	ErrImproper = errors.New("the posterior is improper: the data do not bound every coefficient that has a flat prior " +
		"(separated classes, or collinear columns); use a proper prior")

	// ErrNotFinite says that not even the starting point could be evaluated.
	ErrNotFinite = errors.New("the bound is not finite at the start: the inputs, the target or a fixed scale are too extreme")
)
