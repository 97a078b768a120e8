package hyper

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/simd"
)

// profile is the log marginal density of one parameter: a cubic spline through some points, with a parabola
// beyond each end.
type profile struct {
	points       []profilePoint // in rising order
	curvature    float64        // of a profile with one point
	lower, upper float64
}

type profilePoint struct{ x, value, slope float64 }

// quadratic returns the profile of active parameter j under the normal approximation.
func (e *explorer) quadratic(j int) profile {
	i := e.active[j]
	p, slope := e.parameters[i], e.pressure(i)
	curvature := max(1/e.covariance.At(j, j)-slope*slope, 0)
	return profile{[]profilePoint{{e.mode.Theta[i], 0, slope}}, curvature, p.Lower, p.Upper}
}

// profile walks along active parameter j in both directions, until the density is negligible or a limit is reached.
// The other parameters follow the ridge.
func (e *explorer) profile(ctx context.Context, j int) (profile, error) {
	const (
		longestFirst = 1.0
		growth       = 1.4
		mostSteps    = 8
		negligible   = 4.5 // the fall in log density at which a walk ends
		nearlyNormal = 0.4 // a first step as short as this ends within a cubic's reach
	)
	p, centre := e.quadratic(j), e.mode.Theta[e.active[j]]
	regression := make([]float64, len(e.active))
	simd.Scale(regression, 1/e.covariance.At(j, j), e.covariance.Row(j))
	for _, sign := range []float64{1, -1} {
		at, direction := make([]float64, len(e.active)), slices.Clone(regression)
		step := sign * min(2*math.Sqrt(e.covariance.At(j, j)), longestFirst)
		for n := 0; n < mostSteps && e.solvesLeft > 0; n, step = n+1, growth*step {
			move := min(max(centre+at[j]+step, p.lower), p.upper) - centre - at[j]
			if math.Abs(move) < 1e-3*math.Abs(step) {
				break
			}
			next := slices.Clone(at)
			simd.Axpy(next, move, direction)
			value, slope, err := e.onRidge(ctx, next, j)
			if err != nil {
				return p, err
			}
			if math.IsInf(value, -1) { // the density ends before here
				p.cut(centre+at[j]+move/2, sign)
				break
			}
			simd.Sub(direction, next, at)
			simd.Scale(direction, 1/move, direction)
			at = next
			p.add(profilePoint{centre + at[j], value, slope})
			if value < -negligible || value < -1 && math.Abs(at[j]) <= nearlyNormal {
				break
			}
		}
	}
	return p, nil
}

// onRidge moves all active parameters but j from shift towards their conditional mode, and returns the log density
// there with its slope in j. The curvature at the mode may be far off here, so a long step is taken only if it gains.
func (e *explorer) onRidge(ctx context.Context, shift []float64, j int) (value, slope float64, err error) {
	const mostSteps, closeEnough, longest = 4, 0.1, 1.0
	value, gradient, err := e.evaluate(ctx, shift)
	share := 1.0
	for n := 0; err == nil && !math.IsInf(value, -1); n++ {
		step := e.conditionalStep(shift, gradient, j)
		share = min(share, longest/max(slices.Max(step), -slices.Min(step), longest))
		rise := share * simd.Dot(step, gradient)
		if rise < 2*closeEnough {
			simd.Axpy(shift, share, step)
			slope = gradient[j] + share*(simd.Dot(e.covariance.Row(j), gradient)/e.covariance.At(j, j)-gradient[j])
			return value + rise/2, slope, nil
		}
		if n == mostSteps || e.solvesLeft <= 0 {
			return value, gradient[j], nil
		}
		trial := slices.Clone(shift)
		simd.Axpy(trial, share, step)
		trialValue, trialGradient, err := e.evaluate(ctx, trial)
		if err != nil {
			return 0, 0, err
		}
		// The top of the parabola through both values with the first slope.
		share = min(1, share*max(0.1, rise/(2*max(rise-(trialValue-value), rise/4))))
		if trialValue > value {
			value, gradient = trialValue, trialGradient
			copy(shift, trial)
		}
	}
	return value, 0, err
}

// conditionalStep returns Newton's step in all active parameters but j. It clears the slopes of those that a limit holds back.
func (e *explorer) conditionalStep(shift, gradient []float64, j int) []float64 {
	for k, i := range e.active {
		x, p := e.mode.Theta[i]+shift[k], e.parameters[i]
		if k != j && (x <= p.Lower && gradient[k] < 0 || x >= p.Upper && gradient[k] > 0) {
			gradient[k] = 0
		}
	}
	step := make([]float64, len(shift))
	dense.Serial.Gemv(1, e.covariance, gradient, 0, step)
	simd.Axpy(step, -step[j]/e.covariance.At(j, j), e.covariance.Row(j))
	return step
}

func (p *profile) add(point profilePoint) {
	at := 0
	if point.x > p.points[0].x {
		at = len(p.points)
	}
	p.points = slices.Insert(p.points, at, point)
}

func (p *profile) cut(x, side float64) {
	if side > 0 {
		p.upper = x
	} else {
		p.lower = x
	}
}

func (p profile) logDensity(x float64) float64 {
	last := len(p.points) - 1
	k, _ := slices.BinarySearchFunc(p.points, x, func(q profilePoint, x float64) int { return int(math.Copysign(1, q.x-x)) })
	if k > 0 && k <= last {
		return hermite(p.points[k-1], p.points[k], x)
	}
	end, curvature := p.points[min(k, last)], p.curvature
	t := x - end.x
	fall := end.slope * t
	if last > 0 {
		inner := p.points[min(max(k-2, 1), last-min(k, 1))]
		curvature = max(0, (inner.slope-end.slope)/(end.x-inner.x))
		fall = min(fall, t*(end.value-inner.value)/(end.x-inner.x)/2)
	}
	// Beyond the last point the density never rises again.
	return end.value + min(fall, 0) - curvature*t*t/2
}

// hermite is the cubic with the values and slopes of a and b. The slopes are limited so that it stays near the two values.
func hermite(a, b profilePoint, x float64) float64 {
	h, chord := b.x-a.x, b.value-a.value
	t := (x - a.x) / h
	excess := func(slope float64) float64 { return min(max(h*slope, min(3*chord, 0)-1), max(3*chord, 0)+1) - chord }
	return a.value + t*chord + t*(1-t)*((1-t)*excess(a.slope)-t*excess(b.slope))
}

// marginal holds a parameter's quantiles at evenly spaced normal scores.
type marginal []float64

const (
	farthestScore = 4
	scoreStep     = 0.25
	marginalSize  = 2*farthestScore/scoreStep + 1
)

// at returns the quantile at a normal score.
func (m marginal) at(score float64) float64 {
	place := (min(max(score, -farthestScore), farthestScore) + farthestScore) / scoreStep
	k := min(int(place), len(m)-2)
	return m[k] + (place-float64(k))*(m[k+1]-m[k])
}

// marginal integrates the density over a fine grid.
func (p profile) marginal() marginal {
	const cells = 256
	from, to := p.reach(p.points[0].x, -1), p.reach(p.points[len(p.points)-1].x, 1)
	h, cumulative := (to-from)/cells, make([]float64, cells+1)
	mass := cumulative[1:]
	for k := range mass {
		mass[k] = p.logDensity(from + (float64(k)+0.5)*h)
	}
	simd.ExpAffine(mass, 1, mass, -slices.Max(mass))
	for k := range mass {
		mass[k] += cumulative[k]
	}
	m := make(marginal, marginalSize)
	for i := range m {
		wanted := cumulative[cells] * distuv.UnitNormal.CDF(float64(i)*scoreStep-farthestScore)
		k, _ := slices.BinarySearch(cumulative, wanted)
		m[i] = from + h*(float64(k)-(cumulative[k]-wanted)/(cumulative[k]-cumulative[k-1]))
	}
	return m
}

// reach returns where the density has vanished, or else the limit, on one side of x.
func (p profile) reach(x, side float64) float64 {
	const vanished, farthest = -13, 30
	step := 1e-6
	for step < farthest && p.logDensity(x+side*step) > vanished {
		step *= 1.5
	}
	return min(max(x+side*step, p.lower), p.upper)
}
