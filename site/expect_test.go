package site

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/vgauss/vgauss/internal/simd"
)

func TestLogDensityMatchesReference(t *testing.T) {
	eachExample(t, func(t *testing.T, e example) {
		for _, y := range e.ys {
			for _, f := range []float64{-4, -0.3, 0, 1.1, 3.5} {
				want := e.reference(y, f)
				if got := e.site.LogDensity(y, e.trials, f); !near(got, want, 1e-10) {
					t.Errorf("y=%v f=%v: got %v, want %v", y, f, got, want)
				}
				if got := e.apply(Rule{}, y, f, 0).value; !near(got, want, 1e-9) {
					t.Errorf("y=%v f=%v: at zero variance got %v, want %v", y, f, got, want)
				}
			}
		}
	})
}

func (e example) bruteExpect(y, m, s float64) (want expectation) {
	base, span := e.site.LogDensity(y, e.trials, m), 10.0
	if e.overflows() {
		span += min(math.Ceil(s), 10)
	}
	bruteForce(span, e.sharp(y, m, s), func(z, w float64) {
		g := w * normalPDF(z) * (e.site.LogDensity(y, e.trials, m+s*z) - base)
		want = want.plus(g, expectation{1, z / s, (1 - z*z) / (s * s)})
	})
	want.value += base
	return want
}

func TestExpectMatchesBruteForce(t *testing.T) {
	deviations := []float64{0.014, 0.06, 0.144, 0.3, 0.447, 0.565, 0.57, 0.8, 0.999, 1.09, 1.4, 2.5, 6, 20, 300, 1e3, 1e5}
	eachExample(t, func(t *testing.T, e example) {
		for _, s := range deviations {
			if s > 6 && e.overflows() {
				break // exp(s²/2) is out of brute force's reach
			}
			for i, m := range []float64{-9, -1.3, 0.05, 0.7, 4, 0.8 * s, -3 * s, 13 * s} {
				y := e.ys[i%len(e.ys)]
				want := e.bruteExpect(y, m, s)
				simd.EachImplementation(func(name string) {
					if got := e.apply(Rule{}, y, m, s*s); !got.near(want, 1e-8) {
						t.Errorf("%s y=%v m=%v s=%v: got %v, want %v", name, y, m, s, got, want)
					}
				})
			}
		}
	})
}

func TestTinyVarianceGivesTheDerivatives(t *testing.T) {
	eachExample(t, func(t *testing.T, e example) {
		y, m := e.ys[len(e.ys)-1], 0.9
		g := func(f float64) float64 { return e.site.LogDensity(y, e.trials, f) }
		slope := func(f float64) float64 { return difference(g, f, 1e-3) }
		want := expectation{g(m), slope(m), -difference(slope, m, 1e-3)}
		for _, r := range e.rules() {
			for _, v := range []float64{0, 1e-300, 1e-24, 1e-14} {
				got := e.apply(r, y, m, v)
				if r.Method == LocalBound {
					got.curvature = want.curvature // a bound curves more
				}
				if !got.near(want, 2e-6) {
					t.Errorf("%v at v=%v: got %v, want %v", r, v, got, want)
				}
			}
		}
	})
}

func TestBoundsHaveConsistentDerivatives(t *testing.T) {
	eachExample(t, func(t *testing.T, e example) {
		for _, r := range e.rules() {
			for i, y := range e.ys {
				if m, v := 0.8-float64(i), 0.6; r.IsBound() {
					got := e.apply(r, y, m, v)
					want := expectation{
						got.value,
						difference(func(m float64) float64 { return e.apply(r, y, m, v).value }, m, 3e-3),
						-2 * difference(func(v float64) float64 { return e.apply(r, y, m, v).value }, v, 3e-3),
					}
					if !got.near(want, 1e-6) {
						t.Errorf("%v y=%v: got %v, want %v", r, y, got, want)
					}
					if exact := e.apply(Rule{}, y, m, v).value; got.value > exact+1e-9 {
						t.Errorf("%v y=%v: %v is above E log φ = %v", r, y, got.value, exact)
					}
				}
			}
		}
	})
}

func TestMeaninglessPairingsAreRefused(t *testing.T) {
	eachExample(t, func(t *testing.T, e example) {
		for m := GKL; m <= EP; m++ {
			if err := (Rule{Method: m}).Check(e.site); (err == nil) != strings.Contains(e.methods, m.String()[:1]) {
				t.Errorf("%v: %v", m, err)
			}
		}
	})
	if (Rule{Method: EP}).Check(Softmax(3)) == nil || (Rule{Method: EP, Power: 2}).Check(Logistic()) == nil {
		t.Error("EP was accepted for softmax, or with power 2")
	}
}

// randomBatch has rows of every width, over several chunks.
func (e example) randomBatch(n int) Batch {
	rng := rand.New(rand.NewPCG(1, 2))
	var b Batch
	for i := range n {
		b.Y, b.Weight = append(b.Y, e.ys[rng.IntN(len(e.ys))]), append(b.Weight, float64(i%4)*0.75)
		b.Mean, b.Variance = append(b.Mean, 2*rng.NormFloat64()), append(b.Variance, math.Exp(1.5-7*rng.Float64()))
	}
	if e.trials != 1 {
		b.Trials = slices.Repeat([]float64{e.trials}, n)
	}
	return b
}

func TestBatchEqualsItsRows(t *testing.T) {
	eachExample(t, func(t *testing.T, e example) {
		b := e.randomBatch(chunk + 45)
		out := NewTerms(len(b.Mean))
		e.site.Expect(b, out)
		for i, w := range b.Weight {
			want := expectation{}.plus(w, e.apply(Rule{}, b.Y[i], b.Mean[i], b.Variance[i]))
			if !out.row(i).near(want, 1e-8) {
				t.Fatalf("row %d: got %v, want %v", i, out.row(i), want)
			}
		}
	})
}

func TestGradientMatchesDifferences(t *testing.T) {
	eachExample(t, func(t *testing.T, e example) {
		for _, s := range []Site{e.site, learning(e.site)} {
			for _, r := range e.rules() {
				b := e.randomBatch(map[bool]int{true: 12, false: chunk + 9}[r.Method == EP])
				out := NewTerms(len(b.Mean))
				out.Gradient = make([]float64, s.NumFree())
				r.Apply(s, b, out)
				theta, _, _ := s.Free()
				for j, got := range out.Gradient {
					want := difference(func(x float64) float64 {
						moved, terms := slices.Clone(theta), NewTerms(len(b.Mean))
						moved[j] = x
						r.Apply(s.WithFree(moved), b, terms)
						return simd.Sum(terms.Value)
					}, theta[j], 4e-3)
					if !near(got, want, 1e-6) {
						t.Errorf("%v, parameter %d: got %v, want %v", r, j, got, want)
					}
				}
			}
		}
	})
}

func TestTiltMatchesBruteForce(t *testing.T) {
	eachExample(t, func(t *testing.T, e example) {
		d := e.site.concrete().density
		for _, s := range []float64{0.02, 0.2, 1, 4, 50} {
			for i, m := range []float64{-3, 0.3, 2, 0.3, -1, 6} {
				y, power := e.ys[i%len(e.ys)], []float64{1, 0.6}[i/3]
				got := tilt(d, d.observe(y, e.trials), power, m, s*s)
				centre := s * got.slope // only places the grid
				var sum moments
				sharp := []float64{e.sharp(y, m, s)[0] - centre, 0}
				bruteForce(12, sharp, func(dz, w float64) {
					z := centre + dz
					sum.add(dz, w*math.Exp(power*e.site.LogDensity(y, e.trials, m+s*z)-z*z/2-logRoot2Pi-got.logZ))
				})
				if math.Abs(sum[0]-1) > 1e-8 || math.Abs(sum.mean()) > 1e-8 || !near(got.shrink/sum.variance(), 1, 1e-6) ||
					!near(got.shrink, 1-s*s*got.curvature, 1e-6) {
					t.Errorf("y=%v m=%v s=%v power=%v: %+v leaves mass %v, mean %v, variance %v", y, m, s, power, got, sum[0], sum.mean(), sum.variance())
				}
			}
		}
	})
}

func TestWeightTwoIsARepeatedRowUnderEP(t *testing.T) {
	eachExample(t, func(t *testing.T, e example) {
		single, double, r := e.batch(e.ys[0], 0.2, 0.3), e.batch(e.ys[0], 0.2, 0.3), Rule{Method: EP, Power: 0.9}
		single.Shift, single.Precision = []float64{0.4}, []float64{0.7}
		double.Shift, double.Precision, double.Weight = []float64{0.8}, []float64{1.4}, []float64{2}
		one, two := NewTerms(1), NewTerms(1)
		r.Apply(e.site, single, one)
		r.Apply(e.site, double, two)
		if !two.row(0).near(expectation{}.plus(2, one.row(0)), 1e-10) {
			t.Errorf("got %v, want twice %v", two.row(0), one.row(0))
		}
	})
}

// With one row and a N(0, 1) prior, EP is exact after one update.
func TestEPEvidenceIsExactForOneSite(t *testing.T) {
	eachExample(t, func(t *testing.T, e example) {
		y := e.ys[0]
		first := e.apply(Rule{Method: EP}, y, 0, 1)
		v := 1 / (1 + first.curvature)
		m := v * first.slope
		b, out := e.batch(y, m, v), NewTerms(1)
		b.Shift, b.Precision = []float64{first.slope}, []float64{first.curvature}
		Rule{Method: EP}.Apply(e.site, b, out)
		evidence := out.Value[0] - (v+m*m-1-math.Log(v))/2
		if want := e.predictive(0, 1).LogDensity(y); !near(evidence, want, 1e-7) || !near(out.Slope[0], m, 1e-7) {
			t.Errorf("evidence %v, want %v; slope %v, want %v", evidence, want, out.Slope[0], m)
		}
	})
}

// Near its maximum a site of a huge count is a parabola; rounding must not hide it.
func TestLargeCountsKeepSmallChanges(t *testing.T) {
	const count = 1e12
	for _, e := range []example{{site: Poisson(), trials: 1}, {site: Logistic(), trials: 3 * count}, {site: NegativeBinomial(count), trials: 1}} {
		best := e.site.concrete().density.observe(count, e.trials).centre
		top := e.apply(Rule{}, count, best, 0)
		step := 0.1 / math.Sqrt(top.curvature)
		if drop := top.value - e.apply(Rule{}, count, best+step, step*step).value; math.Abs(drop-0.01) > 1e-7 {
			t.Errorf("%v: the value fell by %v, want 0.01", e.site, drop)
		}
	}
}

func TestExtremeRowsGiveNoNaN(t *testing.T) {
	eachExample(t, func(t *testing.T, e example) {
		for _, m := range []float64{-1e9, -800, 0, 800, 1e9} {
			for _, v := range []float64{0, 1e-40, 1, 1e6, 1e20} {
				got := e.apply(Rule{}, e.ys[0], m, v)
				if sum := got.value + got.slope + got.curvature; math.IsNaN(got.value) || !e.overflows() && sum-sum != 0 {
					t.Errorf("m=%v v=%v: %v", m, v, got)
				}
				if e.site.Traits().LogConcave && got.curvature < 0 {
					t.Errorf("m=%v v=%v: λ = %v", m, v, got.curvature)
				}
			}
		}
		// A failed trial step must come back, and be seen to have failed.
		for _, r := range e.rules() {
			for _, bad := range []float64{math.NaN(), math.Inf(1)} {
				e.apply(r, e.ys[0], bad, 1)
				e.apply(r, e.ys[0], 1, bad)
			}
			if got := e.apply(r, e.ys[0], math.NaN(), 1).value; got > math.Inf(-1) {
				t.Errorf("%v: a NaN mean gave %v", r, got)
			}
		}
	})
}

func TestCustomSiteEqualsItsClosedFormInAnyUnits(t *testing.T) {
	for _, scale := range []float64{1e-7, 1, 1e7} {
		for _, known := range []Site{Laplace(scale), Cauchy(scale)} {
			closed := example{site: known, trials: 1}
			own := example{site: must(FromFunc(func(f float64) float64 { return known.LogDensity(0, 1, f) })), trials: 1}
			for _, s := range []float64{0.01, 1, 1e4} {
				got, want := own.apply(Rule{}, 0, 0.3*scale, s*s*scale*scale), closed.apply(Rule{}, 0, 0.3*scale, s*s*scale*scale)
				if !near(got.value, want.value, 1e-8) || !near(got.slope*scale, want.slope*scale, 1e-8) ||
					!near(got.curvature*scale*scale, want.curvature*scale*scale, 1e-8) {
					t.Errorf("%v at s = %v scales: got %v, want %v", known, s, got, want)
				}
			}
		}
	}
}
