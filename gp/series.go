package gp

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/kernel"
	"github.com/vgauss/vgauss/rows"
)

// The kernels of a series: a trend that may bend, a season that may drift, and what is short-lived.
const (
	trendKernel    = "linear + matern52 + matern12"
	seasonalKernel = "linear + matern52 + se * periodic + matern12"
)

// weighSeries returns whichever of plain and a series kernel has more evidence, if the only input
// is a number. Far from the data one se returns to its mean, whatever the series was doing.
func (p pilot) weighSeries(plain optimum) (optimum, error) {
	const fewestRows, priceOfParameter = 20, 1.0
	if len(p.Units.Columns) > 1 || p.Units.Columns[0].Indicator || p.data.Len() < fewestRows {
		return plain, nil
	}
	on := newRegression(p.data.Slice(0, min(p.data.Len(), pilotRows)))
	e := effort{stage: "trend and season", tolerance: 0.05, iterations: min(p.iterations(60), 60)}
	plain, err := p.climb(on, plain.hyper, e)
	if err != nil {
		return plain, err
	}
	text, periods := trendKernel, []float64{1}
	if period, found := p.period(0); found { // the highest peak may be the season's first overtone
		text, periods = seasonalKernel, []float64{period, 2 * period}
	}
	k, err := kernel.Parse(text, p.domain)
	if err != nil {
		return plain, err
	}
	start := p.bare.withKernel(k)
	best := optimum{score: plain.score + priceOfParameter*float64(len(start.learned)-len(plain.learned))}
	for _, period := range periods {
		if best, err = p.challenge(on, best, p.seriesStart(start, period), e); err != nil {
			return plain, err
		}
		best.score += 2 * priceOfParameter
	}
	if best.process == nil {
		return plain, nil
	}
	return best, nil
}

// withPeriods returns h with each period that is learned at the periodogram's peak.
func (p pilot) withPeriods(h hyper) hyper {
	return h.editKernel(func(q kernel.Parameter) float64 {
		if q.Role != kernel.Period {
			return q.Value
		}
		period, _ := p.period(q.Column)
		return math.Log(period)
	})
}

// seriesStart gives each part of a series kernel its share of the target.
func (p pilot) seriesStart(h hyper, period float64) hyper {
	_, residual := p.detrended(0)
	rest := math.Log(max(floats.Norm(residual, 2)/math.Sqrt(float64(len(residual))), 1e-3*p.domain.Amplitude))
	if scale, _ := h.site.Parameter("scale"); scale.Learned {
		scale.Value = max(0.3*math.Exp(rest), scale.Lower)
		h.site = h.site.With(scale)
	}
	values, terms := h.kernel.Values(), h.kernel.Root.Operands
	start := func(t kernel.Term, logAmplitude, lengthscale float64) {
		values[t.Slots[0][0]] = logAmplitude
		values[t.Slots[1][0]] = h.kernel.Parameters[t.Slots[1][0]].Typical + math.Log(lengthscale)
	}
	start(terms[1], math.Log(p.domain.Amplitude), 2)
	start(terms[len(terms)-1], rest-1, 0.1)
	if season := terms[2].Operands; season != nil {
		start(season[0], rest, 2)
		values[season[1].Slots[2][0]] = math.Log(period)
	}
	h.kernel = h.kernel.With(values)
	return h
}

// detrended returns a column of the first pilot rows, and their targets less a cubic in it.
func (p pilot) detrended(column int) (t, residual []float64) {
	data := p.data.Slice(0, min(p.data.Len(), pilotRows))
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

// period returns that of the highest peak in the periodogram of the targets along a column, and
// whether the peak stands out from the frequencies around it.
func (p pilot) period(column int) (period float64, found bool) {
	const perPeak, fewestCycles, mostCycles = 6, 2, 10000
	t, residual := p.detrended(column)
	distinct := slices.Compact(slices.Sorted(slices.Values(t)))
	span := distinct[len(distinct)-1] - distinct[0]
	if len(distinct) < 2*fewestCycles+2 {
		return cmp.Or(span, 1), false
	}
	// The search ends at the Nyquist frequency of all rows, or of the grid that they lie on.
	gaps := floats.SubTo(make([]float64, len(distinct)-1), distinct[1:], distinct[:len(distinct)-1])
	slices.Sort(gaps)
	n := p.rows()
	cycles := min(min(span/gaps[len(gaps)/20], float64(n))/2, mostCycles)
	power := periodogram(t, residual, 1/(perPeak*span), max(int(perPeak*cycles), perPeak*fewestCycles+1))

	// A smooth wander has most power at the lowest frequencies, so each is set against its octaves.
	peak, prominence := perPeak*fewestCycles, 0.0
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
	return perPeak * span / float64(peak), found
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
