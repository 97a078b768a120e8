package sparse

import (
	"encoding/gob"
	"math"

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

	root
	selected []float64 // B⁻¹ on the factor's pattern
}

// Invert returns the inverse of a packed matrix, which it keeps, or false if that is not positive definite.
func (a *Analysis) Invert(ops dense.Ops, packed []float64) (s *Inverse, ok bool) {
	s = &Inverse{Pattern: a.Pattern}
	if !s.set(ops, a, packed) {
		return nil, false
	}
	s.selected = s.factor.selectedInverse(ops)
	s.pack(ops)
	return s, !ops.Stopped()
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
