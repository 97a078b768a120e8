package simd

import (
	"math"
	"math/rand/v2"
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

func TestLogisticSlopeIsAccurateFarIntoItsTail(t *testing.T) {
	f := floats.Span(make([]float64, 1001), -600, 30)
	eachImplementation(t, func(t *testing.T) {
		got := make([]float64, len(f))
		LogisticSlope(got, got, f)
		for i, x := range f {
			if ratio := -got[i] * (1 + math.Exp(-x)); !(math.Abs(ratio-1) < 1e-7) {
				t.Fatalf("at %v it is %v times the true one", x, ratio)
			}
		}
	})
}

func TestProductsOfSlopes(t *testing.T) {
	at, x, y := evenly(-3, 5), evenly(2, -1), evenly(0.3, 2)
	eachImplementation(t, func(t *testing.T) {
		dst := slices.Clone(at)
		MulAdd(dst, x, y)
		follows(t, "MulAdd", dst, func(i int) float64 { return at[i]*x[i] + y[i] })
		NormalSlope(dst, x, y)
		follows(t, "NormalSlope", dst, func(i int) float64 { return -x[i] * y[i] })
	})
}

// A pair of standard normal numbers has a uniform angle, and e^(−r²/2) is uniform too.
func TestBoxMullerGivesBackItsUniforms(t *testing.T) {
	random, source := []uint64{0, math.MaxUint64, 0x7ff0000000000001, 1 << 63}, rand.NewPCG(1, 2)
	for range 999 {
		random = append(random, source.Uint64())
	}
	eachImplementation(t, func(t *testing.T) {
		x, y := make([]float64, len(random)), make([]float64, len(random))
		for i, bits := range random {
			x[i] = math.Float64frombits(bits)
		}
		BoxMuller(x, y)
		for i, bits := range random {
			radial, turn := math.Exp(-(x[i]*x[i]+y[i]*y[i])/2)*0x1p32, math.Atan2(y[i], x[i])/(2*math.Pi)+0.5
			if !(math.Abs(radial/(float64(bits>>32)+0.5)-1) < 1e-9 && math.Abs(turn-float64(uint32(bits))*0x1p-32) < 1e-9) {
				t.Fatalf("%#x gives %v and %v", bits, x[i], y[i])
			}
		}
	})
}
