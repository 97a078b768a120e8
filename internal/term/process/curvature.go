package process

import (
	"context"
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/kernel"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
)

// curvature is the average information of an exact fit to the inducing outputs, plus the curvature of the
// bound's trace term: what it loses because they do not determine f.
func (s *primal) curvature(ctx context.Context, l layout) dense.Matrix {
	ops, m := dense.On(ctx), s.inducing.Rows
	n, _ := s.source.Dims()
	c := dense.New(l.size(), l.size())
	for from := 0; from < len(s.weights); from += m {
		shrink := s.shrink.View(from, from%s.width(), m, m)
		pseudo := dual{setting: s.setting, data: &rows.Block{X: rows.Dense{Matrix: s.inducing}}, r: s.unwhiten(ops, shrink)}
		pseudo.alpha = slices.Clone(s.weights[from:][:m])
		ops.MulVec(dense.Lower(s.inverse).T(), pseudo.alpha)
		simd.Add(c.Data, c.Data, pseudo.averageInformation(ctx, l, nil).Data)
	}
	for k := range s.site.NumFree() {
		c.Set(len(s.learned)+k, len(s.learned)+k, siteInformation(s.site, float64(n)))
	}
	s.addTraceCurvature(c, s.traceSlopes(ctx))
	return c
}

// traceSlopes returns the gradient of the trace term in what the kernel learns. Its direction is that of
// Σ k(x, x) − ‖h‖² over a sample of the rows.
func (s *primal) traceSlopes(ctx context.Context) []float64 {
	const sampleRows = 256
	slopes := make([]float64, len(s.learned))
	if s.probe.Rows == 0 {
		sample, err := s.source.Sample(ctx, sampleRows, 1)
		if err != nil { // the next pass reports it
			return slopes
		}
		s.probe = rows.AsDense(sample.X).Clone()
	}
	ops, m, scratch := dense.On(ctx), s.inducing.Rows, rows.BorrowScratch()
	defer scratch.Release()
	panel, cross, left := s.basis.cross(s.probe, scratch)
	ops.SolveLeft(dense.Lower(s.basis.Factor), cross)
	explained, all := scratch.Floats(len(left)), make([]float64, len(s.kernel.Parameters))
	dense.RowDots(explained, cross.T(), cross.T())
	total := simd.Sum(left) - simd.Sum(explained)
	if !(total > 10*sparseJitter*simd.Sum(left)) {
		return slopes
	}
	// With W = K_ZZ⁻¹·k(Z, x), the slopes are 1 in k(x, x), −2W in k(Z, x) and WWᵀ in K_ZZ.
	ops.SolveLeft(dense.Lower(s.basis.Factor).T(), cross)
	outer, unused := scratch.Matrix(m, m), scratch.Matrix(m, s.inducing.Cols)
	ops.Syrk(1, cross, 0, outer)
	outer.MirrorLower()
	cross.Scale(-2)
	simd.Fill(left, 1)
	panel.VarianceGradient(all, left)
	panel.CrossGradient(all, unused, cross, s.inducing)
	s.kernel.Against(s.inducing, scratch).CrossGradient(all, unused, outer, s.inducing)
	s.gather(slopes, all)
	simd.Scale(slopes, s.lost/2/total, slopes)
	return slopes
}

// addTraceCurvature takes each amplitude's part of the trace term for a²·(Σ cⱼ/ℓⱼ²)^ν/σ², whose gradient fixes its
// Hessian. That is flat along the ridge on which the amplitude and the length-scales grow together.
func (s *primal) addTraceCurvature(c dense.Matrix, slopes []float64) {
	role := func(k int) kernel.Role { return s.kernel.Parameters[s.learned[k]].Role }
	v := make([]float64, c.Rows)
	var to int
	for from := 0; from < len(slopes); from = to {
		to = from + 1
		for to < len(slopes) && role(to) != kernel.Amplitude {
			to++
		}
		part := s.lost / 2
		if role(from) == kernel.Amplitude {
			part = slopes[from] / 2
		}
		if part <= 1e-6*s.lost {
			continue
		}
		clear(v)
		copy(v[from:to], slopes[from:to])
		if s.site.Traits().Scaled && s.site.NumFree() > 0 {
			v[len(slopes)] = -2 * part
		}
		dense.Serial.Syrk(1/part, rows.Vector(v), 1, c)
		clear(v)
		for k := from; k < to; k++ {
			if role(k) != kernel.Amplitude {
				v[k] = math.Abs(slopes[k])
				c.Set(k, k, c.At(k, k)+2*v[k])
			}
		}
		if total := simd.Sum(v); total > 0 {
			dense.Serial.Syrk(-2/total, rows.Vector(v), 1, c)
		}
	}
}
