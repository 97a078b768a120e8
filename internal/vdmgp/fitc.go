package vdmgp

import (
	"context"
	"math"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/site"
)

// fitcStatisticsPass sums what SPGP-DR's likelihood needs. That model is linear in h = σ·L⁻¹k, and counts the
// variance that the inducing points leave, σ² − ‖h‖², as more noise (Snelson and Ghahramani 2006).
type fitcStatisticsPass struct {
	Geometry         *geometry
	Inverse          dense.Matrix // σ·L⁻¹
	Amplitude, Noise float64
}

// fitcRows holds a tile's rows under FITC.
type fitcRows struct {
	tile
	kernel                 bumps
	h                      dense.Matrix
	y, weight, noise, left []float64 // y is less the offset; noise includes left
	lambda                 []float64
}

func (p *fitcStatisticsPass) rows(b *rows.Block, from, to int, scratch *rows.Scratch) fitcRows {
	t := p.Geometry.tile(b.X, from, to, scratch)
	r := fitcRows{
		tile: t, kernel: t.bumps(1), h: t.matrix(t.points()), weight: weightsOf(b, from, to, scratch),
		y: t.vector(), noise: t.vector(), left: t.vector(), lambda: t.vector(),
	}
	copy(r.y, b.Y[from:to])
	if b.Offset != nil {
		simd.Sub(r.y, r.y, b.Offset[from:to])
	}
	dense.Serial.GemmLeft(1, dense.Lower(p.Inverse), r.kernel.values, 0, r.h)
	dense.RowDots(r.left, r.h.T(), r.h.T())
	simd.Affine(r.left, -1, r.left, p.Amplitude*p.Amplitude)
	simd.Affine(r.noise, 1, r.left, p.Noise*p.Noise)
	simd.Div(r.lambda, r.weight, r.noise)
	return r
}

func (p *fitcStatisticsPass) Size() int { return 1 + p.Inverse.Rows*(1+p.Inverse.Rows) }

func (p *fitcStatisticsPass) view(reply []float64) (shift []float64, precision dense.Matrix) {
	m := p.Inverse.Rows
	return reply[1 : 1+m], dense.ByRow(m, m, reply[1+m:])
}

func (p *fitcStatisticsPass) Add(reply []float64, b *rows.Block, _ *rows.Scratch) {
	shift, precision := p.view(reply)
	eachTile(b.Len(), func(from, to int, scratch *rows.Scratch) {
		r := p.rows(b, from, to, scratch)
		work := r.vector()
		simd.Scale(work, 2*math.Pi, r.noise)
		simd.Log(work, work)
		reply[0] -= (simd.Dot(r.weight, work) + simd.Dot3(r.lambda, r.y, r.y)) / 2
		simd.Mul(work, r.lambda, r.y)
		dense.Serial.Gemv(1, r.h, work, 1, shift)
		dense.Serial.SyrkWeighted(1, r.h, r.lambda, 1, precision)
	})
}

// fitcGradientPass sums the gradient with q(v) held. The slopes' site part holds that in log σ and in the
// log of the noise; the moment of whitening.addSlope follows it.
type fitcGradientPass struct {
	Rows       *fitcStatisticsPass
	Mean       []float64
	Covariance dense.Matrix
}

func (p *fitcGradientPass) Size() int { return p.Rows.Geometry.slopesSize(2) + len(p.Covariance.Data) }

func (p *fitcGradientPass) view(reply []float64) (slopes, dense.Matrix) {
	g := p.Rows.Geometry
	return g.slopes(reply, 2), dense.ByRow(g.points(), g.points(), reply[g.slopesSize(2):])
}

func (p *fitcGradientPass) Add(reply []float64, b *rows.Block, _ *rows.Scratch) {
	out, moment := p.view(reply)
	eachTile(b.Len(), func(from, to int, scratch *rows.Scratch) {
		r := p.Rows.rows(b, from, to, scratch)
		mean, variance, dh := r.vector(), r.vector(), r.matrix(r.h.Rows)
		dense.Serial.Gemv(1, r.h.T(), p.Mean, 0, mean)
		dense.Serial.Gemm(1, p.Covariance, r.h, 0, dh)
		dense.RowDots(variance, r.h.T(), dh.T())
		slope, excess := r.vector(), r.vector() // ∂/∂mean, and 2·∂/∂noise
		for n, lambda := range r.lambda {
			residual := r.y[n] - mean[n]
			slope[n], excess[n] = lambda*residual, lambda*((residual*residual+variance[n])/r.noise[n]-1)
		}
		out.site[0] += simd.Dot(slope, mean) - simd.Dot(r.lambda, variance) + simd.Dot(excess, r.left)
		out.site[1] += p.Rows.Noise * p.Rows.Noise * simd.Sum(excess)
		for i, v := range p.Mean {
			simd.Mul(dh.Row(i), dh.Row(i), r.lambda)
			simd.AddMul(dh.Row(i), r.h.Row(i), excess)
			simd.Axpby(dh.Row(i), v, slope, -1)
		}
		dense.Serial.GemmLower(1, dh, r.h.T(), 1, moment.T())
		dk, da, db := r.matrix(dh.Rows), r.zeros(r.dimensions()), r.zeros(r.dimensions())
		dense.Serial.GemmLeft(1, dense.Lower(p.Rows.Inverse).T(), dh, 0, dk)
		simd.Mul(dk.Data, dk.Data, r.kernel.values.Data)
		simd.Fill(slope, 1)
		r.addSlopes(r.kernel, dk, slope, out, da, db)
		r.pullProjection(da, db, out)
	})
}

func scaleOf(s site.Site) float64 {
	p, _ := s.Parameter("scale")
	return p.Value
}

// evaluateFITC is evaluate for SPGP-DR, whose W is a point.
func (o *objective) evaluateFITC(ctx context.Context, m *model, gradient []float64) (*state, error) {
	ops, amplitude := dense.On(ctx), math.Exp(m.logAmplitude)
	g := m.geometry(o.columns, true)
	w, ok := whiten(ops, g)
	if !ok {
		return rejected(m), ctx.Err()
	}
	pass := &fitcStatisticsPass{g, w.inverse.Clone(), amplitude, scaleOf(m.site)}
	pass.Inverse.Scale(amplitude)
	reply, err := o.source.Sum(ctx, pass)
	if err != nil {
		return nil, err
	}
	shift, precision := pass.view(reply)
	c, ok := collapse(ops, precision, shift)
	if !ok {
		return rejected(m), ctx.Err()
	}
	s := &state{model: m, value: reply[0] + c.logZ, evidence: reply[0] + c.logZ, whitening: w, function: c.function(ops, g, w, amplitude)}
	if gradient == nil {
		return s, ctx.Err()
	}
	back := &fitcGradientPass{pass, c.mean, c.covariance}
	if reply, err = o.source.Sum(ctx, back); err != nil {
		return nil, err
	}
	sums, moment := back.view(reply)
	out := m.view(gradient)
	m.eachEntry(func(at, k, j int) { out.mean.Data[at], out.logVariance.Data[at] = sums.mean.At(k, j), 0 })
	addCentresSlope(g, sums.centres, out.inducing)
	w.addSlope(ops, g, moment, out.inducing)
	out.logAmplitude[0] = sums.site[0]
	copy(out.site, sums.site[1:])
	// For the preconditioner: f changes by about the amplitude over one length-scale, and there is no prior.
	s.curvature = filled(m.dimensions(), 0.1*trace(precision))
	s.divergence.precision = dense.ByRow(m.mean.Rows, m.mean.Cols, filled(len(m.mean.Data), 1))
	return s, ctx.Err()
}
