package site

import (
	"math"
	"sync"

	"github.com/vgauss/vgauss/internal/simd"
)

// For x ~ N(μ, v), G = E log(1 + ix) has a derivative that is a multiple of the
// Faddeeva function. Weideman's (1994) series for that function integrates term
// by term. With q = 1 + iμ + L·√(2v), d = 2·L·√(2v)/q and Z = d − 1 in the unit disc,
//
//	G = log q + d·P₀(Z),   ∂G/∂μ = i·(1 + d·P₁(Z))/q,   ∂²G/∂μ² = (1 + d·P₂(Z))/q²
//
// for polynomials with real coefficients. They hold at every v, 0 included.
const (
	faddeevaTerms = 32
	faddeevaL     = 4.756828460010884 // √(faddeevaTerms/√2)
)

var faddeevaSeries = sync.OnceValue(func() (p [3][faddeevaTerms]float64) {
	// P₁ holds Fourier coefficients of exp(−t²)·(L² + t²), with t = L·tan(θ/2).
	const points = 2 * faddeevaTerms
	for j := 1 - points; j < points; j++ {
		theta := math.Pi * float64(j) / points
		t := faddeevaL * math.Tan(theta/2)
		height := math.Exp(-t*t) * (faddeevaL*faddeevaL + t*t) * math.SqrtPi / (2 * points * faddeevaL)
		for k := range p[1] {
			p[1][k] += height * math.Cos(float64(k+1)*theta)
		}
	}
	// ((1 + Z)·P₀)′ = −P₁, and P₂ = P₁ + ((1 + Z)·P₁)′.
	above0, above1 := 0.0, 0.0
	for k := faddeevaTerms - 1; k >= 0; k-- {
		p[0][k] = -p[1][k]/float64(k+1) - above0
		p[2][k] = p[1][k] + float64(k+1)*(p[1][k]+above1)
		above0, above1 = p[0][k], p[1][k]
	}
	return p
})

// expectLogCauchy fills out for −½·log(1 + ((f − y)/width)²).
func expectLogCauchy(b Batch, width float64, out Terms, w *workspace) {
	n, unit := len(b.Mean), 1/width
	mu, k, inverse, trace, norm := w.column(0, n), w.column(1, n), w.column(2, n), w.column(3, n), w.column(4, n)
	simd.Sqrt(k, b.Variance)
	simd.Scale(k, faddeevaL*math.Sqrt2*unit, k)
	for i, m := range b.Mean {
		mu[i] = (m - at(b.Y, i, 0)) * unit
		out.Value[i] = k[i]*(2+k[i]) + mu[i]*mu[i] // |q|² − 1
		inverse[i] = 1 / (1 + out.Value[i])
		trace[i], norm[i] = 4*k[i]*(1+k[i])*inverse[i]-2, 1-4*k[i]*inverse[i] // 2·Re Z and |Z|²
	}
	simd.Log1p(out.Value, out.Value)

	// Division by the real quadratic with root Z leaves P(Z) = b₁ − conj(Z)·b₂.
	var b1, b2 [3][]float64
	series := faddeevaSeries()
	for j := range series {
		b1[j], b2[j] = w.zeros(5+2*j, n), w.zeros(6+2*j, n)
		for lo := faddeevaTerms - 8; lo >= 0; lo -= 8 {
			c := series[j][lo:]
			simd.Clenshaw(b1[j], b2[j], trace, norm, c[0], c[1], c[2], c[3], c[4], c[5], c[6], c[7])
		}
	}
	for i := range mu {
		r := complex((1+k[i])*inverse[i], -mu[i]*inverse[i]) // 1/q
		d := complex(2*k[i]*real(r), 2*k[i]*imag(r))
		term := func(j int) complex128 { return d * complex(b1[j][i]+(1-real(d))*b2[j][i], imag(d)*b2[j][i]) }
		out.Value[i] = -0.5*out.Value[i] - real(term(0))
		out.Slope[i] = unit * imag(r*(1+term(1)))
		out.Curvature[i] = unit * unit * real(r*r*(1+term(2)))
	}
}
