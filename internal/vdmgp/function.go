package vdmgp

import (
	"context"
	"math"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
)

// function is the posterior of f: E f = ψ₁·Weights and E f² = Amplitude² − tr(Form·ψ₂). It
// implements posterior.Function, and travels in passes.
type function struct {
	Geometry  *geometry
	Amplitude float64
	Weights   []float64
	Form      dense.Matrix
}

// moments fills the marginals of the rows of e, and returns what contract does.
func (f *function) moments(e *expectations, mean, variance []float64, gapped dense.Matrix) dense.Matrix {
	dense.Serial.Gemv(1, e.first.values.T(), f.Weights, 0, mean)
	h := e.contract(f.Form, gapped)
	explained := e.sumRows(h)
	simd.AddMul(explained, mean, mean)
	simd.Affine(variance, -1, explained, f.Amplitude*f.Amplitude)
	// The jitter keeps a variance well above its rounding error, so this is only a safeguard.
	simd.Clamp(variance, variance, 0, math.MaxFloat64)
	return h
}

// Outputs implements posterior.Function.
func (f *function) Outputs() int { return 1 }

// Marginals implements posterior.Function.
func (f *function) Marginals(x rows.Matrix, mean, variance []float64, _ *rows.Scratch) {
	n, _ := x.Dims()
	eachTile(n, func(from, to int, scratch *rows.Scratch) {
		t := f.Geometry.tile(x, from, to, scratch)
		if variance == nil {
			f.means(&t, mean[from:to])
			return
		}
		e := t.expectations()
		f.moments(&e, mean[from:to], variance[from:to], dense.Matrix{})
	})
}

func (f *function) means(t *tile, mean []float64) {
	dense.Serial.Gemv(1, t.bumps(1).values.T(), f.Weights, 0, mean)
}

// Covariance implements posterior.Function. Two rows share W, so their latent coordinates are correlated.
func (f *function) Covariance(ctx context.Context, a, b rows.Matrix) dense.Matrix {
	left := f.locate(a)
	right := left
	if b != nil {
		right = f.locate(b)
	}
	out, m := dense.New(len(left.mean), len(right.mean)), f.Geometry.points()
	ops := dense.On(ctx)
	ops.For(out.Rows, 32*len(out.Data)*m*m, func(_, i int) {
		scratch := rows.BorrowScratch()
		defer scratch.Release()
		for j := 0; j < out.Cols && (b != nil || j <= i) && !ops.Stopped(); j++ {
			out.Set(i, j, f.crossMoment(left, right, i, j, scratch)-left.mean[i]*right.mean[j])
			scratch.Reset()
		}
	})
	if b == nil {
		out.MirrorLower()
	}
	return out
}

// located holds whole rows, standardised, with their latent means and the mean of f.
type located struct {
	x, a dense.Matrix // n × D and n × K
	mean []float64
}

func (f *function) locate(h rows.Matrix) *located {
	n, d := h.Dims()
	l := &located{dense.New(n, d), dense.New(n, f.Geometry.dimensions()), make([]float64, n)}
	eachTile(n, func(from, to int, scratch *rows.Scratch) {
		t := f.Geometry.tile(h, from, to, scratch)
		band(l.x, from, t.n).CopyFrom(t.x.T())
		band(l.a, from, t.n).CopyFrom(t.a.T())
		f.means(&t, l.mean[from:to])
	})
	return l
}

// crossMoment returns E f(x)f(x′) = σ²·E k(u, u′) − Σ Form[i,j]·E k(u, zᵢ)k(u′, zⱼ). In each dimension (u, u′) has
// the covariance C = [b c; c b′], and the last expectation is exp(−δᵀ(I+C)⁻¹δ/2)/√det(I+C) at δ = (a − zᵢ, a′ − zⱼ).
func (f *function) crossMoment(left, right *located, i, j int, scratch *rows.Scratch) float64 {
	g := f.Geometry
	k, m := g.dimensions(), g.points()
	us, vs := scratch.Matrix(k+2, m), scratch.Matrix(k+2, m) // the exponents are usᵀ·vs
	clear(us.Row(k))
	clear(vs.Row(k + 1))
	simd.Fill(us.Row(k+1), 1)
	simd.Fill(vs.Row(k), 1)
	x, y := left.x.Row(i), right.x.Row(j)
	logPrior, logScale := 0.0, 0.0
	for c := range k {
		v := g.Variance.Row(c)
		bx, by, cross := simd.Dot3(v, x, x), simd.Dot3(v, y, y), simd.Dot3(v, x, y)
		ax, ay := left.a.At(i, c), right.a.At(j, c)
		spread, det := 1+max(0, bx+by-2*cross), 1+bx+by+max(0, bx*by-cross*cross)
		logPrior -= (math.Log(spread) + (ax-ay)*(ax-ay)/spread) / 2
		logScale -= math.Log(det) / 2
		for p := range m {
			dx, dy := ax-g.Centres.At(p, c), ay-g.Centres.At(p, c)
			us.Row(c)[p], vs.Row(c)[p] = cross/det*dx, dy
			us.Row(k)[p] -= (1 + by) / det * dx * dx / 2
			vs.Row(k + 1)[p] -= (1 + bx) / det * dy * dy / 2
		}
	}
	moment := f.Amplitude * f.Amplitude * math.Exp(logPrior)
	if !(logScale > -700) { // a row so far away that nothing is explained
		return moment
	}
	psi := scratch.Matrix(m, m)
	dense.Serial.Gemm(1, us.T(), vs, 0, psi)
	simd.ExpAffine(psi.Data, 1, psi.Data, logScale)
	return moment - simd.Dot(psi.Data, f.Form.Data)
}
