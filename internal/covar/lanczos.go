package covar

import (
	"fmt"
	"math"

	"github.com/vgauss/vgauss/internal/cost"
	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/krylov"
	"github.com/vgauss/vgauss/internal/rows"
)

// Lanczos estimates A⁻¹ by its restriction to K Lanczos vectors, as the local bound does for many coefficients (Seeger and
// Nickisch 2011). The estimate has rank K and understates every variance, and its log determinant comes from quadrature,
// so unless K is the number of coefficients it gives no bound.
type Lanczos struct{ K int }

func (f Lanczos) String() string { return fmt.Sprintf("lanczos(k=%d)", f.K) }

// Traits implements [Form].
func (f Lanczos) Traits() Traits {
	return Traits{Width: f.K, ExactUpTo: f.K, NeedsImplicit: true}
}

// Cost implements [Form].
func (f Lanczos) Cost(s Size) cost.Estimate {
	n, d, _ := s.floats()
	k := s.width(f.K)
	return s.implicit(k, 7*d*k+n*min(k, strip))
}

// Best implements [Form].
func (f Lanczos) Best(ops dense.Ops, a Precision, _ Covariance) (Covariance, bool) {
	d := a.Dim()
	k := min(f.K, d)
	ritz, ok := krylov.Lanczos(ops, func(dst, x []float64) { a.Mul(ops, rows.Vector(dst), rows.Vector(x)) }, d, k, seeded())
	if !ok || ritz.Values[0] <= 0 {
		return nil, false
	}
	s := &Structured{Order: d, Panel: ritz.Vectors(ops, 0, k)}
	lengths := make([]float64, k)
	for i, value := range ritz.Values {
		lengths[i] = 1 / math.Sqrt(value)
		s.Determinant -= float64(d) * ritz.Shares[i] * math.Log(value)
	}
	if k == d {
		s.Determinant = -sumOfLogs(ritz.Values)
	}
	s.Panel.T().ScaleRows(lengths)
	return s, true
}
