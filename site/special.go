package site

import (
	"math"

	"gonum.org/v1/gonum/mathext"
)

const (
	logRoot2Pi = 0.91893853320467274178
	invRoot2Pi = 1 / (math.Sqrt2 * math.SqrtPi)
)

func normalPDF(z float64) float64 { return invRoot2Pi * math.Exp(-z*z/2) }

func normalCDF(z float64) float64 { return 0.5 * math.Erfc(-z/math.Sqrt2) }

func normalQuantile(p float64) float64 { return mathext.NormalQuantile(p) }

// logNormalCDF gives log Φ(z), its derivative r = ϕ/Φ, and −r′ = r(r + z).
func logNormalCDF(z float64) expectation {
	if z < -6 {
		// Laplace's continued fraction gives r + z itself, with no cancellation.
		excess := 0.0
		for k := 5 + math.Floor(-120/z); k > 0; k-- {
			excess = k / (excess - z)
		}
		r := excess - z
		return expectation{-z*z/2 - logRoot2Pi - math.Log(r), r, r * excess}
	}
	tail := normalCDF(-math.Abs(z))
	if z < 0 {
		r := normalPDF(z) / tail
		return expectation{math.Log(tail), r, r * (r + z)}
	}
	r := normalPDF(z) / (1 - tail)
	return expectation{math.Log1p(-tail), r, r * (r + z)}
}

func sigmoid(f float64) float64 { return 1 / (1 + math.Exp(-f)) }

func logit(p float64) float64 { return math.Log(p / (1 - p)) }

// softplus is log(1 + e^f).
func softplus(f float64) float64 { return max(f, 0) + math.Log1p(math.Exp(-math.Abs(f))) }

func logAddExp(a, b float64) float64 {
	if math.IsInf(a, -1) {
		return b
	}
	return max(a, b) + math.Log1p(math.Exp(-math.Abs(a-b)))
}

// stirlingError is log Γ(x+1) − (x log x − x + ½ log 2πx). Writing densities
// with it cancels their large terms exactly.
func stirlingError(x float64) float64 {
	if x < 10 {
		lg, _ := math.Lgamma(x + 1)
		return lg - (x+0.5)*math.Log(x) + x - logRoot2Pi
	}
	u := 1 / (x * x)
	return (1.0/12 - u*(1.0/360-u*(1.0/1260-u*(1.0/1680-u*(1.0/1188-u*691/360360))))) / x
}

// stirlingSlope is the derivative of stirlingError: ψ(x) − log x + 1/2x.
func stirlingSlope(x float64) float64 {
	steps := 0.0
	for ; x < 10; x++ {
		steps += math.Log1p(1/x) - 0.5/x - 0.5/(x+1)
	}
	u := 1 / (x * x)
	return steps - u*(1.0/12-u*(1.0/120-u*(1.0/252-u*(1.0/240-u*(1.0/132-u*691/32760)))))
}

// logSaturatedBinomial is the log probability of a successes and b failures when
// the chance of success is a/(a+b). Neither need be whole.
func logSaturatedBinomial(a, b float64) float64 {
	if a == 0 || b == 0 {
		return 0
	}
	return stirlingError(a+b) - stirlingError(a) - stirlingError(b) + 0.5*math.Log(1/a+1/b) - logRoot2Pi
}

// betaCDF is the regularised incomplete beta function. Where both parameters are
// too large for its continued fraction, Paulson's normal approximation is good
// to 1e-7.
func betaCDF(a, b, x float64) float64 {
	if min(a, b) < 3e5 || x == 1 {
		return mathext.RegIncBeta(a, b, x)
	}
	root, ca, cb := math.Cbrt(x*b/((1-x)*a)), 1/(9*a), 1/(9*b)
	return normalCDF(((1-cb)*root - (1 - ca)) / math.Sqrt(cb*root*root+ca))
}

// logGamma returns log Γ(x) and its first two derivatives, for x > 0.
func logGamma(x float64) (value, digamma, trigamma float64) {
	product := 1.0
	for ; x < 10; x++ {
		r := 1 / x
		product, digamma, trigamma = product*x, digamma-r, trigamma+r*r
	}
	logX, r := math.Log(x), 1/x
	u := r * r
	trigamma += r * (1 + r/2 + u*(1.0/6-u*(1.0/30-u*(1.0/42-u*(1.0/30-u*5/66)))))
	return (x-0.5)*logX - x + logRoot2Pi + stirlingError(x) - math.Log(product), digamma + logX - r/2 + stirlingSlope(x), trigamma
}
