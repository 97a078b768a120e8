package site

import (
	"math"

	"github.com/vgauss/vgauss/internal/simd"
)

// softplusRules gives the largest variance at which a Gauss-Hermite rule of so
// many pairs takes softplus and its two derivatives to within 1e-9.
var softplusRules = [...]struct {
	variance float64
	pairs    int
}{{2e-4, 1}, {0.021, 2}, {0.095, 3}, {0.2, 4}, {mixtureFrom, 5}, {0.44, 6}, {0.71, 8}, {1.26, 12}, {hermiteUpTo, maxPairs}}

const (
	mixtureFrom = 0.32 // the least variance at which logisticMixture holds
	hermiteUpTo = 1.83
)

// softplusRule is the rule for variance v, or the largest.
func softplusRule(v float64) []node {
	for _, r := range softplusRules {
		if v <= r.variance {
			return hermiteRules()[r.pairs]
		}
	}
	return hermiteRules()[maxPairs]
}

// logisticMixture lists the variances and weights of normals whose mixture is
// nearly the logistic distribution, as in Monahan and Stefanski (1992). Softplus
// is then a sum of Gaussian-smoothed hinges, with closed-form expectations. The
// values are a least-squares fit to those expectations at variances from
// mixtureFrom up, where the absolute error is below 2e-10.
var logisticMixture = [...]node{
	{0.45632844831925773, 0.0007277465920428934},
	{0.714405508831807, 0.01661296816296872},
	{1.1052116844527637, 0.09514025898696007},
	{1.7153957400555604, 0.22635949669500735},
	{2.6725479461299395, 0.28955547767714324},
	{4.166155746975288, 0.2279007274726745},
	{6.467589642746202, 0.11124329921504925},
	{9.97882160463343, 0.02932561005997295},
	{15.384278881161132, 0.0030701670501682063},
	{24.237834969320623, 6.42480880126828e-05},
}

// softplusMoments describes softplus(f) for f of mean −|m| and variance v. The
// other sign follows from softplus(f) = f + softplus(−f), so nothing cancels.
type softplusMoments struct {
	base      []float64 // softplus(−|m|)
	excess    []float64 // E softplus(f) − base
	tail      []float64 // E σ(f)
	curvature []float64 // E σ′(f)
}

// softplusColumns is the number of a workspace's columns that these functions use.
const softplusColumns = 11

// narrowSoftplus is right for rows whose variance is at most limit, with a small
// relative error even far into the tails. margin ≥ 1 buys a finer rule.
//
// The two nodes m ± t of a Gauss-Hermite pair share one logarithm:
// softplus(m+t) + softplus(m−t) = 2·softplus(m) + log(1 + σ′(m)·(2·cosh t − 2)).
func narrowSoftplus(mean, variance []float64, limit, margin float64, w *workspace) (s softplusMoments, widest float64) {
	n := len(mean)
	s = softplusMoments{w.column(0, n), w.zeros(1, n), w.column(2, n), w.column(3, n)}
	first, second := w.zeros(4, n), w.zeros(5, n)
	needed := 0.0
	for _, v := range variance[:n] {
		if v > needed {
			if v <= limit {
				needed = v
			} else if v > widest {
				widest = v
			}
		}
	}
	simd.LogisticTail(s.base, s.tail, s.curvature, mean)
	if needed == 0 {
		return s, widest
	}
	rule := softplusRule(margin * needed)
	for _, pair := range rule[len(rule)/2:] {
		simd.AddSoftplusPair(s.excess, first, second, s.curvature, variance, pair.x*pair.x, pair.w)
	}
	tails, curvatures := s.tail[:n], s.curvature[:n]
	for i, g := range first {
		tail, p := tails[i], curvatures[i]
		tails[i] = tail + (1-2*tail)*g
		curvatures[i] = p - 2*p*g + (1-4*p)*second[i]
	}
	return s, widest
}

// expectSoftplus is right at every variance, with a small absolute error.
func expectSoftplus(mean, variance []float64, w *workspace) softplusMoments {
	s, widest := narrowSoftplus(mean, variance, mixtureFrom, 1, w)
	if widest == 0 {
		return s
	}
	wide, m, v := w.index[:0], w.column(6, 0), w.column(7, 0)
	for i := range mean {
		if variance[i] > mixtureFrom {
			wide, m, v = append(wide, i), append(m, mean[i]), append(v, variance[i])
		}
	}
	value, tail, curvature := w.zeros(8, len(wide)), w.zeros(9, len(wide)), w.zeros(10, len(wide))
	for _, normal := range logisticMixture {
		simd.AddHinge(value, tail, curvature, m, v, normal.x, normal.w)
	}
	for j, i := range wide {
		s.excess[i], s.tail[i], s.curvature[i] = value[j]-s.base[i], tail[j], curvature[j]
	}
	return s
}

// logSigmoid is row i's expectation of log σ(±f), given signed = ±m: its value,
// its derivative in ±m, and λ. It has no branch on the sign, which is random.
func (s *softplusMoments) logSigmoid(i int, signed float64) expectation {
	sign := math.Copysign(1, signed)
	return expectation{
		0.5*(signed-math.Abs(signed)) - s.base[i] - s.excess[i], 0.5*(1-sign) + sign*s.tail[i], s.curvature[i],
	}
}

// fewCounts is the most whose terms cancel with an error of only about 1e-13.
const fewCounts = 1000

// binomial is row i's expectation of peak.coefficient + a·log σ(f) + b·log σ(−f).
func (s *softplusMoments) binomial(i int, a, b, m float64, peak binomialPeak) expectation {
	atMean := peak.coefficient + a*min(m, 0) - b*max(m, 0) - (a+b)*s.base[i]
	if a+b > fewCounts {
		atMean = peak.saturated - binomialDeviance(a, b, peak.best, m)
	}
	p, q := s.tail[i], 1-s.tail[i]
	if m > 0 {
		p, q = q, p
	}
	return expectation{atMean - (a+b)*s.excess[i], a*q - b*p, (a + b) * s.curvature[i]}
}

// sigmoidByHermite is the variance beyond which logisticMixture is the quicker way to E σ(f).
const sigmoidByHermite = 0.71

// meanSigmoid is E σ(f) under N(m, v), with a small relative error.
func meanSigmoid(m, v float64) (mean float64) {
	if v <= sigmoidByHermite {
		s := math.Sqrt(v)
		for _, n := range softplusRule(v) {
			mean += n.w * sigmoid(m+s*n.x)
		}
		return min(mean, 1)
	}
	for _, normal := range logisticMixture {
		mean += normal.w * normalCDF(m/math.Sqrt(v+normal.x))
	}
	if mean < 0.003 {
		return math.Exp(tilt(logistic{}, logistic{}.observe(1, 1), 1, m, v).logZ)
	}
	return min(mean, 1)
}

// manyTrialsMargin asks for a finer rule where a large count multiplies the error.
const manyTrialsMargin = 4

// preciseSoftplus is expectSoftplus with a small relative error in the tails, at
// some cost for wide rows.
func preciseSoftplus(mean, variance []float64, w *workspace) softplusMoments {
	const limit = 1.2
	s, widest := narrowSoftplus(mean, variance, limit, manyTrialsMargin, w)
	if widest == 0 {
		return s
	}
	for i, m := range mean {
		if variance[i] > limit {
			e := expectByNodes(softplusDerivatives, -math.Abs(m), math.Sqrt(variance[i]), feature{0, 2}, w)
			s.excess[i], s.tail[i], s.curvature[i] = e.value-s.base[i], e.slope, e.curvature
		}
	}
	return s
}

// softplusDerivatives fills softplus and its two derivatives at each f.
func softplusDerivatives(value, slope, curvature, f []float64) {
	simd.LogisticTail(value, slope, curvature, f)
	for i, x := range f {
		if x > 0 {
			value[i], slope[i] = value[i]+x, 1-slope[i]
		}
	}
}
