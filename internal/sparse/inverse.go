package sparse

import (
	"encoding/gob"
	"math"
	"math/rand/v2"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
)

func init() { gob.Register(&Inverse{}) }

// Inverse is the covariance S = A⁻¹ of a sparse precision. It is immutable and safe for concurrent use. A copy that
// is sent through encoding/gob knows only the variances of rows that lie on the pattern.
type Inverse struct {
	Pattern *Pattern
	// Moments is packed so that its dot product with any packed matrix C is tr(C·S).
	Moments []float64

	precision []float64
	factor    factor
	selected  []float64    // B⁻¹ on the factor's pattern
	panel     dense.Matrix // P, with a row for each unknown
	logDet    float64
}

// Invert returns the inverse of a packed matrix, which it keeps, or false if that is not positive definite.
func (a *Analysis) Invert(ops dense.Ops, packed []float64) (s *Inverse, ok bool) {
	s = &Inverse{Pattern: a.Pattern, precision: packed}
	s.factor, ok = a.factorize(ops, packed)
	if !ok || !s.addBorder(ops) {
		return nil, false
	}
	s.logDet += s.factor.logDetInverse()
	s.selected = s.factor.selectedInverse(ops)
	s.pack(ops)
	return s, !ops.Stopped()
}

// eachBorderRun visits, for every unknown and output l, the run of a packed matrix that couples the unknown to l's border.
func (a *Analysis) eachBorderRun(packed []float64, visit func(i, l int, run []float64)) {
	d, width := int32(a.Columns()), len(a.Border)
	for k := range a.Outputs {
		for l := range a.Outputs {
			plane := a.Plane(packed, k, l)
			for j, i := range a.unknown[int32(k)*d:][:d] {
				visit(int(i), l, plane[j*width:][:width])
			}
		}
	}
}

// addBorder eliminates the border last, and sets P.
func (s *Inverse) addBorder(ops dense.Ops) (ok bool) {
	a := s.factor.Analysis
	width, all := len(a.Border), len(a.Border)*a.Outputs
	s.panel = dense.New(len(a.unknown), all)
	if all == 0 {
		return true
	}
	a.eachBorderRun(s.precision, func(i, l int, run []float64) { copy(s.panel.Data[i*all+l*width:], run) })
	inner, own := s.panel.View(0, 0, a.inner, all), s.panel.View(a.inner, 0, all, all)
	schur := own.Clone()
	for k := range a.Outputs {
		for l := range k {
			schur.View(k*width, l*width, width, width).MirrorLower()
		}
	}
	s.factor.solveLower(ops, s.panel)
	ops.Syrk(-1, inner.T(), 1, schur)
	if !ops.Cholesky(schur) {
		return false
	}
	s.factor.solveUpper(ops, s.panel)
	own.Zero()
	own.AddDiagonal(-1)
	ops.SolveRight(s.panel, dense.Lower(schur).T())
	s.logDet = -dense.CholeskyLogDet(schur)
	return true
}

func (s *Inverse) pack(ops dense.Ops) {
	a, all := s.factor.Analysis, s.panel.Cols
	s.Moments = make([]float64, a.Size())
	for _, e := range a.entries {
		v := s.selected[e.factor] + dot(s.panel.Data[int(e.i)*all:][:all], s.panel.Data[int(e.j)*all:])
		if e.i != e.j {
			v *= 2
		}
		s.Moments[e.packed] += v
	}
	if all == 0 {
		return
	}
	width, columns := len(a.Border), dense.New(len(a.unknown), all)
	ops.Gemm(2, s.panel, s.panel.View(a.inner, 0, all, all).T(), 0, columns)
	a.eachBorderRun(s.Moments, func(i, l int, run []float64) { axpy(run, 1, columns.Data[i*all+l*width:]) })
	for at := 0; at < len(s.Moments); at += a.PlaneSize() { // the border's own part has been counted from both sides
		for slot, j := range a.Border {
			row := a.panel(s.Moments[at:]).Row(int(j))
			row[slot] /= 2
			clear(row[slot+1:])
		}
	}
}

// Precision returns the packed matrix A, which the caller must not change.
func (s *Inverse) Precision() []float64 { return s.precision }

// Dim returns the order of S.
func (s *Inverse) Dim() int { return s.Pattern.Columns() * s.Pattern.Outputs }

// LogDet returns log det S.
func (s *Inverse) LogDet() float64 { return s.logDet }

// Diagonal fills dst with the diagonal of S.
func (s *Inverse) Diagonal(dst []float64) {
	p := s.Pattern
	for k := range p.Outputs {
		plane, own := p.Plane(s.Moments, k, k), dst[k*p.Columns():]
		copy(own, plane[p.diagonalAt():p.pairsAt()])
		for _, j := range p.Border {
			own[j] = plane[p.inPlane(j, j)]
		}
	}
}

// Mul sets dst = S·v.
func (s *Inverse) Mul(dst, v []float64) {
	x, along := make([]float64, len(v)), make([]float64, s.panel.Cols)
	for i, j := range s.factor.coefficient {
		x[i] = v[j]
	}
	if len(along) > 0 {
		dense.Serial.Gemv(1, s.panel.T(), x, 0, along)
	}
	s.factor.solveLower(dense.Serial, rows.Vector(x))
	s.colour(dst, x, along)
}

// Draw fills dst with a draw from N(0, S).
func (s *Inverse) Draw(dst []float64, random *rand.Rand) {
	x := make([]float64, len(dst))
	for i := range x {
		x[i] = random.NormFloat64()
	}
	s.colour(dst, x, append([]float64(nil), x[s.factor.inner:]...))
}

// colour sets dst = L⁻ᵀ·x + P·along, in the order of the coefficients. It overwrites x.
func (s *Inverse) colour(dst, x, along []float64) {
	s.factor.solveUpper(dense.Serial, rows.Vector(x))
	clear(x[s.factor.inner:])
	if len(along) > 0 {
		dense.Serial.Gemv(1, s.panel, along, 1, x)
	}
	for i, j := range s.factor.coefficient {
		dst[j] = x[i]
	}
}

// Variances sets dst[i] = hᵢᵀ·S·hᵢ.
func (s *Inverse) Variances(dst []float64, h rows.Matrix, scratch *rows.Scratch) {
	compressed := rows.AsSparse(h)
	if s.Pattern.Outputs == 1 {
		located := s.Pattern.Locate(compressed, scratch)
		s.Covariances(dense.ByRow(1, len(dst), dst), compressed, &located, scratch)
		return
	}
	for i := range dst {
		index, values := compressed.Row(i)
		s.solveRow(dense.ByRow(1, 1, dst[i:]), index, values, s.newWork(1, scratch))
	}
}

// Covariances fills a line for each pair of outputs k ≥ l, with their covariance in each located row of h.
func (s *Inverse) Covariances(lines dense.Matrix, h *rows.Sparse, located *Rows, scratch *rows.Scratch) {
	outputs, at := s.Pattern.Outputs, 0
	for k := range outputs {
		for l := range k + 1 {
			line := lines.Row(at)
			located.Quadratics(line, s.Pattern.Plane(s.Moments, k, l), scratch)
			if at++; l < k {
				simd.Scale(line, 0.5, line)
			} else {
				simd.Clamp(line, line, 0, math.Inf(1))
			}
		}
	}
	if len(located.outside) == 0 {
		return
	}
	work, covariance := s.newWork(outputs, scratch), scratch.Matrix(outputs, outputs)
	for n, i := range located.outside {
		if n > 0 && i == located.outside[n-1] {
			continue
		}
		index, values := h.Row(int(i))
		s.solveRow(covariance, index, values, work)
		for k, at := 0, 0; k < outputs; k++ {
			for l := 0; l <= k; l, at = l+1, at+1 {
				lines.Set(at, int(i), covariance.At(k, l))
			}
		}
	}
}
