package solve

import (
	"context"
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/hyper"
	"github.com/vgauss/vgauss/internal/posterior"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
)

// whitening gives the sampler a Gaussian N(m(θ), A(θ)⁻¹) close to the posterior at any θ, with no pass over the rows. The
// rows keep the Gaussian sites of the mode, and the priors' precision P follows θ:
//
//	A(θ) = s·(A₀ − P₀) + P(θ),   m(θ) = m₀ + A(θ)⁻¹·(s·P₀·m₀ − P(θ)·m₀ + c)
//
// The factor s and the pull c allow for how the sites change; log s and c are interpolated between fits on either side of
// the mode. For Gaussian noise this is exact. It can only make the sampler slow, never wrong.
//
// Where a factor at each θ would cost too much, the chains share the root R₀ of the mode. Then w = m(θ) + D·R₀·z, where m is
// interpolated itself, and D² is the diagonal of A₀ over that of A(θ).
//
// Separable classes are fitted as well by any multiple of w, so the rows set no limit to the scale of its prior. The chains are then
// not centred: m and D are proportional to each coefficient's prior scale, and an intercept follows that of the first prior.
type whitening struct {
	*corrector
	diagonalAt, couplingAt []int // in a packed matrix

	mean, gram []float64
	pull       []float64 // P₀·m₀
	curvature  []float64 // of each coefficient's prior, over its start precision
	sites      []float64 // the size of the diagonal of A₀ − P₀
	sides      [][2]secant

	atMode    *frame
	shared    sharedRoot // nil if each frame has its own
	tails     []tails    // which only a shared root uses
	leader    int        // the sampled parameter that is that scale, or −1 if the chains are centred
	rows      *pointRows
	couplings *rows.Prepared // nil unless θ leaves them as they are
}

// secant is the change in log s, in c and in the fit's mean for a unit step of one parameter. It is empty if there is no
// fit on that side.
type secant struct {
	logFactor   float64
	pull, shift []float64
}

// farthest is how far from the mode the sites go on changing.
const farthest = 1.5

// distance is the step from the mode to the value x of sampled parameter k. The intercept makes room for a gap between cut
// points, so the mean follows that in its own units, and without limit.
func (w *whitening) distance(k int, x float64) float64 {
	if w.isGap[k] {
		return math.Expm1(x - w.first[k])
	}
	return min(max(x-w.first[k], -farthest), farthest)
}

func (c *corrector) newWhitening(ctx context.Context) (*whitening, error) {
	if err := c.solveMode(ctx); err != nil {
		return nil, err
	}
	p := c.solver.system.(*primal)
	mode, d := p.accepted, c.model.d
	w := &whitening{
		corrector: c, leader: -1, diagonalAt: p.diagonalAt, couplingAt: p.couplingAt, mean: mode.mean, gram: slices.Clone(mode.precision),
		curvature: make([]float64, d), sides: make([][2]secant, len(c.sampled)), rows: newPointRows(c.model.terms[0], p.risks, c.folded),
	}
	w.tails = newTails(p, mode)
	p.model.priors.startPrecision(w.curvature)
	for j, start := range w.curvature {
		if start > 0 {
			w.curvature[j] = max(mode.prior.Curvature[j], 0) / start
		}
	}
	w.atMode = w.newFrame()
	w.atMode.setPrior()
	w.pull = slices.Clone(w.atMode.pull)
	w.atMode.addPrior(w.gram, -1)
	for _, at := range w.diagonalAt {
		w.sites = append(w.sites, math.Abs(w.gram[at]))
	}
	if !w.atMode.move(dense.On(ctx), c.first) {
		return nil, posterior.ErrNotMixed
	}
	w.fitSides(ctx, mode)
	return w, ctx.Err()
}

// fitSides sets the secants, and the couplings if they are the same on every side.
func (w *whitening) fitSides(ctx context.Context, mode *primalState) {
	s, priors := w.solver, &w.atMode.model.priors
	s.Keep(ctx)
	here, isSame := w.newFrame(), priors.left != nil
	for k, i := range w.sampled {
		for side, sign := range []float64{-1, 1} {
			sampled := slices.Clone(w.first)
			sampled[k] += sign * min(1.5*w.deviations[k], 1)
			if w.isGap[k] && sign > 0 { // that of an empty level is fitted as zero, so it is widened until the rows would notice
				sampled[k] = math.Log(math.Exp(sampled[k]) + 4/math.Sqrt(float64(w.size.Rows)))
			}
			theta := w.theta(sampled)
			here.model.setHyperparameters(theta)
			isSame = isSame && slices.Equal(here.model.priors.coupling, priors.coupling)
			if math.Abs(theta[i]-w.first[k]) < w.deviations[k]/100 {
				continue
			}
			solution, err := s.Solve(ctx, theta, make([]float64, len(theta)), sideTolerance)
			if err == nil && !math.IsInf(solution.Bound, -1) {
				w.sides[k][side] = here.secantTo(ctx, mode, s.system.(*primal).accepted, w.distance(k, theta[i]))
			}
		}
	}
	if isSame {
		w.couplings = priors.preparedCouplings()
	}
}

// sideTolerance is how many nats a fit beside the mode may leave.
const sideTolerance = 10 * hyper.NodeTolerance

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
	f.setPrecision(factor)
	pull, moved := slices.Clone(f.pull), make([]float64, len(f.mean))
	simd.Sub(moved, fit.mean, f.mean)
	f.layout.subtractWhole(dense.On(ctx), pull, f.precision, moved)
	simd.Scale(pull, -1/step, pull)
	simd.Scale(moved, 1/step, moved)
	return secant{math.Log(factor) / step, pull, moved}
}

// frame is the whitening at one θ.
type frame struct {
	*whitening
	model *model

	start, diagonal, pull []float64 // the priors' start precisions, the diagonal of P(θ), and P(θ)·m₀
	location              []float64 // m(θ)
	constant              float64   // of the log density
	foldedSlope           []float64 // see [folded.at]

	// It has either A(θ) and its root, or D.
	precision, stretch []float64
	curves             []tails // under D
	root               root
}

func (w *whitening) newFrame() *frame {
	vector := func() []float64 { return make([]float64, len(w.mean)) }
	f := &frame{whitening: w, model: w.ownModel(), start: vector(), diagonal: vector(), pull: vector(), location: vector(), foldedSlope: vector()}
	if w.shared == nil {
		f.precision, f.root = make([]float64, len(w.gram)), w.layout.newRoot()
	} else {
		f.stretch = vector()
		for _, t := range w.tails {
			t.rate, t.width = slices.Clone(t.rate), slices.Clone(t.width)
			f.curves = append(f.curves, t)
		}
	}
	return f
}

// setDiagonal sets it from the model's priors.
func (f *frame) setDiagonal() {
	f.model.priors.startPrecision(f.start)
	simd.Mul(f.diagonal, f.start, f.curvature)
}

// setPrior sets the pull too.
func (f *frame) setPrior() {
	f.setDiagonal()
	f.model.priors.centred(f.pull, f.mean)
	simd.Mul(f.pull, f.pull, f.diagonal)
	simd.Scale(f.pull, -1, f.pull)
	f.model.priors.addCouplings(f.pull, f.mean)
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

// setPrecision sets A(θ) for the factor s, and turns the pull into s·P₀·m₀ − P(θ)·m₀.
func (f *frame) setPrecision(factor float64) {
	simd.Scale(f.precision, factor, f.gram)
	f.addPrior(f.precision, 1)
	simd.Axpby(f.pull, factor, f.whitening.pull, -1)
}

// move sets the sampled hyperparameters. It reports false if the density is zero there.
func (f *frame) move(ops dense.Ops, sampled []float64) bool {
	if f.constant = f.logHyperprior(sampled, nil); math.IsInf(f.constant, -1) {
		return false
	}
	theta := f.theta(sampled)
	if f.model.setHyperparameters(theta); f.folded != nil {
		f.constant += f.folded.at(f.foldedSlope, theta)
	}
	logFactor := 0.0
	clear(f.location)
	for k, x := range sampled {
		step, side := f.distance(k, x), f.sides[k][0]
		if step > 0 {
			side = f.sides[k][1]
		}
		if side.pull == nil {
			continue
		}
		if logFactor += min(step, farthest) * side.logFactor; f.stretch != nil {
			simd.Axpy(f.location, step, side.shift)
		} else {
			simd.Axpy(f.location, step, side.pull)
		}
	}
	switch {
	case f.leader >= 0:
		f.followScales(math.Exp(sampled[f.leader] - f.first[f.leader]))
	case f.stretch != nil:
		f.setStretch(math.Exp(logFactor))
	case !f.setRoot(ops, math.Exp(logFactor)):
		return false
	}
	for k := range f.curves {
		f.curves[k].stretch(f.tails[k], f.stretch)
	}
	if f.stretch != nil {
		simd.Log(f.diagonal, f.stretch)
		f.constant += simd.Sum(f.diagonal)
	}
	simd.Add(f.location, f.location, f.mean)
	return true
}

// setStretch sets D for the factor s.
func (f *frame) setStretch(factor float64) {
	f.setDiagonal()
	simd.Axpy(f.diagonal, factor, f.sites)
	simd.Add(f.stretch, f.sites, f.atMode.diagonal)
	simd.Div(f.stretch, f.stretch, f.diagonal)
	simd.Sqrt(f.stretch, f.stretch)
}

// followScales sets D and m(θ) − m₀ for chains that are not centred, given the first prior's scale over the mode's.
func (f *frame) followScales(ratio float64) {
	f.setDiagonal()
	simd.Fill(f.stretch, ratio)
	for _, j := range f.model.priors.covered {
		if f.start[j] > 0 {
			f.stretch[j] = math.Sqrt(f.atMode.start[j] / f.start[j])
		}
	}
	simd.Mul(f.location, f.stretch, f.mean)
	simd.Sub(f.location, f.location, f.mean)
}

// setRoot factors A(θ) for the factor s, and turns the location from c into m(θ) − m₀.
func (f *frame) setRoot(ops dense.Ops, factor float64) bool {
	f.setPrior()
	f.setPrecision(factor)
	// Outliers can make the sites' curvature indefinite, and a weaker prior may then not make up for it.
	for lift := 1e-6; !f.root.Set(ops, f.precision); lift *= 10 {
		if lift > 1e3 || ops.Stopped() {
			return false
		}
		for _, at := range f.diagonalAt {
			f.precision[at] += lift * (math.Abs(f.gram[at]) + math.Abs(f.precision[at]))
		}
	}
	simd.Add(f.location, f.location, f.pull)
	f.root.Whiten(f.pull, f.location)
	f.root.Colour(f.location, f.pull)
	f.constant += f.root.LogDet() / 2
	return true
}
