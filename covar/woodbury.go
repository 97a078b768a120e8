package covar

import (
	"cmp"
	"encoding/gob"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/modelfile"
	"github.com/vgauss/vgauss/rows"
)

func init() { gob.Register(&Woodbury{}) }

// Woodbury is the full covariance of a problem with fewer rows than coefficients:
// S = diag(Prior) − UᵀU + VᵀV, where U comes from the sites of positive precision and V from the others.
type Woodbury struct {
	Prior       []float64
	Correction  dense.Matrix // U above V, row-major
	Factor      dense.Matrix // the part of the capacitance's factor that belongs to U
	Determinant float64      // log det S
}

// Sites are Gaussian sites exp(νf − λf²/2) on the rows of a matrix and then on each coefficient,
// with room for the marginals of each f.
type Sites struct{ Shift, Precision, Mean, Variance []float64 }

// NewWoodbury returns the covariance of the product of the sites in O(n²d) time, and fills their
// marginals. It reports false if the precision is not positive definite.
func NewWoodbury(ops dense.Ops, given dense.Matrix, sites Sites) (s *Woodbury, ok bool) {
	prior, h, lambda := positivePrior(sites.Precision[given.Rows:], given, sites.Precision[:given.Rows])
	n := h.Rows
	k := dense.New(n, n)
	ops.SyrkWeighted(1, h, prior, 0, k)
	var c Capacitance
	if !c.Factorize(ops, k, lambda) {
		return nil, false
	}
	all := make([]float64, n)
	c.Marginals(ops, k, all, dense.New(n, n))
	copy(sites.Variance, all[:given.Rows])

	// The mean is the prior's, plus diag(prior)·Hᵀ·α. Through S it would lose digits at strong sites.
	mean, alpha := sites.Mean[given.Rows:], make([]float64, n)
	simd.Mul(mean, prior, sites.Shift[given.Rows:])
	ops.Gemv(-1, h, mean, 0, alpha)
	simd.Mul(alpha, alpha, lambda)
	simd.Add(alpha[:given.Rows], alpha, sites.Shift)
	c.Solve(ops, k, alpha)
	copy(mean, sites.Shift[given.Rows:])
	ops.Gemv(1, h.T(), alpha, 1, mean)
	simd.Mul(mean, mean, prior)
	ops.Gemv(1, given, mean, 0, sites.Mean[:given.Rows])

	s = &Woodbury{Prior: prior, Correction: dense.New(n, h.Cols), Factor: c.factor.View(0, 0, c.positive, c.positive)}
	c.Whiten(ops, s.Correction, h)
	s.Correction.T().ScaleRows(prior)
	logs := make([]float64, len(prior))
	simd.Log(logs, prior)
	s.Determinant = simd.Sum(logs) - c.LogDet()
	s.Diagonal(sites.Variance[given.Rows:])
	return s, true
}

// positivePrior returns the variances 1/diagonal. An entry that is too small to invert, or
// negative, is raised to a typical one, and a further row of negative precision takes that back.
func positivePrior(diagonal []float64, h dense.Matrix, lambda []float64) ([]float64, dense.Matrix, []float64) {
	typical := cmp.Or(max(0, slices.Sorted(slices.Values(diagonal))[len(diagonal)/2]), 1)
	prior := make([]float64, len(diagonal))
	var raised []int
	for j, p := range diagonal {
		prior[j] = 1 / p
		if p < 1e-8*typical {
			prior[j] = 1 / typical
			raised = append(raised, j)
			lambda = append(slices.Clip(lambda), p-typical)
		}
	}
	if raised == nil {
		return prior, h, lambda
	}
	more := dense.New(len(lambda), h.Cols)
	more.View(0, 0, h.Rows, h.Cols).CopyFrom(h)
	for i, j := range raised {
		more.Set(h.Rows+i, j, 1)
	}
	return prior, more, lambda
}

// Dim implements [Covariance].
func (s *Woodbury) Dim() int { return len(s.Prior) }

// LogDet implements [Covariance].
func (s *Woodbury) LogDet() float64 { return s.Determinant }

// Diagonal implements [Covariance].
func (s *Woodbury) Diagonal(dst []float64) {
	copy(dst, s.Prior)
	explain(dst, s.Correction, s.Factor.Rows)
}

// Variances implements [Covariance].
func (s *Woodbury) Variances(dst []float64, h rows.Matrix, scratch *rows.Scratch) {
	projected := scratch.Matrix(s.Correction.Rows, len(dst))
	if sparse, ok := h.(*rows.Sparse); ok {
		for r := range projected.Rows {
			rows.Mul(projected.Row(r), h, s.Correction.Row(r))
		}
		for i := range dst {
			index, values := sparse.Row(i)
			dst[i] = 0
			for k, j := range index {
				dst[i] += values[k] * values[k] * s.Prior[j]
			}
		}
	} else {
		x := rows.AsDense(h)
		dense.Serial.Gemm(1, s.Correction, x.T(), 0, projected)
		scaled := scratch.Matrix(x.Rows, x.Cols)
		scaled.CopyFrom(x)
		for i := range dst {
			dst[i] = simd.Dot3(scaled.Row(i), scaled.Row(i), s.Prior)
		}
	}
	explain(dst, projected, s.Factor.Rows)
}

// Mul implements [Covariance].
func (s *Woodbury) Mul(dst, v []float64) {
	projected := make([]float64, s.Correction.Rows)
	dense.Serial.Gemv(1, s.Correction, v, 0, projected)
	simd.Scale(projected[:s.Factor.Rows], -1, projected)
	simd.Mul(dst, s.Prior, v)
	dense.Serial.Gemv(1, s.Correction.T(), projected, 1, dst)
}

// Draw implements [Covariance]: it conditions a draw from the prior on noisy observations of it.
func (s *Woodbury) Draw(dst []float64, random *rand.Rand) {
	noise, scaled := make([]float64, s.Correction.Rows), make([]float64, len(dst))
	fillNormal(noise, random)
	fillNormal(dst, random)
	for j, p := range s.Prior {
		root := math.Sqrt(p)
		scaled[j] = dst[j] / root
		dst[j] *= root
	}
	observed := noise[:s.Factor.Rows]
	dense.Serial.SolveVec(dense.Lower(s.Factor), observed)
	dense.Serial.Gemv(1, s.Correction.View(0, 0, len(observed), len(dst)), scaled, 1, observed)
	dense.Serial.Gemv(-1, s.Correction.T(), noise, 1, dst)
}

// Store implements [Covariance].
func (s *Woodbury) Store(b *modelfile.Bundle) {
	b.PutValue("form", "woodbury")
	b.PutFloats("prior", s.Prior)
	b.PutMatrix("correction", s.Correction)
	b.PutMatrix("factor", s.Factor)
	b.PutValue("log_determinant", s.Determinant)
}

func restoreWoodbury(b *modelfile.Bundle, d int) Covariance {
	s := &Woodbury{
		Prior:      b.Floats("prior", d),
		Correction: b.Matrix("correction", modelfile.Any, d),
		Factor:     b.Matrix("factor", modelfile.Any, modelfile.Any),
	}
	b.Value("log_determinant", &s.Determinant)
	b.Require(s.Factor.Rows == s.Factor.Cols && s.Factor.Rows <= s.Correction.Rows, "its covariance's parts do not match")
	return s
}
