package process

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/kernel"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
)

// The kernels of a series: a line, a slope that wanders, a smooth part, a short-lived one, and a
// season that may drift.
const (
	trendKernel    = "linear + matern32 + matern52 + matern12"
	seasonalKernel = trendKernel + " + matern32 * periodic"
)

// weighSeries chooses between plain and the series kernels by their evidence, if the only input is
// a number. Far from the data one se returns to its mean, whatever the series was doing, and the
// rows cannot show that this is wrong: so plain must win clearly. A season pays for its parameters
// and for the search among the periods.
func (p pilot) weighSeries(plain optimum) (optimum, error) {
	const fewestRows, clearLead, seasonCost, overtoneCost = 20, 3, 6, 2 // the last three in nats
	if len(p.Units.Columns) > 1 || p.Units.Columns[0].Indicator || p.data.Len() < fewestRows {
		return plain, nil
	}
	on := newRegression(p.data.Slice(0, min(p.data.Len(), p.pilotRows(usualPilot))))
	e := effort{stage: "trend and season", tolerance: 0.05, iterations: min(p.iterations(60), 60)}
	best, err := p.maximize(on, plain.setting, e)
	if err != nil {
		return best, err
	}
	lead := max(best.bound-clearLead, noiseEvidence(on.data, p.bare))
	period, cycles := p.period(0)
	cost := seasonCost + math.Log(cycles)
	// The highest peak may be the season's first overtone.
	for _, c := range []struct{ period, cost float64 }{{0, 0}, {period, cost}, {2 * period, cost + overtoneCost}} {
		other, err := p.better(on, optimum{}, p.seriesStart(c.period), e)
		if err != nil {
			return best, err
		}
		if other.function != nil && other.bound-c.cost > lead {
			best, lead = other, other.bound-c.cost
		}
	}
	return best, nil
}

// withPeriods returns h with each period that is learned at the periodogram's peak.
func (p pilot) withPeriods(h setting) setting {
	return h.editKernel(func(q kernel.Parameter) float64 {
		if q.Role != kernel.Period {
			return q.Value
		}
		period, _ := p.period(q.Column)
		return math.Log(period)
	})
}

// seriesStart gives each part of a series kernel its share of the target. A period of 0 is no season.
func (p pilot) seriesStart(period float64) setting {
	text := trendKernel
	if period > 0 {
		text = seasonalKernel
	}
	k, _ := kernel.Parse(text, p.domain) // both texts suit any one numeric input
	_, residual := p.detrended(0)
	whole := math.Log(p.domain.Amplitude)
	rest := math.Log(max(floats.Norm(residual, 2)/math.Sqrt(float64(len(residual))), 1e-3*p.domain.Amplitude))
	terms := k.Root.Operands
	parameter := func(t kernel.Term, argument int) *kernel.Parameter { return &k.Parameters[t.Slots[argument][0]] }
	start := func(t kernel.Term, logAmplitude, lengthscale float64) {
		parameter(t, 0).Value, parameter(t, 1).Value = logAmplitude, parameter(t, 1).Typical+math.Log(lengthscale)
	}
	// Over distances far below its length-scale, the slope of a matern32 is a random walk.
	start(terms[1], whole, 10)
	parameter(terms[1], 1).Fixed = true
	start(terms[2], rest, 0.5)
	start(terms[3], rest-1, 0.1)
	if period > 0 {
		start(terms[4].Operands[0], rest, 2)
		parameter(terms[4].Operands[1], 2).Value = math.Log(period)
	}
	h := p.bare.withKernel(k)
	if scale, _ := h.site.Parameter("scale"); scale.Learned {
		scale.Value = max(0.3*math.Exp(rest), scale.Lower)
		h.site = h.site.With(scale)
	}
	return h
}

// detrended returns a column of the first pilot rows, and their targets less a cubic in it.
func (p pilot) detrended(column int) (t, residual []float64) {
	data := p.data.Slice(0, min(p.data.Len(), p.pilotRows(usualPilot)))
	t, residual = rows.AsDense(data.X).View(0, column, data.Len(), 1).Clone().Data, slices.Clone(data.Y)
	if data.Offset != nil {
		simd.Sub(residual, residual, data.Offset)
	}
	simd.Affine(t, 1, t, -simd.Sum(t)/float64(len(t)))
	powers := dense.New(4, len(t))
	simd.Fill(powers.Row(0), 1)
	for k := range powers.Rows { // Gram–Schmidt
		power := powers.Row(k)
		if k > 0 {
			simd.Mul(power, powers.Row(k-1), t)
		}
		size := floats.Norm(power, 2)
		for j := range k {
			simd.Axpy(power, -simd.Dot(power, powers.Row(j)), powers.Row(j))
		}
		left := floats.Norm(power, 2)
		if left <= 1e-8*size {
			break
		}
		simd.Scale(power, 1/left, power)
		simd.Axpy(residual, -simd.Dot(residual, power), power)
	}
	return t, residual
}

// period returns that of the highest peak that stands out in the periodogram of the targets along
// a column, or else of the one that comes nearest, and the number of frequencies searched.
func (p pilot) period(column int) (period, cycles float64) {
	const perPeak, fewestCycles, mostCycles = 6, 2, 10000
	t, residual := p.detrended(column)
	distinct := slices.Compact(slices.Sorted(slices.Values(t)))
	span := distinct[len(distinct)-1] - distinct[0]
	if len(distinct) < 2*fewestCycles+2 {
		return cmp.Or(span, 1), fewestCycles
	}
	// The search ends at the Nyquist frequency of all rows, or of the grid that they lie on.
	gaps := floats.SubTo(make([]float64, len(distinct)-1), distinct[1:], distinct[:len(distinct)-1])
	slices.Sort(gaps)
	n := p.rows()
	cycles = min(min(span/gaps[len(gaps)/20], float64(n))/2, mostCycles)
	power := periodogram(t, residual, 1/(perPeak*span), max(int(perPeak*cycles), perPeak*fewestCycles+1))

	// A smooth wander has most power at the lowest frequencies, so each is set against its octaves.
	peak, prominence, found := perPeak*fewestCycles, 0.0, false
	threshold, highest := 2*(math.Log(cycles)+3), floats.Max(power)
	for i := peak; i < len(power)-1; i++ {
		if power[i] < power[i-1] || power[i] < power[i+1] || found && power[i] < power[peak] || power[i] < highest/100 {
			continue
		}
		around := slices.Sorted(slices.Values(power[i/2 : min(max(2*i, 10*perPeak), len(power))]))
		if ratio := power[i] / around[len(around)/2]; ratio > min(prominence, threshold) {
			peak, prominence, found = i, ratio, ratio > threshold
		}
	}
	return perPeak * span / float64(peak), cycles
}

// periodogram returns |Σ y·exp(2πi·f·t)|² at the first multiples f of step, zero included.
func periodogram(t, y []float64, step float64, count int) []float64 {
	work := dense.New(5, len(t))
	re, im, cos, sin, spare := work.Row(0), work.Row(1), work.Row(2), work.Row(3), work.Row(4)
	copy(re, y)
	for i, v := range t {
		sin[i], cos[i] = math.Sincos(2 * math.Pi * step * v)
	}
	power := make([]float64, count)
	for f := range power {
		power[f] = math.Pow(simd.Sum(re), 2) + math.Pow(simd.Sum(im), 2)
		simd.Mul(spare, im, sin)
		simd.Mul(im, im, cos)
		simd.AddMul(im, re, sin)
		simd.Mul(re, re, cos)
		simd.Sub(re, re, spare)
	}
	return power
}
