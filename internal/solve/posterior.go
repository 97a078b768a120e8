package solve

import (
	"math"
	"slices"
	"strconv"
	"sync"

	"gonum.org/v1/gonum/mat"

	"github.com/vgauss/vgauss/internal/covar"
	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/modelfile"
	"github.com/vgauss/vgauss/internal/posterior"
	"github.com/vgauss/vgauss/site"
)

// Posterior is a fitted Gaussian, with the sites at their fitted parameters. Under a softmax,
// class k has the coefficients [k·d, (k+1)·d).
type Posterior struct {
	Mean       []float64
	Covariance covar.Covariance
	// Exact says that the covariance is the inverse of the precision, not a constrained stand-in.
	Exact bool
	// Matched says that it is a component of a corrected mixture, which a [Pull] has already widened.
	Matched bool
	// Missed is nil, or the variance that a constrained covariance leaves out of each coefficient. Much of it may cancel in the
	// sum over a row, and MissedShare is what is left.
	Missed      []float64
	MissedShare float64
	// Stretch is what a sparse precision leaves out under a partial likelihood.
	Stretch Stretch

	Site   site.Site
	Terms  []site.Site
	Priors []Prior
	Theta  [][]float64 // of each Gaussian prior

	Method Method
	Report posterior.Report // without Hyperparameters, which the caller names

	once   sync.Once
	latent *projection
}

// Refit returns problem, which has the terms and priors of the fitted one, with the fitted
// parameters in place. Unless learn is set they are held fixed.
func (p *Posterior) Refit(problem Problem, learn bool) Problem {
	hold := func(s site.Site) site.Site {
		if s == nil || learn {
			return s
		}
		return s.Fixed()
	}
	problem.Site, problem.Terms, problem.Priors = hold(p.Site), slices.Clone(problem.Terms), slices.Clone(p.Priors)
	for i := range min(len(problem.Terms), len(p.Terms)) {
		problem.Terms[i].Site = hold(p.Terms[i])
	}
	for i := range problem.Priors {
		problem.Priors[i].Site = hold(problem.Priors[i].Site)
	}
	problem.Gaussians = slices.Clone(problem.Gaussians)
	for i := range min(len(problem.Gaussians), len(p.Theta)) {
		if !learn {
			problem.Gaussians[i].Theta = p.Theta[i]
		}
	}
	return problem
}

// Widened returns the posterior with more variance for each coefficient, if its covariance is constrained.
func (p *Posterior) Widened(more []float64) *Posterior {
	s, isConstrained := p.Covariance.(*covar.Structured)
	if more == nil || !isConstrained {
		return p
	}
	return &Posterior{Mean: p.Mean, Covariance: s.Widened(more), Site: p.Site}
}

// Factor returns the posterior as the Gaussian factor of a later problem.
func (p *Posterior) Factor() *Factor {
	if full, ok := p.Covariance.(*covar.Cholesky); ok {
		return &Factor{Mean: p.Mean, whitener: full}
	}
	return &Factor{Mean: p.Mean, Covariance: p.Matrix()}
}

// Matrix returns the covariance, which the caller must not change.
func (p *Posterior) Matrix() mat.Symmetric {
	return mat.NewSymDense(len(p.Mean), explicit(p.Covariance).Data)
}

// explicit returns s as a matrix, which the caller must not change.
func explicit(s covar.Covariance) dense.Matrix {
	if full, ok := s.(*covar.Cholesky); ok {
		return full.Matrix()
	}
	all, unit := dense.New(s.Dim(), s.Dim()), make([]float64, s.Dim())
	for j := range unit {
		unit[j] = 1
		s.Mul(all.Row(j), unit)
		unit[j] = 0
	}
	return all
}

type storedPosterior struct {
	Exact   bool             `json:"exact"`
	Matched bool             `json:"matched,omitempty"`
	Share   float64          `json:"missed_share,omitempty"`
	Site    site.Stored      `json:"site"`
	Terms   []site.Stored    `json:"terms,omitempty"`
	Theta   [][]float64      `json:"theta,omitempty"`
	Priors  []storedPrior    `json:"priors"`
	Report  posterior.Report `json:"report"`
}

type storedPrior struct {
	Site     site.Stored `json:"site"`
	Floor    float64     `json:"floor"`
	Ceiling  float64     `json:"ceiling"`
	Separate bool        `json:"separate"`
}

// Store writes the posterior.
func (p *Posterior) Store(b *modelfile.Bundle) {
	stored := storedPosterior{Exact: p.Exact, Matched: p.Matched, Share: p.MissedShare, Theta: p.Theta, Site: site.Stored{Site: p.Site}, Report: p.Report}
	for _, s := range p.Terms {
		stored.Terms = append(stored.Terms, site.Stored{Site: s})
	}
	for i, prior := range p.Priors {
		stored.Priors = append(stored.Priors, storedPrior{site.Stored{Site: prior.Site}, prior.Floor, prior.Ceiling, prior.Separate})
		part := b.Sub("prior" + strconv.Itoa(i))
		if prior.Coefficients != nil {
			listed := make([]int32, len(prior.Coefficients))
			for k, j := range prior.Coefficients {
				listed[k] = int32(j)
			}
			part.PutInts("coefficients", listed)
		}
		if prior.Scales != nil {
			part.PutFloats("scales", prior.Scales)
		}
	}
	b.PutValue("fit", stored)
	b.PutFloats("mean", p.Mean)
	p.Covariance.Store(b.Sub("covariance"))
	if p.Missed != nil {
		b.PutFloats("missed", p.Missed)
	}
	if p.Stretch.Factors != nil {
		b.PutMatrix("stretch_directions", p.Stretch.Directions)
		b.PutFloats("stretch_factors", p.Stretch.Factors)
	}
}

// Restore reads what Store wrote.
func Restore(b *modelfile.Bundle) (*Posterior, error) {
	var stored storedPosterior
	b.Value("fit", &stored)
	p := &Posterior{Mean: b.Floats("mean", modelfile.Any), Exact: stored.Exact, Matched: stored.Matched, Theta: stored.Theta, Site: stored.Site.Site, Report: stored.Report}
	p.Covariance = covar.Restore(b.Sub("covariance"), len(p.Mean))
	if b.Has("missed") {
		p.Missed, p.MissedShare = b.Floats("missed", len(p.Mean)), stored.Share
		b.Require(stored.Share >= 0 && stored.Share <= 1, "its missed variances are damaged")
	}
	if b.Has("stretch_factors") {
		p.Stretch.Factors = b.Floats("stretch_factors", modelfile.Any)
		p.Stretch.Directions = b.Matrix("stretch_directions", len(p.Stretch.Factors), len(p.Mean))
	}
	var err error
	p.Method, err = ParseMethod(p.Report.Method)
	b.Require(err == nil, "%v", err)
	for _, s := range stored.Terms {
		p.Terms = append(p.Terms, s.Site)
	}
	for i, s := range stored.Priors {
		prior := Prior{Site: s.Site.Site, Floor: s.Floor, Ceiling: s.Ceiling, Separate: s.Separate}
		part := b.Sub("prior" + strconv.Itoa(i))
		if part.Has("coefficients") {
			prior.Coefficients = []int{}
			for _, j := range part.Ints("coefficients", modelfile.Any, len(p.Mean)) {
				prior.Coefficients = append(prior.Coefficients, int(j))
			}
		}
		if part.Has("scales") {
			prior.Scales = part.Floats("scales", modelfile.Any)
		}
		p.Priors = append(p.Priors, prior)
	}
	b.Require(len(p.Mean)%site.Predictors(p.Site) == 0, "its coefficients do not divide among the classes")
	b.Require(!slices.ContainsFunc(p.Mean, notFinite), "its mean is not finite")
	if b.Err() != nil {
		return nil, b.Err()
	}
	return p, nil
}

func notFinite(v float64) bool { return math.IsNaN(v) || math.IsInf(v, 0) }
