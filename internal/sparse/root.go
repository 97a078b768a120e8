package sparse

import (
	"math/rand/v2"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/rows"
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

// ColourRows is Colour for each row of z. It and WhitenRows are safe for concurrent use.
func (r *Root) ColourRows(ops dense.Ops, dst, z dense.Matrix, scratch *rows.Scratch) {
	x, width := scratch.Matrix(z.Cols, z.Rows), r.panel.Cols
	x.CopyFrom(z.T())
	r.factor.solveUpper(ops, x)
	clear(x.Data[r.factor.inner*z.Rows:])
	lines := scratch.Matrix(z.Rows, z.Cols)
	lines.CopyFrom(x.T())
	if width > 0 {
		ops.Gemm(1, z.View(0, r.factor.inner, z.Rows, width), r.panel.T(), 1, lines)
	}
	for k := range z.Rows {
		from, to := lines.Row(k), dst.Row(k)
		for i, j := range r.factor.coefficient {
			to[j] = from[i]
		}
	}
}

// WhitenRows is Whiten for each row of v.
func (r *Root) WhitenRows(ops dense.Ops, dst, v dense.Matrix, scratch *rows.Scratch) {
	for k := range v.Rows {
		from, to := v.Row(k), dst.Row(k)
		for i, j := range r.factor.coefficient {
			to[i] = from[j]
		}
	}
	x, along := scratch.Matrix(v.Cols, v.Rows), scratch.Matrix(v.Rows, r.panel.Cols)
	ops.Gemm(1, dst, r.panel, 0, along)
	x.CopyFrom(dst.T())
	r.factor.solveLower(ops, x)
	dst.CopyFrom(x.T())
	dst.View(0, r.factor.inner, v.Rows, along.Cols).CopyFrom(along)
}

// AddMoments adds the diagonal of R·Rᵀ and, unless cross is empty, its rows for the border.
func (r *Root) AddMoments(ops dense.Ops, variance []float64, cross dense.Matrix) {
	f, selected := r.factor, r.factor.selectedInverse(ops)
	clear(r.work)
	if r.panel.Cols > 0 {
		dense.RowDots(r.work, r.panel, r.panel)
	}
	for _, e := range f.entries {
		if e.i == e.j {
			r.work[e.i] += selected[e.factor]
		}
	}
	for i, j := range f.coefficient {
		variance[j] += r.work[i]
	}
	for a := range cross.Rows {
		dense.Serial.Gemv(1, r.panel, r.panel.Row(f.inner+a), 0, r.work)
		row := cross.Row(a)
		for i, j := range f.coefficient {
			row[j] += r.work[i]
		}
	}
}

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

// forwardFour and backwardFour take the steps of a supernode of one unknown, for four vectors side by side.
func (f factor) forwardFour(s *supernode, x []float64) {
	column, own := s.column(f.numbers, 0), (*[4]float64)(x[4*s.first:])
	a, b, c, d := own[0], own[1], own[2], own[3]
	for k, i := range s.below {
		v, to := column[1+k], (*[4]float64)(x[4*i:])
		to[0], to[1], to[2], to[3] = to[0]-v*a, to[1]-v*b, to[2]-v*c, to[3]-v*d
	}
	own[0], own[1], own[2], own[3] = a*column[0], b*column[0], c*column[0], d*column[0]
}

func (f factor) backwardFour(s *supernode, x []float64) {
	column, own := s.column(f.numbers, 0), (*[4]float64)(x[4*s.first:])
	a, b, c, d := own[0]*column[0], own[1]*column[0], own[2]*column[0], own[3]*column[0]
	for k, i := range s.below {
		v, from := column[1+k], (*[4]float64)(x[4*i:])
		a, b, c, d = a-v*from[0], b-v*from[1], c-v*from[2], d-v*from[3]
	}
	own[0], own[1], own[2], own[3] = a, b, c, d
}
