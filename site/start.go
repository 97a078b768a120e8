package site

import (
	"math"

	"github.com/vgauss/vgauss/internal/simd"
)

// The entries of a summary: weighted sums over rows, followed by the weight of
// each class for an Ordered or Categorical target. Under an identity link y has
// the offset subtracted; under a log link it is divided by the exposure.
const (
	sumWeight = iota
	sumY
	sumSquares
	sumTrials
	sumOffset
	sumRawY
	sumExposure
	sumZeros // their weight
	sumLogs  // of a Positive or NonNegative y, where it is not zero
	sumLogSquares
	sumClasses
)

type summary []float64

// SummarySize is the length of the sum that s.Summarize adds to.
func SummarySize(s Site) int {
	if t := s.Traits(); t.Target >= Ordered {
		return sumClasses + t.Classes
	}
	return sumClasses
}

func (m *member) Summarize(sum, y, trials, weight, offset []float64) {
	traits := m.family.traits
	for i, raw := range y {
		w, shift := at(weight, i, 1), at(offset, i, 0)
		value, exposure := raw, 1.0
		switch {
		case traits.Link == IdentityLink:
			value -= shift
		case traits.Link == LogLink && shift != 0:
			exposure = math.Exp(shift)
			value /= exposure
		case traits.Target >= Ordered:
			sum[sumClasses+int(raw)] += w
		}
		if raw == 0 {
			sum[sumZeros] += w
		} else if traits.Indirect && !traits.Target.Discrete() {
			logY := math.Log(raw) - shift
			sum[sumLogs] += w * logY
			sum[sumLogSquares] += w * logY * logY
		}
		sum[sumWeight] += w
		sum[sumY] += w * value
		sum[sumSquares] += w * value * value
		sum[sumTrials] += w * at(trials, i, 1)
		sum[sumOffset] += w * shift
		sum[sumRawY] += w * raw
		sum[sumExposure] += w * exposure
	}
}

func (m *member) Start(sum []float64) (Site, float64) {
	if m.family.start == nil || !(sum[sumWeight] > 0) {
		return m, 0
	}
	proposed := m.Parameters()
	f := m.family.start(sum, proposed)
	return m.edit(func(p []Parameter) {
		for i := range p {
			if p[i].Learned {
				p[i] = proposed[i]
			}
		}
	}), f
}

func (s summary) mean() float64 { return s[sumY] / s[sumWeight] }

func (s summary) meanOffset() float64 { return s[sumOffset] / s[sumWeight] }

func (s summary) variance() float64 {
	return max(s[sumSquares]/s[sumWeight]-s.mean()*s.mean(), 0)
}

// linked returns the moments of log y, where y is not zero.
func (s summary) linked() (mean, variance float64) {
	weight := max(s[sumWeight]-s[sumZeros], 1e-300)
	mean = s[sumLogs] / weight
	return mean, max(s[sumLogSquares]/weight-mean*mean, 0)
}

// spread is the standard deviation, or for a constant target its size, or 1.
func (s summary) spread() float64 {
	size := math.Abs(s.mean())
	if sd := math.Sqrt(s.variance()); sd > 1e-7*size {
		return sd
	}
	if size > 0 {
		return size
	}
	return 1
}

// startScale starts a family whose last parameter is a scale at a fraction of
// the target's spread.
func startScale(fraction float64) func(summary, []Parameter) float64 {
	return func(s summary, p []Parameter) float64 {
		scale, spread := &p[len(p)-1], s.spread()
		scale.Value, scale.Lower, scale.Upper = fraction*spread, spread/scaleRange, spread*scaleRange
		return s.mean()
	}
}

// successRate is the share of successes, kept off 0 and 1 by half a trial.
func (s summary) successRate() float64 { return (s[sumY] + 0.5) / (s[sumTrials] + 1) }

// logRate is the log of the count for each unit of exposure.
func (s summary) logRate() float64 { return math.Log(max(s[sumRawY], 0.5) / s[sumExposure]) }

// Guess sets dst[i] to a value of f, offset included, that suits row i alone: a
// point about which to take a first weighted least-squares step. y and trials
// may be nil.
func Guess(dst []float64, s Site, y, trials []float64) {
	d, traits := s.concrete().density, s.Traits()
	link, isBinomial := d.(binaryLink)
	zero := 0.0 // an amount of 0 counts as a small one
	if traits.Target == NonNegative && len(y) > 0 {
		zero = math.Log(max(simd.Sum(y)/float64(len(y))/4, 1e-300))
	}
	for i := range dst {
		value, n := at(y, i, 0), at(trials, i, 1)
		switch {
		case traits.Target == Count:
			dst[i] = math.Log(value + 0.5)
		case traits.Target == NonNegative && value == 0:
			dst[i] = zero
		case traits.Target == NonNegative:
			dst[i] = math.Log(value)
		case isBinomial && n > 1:
			dst[i] = link.inverse((value + 0.5) / (n + 1))
		default:
			dst[i] = d.observe(value, n).centre
		}
	}
}
