package solve

import (
	"context"

	"gonum.org/v1/gonum/floats"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/mcmc"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/site"
)

// target is the whitened posterior for a team of chains. It implements [mcmc.Target].
type target struct {
	*whitening
	at, before [mcmc.TeamSize]*frame
	scratch    rows.Scratch
	isRounded  bool // products that give no density are in single precision

	derivatives, bending dense.Matrix // what [tails.bend] last filled
	accepted             dense.Matrix // the derivatives where the chains are

	// These are sums over the draws: of R·Rᵀ, or under a shared root of D·∂w/∂x.
	draws     int
	sums      moments
	stretches []float64
}

func (w *whitening) newTarget(ctx context.Context) *target {
	d := len(w.mean)
	t := &target{whitening: w, sums: moments{variance: make([]float64, d), cross: dense.New(len(w.whole), d)}, stretches: make([]float64, d)}
	t.derivatives, t.bending = dense.New(len(t.at), d), dense.New(len(t.at), d)
	simd.Fill(t.derivatives.Data, 1)
	t.accepted = t.derivatives.Clone()
	for c := range t.at {
		if t.at[c] = w.atMode; w.sampled != nil {
			t.at[c], t.before[c] = w.newFrame(), w.newFrame()
		}
	}
	t.tryRounding(ctx)
	return t
}

// tryRounding keeps single precision if it hardly changes the gradient. Densities are exact, and a trajectory is reversible under
// any force, so rounding can only lower the chance of acceptance.
func (t *target) tryRounding(ctx context.Context) {
	const tolerance = 0.01
	d := len(t.mean)
	z, w, exact, rounded := dense.New(len(t.at), d), dense.New(len(t.at), d), dense.New(len(t.at), d), dense.New(len(t.at), d)
	for c := range t.at {
		if simd.Fill(z.Row(c), float64(c)/2-0.75); t.sampled != nil && !t.Move(ctx, c, t.first) {
			return
		}
	}
	t.Evaluate(ctx, nil, z, w, exact)
	t.isRounded = true
	t.Evaluate(ctx, nil, z, w, rounded)
	t.isRounded = floats.Distance(exact.Data, rounded.Data, 2) < tolerance
}

// Move implements [mcmc.Target].
func (t *target) Move(ctx context.Context, chain int, theta []float64) bool {
	moved := t.before[chain].move(dense.On(ctx), theta)
	if moved {
		t.MoveBack(chain)
	}
	return moved
}

// MoveBack implements [mcmc.Target].
func (t *target) MoveBack(chain int) { t.at[chain], t.before[chain] = t.before[chain], t.at[chain] }

// Evaluate implements [mcmc.Target].
func (t *target) Evaluate(ctx context.Context, logDensity []float64, z, w, gradient dense.Matrix) {
	defer t.scratch.Reset()
	ops, slopeOps, slopes := t.ops(ctx, logDensity == nil), t.ops(ctx, true), t.scratch.Matrix(w.Rows, w.Cols)
	t.place(ops, w, z)
	var sites [mcmc.TeamSize]site.Site
	var values [mcmc.TeamSize]float64
	for c, f := range t.at {
		own, priors := w.Row(c), &f.model.priors
		if sites[c] = f.model.terms[0].Site; logDensity == nil {
			priors.slopeAt(slopes.Row(c), own, f.start, &t.scratch)
		} else {
			values[c] = f.constant + t.logJacobian(c) + priors.atPoint(slopes.Row(c), own, f.start, &t.scratch)
		}
		if t.couplings == nil {
			values[c] += priors.addCouplings(slopes.Row(c), own)
		}
		if t.folded != nil {
			values[c] += t.folded.add(dense.On(ctx), slopes.Row(c), own, f.foldedSlope, &t.scratch)
		}
	}
	if t.couplings != nil {
		t.addCouplings(ops, values[:], slopes, w)
	}
	copy(logDensity, values[:])
	if gradient.Rows == 0 {
		t.rows.add(ops, slopeOps, logDensity, gradient, w, sites[:], &t.scratch)
		return
	}
	t.rows.add(ops, slopeOps, logDensity, slopes, w, sites[:], &t.scratch)
	if t.bends() {
		simd.MulAdd(slopes.Data, t.derivatives.Data, t.bending.Data)
	}
	for c, f := range t.at {
		if f.stretch != nil {
			simd.Mul(slopes.Row(c), slopes.Row(c), f.stretch)
		}
		if t.shared == nil {
			f.root.Whiten(gradient.Row(c), slopes.Row(c))
		}
	}
	if t.shared != nil {
		t.shared.WhitenRows(slopeOps, gradient, slopes, &t.scratch)
	}
}

func (t *target) ops(ctx context.Context, mayRound bool) dense.Ops {
	if mayRound && t.isRounded {
		return dense.On(ctx).Single()
	}
	return dense.On(ctx)
}

func (t *target) bends() bool { return t.tails != nil && t.shared != nil }

// place sets w from z, and the derivatives of any bends there.
func (t *target) place(ops dense.Ops, w, z dense.Matrix) {
	t.colour(ops, w, z)
	for c, f := range t.at {
		own := w.Row(c)
		if f.stretch != nil {
			simd.MulAdd(own, f.stretch, f.location)
		} else {
			simd.Add(own, own, f.location)
		}
		curves := f.curves
		if t.sampled == nil {
			curves = t.tails
		}
		for k := range curves {
			curves[k].bend(own, t.derivatives.Row(c), t.bending.Row(c))
		}
	}
}

// logJacobian is that of a chain's bends.
func (t *target) logJacobian(chain int) float64 {
	if !t.bends() {
		return 0
	}
	logs := t.scratch.Floats(len(t.mean))
	simd.Log(logs, t.derivatives.Row(chain))
	return simd.Sum(logs)
}

// addCouplings adds those that all chains share.
func (t *target) addCouplings(ops dense.Ops, logDensity []float64, slopes, w dense.Matrix) {
	priors, x, pulls := &t.atMode.model.priors, t.scratch.Matrix(w.Rows, w.Cols), t.scratch.Matrix(w.Rows, w.Cols)
	for c := range w.Rows {
		priors.centred(x.Row(c), w.Row(c))
	}
	lines := w.Rows * priors.outputs
	t.couplings.Mul(ops, dense.ByRow(lines, priors.columns, pulls.Data), dense.ByRow(lines, priors.columns, x.Data), &t.scratch)
	simd.Add(slopes.Data, slopes.Data, pulls.Data)
	for c := range logDensity {
		logDensity[c] += simd.Dot(x.Row(c), pulls.Row(c)) / 2
	}
}

// colour multiplies each chain's row by its root, without any stretch.
func (t *target) colour(ops dense.Ops, dst, z dense.Matrix) {
	if t.shared != nil {
		t.shared.ColourRows(ops, dst, z, &t.scratch)
		return
	}
	for c, f := range t.at {
		f.root.Colour(dst.Row(c), z.Row(c))
	}
}

// Accept implements [mcmc.Target].
func (t *target) Accept(chain int) {
	if t.bends() {
		copy(t.accepted.Row(chain), t.derivatives.Row(chain))
	}
}

// Control implements [mcmc.Target].
func (t *target) Control(ctx context.Context, dst, gradient dense.Matrix) {
	defer t.scratch.Reset()
	ops := t.ops(ctx, true)
	t.colour(ops, dst, gradient)
	t.draws += len(t.at)
	for c, f := range t.at {
		if t.shared == nil {
			f.root.AddMoments(ops, t.sums.variance, t.sums.cross)
			continue
		}
		if f.stretch != nil {
			simd.AddMul(t.stretches, f.stretch, t.accepted.Row(c))
		} else {
			simd.Add(t.stretches, t.stretches, t.accepted.Row(c))
		}
	}
}

// controlMoments returns minus the mean of (w·uᵀ + u·wᵀ)/2 for the controls u, by Stein's identity. That is the mean of
// R·Rᵀ, or under a shared root that of (D·R·Rᵀ + R·Rᵀ·D)/2.
func (w *whitening) controlMoments(ops dense.Ops, targets []*target) moments {
	first := targets[0]
	sums, draws := first.sums, first.draws
	for _, t := range targets[1:] {
		simd.Add(sums.variance, sums.variance, t.sums.variance)
		simd.Add(sums.cross.Data, sums.cross.Data, t.sums.cross.Data)
		simd.Add(first.stretches, first.stretches, t.stretches)
		draws += t.draws
	}
	if w.shared == nil {
		simd.Scale(sums.variance, 1/float64(draws), sums.variance)
		sums.cross.Scale(1 / float64(draws))
		return sums
	}
	w.atMode.root.AddMoments(ops, sums.variance, sums.cross)
	mean, both := first.stretches, make([]float64, len(w.mean))
	simd.Scale(mean, 1/float64(draws), mean)
	simd.Mul(sums.variance, sums.variance, mean)
	for a, j := range w.whole {
		simd.Affine(both, 0.5, mean, mean[j]/2)
		simd.Mul(sums.cross.Row(a), sums.cross.Row(a), both)
	}
	return sums
}
