package process

import (
	"context"
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/site"
)

// regression is the exact solver for Gaussian noise. It works in one n×n matrix, which holds
// K + Λ⁻¹, then its factor, then its inverse R.
type regression struct {
	dual
	residual, precision []float64
	diagonal            []float64 // of R
	inverted            bool
}

func newRegression(data *rows.Block) *regression { return &regression{dual: newDual(data)} }

func noiseVariance(s site.Site) float64 {
	scale, _ := s.Parameter("scale")
	return scale.Value * scale.Value
}

func (s *regression) solve(ctx context.Context, h setting) (float64, error) {
	n, ops, noise := s.data.Len(), dense.On(ctx), noiseVariance(h.site)
	s.residual, s.precision, s.inverted = make([]float64, n), make([]float64, n), false
	// A row of weight w has the noise variance σ²/w, and a constant that makes it w repeated rows.
	constant, logNoise := 0.0, math.Log(2*math.Pi*noise)
	for i, y := range s.data.Y {
		w := at(s.data.Weight, i, 1)
		s.residual[i], s.precision[i] = y-at(s.data.Offset, i, 0)-h.mean, w/noise
		if w != 1 {
			constant += (1-w)*logNoise - math.Log(w)
		}
	}
	if !s.choose(ctx, h) {
		return math.Inf(-1), nil
	}
	if s.filter.form != nil {
		return (constant + s.filter.logDensity(s.residual, s.precision)) / 2, ctx.Err()
	}
	gramOf(h, s.data).Fill(ctx, s.r)
	for i := range n {
		s.r.Set(i, i, s.r.At(i, i)+noise/at(s.data.Weight, i, 1))
	}
	if !ops.Cholesky(s.r) {
		return math.Inf(-1), ctx.Err()
	}
	s.alpha = slices.Clone(s.residual)
	ops.CholeskySolveVec(s.r, s.alpha)
	return (constant - simd.Dot(s.alpha, s.residual) - dense.CholeskyLogDet(s.r) - float64(n)*math.Log(2*math.Pi)) / 2, ctx.Err()
}

func (s *regression) invert(ctx context.Context) {
	if s.inverted {
		return
	}
	s.inverted, s.diagonal = true, make([]float64, s.data.Len())
	if s.filter.form != nil {
		s.alpha = make([]float64, s.data.Len())
		s.filter.Gradient(ctx) // whose backward pass gives both
		s.filter.Inverse(s.alpha, s.diagonal)
		return
	}
	dense.On(ctx).CholeskyInverse(s.r)
	for i := range s.diagonal {
		s.diagonal[i] = s.r.At(i, i)
	}
}

func (s *regression) gradient(ctx context.Context) (gradient, error) {
	s.invert(ctx)
	g := s.kernelGradient(ctx)
	if s.site.NumFree() > 0 {
		g.site = []float64{0}
		for i, alpha := range s.alpha {
			g.site[0] += (alpha*alpha-s.diagonal[i])/s.precision[i] + 1 - at(s.data.Weight, i, 1)
		}
	}
	return g, ctx.Err()
}

func (s *regression) resume(function) {}

func (s *regression) keep(ctx context.Context) function {
	s.invert(ctx)
	n := s.data.Len()
	e := &exact{
		setting: s.setting, data: s.data, alpha: s.alpha, shift: make([]float64, n), precision: s.precision,
		cavityMean: make([]float64, n), cavityVariance: make([]float64, n),
	}
	simd.Mul(e.shift, s.precision, s.residual)
	for i, alpha := range s.alpha {
		// Leave the whole row out, which R does without cancellation, and put back all but one unit.
		m, v := s.residual[i]-alpha/s.diagonal[i], max(1/s.diagonal[i]-1/s.precision[i], 0)
		back := v * s.precision[i] * (1 - 1/max(at(s.data.Weight, i, 1), 1))
		e.cavityMean[i], e.cavityVariance[i] = (m+back*s.residual[i])/(1+back), v/(1+back)
	}
	return e
}

func (s *regression) curvature(ctx context.Context, l layout) dense.Matrix {
	noise := make([]float64, len(s.alpha))
	simd.Div(noise, s.alpha, s.precision)
	simd.Scale(noise, 2, noise)
	c := s.averageInformation(ctx, l, noise)
	if k := len(s.learned); s.site.NumFree() > 0 && s.data.Weight != nil {
		// The repeats that weights stand for tell of the noise alone.
		c.Set(k, k, c.At(k, k)+max(0, 2*(simd.Sum(s.data.Weight)-float64(len(noise)))))
	}
	return c
}

// regressionNode returns the posterior under Gaussian noise as its sites alone, which the rows and h determine.
func regressionNode(h setting, data *rows.Block) *exact {
	e := &exact{setting: h, data: data, shift: make([]float64, data.Len()), precision: make([]float64, data.Len())}
	noise := noiseVariance(h.site)
	for i, y := range data.Y {
		e.precision[i] = at(data.Weight, i, 1) / noise
		e.shift[i] = e.precision[i] * (y - at(data.Offset, i, 0) - h.mean)
	}
	return e
}
