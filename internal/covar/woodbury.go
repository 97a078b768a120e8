package covar

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/modelfile"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
)

// Woodbury is the full covariance of a problem with fewer rows than coefficients:
// S = diag(prior) − UᵀU + VᵀV, where U comes from the sites of positive precision and V from the others.
type Woodbury struct {
	prior, diagonal []float64
	// U above V is correction·basisᵀ. Sparse rows make the basis, diag(prior)·Hᵀ; for dense ones it is
	// nil, which stands for the identity.
	correction dense.Matrix
	basis      *rows.Sparse
	factor     dense.Matrix // the part of the capacitance's factor that belongs to U
	logDet     float64
}

// Sites are Gaussian sites exp(νf − λf²/2) on the rows of a matrix and then on each coefficient,
// with room for the marginals of each f.
type Sites struct{ Shift, Precision, Mean, Variance []float64 }

// NewWoodbury returns the covariance of the product of the sites, and fills their marginals, in
// O(n²d) time or for sparse rows O(n³). It reports false if the precision is not positive definite.
func NewWoodbury(ops dense.Ops, given rows.Matrix, sites Sites) (s *Woodbury, ok bool) {
	observed, d := given.Dims()
	prior, h, lambda := positivePrior(sites.Precision[observed:], given, sites.Precision[:observed])
	s = &Woodbury{prior: prior, diagonal: slices.Clone(prior)}
	n := len(lambda)
	k, work := dense.New(n, n), dense.New(n, n)
	if sparse, isSparse := h.(*rows.Sparse); isSparse {
		s.basis = sparse.Transposed()
		rows.AddGram(k, s.basis, prior)
	} else {
		ops.SyrkWeighted(1, rows.AsDense(h), prior, 0, k)
	}
	var c Capacitance
	if !c.Factorize(ops, k, lambda) {
		return nil, false
	}
	all := make([]float64, n)
	c.Marginals(ops, k, all, work)
	copy(sites.Variance, all[:observed])

	// The mean is the prior's, plus diag(prior)·Hᵀ·α. Through S it would lose digits at strong sites.
	mean, alpha := sites.Mean[observed:], make([]float64, n)
	simd.Mul(mean, prior, sites.Shift[observed:])
	rows.Mul(alpha, h, mean)
	simd.Mul(alpha, alpha, lambda)
	simd.Scale(alpha, -1, alpha)
	simd.Add(alpha[:observed], alpha, sites.Shift)
	c.Solve(ops, k, alpha)
	copy(mean, sites.Shift[observed:])
	rows.AddMulT(mean, h, alpha)
	simd.Mul(mean, mean, prior)
	rows.Mul(sites.Mean[:observed], given, mean)

	if s.basis != nil {
		s.correctSparsely(ops, &c, work, k)
	} else {
		s.correction = dense.New(n, d)
		c.Whiten(ops, s.correction, rows.AsDense(h))
		s.correction.T().ScaleRows(prior)
		c.Explain(s.diagonal, s.correction)
	}
	copy(sites.Variance[observed:], s.diagonal)
	logs := make([]float64, d)
	simd.Log(logs, prior)
	s.factor, s.logDet = c.factor.View(0, 0, c.positive, c.positive), simd.Sum(logs)-c.LogDet()
	return s, true
}

// correctSparsely completes s, whose basis is Hᵀ so far. It overwrites the inverse that
// [Capacitance.Marginals] left, and the equally large work.
func (s *Woodbury) correctSparsely(ops dense.Ops, c *Capacitance, inverse, work dense.Matrix) {
	for j, p := range s.prior {
		_, values := s.basis.Row(j)
		simd.Scale(values, p, values)
	}
	s.correction = dense.New(inverse.Rows, inverse.Rows) // L⁻¹·|Λ|^½, with its columns in the sites' own order
	for i := range inverse.Rows {
		for j, v := range inverse.Row(i)[:i+1] {
			s.correction.Set(i, int(c.order[j]), v*c.root[j])
		}
	}
	c.Residual(ops, inverse, work)
	s.basis.Quadratic(s.diagonal, work)
	simd.Sub(s.diagonal, s.prior, s.diagonal)
	atLeastZero(s.diagonal)
}

// positivePrior returns the variances 1/diagonal. An entry that is too small to invert, or
// negative, is raised to a typical one, and a further row of negative precision takes that back.
func positivePrior(diagonal []float64, h rows.Matrix, lambda []float64) ([]float64, rows.Matrix, []float64) {
	typical := cmp.Or(max(0, slices.Sorted(slices.Values(diagonal))[len(diagonal)/2]), 1)
	prior, raised := make([]float64, len(diagonal)), &rows.Sparse{Cols: len(diagonal), Starts: []int{0}}
	for j, p := range diagonal {
		prior[j] = 1 / p
		if p < 1e-8*typical {
			prior[j] = 1 / typical
			raised.Index, raised.Values = append(raised.Index, int32(j)), append(raised.Values, 1)
			raised.Starts = append(raised.Starts, len(raised.Index))
			lambda = append(slices.Clip(lambda), p-typical)
		}
	}
	if raised.Index != nil {
		h = rows.Append(h, raised)
	}
	return prior, h, lambda
}

// Dim implements [Covariance].
func (s *Woodbury) Dim() int { return len(s.prior) }

// LogDet implements [Covariance].
func (s *Woodbury) LogDet() float64 { return s.logDet }

// Diagonal implements [Covariance].
func (s *Woodbury) Diagonal(dst []float64) { copy(dst, s.diagonal) }

// Variances implements [Covariance].
func (s *Woodbury) Variances(dst []float64, h rows.Matrix, scratch *rows.Scratch) {
	projected := scratch.Matrix(s.correction.Rows, len(dst))
	if x, isDense := h.(rows.Dense); isDense && s.basis == nil {
		dense.Serial.Gemm(1, s.correction, x.T(), 0, projected)
		byRow := scratch.Matrix(x.Rows, x.Cols)
		byRow.CopyFrom(x.Matrix)
		for i := range dst {
			dst[i] = simd.Dot3(byRow.Row(i), byRow.Row(i), s.prior)
		}
	} else if isDense {
		s.projectSparse(dst, projected, rows.Compress(x.Matrix), scratch)
	} else {
		s.projectSparse(dst, projected, h.(*rows.Sparse), scratch)
	}
	explain(dst, projected, s.factor.Rows)
}

// projectSparse fills the prior variance of each row of x, and projected = [U; V]·xᵀ.
func (s *Woodbury) projectSparse(variance []float64, projected dense.Matrix, x *rows.Sparse, scratch *rows.Scratch) {
	inBasis := scratch.Matrix(projected.Cols, projected.Rows)
	inBasis.Zero()
	clear(variance)
	for i := range variance {
		index, values := x.Row(i)
		for k, j := range index {
			if variance[i] += values[k] * values[k] * s.prior[j]; s.basis != nil {
				s.basis.AddRow(inBasis.Row(i), int(j), values[k])
			}
		}
	}
	if s.basis != nil {
		dense.Serial.Gemm(1, s.correction, inBasis.T(), 0, projected)
		return
	}
	for r := range projected.Rows {
		rows.Mul(projected.Row(r), x, s.correction.Row(r))
	}
}

// whiten returns [U; V]·v.
func (s *Woodbury) whiten(v []float64) []float64 {
	if s.basis != nil {
		inBasis := make([]float64, s.basis.Cols)
		rows.AddMulT(inBasis, s.basis, v)
		v = inBasis
	}
	projected := make([]float64, s.correction.Rows)
	dense.Serial.Gemv(1, s.correction, v, 0, projected)
	return projected
}

// spread subtracts [U; V]ᵀ·z from dst.
func (s *Woodbury) spread(dst, z []float64) {
	if s.basis == nil {
		dense.Serial.Gemv(-1, s.correction.T(), z, 1, dst)
		return
	}
	inBasis, product := make([]float64, s.basis.Cols), make([]float64, len(dst))
	dense.Serial.Gemv(1, s.correction.T(), z, 0, inBasis)
	rows.Mul(product, s.basis, inBasis)
	simd.Sub(dst, dst, product)
}

// Mul implements [Covariance].
func (s *Woodbury) Mul(dst, v []float64) {
	projected := s.whiten(v)
	negative := projected[s.factor.Rows:]
	simd.Scale(negative, -1, negative)
	simd.Mul(dst, s.prior, v)
	s.spread(dst, projected)
}

// Draw implements [Covariance]: it conditions a draw from the prior on noisy observations of it.
func (s *Woodbury) Draw(dst []float64, random *rand.Rand) {
	noise, scaled := make([]float64, s.correction.Rows), make([]float64, len(dst))
	fillNormal(noise, random)
	fillNormal(dst, random)
	for j, p := range s.prior {
		root := math.Sqrt(p)
		scaled[j] = dst[j] / root
		dst[j] *= root
	}
	observed := noise[:s.factor.Rows]
	dense.Serial.SolveVec(dense.Lower(s.factor), observed)
	simd.Add(observed, observed, s.whiten(scaled))
	s.spread(dst, noise)
}

// Store implements [Covariance].
func (s *Woodbury) Store(b *modelfile.Bundle) {
	b.PutValue("form", "woodbury")
	b.PutFloats("prior", s.prior)
	b.PutFloats("diagonal", s.diagonal)
	b.PutMatrix("correction", s.correction)
	b.PutMatrix("factor", s.factor)
	b.PutValue("log_determinant", s.logDet)
	if s.basis != nil {
		storeSparse(b.Sub("basis"), s.basis)
	}
}

func restoreWoodbury(b *modelfile.Bundle, d int) Covariance {
	s := &Woodbury{
		prior:      b.Floats("prior", d),
		diagonal:   b.Floats("diagonal", d),
		correction: b.Matrix("correction", modelfile.Any, modelfile.Any),
		factor:     b.Matrix("factor", modelfile.Any, modelfile.Any),
	}
	b.Value("log_determinant", &s.logDet)
	columns := d
	if b.Has("basis.values") {
		columns = s.correction.Rows
		s.basis = restoreSparse(b.Sub("basis"), d, columns)
	}
	b.Require(s.correction.Cols == columns && s.factor.Rows == s.factor.Cols && s.factor.Rows <= s.correction.Rows, "its covariance's parts do not match")
	return s
}
