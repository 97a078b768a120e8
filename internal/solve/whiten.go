package solve

import (
	"context"
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/hyper"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/site"
)

// whitening gives the sampler a Gaussian N(m(θ), A(θ)⁻¹) close to the posterior at any θ, with no pass over the rows. The
// rows keep the Gaussian sites of the mode, and the priors' precision P follows θ:
//
//	A(θ) = s·(A₀ − P₀) + P(θ),   m(θ) = m₀ + A(θ)⁻¹·(s·P₀·m₀ − P(θ)·m₀ + c)
//
// The factor s and the pull c allow for how the sites change; log s and c are interpolated between fits on either side of
// the mode. For Gaussian noise this is exact. It can only make the sampler slow, never wrong.
type whitening struct {
	*primal // at the mode
	sources []rows.Source

	theta      []float64 // all of it, at the mode
	sampled    []int
	parameters []hyper.Parameter

	mean, gram []float64
	pull       []float64 // P₀·m₀
	curvature  []float64 // of each coefficient's prior, over its start precision
	sides      [][2]secant
}

// secant is the change in log s and in c for a unit step of one parameter. It is empty if there is no fit on that side.
type secant struct {
	logFactor float64
	pull      []float64
}

// farthest is how far from the mode the sites go on changing.
const farthest = 1.5

// newWhitening takes a solver that has converged at the mode, and leaves it elsewhere.
func newWhitening(ctx context.Context, s *solver, sampled []int, deviations []float64) (*whitening, error) {
	p := s.system.(*primal)
	mode, d := p.accepted, s.model.d
	w := &whitening{
		primal: p, theta: s.theta, sampled: sampled, parameters: s.parameters,
		mean: mode.mean, gram: slices.Clone(mode.precision), curvature: make([]float64, d), sides: make([][2]secant, len(sampled)),
	}
	for i, source := range p.sources {
		if split, ok := source.(splitSource); ok {
			source = split.Source
		}
		if local := source.(*rows.Local); local.Held() == nil {
			source = rows.NewLocal(local.Whole())
		}
		w.sources = append(w.sources, s.model.terms[i].withSplit(source))
	}
	s.model.priors.startPrecision(w.curvature)
	for j, start := range w.curvature {
		if start > 0 {
			w.curvature[j] = max(mode.prior.Curvature[j], 0) / start
		}
	}
	here := w.newFrame(s.model)
	here.setPrior()
	w.pull = slices.Clone(here.pull)
	here.addPrior(w.gram, -1)

	s.Keep(ctx)
	for k, i := range sampled {
		for side, sign := range []float64{-1, 1} {
			theta := slices.Clone(w.theta)
			theta[i] = min(max(theta[i]+sign*min(1.5*deviations[k], 1), s.parameters[i].Lower), s.parameters[i].Upper)
			if math.Abs(theta[i]-w.theta[i]) < deviations[k]/100 {
				continue
			}
			solution, err := s.Solve(ctx, theta, make([]float64, len(theta)), hyper.NodeTolerance)
			if err != nil || math.IsInf(solution.Bound, -1) {
				continue
			}
			w.sides[k][side] = here.secantTo(ctx, mode, p.accepted, theta[i]-w.theta[i])
		}
	}
	return w, ctx.Err()
}

// secantTo compares the mode with a fit at the frame's θ, which is a step away.
func (f *frame) secantTo(ctx context.Context, mode, fit *primalState, step float64) secant {
	f.setPrior()
	var before, after float64 // of the sites' diagonal, weighed by the variances
	for j, at := range f.diagonalAt {
		before += f.gram[at] * mode.variance[j]
		after += (fit.precision[at] - f.diagonal[j]) * mode.variance[j]
	}
	factor := 1.0
	if before > 0 && after > 0 {
		factor = after / before
	}
	pull, moved := f.setPrecision(factor), make([]float64, len(f.mean))
	simd.Sub(moved, fit.mean, f.mean)
	f.subtractWhole(dense.On(ctx), pull, f.precision, moved)
	simd.Scale(pull, -1/step, pull)
	return secant{math.Log(factor) / step, pull}
}

// frame is the posterior at one θ, in the whitened coordinates. It implements mcmc.Target.
type frame struct {
	*whitening
	model *model
	root  root

	diagonal, pull, precision []float64 // the diagonal of P(θ), P(θ)·m₀, and A(θ)
	location                  []float64 // m(θ)
	constant                  float64   // of the log density

	none    *outputCovariance
	terms   site.Terms
	nothing []float64
}

func (w *whitening) newFrame(m *model) *frame {
	return &frame{
		whitening: w, model: m, root: w.newRoot(), none: &outputCovariance{Pairs: lowerPairs(m.outputs(), true)}, terms: site.NewTerms(m.d),
		diagonal: make([]float64, m.d), pull: make([]float64, m.d), precision: make([]float64, len(w.gram)),
		location: make([]float64, m.d), nothing: make([]float64, m.d),
	}
}

// setPrior sets the diagonal and the pull from the model's priors.
func (f *frame) setPrior() {
	priors := &f.model.priors
	priors.startPrecision(f.diagonal)
	simd.Mul(f.diagonal, f.diagonal, f.curvature)
	copy(f.pull, f.mean)
	if priors.centre != nil {
		simd.Sub(f.pull, f.pull, priors.centre)
	}
	simd.Mul(f.pull, f.pull, f.diagonal)
	simd.Scale(f.pull, -1, f.pull)
	priors.addCouplings(f.pull, f.mean)
	simd.Scale(f.pull, -1, f.pull)
}

// addPrior adds a multiple of P(θ) to a packed matrix.
func (f *frame) addPrior(packed []float64, factor float64) {
	for j, at := range f.diagonalAt {
		packed[at] += factor * f.diagonal[j]
	}
	for c, at := range f.couplingAt {
		packed[at] += factor * f.model.priors.coupling[c]
	}
}

// setPrecision sets A(θ) for the factor s, and returns s·P₀·m₀ − P(θ)·m₀.
func (f *frame) setPrecision(factor float64) []float64 {
	simd.Scale(f.precision, factor, f.gram)
	f.addPrior(f.precision, 1)
	pull := slices.Clone(f.pull)
	simd.Axpby(pull, factor, f.whitening.pull, -1)
	return pull
}

// Move implements mcmc.Target.
func (f *frame) Move(ctx context.Context, sampled []float64) bool {
	theta, logFactor := slices.Clone(f.theta), 0.0
	f.constant = 0
	clear(f.location)
	for k, i := range f.sampled {
		p, x := f.parameters[i], sampled[k]
		if !(p.Lower <= x && x <= p.Upper) {
			return false
		}
		if p.Prior != nil {
			logDensity, _ := p.Prior(x)
			f.constant += logDensity
		}
		step, side := min(max(x-theta[i], -farthest), farthest), f.sides[k][0]
		if step > 0 {
			side = f.sides[k][1]
		}
		if theta[i] = x; side.pull != nil {
			logFactor += step * side.logFactor
			simd.Axpy(f.location, step, side.pull)
		}
	}
	f.model.setHyperparameters(theta)
	f.setPrior()
	pull := f.setPrecision(math.Exp(logFactor))
	simd.Add(pull, pull, f.location)
	// Outliers can make the sites' curvature indefinite, and a weaker prior may then not make up for it.
	for lift := 1e-6; !f.root.Set(dense.On(ctx), f.precision); lift *= 10 {
		if lift > 1e3 || ctx.Err() != nil {
			return false
		}
		for _, at := range f.diagonalAt {
			f.precision[at] += lift * (math.Abs(f.gram[at]) + math.Abs(f.precision[at]))
		}
	}
	f.root.Whiten(f.terms.Slope, pull)
	f.root.Colour(f.location, f.terms.Slope)
	simd.Add(f.location, f.location, f.mean)
	f.constant += f.root.LogDet() / 2
	return true
}

// Evaluate implements mcmc.Target.
func (f *frame) Evaluate(ctx context.Context, z, w, gradient []float64) float64 {
	f.root.Colour(w, z)
	simd.Add(w, w, f.location)
	m, slope := f.model, f.terms.Slope
	value := f.constant + m.priors.apply(dense.On(ctx), site.Rule{}, site.Batch{Mean: w, Variance: f.nothing}, f.terms)
	value += m.priors.addCouplings(slope, w)
	for i, t := range m.terms {
		out, err := sumSlopes(ctx, f.sources[i], t.Site, w, f.none, 0)
		if err != nil {
			return math.Inf(-1)
		}
		value += out.totals[totalValue]
		simd.Add(slope, slope, out.slope)
	}
	f.root.Whiten(gradient, slope)
	return value
}

// root is a square root R of the inverse of a packed matrix.
type root interface {
	// Set reports false if the matrix is not positive definite.
	Set(ops dense.Ops, packed []float64) bool
	// Colour sets dst = R·z, and Whiten sets dst = Rᵀ·v.
	Colour(dst, z []float64)
	Whiten(dst, v []float64)
	// LogDet is that of R·Rᵀ.
	LogDet() float64
}

// denseRoot holds Rᵀ, which is lower triangular.
type denseRoot struct{ dense.Matrix }

func (r denseRoot) Set(ops dense.Ops, packed []float64) bool {
	copy(r.Data, packed)
	if !ops.Cholesky(r.Matrix) {
		return false
	}
	ops.InvertLower(r.Matrix)
	r.ZeroUpper()
	return true
}

func (r denseRoot) Colour(dst, z []float64) { dense.Serial.Gemv(1, r.T(), z, 0, dst) }
func (r denseRoot) Whiten(dst, v []float64) { dense.Serial.Gemv(1, r.Matrix, v, 0, dst) }
func (r denseRoot) LogDet() float64         { return dense.CholeskyLogDet(r.Matrix) }
