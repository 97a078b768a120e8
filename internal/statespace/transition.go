package statespace

import (
	"math"

	"github.com/vgauss/vgauss/internal/simd"
)

// transition is how a term's state moves over a gap. A Matérn process of order q is the first of q levels, with
// dxₖ = (xₖ₊₁ − xₖ)·dτ in the time τ = rate·t, and white noise driving the last. So
//
//	A = exp(τF) = e^−τ·(1, τ, τ²/2 above the diagonal),    Qₖₗ = Sₖₗ·P(2q − 1 − k − l, 2τ),
//
// where S is the stationary covariance and P the regularised incomplete gamma function. Unlike S − A·S·Aᵀ, this has no
// cancellation at short gaps.
type transition struct {
	tau, decay    float64
	noise, growth [3][3]float64 // Q and τ·dQ/dτ, for a variance of 1
}

// stationary holds S for each order.
var stationary = [4][3][3]float64{
	1: {{1}},
	2: {{1, 1}, {1, 2}},
	3: {{1, 1, 2.0 / 3}, {1, 4.0 / 3, 4.0 / 3}, {2.0 / 3, 4.0 / 3, 8.0 / 3}},
}

// set finds the transition of t. An infinite gap leads to the first row.
func (a *transition) set(t *term, gap float64) {
	const forgotten = 100 // a τ after which nothing is left
	tau := t.rate * gap
	if math.IsInf(gap, 1) || tau > forgotten {
		*a = transition{noise: stationary[t.order]}
		return
	}
	if t.order == 1 {
		lost := math.Expm1(-tau)
		a.tau, a.decay = tau, 1+lost
		a.noise[0][0], a.growth[0][0] = -lost*(2+lost), 2*tau*a.decay*a.decay
		return
	}
	a.tau, a.decay = tau, math.Exp(-tau)
	// P(m + 1, z) is the chance that a Poisson count of mean z exceeds m.
	var chance [5]float64
	z, top := 2*tau, 2*t.order-2
	chance[0] = a.decay * a.decay
	tail := 1 - chance[0]
	for m := 1; m <= top; m++ {
		chance[m] = chance[m-1] * z * reciprocals[m]
		tail -= chance[m]
	}
	if z < 0.5 {
		tail = 0
		for m, next := top+1, chance[top]; next > 1e-17*tail; m++ {
			next *= z * reciprocals[m]
			tail += next
		}
	}
	for m := top; m >= 0; m-- {
		for k := max(0, top-m-t.order+1); k <= min(top-m, t.order-1); k++ {
			s := stationary[t.order][k][top-m-k]
			a.noise[k][top-m-k], a.growth[k][top-m-k] = s*tail, s*z*chance[m]
		}
		tail += chance[m]
	}
}

var reciprocals = func() (r [32]float64) {
	for m := 1; m < len(r); m++ {
		r[m] = 1 / float64(m)
	}
	return r
}()

// shear adds a multiple of some states to as many others.
type shear struct {
	to, from, count int
	by              float64
}

// motion is the transition of all states: the shears in turn, and then the decay.
type motion struct {
	*Model
	backward bool // it is transposed
	gap      float64
	each     []transition // term
	shears   []shear
	decay    []float64 // of each state, and then ones
}

func (m *Model) newMotion(backward bool) motion {
	a := motion{Model: m, backward: backward, gap: math.NaN(), each: make([]transition, len(m.terms)), decay: make([]float64, padded(m.States+1))}
	simd.Fill(a.decay, 1)
	return a
}

// over sets the motion to that over a gap. Regular gaps differ by rounding, and share one.
func (a *motion) over(gap float64) {
	if !sameGap(gap, a.gap) {
		a.set(gap)
	}
}

func sameGap(gap, last float64) bool { return math.Abs(gap-last) <= 1e-8*min(gap, last) }

func (a *motion) set(gap float64) {
	a.gap, a.shears = gap, a.shears[:0]
	for i := range a.terms {
		t, own := &a.terms[i], &a.each[i]
		own.set(t, gap)
		decay := a.decay[t.first:][:t.width*t.order]
		for s := range decay {
			decay[s] = own.decay
		}
		for k := range t.order - 1 {
			for l, by := k+1, own.tau; l < t.order && t.width > 0; l, by = l+1, by*own.tau/2 {
				to, from := k, l
				if a.backward {
					to, from = t.order-1-k, t.order-1-l
				}
				a.shears = append(a.shears, shear{t.first + to*t.width, t.first + from*t.width, t.width, by})
			}
		}
	}
}

// shearRows applies the shears to a contiguous matrix that has a row for each state.
func (a *motion) shearRows(m []float64, cols int) {
	for _, s := range a.shears {
		simd.Axpy(m[s.to*cols:][:s.count*cols], s.by, m[s.from*cols:])
	}
}

// shearColumns applies the shears to each row of a contiguous matrix, whose first columns are the states.
func (a *motion) shearColumns(m []float64, cols int) {
	for _, s := range a.shears {
		for f := range s.count {
			for to, from := s.to+f, s.from+f; to < len(m); to, from = to+cols, from+cols {
				m[to] += s.by * m[from]
			}
		}
	}
}
