package site

import (
	"math"
	"math/rand/v2"
	"sync"

	"github.com/vgauss/vgauss/internal/simd"
	"gonum.org/v1/gonum/mathext"
)

// NegativeBinomial is the likelihood of a count with mean μ = e^f and variance
// μ + μ²/shape.
func NegativeBinomial(shape float64) Site { return negativeBinomialFamily.fixed(shape) }

var negativeBinomialFamily = &family{
	name:       "negative_binomial",
	traits:     Traits{Link: LogLink, Target: Count, LogConcave: true},
	parameters: []Parameter{{Name: "shape", Value: 1, Learned: true, Lower: 1e-3, Upper: 1e7}},
	density: func(p []Parameter) density {
		n := &negativeBinomial{shape: p[0].Value, logShape: math.Log(p[0].Value), mixing: newGamma(p[0].Value)}
		if p[0].passing {
			return n
		}
		n.small = sync.OnceValue(func() *[64]shapedCount {
			var table [64]shapedCount
			for y := range table {
				table[y] = n.prepare(float64(y))
			}
			return &table
		})
		return n
	},
	start: func(s summary, p []Parameter) float64 {
		p[0].Value = max(s.momentShape(), 1)
		return s.logRate()
	},
}

// negativeBinomial is a binomial in η = f − log shape, with y successes and
// shape failures.
type negativeBinomial struct {
	shape, logShape float64
	mixing          *gamma                  // y is Poisson with a mean from this
	small           func() *[64]shapedCount // nil if every count is prepared afresh
}

// shapedCount is the work on a count that does not depend on f.
type shapedCount struct {
	binomialPeak         // in η
	digammas     float64 // ψ(y + shape) − ψ(shape)
}

func (n *negativeBinomial) prepare(y float64) shapedCount {
	if y == 0 {
		return shapedCount{}
	}
	r := n.shape
	growth := math.Log1p(y / r)
	return shapedCount{
		newBinomialPeak(y, r, logSaturatedBinomial(y, r)-growth),
		growth + y/(2*r*(y+r)) + stirlingSlope(y+r) - stirlingSlope(r),
	}
}

func (n *negativeBinomial) count(y float64) shapedCount {
	if n.small != nil && isIndex(y, 64) {
		return n.small()[int(y)]
	}
	return n.prepare(y)
}

func (n *negativeBinomial) observe(y, _ float64) observation {
	c := n.count(y)
	return observation{y: y, centre: c.best + n.logShape, width: 1, constant: c.saturated}
}

func (n *negativeBinomial) log(o observation, f float64) float64 {
	return o.constant - binomialDeviance(o.y, n.shape, o.centre-n.logShape, f-n.logShape)
}

func (n *negativeBinomial) derivatives(o observation, f float64) expectation {
	slope, curvature := binomialDerivatives(o.y, n.shape, f-n.logShape)
	return expectation{n.log(o, f), slope, curvature}
}

// expect leaves E softplus(η) in the workspace for addGradient.
func (n *negativeBinomial) expect(b Batch, out Terms, w *workspace) {
	eta, meanSoftplus := w.column(softplusColumns, len(b.Mean)), w.column(softplusColumns+1, len(b.Mean))
	simd.Affine(eta, 1, b.Mean, -n.logShape)
	s := preciseSoftplus(eta, b.Variance, w)
	for i, m := range eta {
		y := at(b.Y, i, 0)
		out.set(i, s.binomial(i, y, n.shape, m, n.count(y).binomialPeak))
		meanSoftplus[i] = max(m, 0) + s.base[i] + s.excess[i]
	}
}

func (n *negativeBinomial) expectGiven(b Batch, g given, out Terms, w *workspace) {
	rows, shift := len(b.Mean), g.shift[spreadSlot]
	eta, shapes := w.column(softplusColumns, rows), w.column(softplusColumns+1, rows)
	simd.Affine(eta, 1, b.Mean, -n.logShape)
	simd.Fill(shapes, n.shape)
	var coefficients, digammas []float64
	if shift != nil {
		simd.Sub(eta, eta, shift)
		simd.ExpAffine(shapes, 1, shift, n.logShape)
		coefficients, digammas = w.column(softplusColumns+2, rows), w.column(softplusColumns+3, rows)
		prepareCounts(coefficients, digammas, b.Y, shapes, w)
	}
	s := preciseSoftplus(eta, b.Variance, w)
	for i, m := range eta {
		var c shapedCount
		switch y := at(b.Y, i, 0); {
		case shift == nil:
			c = n.count(y)
		case y+shapes[i] <= fewCounts && shapes[i] > 0:
			c = shapedCount{binomialPeak{coefficient: coefficients[i]}, digammas[i]}
		default:
			c = (&negativeBinomial{shape: shapes[i]}).prepare(y)
		}
		out.set(i, s.binomial(i, at(b.Y, i, 0), shapes[i], m, c.binomialPeak))
		g.score[spreadSlot][i] = shapes[i]*(c.digammas-max(m, 0)-s.base[i]-s.excess[i]) - out.Slope[i]
	}
}

// prepareCounts is prepare across the vector lanes, for counts and shapes that are too small to cancel.
func prepareCounts(coefficients, digammas, y, shapes []float64, w *workspace) {
	n := len(shapes)
	argument, own, risen := w.column(0, n), w.gammas(1, n), w.gammas(4, n)
	simd.Clamp(argument, shapes, 1e-300, fewCounts)
	own.fill(argument)
	simd.Add(argument[:len(y)], argument, y)
	risen.fill(argument)
	simd.Sub(coefficients, risen.value, own.value)
	simd.Sub(digammas, risen.digamma, own.digamma)
	for i, count := range y {
		o := poisson{}.observe(count, 1)
		coefficients[i] += o.constant + count*(1-o.centre) // −log y!
	}
}

func (n *negativeBinomial) addGradient(b Batch, out Terms, w *workspace) {
	for i, meanSoftplus := range w.column(softplusColumns+1, len(b.Mean)) {
		out.Gradient[0] += at(b.Weight, i, 1)*n.shape*(n.count(at(b.Y, i, 0)).digammas-meanSoftplus) - out.Slope[i]
	}
}

func (n *negativeBinomial) moments(_, m, v float64) (mean, variance float64) {
	mean, variance = logNormalMoments(m, v, 1/n.shape)
	return mean, mean + variance
}

func (n *negativeBinomial) cdf(y, _, m, v float64) float64 {
	return countCDF(y, 1/n.shape, m, v, func(k, mean float64) float64 {
		if k > 1e7*max(n.shape, 1) { // the counting noise no longer matters
			return mathext.GammaIncReg(n.shape, min(n.shape*(k+0.5)/mean, 1e300))
		}
		return betaCDF(n.shape, k+1, n.shape/(n.shape+mean))
	})
}

func (n *negativeBinomial) quantile(p, _, m, v float64) (float64, bool) {
	guess, _ := n.mixing.quantile(p, 1, m, v+min(math.Exp(-m), 1))
	return walkCounts(p, 1/n.shape, m, v, guess)
}

func (n *negativeBinomial) draw(rng *rand.Rand, _, f float64) float64 {
	return drawPoisson(rng, n.mixing.draw(rng, 1, f))
}
