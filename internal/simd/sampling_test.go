package simd

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
)

const sampledPoints = 21

func evenly(from, to float64) []float64 { return floats.Span(make([]float64, sampledPoints), from, to) }

func slopeOf(f func(float64) float64, x float64) float64 {
	return fd.Derivative(f, x, &fd.Settings{Formula: fd.Central, Step: 1e-4})
}

func follows(t *testing.T, what string, got []float64, want func(i int) float64) {
	t.Helper()
	for i, v := range got {
		if w := want(i); !(math.Abs(v-w) <= 1e-6*(1+math.Abs(w))) {
			t.Errorf("%s, element %d: got %v, want %v", what, i, v, w)
		}
	}
}

func TestLeapKicksAndTurns(t *testing.T) {
	from, speed, g, centre, variance := evenly(-3, 5), evenly(2, -1), evenly(-1, 4), evenly(0.5, 0), evenly(0.3, 2)
	turned := func(i int) complex128 {
		return complex(from[i]-centre[i], speed[i]+0.4*(variance[i]*g[i]+from[i]-centre[i])) * complex(0.8, -0.6)
	}
	eachImplementation(t, func(t *testing.T) {
		z, v := slices.Clone(from), slices.Clone(speed)
		sum := Leap(z, v, g, centre, variance, 0.4, 0.6, 0.8)
		follows(t, "z", z, func(i int) float64 { return centre[i] + real(turned(i)) })
		follows(t, "v", v, func(i int) float64 { return imag(turned(i)) })
		follows(t, "sum", []float64{sum}, func(int) float64 { return floats.Sum(v) })
	})
}

func TestBendHasItsDerivatives(t *testing.T) {
	at, rate, offset, width := evenly(-9, 12), evenly(0.5, 2), evenly(1, -1), evenly(3, 0.2)
	bend := func(i int) func(float64) float64 {
		return func(x float64) float64 {
			u := rate[i]*x + offset[i]
			return width[i] * u * (1 + 5*u*u/(15+u*u))
		}
	}
	eachImplementation(t, func(t *testing.T) {
		x, derivative, slope := slices.Clone(at), evenly(0, 0), evenly(0, 0)
		Bend(x, derivative, slope, rate, offset, width)
		follows(t, "x", x, func(i int) float64 { return bend(i)(at[i]) })
		follows(t, "derivative", derivative, func(i int) float64 { return slopeOf(bend(i), at[i]) })
		follows(t, "slope", slope, func(i int) float64 {
			return slopeOf(func(x float64) float64 { return math.Log(slopeOf(bend(i), x)) }, at[i])
		})
	})
}

func TestSlopesAtPoints(t *testing.T) {
	y, f := evenly(0, 1), evenly(-5, 5)
	f[0], f[1], f[2] = -900, 900, 40
	logistic := func(i int) func(float64) float64 {
		return func(f float64) float64 { return y[i]*f - floats.LogSumExp([]float64{0, f}) }
	}
	eachImplementation(t, func(t *testing.T) {
		value, slope := evenly(0, 0), evenly(0, 0)
		LogisticAt(value, slope, y, f)
		follows(t, "LogisticAt's value", value, func(i int) float64 { return logistic(i)(f[i]) })
		follows(t, "LogisticAt's slope", slope, func(i int) float64 { return slopeOf(logistic(i), f[i]) })
		LogisticSlope(value, y, f)
		follows(t, "LogisticSlope", value, func(i int) float64 { return slope[i] })
		StudentSlope(slope, y, f, 4, 0.7)
		follows(t, "StudentSlope", slope, func(i int) float64 {
			return slopeOf(func(f float64) float64 { return -2 * math.Log(0.7+(y[i]-f)*(y[i]-f)) }, f[i])
		})
	})
}
