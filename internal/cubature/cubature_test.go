package cubature

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mathext"
	"gonum.org/v1/gonum/stat"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/parallel"
)

// walk has x₀, x₁ − x₀, … each the logarithm of a gamma variable.
func walk(shape float64) Density {
	return func(_ int, x, gradient, _ []float64) (logDensity float64) {
		clear(gradient)
		for j, before := 0, 0.0; j < len(x); j, before = j+1, x[j] {
			step := x[j] - before
			logDensity += shape*step - math.Exp(step)
			if gradient != nil {
				gradient[j] += shape - math.Exp(step)
			}
			if gradient != nil && j > 0 {
				gradient[j-1] -= shape - math.Exp(step)
			}
		}
		return logDensity
	}
}

func TestTheErrorIsNoMoreThanItSays(t *testing.T) {
	for _, c := range []struct {
		dimensions int
		shape      float64
	}{{2, 5}, {5, 10}, {5, 200}, {20, 100}} {
		g, density := Gaussian{make([]float64, c.dimensions), dense.Identity(c.dimensions)}, walk(c.shape)
		for j := range g.Mean {
			g.Mean[j] = float64(j+1) * (math.Log(c.shape) - 0.5)
		}
		if !g.Approach(t.Context(), density, func([]float64) {}) {
			t.Fatalf("%+v: no mode", c)
		}
		plan := Plan{Skewed: 1, Most: 20000, Progress: func(int) {}}
		r, ok := g.Integrate(parallel.WithThreads(t.Context(), 1), density, plan)
		if again, _ := g.Integrate(parallel.WithThreads(t.Context(), 3), density, plan); !ok || !slices.Equal(again.Weights, r.Weights) {
			t.Fatalf("%+v: %v effective draws, or other weights on three threads", c, r.EffectiveDraws)
		}
		for j := range c.dimensions {
			mean, sd := stat.PopMeanStdDev(r.Points.View(0, j, r.Points.Rows, 1).Clone().Data, r.Weights)
			wantMean, wantSD := float64(j+1)*mathext.Digamma(c.shape), math.Sqrt(float64(j+1)*mathext.Zeta(2, c.shape))
			if limit := 3 / math.Sqrt(r.EffectiveDraws); math.Abs(mean-wantMean) > limit*wantSD || math.Abs(sd/wantSD-1) > limit {
				t.Errorf("%+v: x%d is %v ± %v, want %v ± %v, from %.0f effective draws", c, j, mean, sd, wantMean, wantSD, r.EffectiveDraws)
			}
		}
	}
}

func TestAFunnelIsDeclined(t *testing.T) {
	funnel := func(_ int, x, _, _ []float64) (logDensity float64) {
		for _, v := range x[1:] {
			logDensity -= x[0] + v*v*math.Exp(-2*x[0])/2
		}
		return logDensity - x[0]*x[0]/2
	}
	g := Gaussian{make([]float64, 6), dense.Identity(6)}
	if r, ok := g.Integrate(t.Context(), funnel, Plan{Skewed: 1, Most: 20000, Progress: func(int) {}}); ok {
		t.Errorf("it claims %v effective draws", r.EffectiveDraws)
	}
}
