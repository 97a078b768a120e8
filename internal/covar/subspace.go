package covar

import (
	"math"
	"slices"

	public "github.com/vgauss/vgauss/covar"

	"github.com/vgauss/vgauss/internal/cost"
	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/krylov"
	"github.com/vgauss/vgauss/internal/simd"
)

// Subspace is the form that is free on K orthonormal directions E and has one variance c² on all others. The best
// directions are eigenvectors of A from both ends of its spectrum; it moves towards them at each call.
type Subspace public.Subspace

func (f Subspace) String() string { return public.Subspace(f).String() }

// Traits implements [Form].
func (f Subspace) Traits() Traits {
	return Traits{Width: f.K, ExactUpTo: f.K + 1}
}

// Cost implements [Form].
func (f Subspace) Cost(s Size) cost.Estimate {
	return s.onEigenvectors(f.K)
}

// Best implements [Form].
func (f Subspace) Best(ops dense.Ops, a Precision, previous Covariance) (Covariance, bool) {
	diagonal, ok := positiveDiagonal(a)
	if !ok {
		return nil, false
	}
	d := len(diagonal)
	k := min(f.K, d-1) // one direction left over has a variance of its own
	if k == 0 {
		return Diagonal{}.Best(ops, a, nil)
	}
	spectrum := subspaceSpectrum{d: d, k: k, trace: simd.Sum(diagonal)}
	ones := slices.Repeat([]float64{1}, d)
	search := newSearch(ops, a, diagonal, warm(f, previous, d), k)
	ok = search.Rotate(ones, spectrum.split) && climb(a.effort(), func() float64 { return spectrum.logDet(search.Values) / 2 },
		func() bool { return search.Step(ones, spectrum.split) })
	if !ok || !search.Rotate(ones, spectrum.split) {
		return nil, false
	}
	rest := spectrum.restVariance(search.Values)
	s := &Structured{
		Form: f.String(), Order: d, Independent: slices.Repeat([]float64{rest}, d), Panel: search.Vectors.Clone(),
		Weights: reciprocals(search.Values), Determinant: spectrum.logDet(search.Values),
	}
	simd.Affine(s.Weights, 1, s.Weights, -rest)
	return s, !math.IsNaN(s.Determinant) && !math.IsInf(s.Determinant, 0)
}

type subspaceSpectrum struct {
	d, k  int
	trace float64
}

// restVariance returns c² = (d − k)/(tr A − tr EᵀAE).
func (s subspaceSpectrum) restVariance(kept []float64) float64 {
	// The difference cannot be known below rounding, and must not pass zero.
	return float64(s.d-s.k) / max(s.trace-simd.Sum(kept), 1e-14*s.trace)
}

// logDet returns log det S for the best S on directions with the given eigenvalues; its tr(A·S) is d.
func (s subspaceSpectrum) logDet(kept []float64) float64 {
	return float64(s.d-s.k)*math.Log(s.restVariance(kept)) - sumOfLogs(kept)
}

// split leaves out the run of eigenvalues that one variance serves best.
func (s subspaceSpectrum) split(values []float64) (low int) {
	best := math.Inf(-1)
	for try := 1; try <= s.k+1; try++ {
		n := try % (s.k + 1) // the smallest is kept unless leaving it gains, so that a negative one is seen
		logDet := s.logDet(slices.Concat(values[:n], values[len(values)-s.k+n:]))
		if math.IsNaN(logDet) {
			return n
		}
		if logDet > best {
			low, best = n, logDet
		}
	}
	return low
}

// newSearch starts an eigensolver from the span of the old panel, or else from random directions.
func newSearch(ops dense.Ops, a Precision, diagonal []float64, old *Structured, k int) *krylov.Eigen {
	start := old.Panel
	if start.Cols != k {
		start = dense.New(len(diagonal), k)
		fillNormal(start.Data, seeded())
	}
	return krylov.NewEigen(ops, func(dst, x dense.Matrix) { a.Mul(ops, dst, x) }, diagonal, start)
}

// climb takes steps that raise an objective until stop says so. It reports false if one fails or the objective is lost.
func climb(stop krylov.Stop, objective func() float64, step func() bool) bool {
	start := objective()
	last := start
	for steps := 1; steps <= stop.Steps && !math.IsNaN(last); steps++ {
		if !step() {
			return false
		}
		now := objective()
		gain := now - last
		if last = now; stop.Reached(steps, now-start, gain/2) {
			break
		}
	}
	return !math.IsNaN(last)
}

// onEigenvectors is the cost of a form that follows so many eigenvectors of A.
func (s Size) onEigenvectors(count int) cost.Estimate {
	n, d, _ := s.floats()
	k := s.width(count)
	return s.implicit(k, krylov.EigenFloats(s.Coefficients, int(k))+3*d*k+n*min(k, strip)+36*k*k)
}
