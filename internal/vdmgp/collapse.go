package vdmgp

import (
	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/simd"
)

// jitter is added to the unit diagonal of the kernel between inducing points.
const jitter = 1e-6

// whitening holds the kernel K between inducing points and the inverse of its Cholesky factor L.
// The inducing values are L·v, where v has a standard normal prior.
type whitening struct{ gram, inverse dense.Matrix }

func whiten(ops dense.Ops, g *geometry) (w whitening, ok bool) {
	w.gram = g.gram()
	w.inverse = w.gram.Clone()
	w.inverse.AddDiagonal(jitter)
	if !ops.Cholesky(w.inverse) {
		return w, false
	}
	ops.InvertLower(w.inverse)
	w.inverse.ZeroUpper()
	return w, true
}

// sandwich returns scale·t·a·tᵀ for a symmetric a.
func sandwich(ops dense.Ops, scale float64, t dense.Triangle, a dense.Matrix) dense.Matrix {
	half, out := dense.New(a.Rows, a.Rows), dense.New(a.Rows, a.Rows)
	ops.GemmLeft(scale, t, a, 0, half)
	ops.GemmRight(1, half, t.T(), 0, out)
	out.MirrorLower()
	return out
}

// collapsed is the best q(v) = N(mean, covariance) for the data term shiftᵀv − vᵀ·precision·v/2.
type collapsed struct {
	mean       []float64
	covariance dense.Matrix
	form       dense.Matrix // I − covariance − mean·meanᵀ
	logZ       float64      // log E exp(data term) under the prior
}

func collapse(ops dense.Ops, precision dense.Matrix, shift []float64) (c collapsed, ok bool) {
	c.covariance = precision.Clone()
	c.covariance.AddDiagonal(1)
	if !ops.Cholesky(c.covariance) {
		return c, false
	}
	c.mean = append(c.mean, shift...)
	ops.CholeskySolveVec(c.covariance, c.mean)
	c.logZ = (simd.Dot(shift, c.mean) - dense.CholeskyLogDet(c.covariance)) / 2
	ops.CholeskyInverse(c.covariance)
	c.covariance.MirrorLower()
	c.form = c.covariance.Clone()
	for i, v := range c.mean {
		simd.Axpby(c.form.Row(i), -v, c.mean, -1)
	}
	c.form.AddDiagonal(1)
	return c, true
}

func (c collapsed) function(ops dense.Ops, g *geometry, w whitening, amplitude float64) *function {
	f := &function{Geometry: g, Amplitude: amplitude, Weights: make([]float64, len(c.mean))}
	ops.Gemv(amplitude, w.inverse.T(), c.mean, 0, f.Weights)
	f.Form = sandwich(ops, amplitude*amplitude, dense.Lower(w.inverse).T(), c.form)
	return f
}

// addSlope adds to dz the gradient that passes through L. The objective depends on L through vectors
// h = L⁻¹k, and moment is Σ h·(∂/∂h)ᵀ, of which only the upper triangle counts (Murray 2016).
func (w whitening) addSlope(ops dense.Ops, g *geometry, moment, dz dense.Matrix) {
	symmetric := moment.T().Clone()
	symmetric.MirrorLower()
	weights := sandwich(ops, 1, dense.Lower(w.inverse).T(), symmetric)
	simd.Mul(weights.Data, weights.Data, w.gram.Data)
	addRepulsion(ops, 1, weights, g.inducing(), dz)
}

// addRepulsion adds scale·Σⱼ weights[i,j]·(zᵢ − zⱼ) to row i of dst.
func addRepulsion(ops dense.Ops, scale float64, weights, z, dst dense.Matrix) {
	ops.Gemm(-scale, weights, z, 1, dst)
	for i := range z.Rows {
		simd.Axpy(dst.Row(i), scale*simd.Sum(weights.Row(i)), z.Row(i))
	}
}

// addCentresSlope sets dz from the gradient in the centres z and −z²/2.
func addCentresSlope(g *geometry, centres, dz dense.Matrix) {
	for i := range dz.Rows {
		for k := range dz.Cols {
			dz.Set(i, k, centres.At(i, k)-g.Centres.At(i, k)*centres.At(i, dz.Cols+k))
		}
	}
}

func trace(m dense.Matrix) (sum float64) {
	for i := range m.Rows {
		sum += m.At(i, i)
	}
	return sum
}
