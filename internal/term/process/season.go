package process

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/internal/warp"
)

// season is a period that a series may have, in the solver's units.
type season struct {
	period   float64
	exact    bool    // it is not learned
	logPrior float64 // the log odds of a series' having it
}

const (
	daysInYear   = 365.2425
	fewestCycles = 2 // that a search of the periodogram considers
)

// customary returns the calendar's periods if the axis holds dates, and otherwise the usual numbers of steps, so far as
// the axis can show them.
func (a axis) customary() (seasons []season) {
	const leastSteps, leastCycles = 2.5, 1.5
	add := func(logPrior, unit float64, counts ...float64) {
		for _, count := range counts {
			if period := count * unit; period >= leastSteps*a.step && leastCycles*period <= a.span() {
				seasons = append(seasons, season{period, true, logPrior})
			}
		}
	}
	switch {
	case a.day > 0:
		add(0, a.day, 1, 7, daysInYear)
	case a.regular:
		add(-1.5, a.step, 4, 7, 12, 24)
		add(-3, a.step, 48, 52, 7*24, 7*48, 365)
	}
	return seasons
}

// fromPeriodogram returns the periods that the residuals at times t suggest: the strongest peak, which may also be a
// season's second or third harmonic. On a grid, a period that the peak cannot tell from a whole number of steps is
// tried as that number too. Each pays for the search among the frequencies. A customary period ends the list.
func (a axis) fromPeriodogram(t, residual []float64, rows int) (seasons []season) {
	peak, cycles := a.peak(t, residual, rows)
	isCustomary := func(period float64) bool {
		return slices.ContainsFunc(a.customary(), func(s season) bool { return a.isNear(period, s.period) })
	}
	for harmonic := 1.0; harmonic <= 3 && harmonic*peak*fewestCycles <= a.span()*1.01 && !isCustomary(harmonic*peak); harmonic++ {
		found := season{period: harmonic * peak, logPrior: -2.5 - math.Log(cycles) - math.Log(harmonic)}
		seasons = append(seasons, found)
		if whole := math.Round(found.period/a.step) * a.step; a.regular && math.Abs(a.span()/whole-a.span()/found.period) < 0.3 {
			seasons = append(seasons, season{whole, true, found.logPrior})
		}
	}
	return seasons
}

// isNear reports whether two periods drift apart by under half a cycle over the axis.
func (a axis) isNear(p, q float64) bool { return math.Abs(a.span()/p-a.span()/q) < 0.5 }

// detrended returns column j of the rows, and their targets less a cubic in it. Strays in the column are left out.
func detrended(data *rows.Block, j int, a axis) (t, residual []float64) {
	for i, time := range warp.Column(data, j) {
		if time >= a.from && time <= a.to {
			t, residual = append(t, time-(a.from+a.to)/2), append(residual, data.Y[i]-at(data.Offset, i, 0))
		}
	}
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

// peak returns the period of the highest peak that stands out in the periodogram, or else of the one that comes
// nearest, and the number of frequencies searched. There are so many rows in all.
func (a axis) peak(t, residual []float64, rows int) (period, cycles float64) {
	const perPeak, mostCycles = 6, 10000
	// The search ends at the Nyquist frequency of the grid, or of all rows.
	cycles = max(min(min(a.span()/a.step, float64(rows))/2, mostCycles), fewestCycles)
	power := periodogram(t, residual, 1/(perPeak*a.span()), int(perPeak*cycles)+2)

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
	return perPeak * a.span() / float64(peak), cycles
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
