package sparse

import (
	"math/rand/v2"

	"github.com/vgauss/vgauss/internal/dense"
)

// root is a square root R = [L⁻ᵀ P] of the covariance: S = R·Rᵀ.
type root struct {
	precision []float64
	factor    factor
	panel     dense.Matrix // P, with a row for each unknown
	logDet    float64
}

// Root is a square root R of the inverse of a packed matrix, which can be set again and again. It is for one goroutine.
type Root struct {
	root
	analysis *Analysis
	work     []float64
}

// NewRoot returns one that is not yet set.
func (a *Analysis) NewRoot() *Root { return &Root{analysis: a, work: make([]float64, len(a.unknown))} }

// Set reports false if the matrix is not positive definite.
func (r *Root) Set(ops dense.Ops, packed []float64) bool { return r.set(ops, r.analysis, packed) }

// Colour sets dst = R·z.
func (r *Root) Colour(dst, z []float64) {
	copy(r.work, z)
	r.colour(dst, r.work, z[r.factor.inner:])
}

// Whiten sets dst = Rᵀ·v.
func (r *Root) Whiten(dst, v []float64) { r.whiten(dst, v, r.work[:r.panel.Cols]) }

func (s *root) set(ops dense.Ops, a *Analysis, packed []float64) bool {
	s.precision, s.logDet = packed, 0
	if !s.factor.factorize(ops, a, packed) || !s.addBorder(ops) {
		return false
	}
	s.logDet += s.factor.logDetInverse()
	return true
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
func (s *root) addBorder(ops dense.Ops) (ok bool) {
	a := s.factor.Analysis
	width, all := len(a.Border), len(a.Border)*a.Outputs
	if s.panel.Rows == 0 {
		s.panel = dense.New(len(a.unknown), all)
	}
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

// LogDet returns log det S.
func (s *root) LogDet() float64 { return s.logDet }

// Mul sets dst = S·v.
func (s *root) Mul(dst, v []float64) {
	x, along := make([]float64, len(v)), make([]float64, s.panel.Cols)
	s.whiten(x, v, along)
	s.colour(dst, x, along)
}

// Draw fills dst with a draw from N(0, S).
func (s *root) Draw(dst []float64, random *rand.Rand) {
	x := make([]float64, len(dst))
	for i := range x {
		x[i] = random.NormFloat64()
	}
	s.colour(dst, x, append([]float64(nil), x[s.factor.inner:]...))
}

// whiten sets x = Rᵀ·v, in the order of the unknowns, and along to the border's part of it.
func (s *root) whiten(x, v, along []float64) {
	for i, j := range s.factor.coefficient {
		x[i] = v[j]
	}
	if len(along) > 0 {
		dense.Serial.Gemv(1, s.panel.T(), x, 0, along)
	}
	s.factor.solveLower(dense.Serial, dense.ByRow(len(x), 1, x))
	copy(x[s.factor.inner:], along)
}

// colour sets dst = L⁻ᵀ·x + P·along, in the order of the coefficients. It overwrites x.
func (s *root) colour(dst, x, along []float64) {
	s.factor.solveUpper(dense.Serial, dense.ByRow(len(x), 1, x))
	clear(x[s.factor.inner:])
	if len(along) > 0 {
		dense.Serial.Gemv(1, s.panel, along, 1, x)
	}
	for i, j := range s.factor.coefficient {
		dst[j] = x[i]
	}
}
