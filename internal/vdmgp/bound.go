package vdmgp

import (
	"context"
	"math"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/hyper"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
)

// summer is the part of a rows.Source that an objective uses.
type summer interface {
	Sum(ctx context.Context, pass rows.Pass) ([]float64, error)
}

// objective says what to evaluate, on which rows.
type objective struct {
	source  summer
	columns *columns
	weight  float64 // of all rows
	prior   prior   // nil for SPGP-DR
	pooled  bool    // see geometry.Pooled
}

// state is a model with its objective.
type state struct {
	*model
	value      float64 // what is maximised: the evidence less the prior's penalty; −∞ if the model is rejected
	evidence   float64
	function   *function
	divergence divergence
	whitening  whitening
	curvature  []float64 // of the data term in each direction's loadings, on average; with the gradient
	unresolved float64   // nats lost to the variance that the inducing points leave unexplained
	converged  bool
	mode       hyper.Mode // of the search that ended here
}

func rejected(m *model) *state { return &state{model: m, value: math.Inf(-1)} }

// evaluate returns the objective at m and, unless it is nil, fills the gradient. Local bounds begin at anchor,
// which may be nil, and are tightened until a round gains less than tolerance.
func (o *objective) evaluate(ctx context.Context, m *model, anchor *function, tolerance float64, gradient []float64) (*state, error) {
	if o.prior == nil {
		return o.evaluateFITC(ctx, m, gradient)
	}
	const mostRounds = 8
	b := &bound{objective: o, ops: dense.On(ctx), state: rejected(m), geometry: m.geometry(o.columns, o.pooled)}
	var ok bool
	if b.whitening, ok = whiten(b.ops, b.geometry); !ok {
		return rejected(m), ctx.Err()
	}
	for round := range mostRounds {
		before := b.value
		if ok, err := b.solve(ctx, likelihood{m.site, anchor}); !ok {
			return rejected(m), err
		}
		if m.site.Traits().Quadratic || round > 0 && b.value-before < tolerance {
			break
		}
		anchor = b.function
	}
	b.divergence = divergenceOf(m, o.prior, o.columns)
	b.evidence = b.value - b.divergence.value
	b.value = b.evidence - b.divergence.penalty
	if gradient == nil {
		return b.state, ctx.Err()
	}
	return b.state, b.differentiate(ctx, m.view(gradient))
}

// bound is one evaluation of the variational bound, with q(v) collapsed.
type bound struct {
	*objective
	*state
	ops        dense.Ops
	geometry   *geometry
	likelihood likelihood
	statistics statistics
	psi2       dense.Matrix
	precision  dense.Matrix // σ²·L⁻¹Ψ₂L⁻ᵀ
	shift      []float64    // σ·L⁻¹Σνψ₁
	collapsed  collapsed
}

// solve finds the best q(v) under the given quadratic bounds, and sets value to the data's part of the bound.
func (b *bound) solve(ctx context.Context, l likelihood) (ok bool, err error) {
	pass := &statisticsPass{b.geometry, l}
	reply, err := b.source.Sum(ctx, pass)
	if err != nil {
		return false, err
	}
	amplitude := math.Exp(b.logAmplitude)
	b.likelihood, b.statistics = l, pass.view(reply)
	b.psi2 = b.geometry.psi2(b.statistics.pairs)
	// Whitening magnifies the rounding in Ψ₂. On a noise-free target that would leave the precision indefinite.
	rounding := 0x1p-50 * trace(b.psi2)
	b.psi2.AddDiagonal(rounding)
	b.precision = sandwich(b.ops, amplitude*amplitude, dense.Lower(b.whitening.inverse), b.psi2)
	b.shift = make([]float64, b.psi2.Rows)
	b.ops.Gemv(amplitude, b.whitening.inverse, b.statistics.psi1, 0, b.shift)
	if b.collapsed, ok = collapse(b.ops, b.precision, b.shift); !ok {
		return false, ctx.Err()
	}
	b.function = b.collapsed.function(b.ops, b.geometry, b.whitening, amplitude)
	inverse := b.whitening.inverse.Data
	b.unresolved = (amplitude*amplitude*(b.statistics.totals[1]+rounding*simd.Dot(inverse, inverse)) - trace(b.precision)) / 2
	b.value = b.statistics.totals[0] + b.collapsed.logZ - b.unresolved
	return !math.IsNaN(b.value), ctx.Err()
}

func (b *bound) differentiate(ctx context.Context, out parameters) error {
	reply, err := b.source.Sum(ctx, &gradientPass{b.function, b.likelihood})
	if err != nil {
		return err
	}
	sums := b.geometry.slopes(reply, len(out.site))
	copy(out.site, sums.site)
	addCentresSlope(b.geometry, sums.centres, out.inducing)
	if b.pooled {
		b.addPooledGapsSlope(sums.variance, out.inducing)
	} else {
		b.addGapsSlope(out.inducing)
	}
	// At the best q(v), the moment shift·meanᵀ + precision·form is precision − form.
	moment := b.precision.Clone()
	simd.Sub(moment.Data, moment.Data, b.collapsed.form.Data)
	b.whitening.addSlope(b.ops, b.geometry, moment, out.inducing)
	out.logAmplitude[0] = -trace(b.collapsed.form) - 2*b.unresolved

	variance, precision := b.variances(), b.divergence.precision.Data
	b.curvature = make([]float64, b.dimensions())
	b.eachEntry(func(at, k, j int) {
		out.mean.Data[at] = sums.mean.At(k, j) - b.mean.Data[at]*precision[at]
		out.logVariance.Data[at] = variance[at]*(sums.variance.At(k, j)-precision[at]/2) + 0.5
		b.curvature[k] -= 2 * sums.variance.At(k, j) / float64(b.mean.Cols)
	})
	return ctx.Err()
}

// addGapsSlope adds to dz the gradient of tr(Form·Ψ₂)/2 through the gaps between inducing points.
func (b *bound) addGapsSlope(dz dense.Matrix) {
	eachPair(dz.Rows, func(p, i, j int) {
		form := b.function.Form.At(i, j)
		for k := range dz.Cols {
			slope := 2 * form * b.statistics.pairs.At(p, 1+k) * (b.inducing.At(i, k) - b.inducing.At(j, k))
			dz.Row(i)[k] -= slope
			dz.Row(j)[k] += slope
		}
	})
}

// addPooledGapsSlope is addGapsSlope for a pooled geometry. It also completes the gradient in B, which is in the
// first column of variance, and spreads it over the columns.
func (b *bound) addPooledGapsSlope(variance, dz dense.Matrix) {
	weights, push := b.psi2.Clone(), dense.New(dz.Rows, dz.Cols)
	simd.Mul(weights.Data, weights.Data, b.function.Form.Data)
	addRepulsion(b.ops, 1, weights, b.inducing, push)
	for k, pooled := range b.geometry.B {
		gapped := 0.0 // Σ weights·gap² over j < i
		for i := range dz.Rows {
			dz.Row(i)[k] -= 2 * pairRate(pooled) * push.At(i, k)
			gapped += b.inducing.At(i, k) * push.At(i, k)
		}
		slope := variance.At(k, 0) - gapped/(2*(1+2*pooled)*(1+2*pooled))
		for j, scale := range b.columns.scale {
			variance.Set(k, j, 0)
			if scale != 0 {
				variance.Set(k, j, slope)
			}
		}
	}
}
