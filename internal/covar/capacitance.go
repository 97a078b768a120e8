package covar

import (
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/simd"
)

// leastPrecision stands for a site precision of zero, by which the formulas below divide.
const leastPrecision = 1e-100

// Capacitance conditions N(0, K) on Gaussian sites of precision λ, of either sign, without
// inverting K. With the negative sites last and J their signs, it holds the factor of
//
//	B = J + |Λ|^½·K·|Λ|^½ = L·J·Lᵀ,
//
// so the posterior covariance is K − K·R·K for R = (K + Λ⁻¹)⁻¹ = |Λ|^½·B⁻¹·|Λ|^½.
// The zero value is ready for Factorize, which reuses its memory.
type Capacitance struct {
	order    []int32      // the site at each place
	root     []float64    // |λ|^½ at each place
	positive int          // the number of places with λ ≥ 0
	factor   dense.Matrix // L
}

// Factorize takes K from the lower triangle of the row-major k. It reports false if the posterior
// precision K⁻¹ + Λ is not positive definite.
func (c *Capacitance) Factorize(ops dense.Ops, k dense.Matrix, lambda []float64) (ok bool) {
	c.arrange(lambda)
	n, p := len(lambda), c.positive
	if c.factor.Rows != n {
		c.factor = dense.New(n, n)
	}
	for i, site := range c.order {
		row := c.factor.Row(i)[:i+1]
		if p == n {
			simd.Mul(row, k.Row(i), c.root)
		} else {
			for j, other := range c.order[:i+1] {
				row[j] = k.At(int(max(site, other)), int(min(site, other))) * c.root[j]
			}
		}
		simd.Scale(row, c.root[i], row)
		row[i] += c.sign(i)
	}
	first, link, second := c.factor.View(0, 0, p, p), c.factor.View(p, 0, n-p, p), c.factor.View(p, p, n-p, n-p)
	if !ops.Cholesky(first) {
		return false
	}
	if p == n {
		return true
	}
	ops.SolveRight(link, dense.Lower(first).T())
	ops.Syrk(1, link, -1, second)
	return ops.Cholesky(second)
}

func (c *Capacitance) arrange(lambda []float64) {
	c.order, c.root = c.order[:0], c.root[:0]
	for _, negative := range []bool{false, true} {
		c.positive = len(c.order)
		for i, l := range lambda {
			if l < 0 == negative {
				c.order = append(c.order, int32(i))
				c.root = append(c.root, math.Sqrt(max(math.Abs(l), leastPrecision)))
			}
		}
	}
}

func (c *Capacitance) sign(place int) float64 {
	if place < c.positive {
		return 1
	}
	return -1
}

// LogDet returns log det(I + Λ·K).
func (c *Capacitance) LogDet() float64 { return dense.CholeskyLogDet(c.factor) }

// Solve sets x = (I + Λ·K)⁻¹·x. From the sites' linear terms ν it gives α, and the mean is K·α.
func (c *Capacitance) Solve(ops dense.Ops, k dense.Matrix, x []float64) {
	// Of the equal forms |Λ|^½·B⁻¹·J·|Λ|^-½·x and x − R·K·x, the first serves strong sites
	// without cancellation, and the second weak ones without overflow.
	n := len(x)
	placed, spread := make([]float64, n), make([]float64, n)
	for i, site := range c.order {
		if c.root[i]*c.root[i]*k.At(int(site), int(site)) > 1e-3 {
			placed[i], x[site] = c.sign(i)*x[site]/c.root[i], 0
		}
	}
	if slices.ContainsFunc(x, func(v float64) bool { return v != 0 }) {
		ops.Symv(1, k, x, 0, spread)
	}
	for i, site := range c.order {
		placed[i] -= c.root[i] * spread[site]
	}
	ops.SolveVec(dense.Lower(c.factor), placed)
	simd.Scale(placed[c.positive:], -1, placed[c.positive:])
	ops.SolveVec(dense.Lower(c.factor).T(), placed)
	for i, site := range c.order {
		x[site] += c.root[i] * placed[i]
	}
}

// Marginals fills the posterior variance at each site. It leaves L⁻¹ in the row-major inverse.
func (c *Capacitance) Marginals(ops dense.Ops, k dense.Matrix, variance []float64, inverse dense.Matrix) {
	for i := range c.order {
		copy(inverse.Row(i), c.factor.Row(i)[:i+1])
	}
	ops.InvertLower(inverse)
	// |λᵢ|·vᵢ = Jᵢ − (B⁻¹)ᵢᵢ, arranged so that every term is proportional to λᵢ.
	below := make([]float64, len(variance))
	for i := range c.order {
		if i == c.positive {
			simd.Scale(below, -1, below)
		}
		simd.AddMul(below[:i], inverse.Row(i), inverse.Row(i))
	}
	if c.positive < len(below) {
		simd.Scale(below, -1, below)
	}
	for i, site := range c.order {
		row, lambda := c.factor.Row(i), c.root[i]*c.root[i]
		pivot := row[i] * row[i]
		own := c.sign(i) * (pivot - 1)
		if math.Abs(own) < 1e-3 {
			own = lambda*k.At(int(site), int(site)) - c.signedSquares(row[:i])
		}
		variance[site] = max(0, (own/pivot-below[i])/lambda)
	}
}

// signedSquares returns Σ Jᵢ·xᵢ².
func (c *Capacitance) signedSquares(x []float64) float64 {
	plus, minus := x[:min(c.positive, len(x))], x[min(c.positive, len(x)):]
	return simd.Dot(plus, plus) - simd.Dot(minus, minus)
}

// Residual sets the lower triangle of the row-major r to R. It overwrites the inverse that
// Marginals left, which must not be r.
func (c *Capacitance) Residual(ops dense.Ops, inverse, r dense.Matrix) {
	n, p := len(c.order), c.positive
	if p == n {
		ops.GramLower(inverse)
		for i := range n {
			row := r.Row(i)[:i+1]
			simd.Mul(row, inverse.Row(i), c.root)
			simd.Scale(row, c.root[i], row)
		}
		return
	}
	inverse.ZeroUpper()
	negative := inverse.View(p, 0, n-p, n).Clone()
	ops.GramLower(inverse)
	ops.Syrk(-2, negative.T(), 1, inverse)
	for i, site := range c.order {
		for j, other := range c.order[:i+1] {
			r.Set(int(max(site, other)), int(min(site, other)), c.root[i]*inverse.At(i, j)*c.root[j])
		}
	}
}

// Whiten sets dst = L⁻¹·|Λ|^½·cross, where cross has a row for each site. The first Positive
// rows U of dst and the others V give crossᵀ·R·cross = UᵀU − VᵀV. The two must not overlap.
func (c *Capacitance) Whiten(ops dense.Ops, dst, cross dense.Matrix) {
	if c.positive == len(c.order) {
		dst.CopyFrom(cross)
	} else {
		for i, site := range c.order {
			dst.View(i, 0, 1, dst.Cols).CopyFrom(cross.View(int(site), 0, 1, dst.Cols))
		}
	}
	dst.ScaleRows(c.root)
	ops.SolveLeft(dense.Lower(c.factor), dst)
}

// Positive returns the number of sites whose precision is not negative.
func (c *Capacitance) Positive() int { return c.positive }

// Explain subtracts kᵀ·R·k from variance for each column k of what Whiten was given, and so turns
// prior variances into posterior ones. whitened is Whiten's result.
func (c *Capacitance) Explain(variance []float64, whitened dense.Matrix) {
	explain(variance, whitened, c.positive)
}

func explain(variance []float64, whitened dense.Matrix, positive int) {
	squares := make([]float64, len(variance))
	plus := whitened.View(0, 0, positive, whitened.Cols).T()
	dense.RowDots(squares, plus, plus)
	simd.Sub(variance, variance, squares)
	minus := whitened.View(positive, 0, whitened.Rows-positive, whitened.Cols).T()
	dense.RowDots(squares, minus, minus)
	simd.Add(variance, variance, squares)
	atLeastZero(variance)
}

// atLeastZero removes what rounding leaves below zero in a difference of variances.
func atLeastZero(variance []float64) { simd.Clamp(variance, variance, 0, math.Inf(1)) }
