package solve

import (
	"context"
	"math"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/posterior"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/site"
)

// Cavities fills the leave-one-out marginals of a block of the fitted rows, laid out as
// [posterior.Function] lays out marginals. It returns [posterior.ErrNoCavity] unless the covariance is exact.
func (p *Posterior) Cavities(ctx context.Context, b *rows.Block, mean, variance []float64) error {
	if !p.Exact {
		return posterior.ErrNoCavity
	}
	scratch := rows.BorrowScratch()
	defer scratch.Release()
	k := site.Predictors(p.Site)
	for lo := 0; lo < b.Len() && ctx.Err() == nil; lo += rows.BlockRows {
		hi := min(lo+rows.BlockRows, b.Len())
		part, m, v := b.Slice(lo, hi), mean[lo*k:hi*k], variance[lo*k*k:hi*k*k]
		p.projection().Marginals(part.X, m, v, scratch)
		LeaveOut(p.Method, p.Site, part, m, v)
		scratch.Reset()
	}
	return ctx.Err()
}

// LeaveOut turns the posterior marginals of the rows' hᵀw, or of a process's function values, into
// those of their latent values without the row itself: Offset and Extra are added, and b.X is not
// read. A row of weight above 1 loses one of its copies. A row that alone holds its marginal, so
// that λv ≥ 1, gets NaN.
func LeaveOut(method Method, s site.Site, b *rows.Block, mean, variance []float64) {
	scratch := rows.BorrowScratch()
	defer scratch.Release()
	if k := site.Latents(s); k > 1 {
		addOffset(mean, b, k)
		leaveOutJointly(s, b, mean, variance, scratch)
		return
	}
	terms := SitesAt(method.Rule, s, b, site.Batch{Mean: mean, Variance: variance}, nil, scratch)
	for i, v := range variance {
		share := 1 / max(1, entry(b.Weight, i, 1))
		if variance[i] = v / (1 - share*terms.Curvature[i]*v); !(variance[i] >= 0) || notFinite(variance[i]) {
			variance[i] = math.NaN()
		}
		mean[i] -= share * terms.Slope[i] * variance[i]
	}
	b.Shift(mean, variance)
}

// SitesAt returns the Gaussian sites that a fit with these marginals of hᵀw ended with, and adds to the gradient in the site's
// parameters unless that is nil. EP's depend on themselves, and are found by iteration from G-KL's.
func SitesAt(rule site.Rule, s site.Site, b *rows.Block, marginals site.Batch, gradient []float64, scratch *rows.Scratch) site.Terms {
	n := len(marginals.Mean)
	terms := scratchTerms(scratch, n)
	if rule.Method != site.EP {
		terms.Gradient = gradient
		applyShifted(rule, s, b, marginals, terms, scratch)
		return terms
	}
	applyShifted(site.Rule{}, s, b, marginals, terms, scratch)
	for i, extra := range b.Extra { // EP's sites have it integrated out
		grown := 1 + max(terms.Curvature[i], 0)*extra
		terms.Slope[i], terms.Curvature[i] = terms.Slope[i]/grown, terms.Curvature[i]/grown
	}
	marginals.Shift, marginals.Precision = scratch.Floats(n), scratch.Floats(n)
	for round, change := 0, 1.0; round < 8 && !(change < 1e-7); round++ {
		for i, v := range marginals.Variance {
			marginals.Precision[i] = min(terms.Curvature[i], (1-1e-9)*max(1, entry(b.Weight, i, 1))/v)
			marginals.Shift[i] = terms.Slope[i] + marginals.Precision[i]*marginals.Mean[i]
		}
		applyShifted(rule, s, b, marginals, terms, scratch)
		change = 0 // of a cavity, in its own deviations
		for i, v := range marginals.Variance {
			slope := marginals.Shift[i] - marginals.Precision[i]*marginals.Mean[i]
			change = max(change, math.Abs(terms.Slope[i]-slope)*math.Sqrt(v)+math.Abs(terms.Curvature[i]-marginals.Precision[i])*v)
		}
	}
	if terms.Gradient = gradient; len(gradient) > 0 {
		applyShifted(rule, s, b, marginals, terms, scratch)
	}
	return terms
}

// leaveOutJointly uses V′ = (I − V·Λ)⁻¹·V and m′ = m − V′·a.
func leaveOutJointly(s site.Site, b *rows.Block, mean, variance []float64, scratch *rows.Scratch) {
	n, k := len(b.Y), site.Latents(s)
	means, covariances, slopes, curvatures := scratch.Matrix(k, n), scratch.Matrix(k*k, n), scratch.Matrix(k, n), scratch.Matrix(k*k, n)
	means.CopyFrom(dense.ByRow(n, k, mean).T())
	covariances.CopyFrom(dense.ByRow(n, k*k, variance).T())
	batch := observeJoint(b, linesOf(means), linesOf(covariances), scratch)
	batch.Weight = nil
	site.ExpectJoint(s, batch, site.JointTerms{Value: scratch.Floats(n), Slope: linesOf(slopes), Curvature: linesOf(curvatures)})
	a, lambda, kept := scratch.Matrix(n, k), scratch.Matrix(n, k*k), scratch.Matrix(k, k)
	a.CopyFrom(slopes.T())
	lambda.CopyFrom(curvatures.T())
	for i := range n {
		m, v, weight := mean[i*k:][:k], dense.ByRow(k, k, variance[i*k*k:][:k*k]), min(1, entry(b.Weight, i, 1))
		dense.Serial.Gemm(-weight, v, dense.ByRow(k, k, lambda.Row(i)), 0, kept)
		kept.AddDiagonal(1)
		if !(dense.SolveSmall(k, kept.Data, v.Data) > 0) {
			simd.Fill(v.Data, math.NaN())
		}
		dense.Serial.Gemv(-weight, v, a.Row(i), 1, m)
		v.AddDiagonal(entry(b.Extra, i, 0))
	}
}
