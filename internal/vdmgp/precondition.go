package vdmgp

import (
	"math"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/simd"
)

// preconditioner divides a gradient by a guess at the curvature.
type preconditioner struct {
	*model
	diagonal []float64      // one over the curvature; 1 where there is a factor
	loadings []dense.Matrix // for each direction, the Cholesky factor of the curvature in its loadings; may be nil
	points   []dense.Matrix // the same for the inducing points' coordinates along it
	mixing   dense.Matrix   // one over the curvature in A, for the move W += A·W, Z += Z·Aᵀ
}

func (s *search) newPreconditioner(o *objective, at *state) *preconditioner {
	p := &preconditioner{model: at.model, diagonal: filled(at.size(), 1)}
	d, unresolved := p.view(p.diagonal), max(at.unresolved, 0)
	stiffness := float64(at.inducing.Rows) + 4*unresolved // in the logarithm of the amplitude, or of a length-scale
	simd.Fill(d.logVariance.Data, 2)
	simd.Fill(d.site, 1/(2*o.weight))
	d.logAmplitude[0] = 1 / stiffness
	p.setLoadings(at, s.sample.correlation)
	p.setMixing(at, stiffness)
	p.setPoints(at, 2+3*unresolved/float64(at.inducing.Rows))
	return p
}

// setLoadings takes the curvature in the loadings of direction k as hₖ·C plus the prior's precision, where
// C is the correlation of the inputs, or I if that is empty.
func (p *preconditioner) setLoadings(at *state, correlation dense.Matrix) {
	for k := range at.dimensions() {
		h, row := math.Abs(at.curvature[k]), p.view(p.diagonal).mean.Row(k)
		if at.axes != nil || correlation.Rows == 0 {
			simd.Affine(row, 1, at.divergence.precision.Row(k), h)
			simd.Reciprocal(row, row)
			continue
		}
		factor := correlation.Clone()
		factor.Scale(h)
		for j, precision := range at.divergence.precision.Row(k) {
			factor.Row(j)[j] += precision + 1e-6*h
		}
		dense.Serial.Cholesky(factor) // positive definite by construction
		p.loadings = append(p.loadings, factor)
	}
}

// setMixing frees the linear maps of the latent space. The function adapts to those, so they are far
// softer than other changes of the loadings.
func (p *preconditioner) setMixing(at *state, stiffness float64) {
	p.mixing = dense.New(at.dimensions(), at.dimensions())
	for k := range p.mixing.Rows {
		p.mixing.Set(k, k, 1/stiffness)
		for l := range p.mixing.Cols {
			if from := at.mean.Row(l); l != k && at.axes == nil {
				p.mixing.Set(k, l, 1/(stiffness+simd.Dot3(at.divergence.precision.Row(k), from, from)))
			}
		}
	}
}

// setPoints measures a move of the inducing points by how far it turns the span of their kernel functions:
// (K⁻¹ + ααᵀ) ∘ S, where α holds the weights of the fit and S is the prior covariance of the slopes at the points,
// given the values there.
func (p *preconditioner) setPoints(at *state, stiffness float64) {
	w, m, ops := at.whitening, at.inducing.Rows, dense.Serial
	inverse := w.inverse.Clone()
	ops.GramLower(inverse)
	f := at.function
	for i := range m {
		simd.Axpy(inverse.Row(i), f.Weights[i]/(f.Amplitude*f.Amplitude), f.Weights)
	}
	gaps, cross := make([]float64, m), dense.New(m, m)
	for k := range at.dimensions() {
		z, factor := column(at.inducing, k), w.gram.Clone()
		for i := range m {
			simd.Affine(gaps, 1, z, -z[i])
			simd.Mul(cross.Row(i), gaps, w.gram.Row(i))
			simd.Mul(gaps, gaps, cross.Row(i))
			simd.Sub(factor.Row(i), factor.Row(i), gaps)
		}
		ops.MulLeft(dense.Lower(w.inverse), cross)
		ops.Syrk(-1, cross.T(), 1, factor)
		simd.Mul(factor.Data, factor.Data, inverse.Data)
		factor.AddDiagonal(0.5)
		factor.Scale(stiffness)
		if !ops.Cholesky(factor) {
			factor = dense.Identity(m)
		}
		p.points = append(p.points, factor)
	}
}

func (p *preconditioner) apply(gradient []float64) {
	v, ops := p.view(gradient), dense.Serial
	mix := product(ops, v.mean, p.mean.T())
	ops.Gemm(1, v.inducing.T(), p.inducing, 1, mix)
	simd.Mul(mix.Data, mix.Data, p.mixing.Data)

	simd.Mul(gradient, gradient, p.diagonal)
	for k, factor := range p.loadings {
		ops.CholeskySolveVec(factor, v.mean.Row(k))
	}
	for k, factor := range p.points {
		z := column(v.inducing, k)
		ops.CholeskySolveVec(factor, z)
		v.inducing.View(0, k, len(z), 1).CopyFrom(dense.ByRow(len(z), 1, z))
	}
	ops.Gemm(1, mix, p.mean, 1, v.mean)
	ops.Gemm(1, p.inducing, mix.T(), 1, v.inducing)
}
