package site

import (
	"errors"
	"math"
	"math/rand/v2"
	"sort"
)

// Baseline is the cumulative hazard of a row with f = 0. It is linear from the origin to its first time and between
// the others, and goes on at its last rate.
type Baseline struct {
	Times      []float64 `json:"times"`      // rising, and above 0
	Cumulative []float64 `json:"cumulative"` // rising
	Variance   []float64 `json:"variance"`   // of its logarithm, beyond what f has
}

// Cox is the likelihood of a time with P(y > t) = exp(−e^f·H(t)). A fit ignores the baseline H, takes the partial
// likelihood, and gives its site an estimate of H for each stratum. The site is that of the first; see [InStratum].
func Cox(strata ...Baseline) (Site, error) {
	if len(strata) == 0 {
		return nil, errBaseline
	}
	members := make([]member, len(strata))
	for k, b := range strata {
		h, err := newHazard(b)
		if err != nil {
			return nil, err
		}
		members[k] = member{family: coxFamily, density: h, censored: true}
	}
	members[0].density.(*hazard).others = members[1:]
	return &members[0], nil
}

// InStratum returns the site of the rows in a stratum, counted from 0. That is s itself unless it is a [Cox] of several.
func InStratum(s Site, stratum float64) Site {
	if h, ok := s.concrete().density.(*hazard); ok && stratum >= 1 && stratum <= float64(len(h.others)) {
		return &h.others[int(stratum)-1]
	}
	return s
}

var errBaseline = errors.New("a baseline hazard needs times and values that rise from above 0")

func newHazard(b Baseline) (*hazard, error) {
	n := len(b.Times)
	valid := n > 0 && len(b.Cumulative) == n && len(b.Variance) == n
	h := &hazard{Baseline: b, times: append([]float64{0}, b.Times...), values: append([]float64{0}, b.Cumulative...)}
	for k := 0; valid && k < n; k++ {
		rate := (h.values[k+1] - h.values[k]) / (h.times[k+1] - h.times[k])
		valid, h.rates = h.times[k+1] > h.times[k] && rate > 0 && rate <= math.MaxFloat64 && b.Variance[k] >= 0, append(h.rates, rate)
	}
	if !valid {
		return nil, errBaseline
	}
	return h, nil
}

var coxFamily = &family{
	name:   "cox",
	traits: Traits{Link: LogLink, Target: NonNegative, Indirect: true, Hazard: true},
	density: func([]Parameter) density {
		return &hazard{Baseline{[]float64{1}, []float64{1}, []float64{0}}, []float64{0, 1}, []float64{0, 1}, []float64{1}, nil}
	},
}

// hazard keeps log H(y) as minus an observation's centre, and the log of the baseline's rate as its constant. The
// logarithm of H(y) is −f plus Gumbel noise.
type hazard struct {
	Baseline
	times, values, rates []float64 // from the origin
	others               []member  // the strata after the first
}

// piece returns the one that x lies in, given where they all end.
func piece(ends []float64, x float64) int { return min(sort.SearchFloat64s(ends, x), len(ends)-1) }

func (h *hazard) cumulative(t float64) (value, rate float64) {
	k := piece(h.Times, t)
	return h.values[k] + h.rates[k]*(max(t, 0)-h.times[k]), h.rates[k]
}

func (h *hazard) logCumulative(t float64) float64 { return math.Log(first(h.cumulative(t))) }

func (h *hazard) timeOf(cumulative float64) float64 {
	k := piece(h.Cumulative, cumulative)
	return h.times[k] + (cumulative-h.values[k])/h.rates[k]
}

func (h *hazard) observe(y, _ float64) observation {
	value, rate := h.cumulative(y)
	return observation{y: y, centre: -math.Log(max(value, 1e-300)), width: 1, constant: math.Log(rate)}
}

func (h *hazard) log(o observation, f float64) float64 { return h.derivatives(o, f).value }

func (h *hazard) derivatives(o observation, f float64) expectation {
	expected := math.Exp(f - o.centre)
	return expectation{o.constant + f - expected, 1 - expected, expected}
}

func (h *hazard) expectGiven(b Batch, _ given, out Terms, _ *workspace) {
	for i, m := range b.Mean {
		own := h
		if k := int(at(b.Stratum, i, 0)); k > 0 && k <= len(h.others) {
			own = h.others[k-1].density.(*hazard)
		}
		exposure, rate := own.cumulative(b.Y[i])
		if b.Entry != nil {
			exposure -= first(own.cumulative(b.Entry[i]))
		}
		expected := exposure * math.Exp(m+b.Variance[i]/2)
		if out.set(i, expectation{-expected, -expected, expected}); at(b.Limit, i, b.Y[i]) == b.Y[i] {
			out.Value[i] += math.Log(rate) + m
			out.Slope[i]++
		}
	}
}

// moments integrates P(y > t) and 2t·P(y > t) over each piece.
func (h *hazard) moments(_, m, v float64) (mean, variance float64) {
	square := 0.0
	gaussianNodes(m, math.Sqrt(v), feature{m, 3}, func(f, w float64) {
		ratio, alive := math.Exp(f), w
		for k, rate := range h.rates {
			rate *= ratio
			span, dying := h.times[k+1]-h.times[k], 1.0
			if k+1 < len(h.rates) {
				dying = -math.Expm1(-rate * span)
			}
			lived := dying / rate
			mean, square = mean+alive*lived, square+2*alive*(h.times[k]*lived+max(lived-span*(1-dying), 0)/rate)
			alive *= 1 - dying
		}
	})
	return mean, max(square-mean*mean, 0)
}

func (h *hazard) cdf(y, _, m, v float64) float64 {
	if y <= 0 {
		return 0
	}
	return unitGumbel.cdf(h.logCumulative(y), 1, -m, v)
}

func (h *hazard) quantile(p, _, m, v float64) (float64, bool) {
	logCumulative, _ := unitGumbel.quantile(p, 1, -m, v)
	return h.timeOf(math.Exp(logCumulative)), true
}

func (h *hazard) draw(rng *rand.Rand, _, f float64) float64 {
	return h.timeOf(rng.ExpFloat64() * math.Exp(-f))
}

func (h *hazard) information(v float64) float64 { return shiftInformation(unitGumbel, v) }

// Survival gives the probability of a target above t, and its central credible interval of the given probability. That
// takes log(−log P) to be normal, as it is under proportional hazards. The site must be [Censored].
func (p Predictive) Survival(t, level float64) (chance, lower, upper float64) {
	if chance = 1 - p.CDF(t); t <= 0 && p.traits().Target != Real {
		return 1, 1, 1
	}
	if t >= 1 && p.traits().Target == Proportion {
		return 0, 0, 0
	}
	mean, sd := p.mixMoments(func(c Component) (mean, variance float64) {
		if h, ok := c.density().(*hazard); ok {
			return h.logCumulative(t) + c.Mean, c.Variance + h.Variance[piece(h.Times, t)]
		}
		var sums moments
		alive := bracketOf(c.density(), t, math.Inf(1))
		for _, node := range hermiteRules()[3] {
			sums.add(math.Log(max(-alive.log(observation{}, c.Mean+math.Sqrt(c.Variance)*node.x), 1e-300)), node.w)
		}
		return sums.mean(), max(sums.variance(), 0)
	})
	reach := sd * normalQuantile((1+level)/2)
	return chance, min(math.Exp(-math.Exp(mean+reach)), chance), max(math.Exp(-math.Exp(mean-reach)), chance)
}

// baselines returns those of the first stratum and of the others.
func (m *member) baselines() (own *Baseline, others []Baseline) {
	h, ok := m.density.(*hazard)
	if !ok {
		return nil, nil
	}
	for _, other := range h.others {
		others = append(others, other.density.(*hazard).Baseline)
	}
	return &h.Baseline, others
}

// BaselineDeviation is that of the logarithm of a [Cox] site's cumulative hazard half-way through its events, beyond what
// f has. It is 0 for any other site.
func BaselineDeviation(s Site) float64 {
	if h, ok := s.concrete().density.(*hazard); ok {
		return math.Sqrt(h.Variance[len(h.Variance)/2])
	}
	return 0
}
