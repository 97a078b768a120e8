package site

import "github.com/vgauss/vgauss/internal/simd"

// gammas holds log Γ and its first two derivatives, for at most a chunk of arguments.
type gammas struct{ value, digamma, trigamma []float64 }

func (w *workspace) gammas(first, n int) gammas {
	return gammas{w.column(first, n), w.column(first+1, n), w.column(first+2, n)}
}

// stirlingFrom is where the asymptotic series below are good to rounding.
const stirlingFrom = 10

// The coefficients, from the highest power of 1/x² down, of x·stirlingError, −x²·stirlingSlope and the trigamma's series.
var (
	errorSeries    = []float64{-691.0 / 360360, 1.0 / 1188, -1.0 / 1680, 1.0 / 1260, -1.0 / 360, 1.0 / 12}
	slopeSeries    = []float64{-691.0 / 32760, 1.0 / 132, -1.0 / 240, 1.0 / 252, -1.0 / 120, 1.0 / 12}
	trigammaSeries = []float64{5.0 / 66, -1.0 / 30, 1.0 / 42, -1.0 / 30, 1.0 / 6}
)

// horner sets dst to u times the polynomial in u.
func horner(dst, u, series []float64) {
	simd.Scale(dst, series[0], u)
	for _, c := range series[1:] {
		simd.Affine(dst, 1, dst, c)
		simd.Mul(dst, dst, u)
	}
}

// fill is logGamma across the vector lanes, for 0 < x < 1e30. All arguments rise by the steps that the least one needs.
func (g gammas) fill(x []float64) {
	var space [4][chunk]float64
	n := len(x)
	risen, r, u, term := space[0][:n], space[1][:n], space[2][:n], space[3][:n]
	copy(risen, x)
	simd.Fill(g.value, 1)
	clear(g.digamma)
	clear(g.trigamma)
	least := float64(stirlingFrom)
	for _, own := range x {
		if own < least {
			least = own
		}
	}
	for least = max(least, 0); least < stirlingFrom; least++ {
		simd.Reciprocal(r, risen)
		simd.Mul(g.value, g.value, r)
		simd.Sub(g.digamma, g.digamma, r)
		simd.AddMul(g.trigamma, r, r)
		simd.Affine(risen, 1, risen, 1)
	}
	simd.Log(g.value, g.value)
	simd.Reciprocal(r, risen)
	simd.Mul(u, r, r)

	horner(term, u, trigammaSeries)
	simd.Axpy(term, 0.5, r)
	simd.Affine(term, 1, term, 1)
	simd.AddMul(g.trigamma, term, r)
	horner(term, u, slopeSeries)
	simd.Sub(g.digamma, g.digamma, term)
	simd.Axpy(g.digamma, -0.5, r)
	horner(term, u, errorSeries)
	simd.Affine(term, 1, term, -1)
	simd.AddMul(g.value, term, risen)

	simd.Log(term, risen)
	simd.Add(g.digamma, g.digamma, term)
	simd.Affine(risen, 1, risen, -0.5)
	simd.AddMul(g.value, risen, term)
	simd.Affine(g.value, 1, g.value, logRoot2Pi)
}
