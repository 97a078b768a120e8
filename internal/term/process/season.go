package process

import (
	"math"
	"math/bits"
	"slices"

	"gonum.org/v1/gonum/dsp/fourier"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mathext"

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

	cycles    float64 // over which the periodogram measured it
	harmonics int
	outline   bool // it is a second term of a period, for its first few harmonics alone
}

const (
	daysInYear   = 365.2425
	fewestCycles = 2  // that a search of the periodogram considers
	manyCycles   = 16 // over which a season that matters shows plainly in the periodogram
)

// customary returns the calendar's periods if the axis holds dates, and otherwise the usual numbers of steps, so far as
// the axis can show them.
func (a axis) customary() (seasons []season) {
	const leastSteps, leastCycles = 2.5, 1.5
	add := func(logPrior, unit float64, counts ...float64) {
		for _, count := range counts {
			if period := count * unit; period >= leastSteps*a.step && leastCycles*period <= a.span() {
				seasons = append(seasons, season{period: period, exact: true, logPrior: logPrior})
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
// A peak of many cycles must stand out, and be no harmonic of the seasons that the series has.
func (a axis) fromPeriodogram(t, residual []float64, rows int, has []season) (seasons []season) {
	peak, cycles, standsOut := a.peak(t, residual, rows)
	isHarmonic := func(s season) bool { return a.isNear(peak, s.period/max(math.Round(s.period/peak), 1)) }
	if a.span() > manyCycles*peak && (!standsOut || slices.ContainsFunc(has, isHarmonic)) {
		return nil
	}
	isCustomary := func(period float64) bool {
		return slices.ContainsFunc(a.customary(), func(s season) bool { return a.isNear(period, s.period) })
	}
	for harmonic := 1.0; harmonic <= 3 && harmonic*peak*fewestCycles <= a.span()*1.01 && !isCustomary(harmonic*peak); harmonic++ {
		found := season{period: harmonic * peak, cycles: a.span() / (harmonic * peak), logPrior: -2.5 - math.Log(cycles) - math.Log(harmonic)}
		seasons = append(seasons, found)
		if whole := math.Round(found.period/a.step) * a.step; a.regular && math.Abs(a.span()/whole-a.span()/found.period) < 0.3 {
			seasons = append(seasons, season{period: whole, exact: true, logPrior: found.logPrior})
		}
	}
	return seasons
}

// rulesOut reports whether the residuals at times t hold many cycles of a period, and its first harmonics have no more
// power than chance would give them beside the frequencies between them.
func (a axis) rulesOut(period float64, t, residual []float64) bool {
	const between, level = manyCycles, 0.05
	if a.span() < manyCycles*period {
		return false
	}
	harmonics, total := a.harmonics(period, firstHarmonics), 0.0
	power := periodogram(t, residual, 1/(between*period), between*(harmonics+1))
	for j := 1; j <= harmonics; j++ {
		total += math.Ln2 * power[between*j] / median(power[between*j-between/2:][:between+1])
	}
	return mathext.GammaIncRegComp(float64(harmonics), total) > level
}

// median is that of about a hundred of the values, evenly spread: neighbours in a periodogram say much the same.
func median(values []float64) float64 {
	var some []float64
	for i := 0; i < len(values); i += 1 + len(values)/100 {
		some = append(some, values[i])
	}
	slices.Sort(some)
	return some[len(some)/2]
}

// harmonics returns as many of a period as the axis can show, up to a limit.
func (a axis) harmonics(period float64, most int) int {
	return max(min(int(period/a.step/2+0.1), most), 1)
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
// nearest, with the number of frequencies searched. There are so many rows in all.
func (a axis) peak(t, residual []float64, rows int) (period, cycles float64, found bool) {
	const perPeak, mostCycles, widest = 6, 10000, 600
	// The search ends at the Nyquist frequency of the grid, or of all rows.
	cycles = max(min(min(a.span()/a.step, float64(rows))/2, mostCycles), fewestCycles)
	power := periodogram(t, residual, 1/(perPeak*a.span()), int(perPeak*cycles)+2)

	// A smooth wander has most power at the lowest frequencies, so each is set against its octaves.
	peak, prominence := perPeak*fewestCycles, 0.0
	threshold, highest := 2*(math.Log(cycles)+3), floats.Max(power)
	for i := peak; i < len(power)-1; i++ {
		if power[i] < power[i-1] || power[i] < power[i+1] || found && power[i] < power[peak] || power[i] < highest/100 {
			continue
		}
		if ratio := power[i] / median(power[max(i/2, i-widest):min(max(2*i, 10*perPeak), i+widest, len(power))]); ratio > min(prominence, threshold) {
			peak, prominence, found = i, ratio, ratio > threshold
		}
	}
	return perPeak * a.span() / float64(peak), cycles, found
}

// periodogram returns |Σ y·exp(2πi·f·t)|² at the first multiples f of step, zero included. Each value is shared between
// the two nearest points of a fine grid, whose Fourier transform is then right to about a hundredth.
func periodogram(t, y []float64, step float64, count int) []float64 {
	const oversampling = 8
	size := 1 << bits.Len(uint(oversampling*count))
	grid := make([]float64, size)
	for i, time := range t {
		place := (step*time - math.Floor(step*time)) * float64(size)
		below := int(place)
		grid[below%size] += y[i] * (1 - (place - float64(below)))
		grid[(below+1)%size] += y[i] * (place - float64(below))
	}
	power := make([]float64, count)
	for f, c := range fourier.NewFFT(size).Coefficients(nil, grid)[:count] {
		power[f] = real(c)*real(c) + imag(c)*imag(c)
	}
	return power
}
