package site

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/stat"
)

func eachObservable(t *testing.T, test func(t *testing.T, e example, p Predictive)) {
	t.Helper()
	eachExample(t, func(t *testing.T, e example) {
		if e.site.Name() == "custom" {
			return
		}
		for _, v := range []float64{0, 0.004, 0.5} {
			test(t, e, e.predictive(1.2, v))
		}
		mixture := e.predictive(0, 0)
		mixture.Components = []Component{{0.3, e.site, -0.5, 0.2}, {0.7, e.site.Rescale(2), 1, 0.05}}
		test(t, e, mixture)
	})
}

func TestQuantileInvertsCDF(t *testing.T) {
	check := func(t *testing.T, _ example, p Predictive) {
		t.Helper()
		for _, prob := range []float64{0.001, 0.025, 0.5, 0.975} {
			y := p.Quantile(prob)
			if below, atMost := p.CDFRange(y); !(below < prob+1e-6 && atMost > prob-1e-6) {
				t.Errorf("%v: quantile %v is %v, where the CDF goes from %v to %v", p, prob, y, below, atMost)
			}
		}
	}
	eachObservable(t, check)
	eachExample(t, func(t *testing.T, e example) {
		for _, c := range [][2]float64{{-6, 9}, {4.5, 0.001}, {9, 0.01}, {3, 400}, {20, 1e-6}} {
			if e.site.Name() != "custom" && e.site.Name() != "beta" { // whose quantiles would round to 0 or 1
				check(t, e, e.predictive(c[0], c[1]))
			}
		}
	})
}

func TestCoversAgreesWithTheInterval(t *testing.T) {
	eachObservable(t, func(t *testing.T, _ example, p Predictive) {
		lower, upper := p.Interval(0.8)
		for _, prob := range []float64{0.01, 0.099, 0.101, 0.5, 0.899, 0.901, 0.99} {
			if y := p.Quantile(prob); (p.Covers(y, 0.8) == 1) != (lower <= y && y <= upper) {
				t.Errorf("%v: the interval is [%v, %v], and Covers(%v) is %v", p, lower, upper, y, p.Covers(y, 0.8))
			}
		}
	})
}

func TestLogPredictiveMatchesEachRow(t *testing.T) {
	eachObservable(t, func(t *testing.T, e example, p Predictive) {
		var b Batch
		for _, prob := range []float64{1e-4, 0.2, 0.5, 0.7, 0.999} {
			for y, v := p.Quantile(prob), 1e-8; v < 0.1; v *= 1.5 {
				b.Y, b.Mean, b.Variance = append(b.Y, y), append(b.Mean, 1.2), append(b.Variance, v)
				if e.trials != 1 {
					b.Trials = append(b.Trials, e.trials)
				}
			}
		}
		got := make([]float64, len(b.Y))
		LogPredictive(got, e.site, b)
		for i, y := range b.Y {
			if want := e.predictive(1.2, b.Variance[i]).LogDensity(y); !near(got[i], want, 1e-8) {
				t.Errorf("y=%v v=%v: got %v, want %v", y, b.Variance[i], got[i], want)
			}
		}
	})
}

func TestDensityIsTheCDFsDerivative(t *testing.T) {
	eachObservable(t, func(t *testing.T, _ example, p Predictive) {
		for _, prob := range []float64{0.01, 0.4, 0.95} {
			y := p.Quantile(prob)
			below, atMost := p.CDFRange(y)
			got, want := math.Exp(p.LogDensity(y)), atMost-below
			if below == atMost {
				want = difference(p.CDF, y, 1e-4*math.Abs(y))
			}
			if !near(got/want, 1, 1e-6) {
				t.Errorf("%v at %v: got %v, want %v", p, y, got, want)
			}
		}
	})
}

func TestDrawsFollowThePredictive(t *testing.T) {
	eachObservable(t, func(t *testing.T, _ example, p Predictive) {
		const n = 6000
		rng, draws := rand.New(rand.NewPCG(3, 4)), make([]float64, n)
		y, atMost := p.Quantile(0.7), 0.0
		for i := range draws {
			if draws[i] = p.Draw(rng); draws[i] <= y {
				atMost++
			}
		}
		if math.Abs(atMost/n-p.CDF(y)) > 0.025 {
			t.Errorf("%v: %v of draws are at most %v, want %v", p, atMost/n, y, p.CDF(y))
		}
		gotMean, gotSD := stat.MeanStdDev(draws, nil)
		if mean, sd := p.Moments(); math.Abs(gotMean-mean) > 4.5*sd/math.Sqrt(n) || math.Abs(gotSD/sd-1) > 0.2 {
			t.Errorf("%v: draws have mean %v and sd %v, want %v and %v", p, gotMean, gotSD, mean, sd)
		}
	})
}

func TestInformationMatchesMonteCarlo(t *testing.T) {
	eachExample(t, func(t *testing.T, e example) {
		if target := e.site.Traits().Target; e.site.Name() == "custom" || target == NonNegative || target == Proportion {
			return // theirs is only a Gaussian's
		}
		for _, c := range [][2]float64{{0.5, 0.3}, {5, 0.05}} {
			p, rng, samples := e.predictive(c[0], c[1]), rand.New(rand.NewPCG(5, 6)), make([]float64, 2000)
			for i := range samples {
				f := c[0] + math.Sqrt(c[1])*rng.NormFloat64()
				y := Draw(rng, e.site, e.trials, f)
				samples[i] = e.site.LogDensity(y, e.trials, f) - p.LogDensity(y)
			}
			want, sd := stat.MeanStdDev(samples, nil)
			if got := p.Information(); !(math.Abs(got-want) < 4*sd/math.Sqrt(2000)+1e-4) {
				t.Errorf("%v: got %v, want %v", p, got, want)
			}
		}
		if got := e.predictive(1, 0).Information(); got != 0 {
			t.Errorf("a known f gave %v", got)
		}
	})
}

func TestStudentVarianceUsesTheScale(t *testing.T) {
	of := func(s Site) Predictive { return Predictive{Components: []Component{{1, s, 0, 0}}} }
	if _, sd := of(StudentT(3, 2)).Moments(); !near(sd*sd, 12, 1e-12) {
		t.Errorf("variance %v, want 12", sd*sd)
	}
	_, upper := of(StudentT(2, 2)).Interval(0.95)
	if _, sd := of(StudentT(2, 2)).Moments(); !math.IsInf(sd, 1) || !near(upper, 2*4.302652729749464, 1e-7) {
		t.Errorf("sd %v and upper limit %v", sd, upper)
	}
	if mean, _ := of(Cauchy(1)).Moments(); !math.IsNaN(mean) {
		t.Errorf("a Cauchy's mean is %v", mean)
	}
}

func TestProbabilitiesAreAccurateInTheTails(t *testing.T) {
	for _, v := range []float64{0, 0.3, 2, 9} {
		p := examples["logistic"].predictive(-60, v)
		if got := p.LogDensity(1); !near(got, -60+v/2, 1e-8) || !near(p.Probability()/math.Exp(got), 1, 1e-9) {
			t.Errorf("v=%v: log probability %v, want %v", v, got, -60+v/2)
		}
	}
	if lower, upper := examples["probit"].predictive(0, 1).ProbabilityInterval(0.9); !near(lower, 0.05, 1e-12) || !near(upper, 0.95, 1e-12) {
		t.Errorf("interval %v to %v", lower, upper)
	}
	classes := make([]float64, 4)
	examples["ordinal"].predictive(7, 2).ClassProbabilities(classes)
	if !near(classes[0]+classes[1]+classes[2]+classes[3], 1, 1e-8) {
		t.Errorf("probabilities %v", classes)
	}
}

func TestChancesKeepTheirDigitsInTheTails(t *testing.T) {
	for _, name := range []string{"logistic", "probit"} {
		for _, v := range []float64{0, 1e-4, 0.02, 0.3, 0.7, 5} {
			mean, got := []float64{-30, -4, 0, 0.5, 30}, make([]float64, 5)
			Chances(got, examples[name].site, mean, []float64{v, v, v, v, v})
			for i, m := range mean {
				if want := examples[name].predictive(m, v).Probability(); !near(got[i]/want, 1, 1e-9) {
					t.Errorf("%s, m=%v v=%v: got %v, want %v", name, m, v, got[i], want)
				}
			}
		}
	}
}

func TestLatentQuantileOfAMixture(t *testing.T) {
	p := Predictive{Components: []Component{{0.5, Logistic(), -50, 1}, {0.5, Logistic(), 50, 4}}}
	if got := p.LatentQuantile(0.75); !near(got, 50, 1e-9) {
		t.Errorf("got %v, want 50", got)
	}
}

func TestOneRowAllocatesNothing(t *testing.T) {
	eachObservable(t, func(t *testing.T, e example, p Predictive) {
		if n := testing.AllocsPerRun(2, func() {
			p.Moments()
			p.Interval(0.95)
			p.LogDensity(e.ys[0])
		}); n > 0 {
			t.Errorf("%v: %v allocations", p, n)
		}
	})
}

// Whichever route the CDF takes, it is the running sum of the probabilities.
func TestCountCDFSumsTheProbabilities(t *testing.T) {
	eachExample(t, func(t *testing.T, e example) {
		if !e.site.Traits().Target.Discrete() {
			return
		}
		for _, c := range [][2]float64{{-3, 0.05}, {0, 4}, {2, 0.01}, {4, 1e-4}, {4, 0.1}, {3, 100}} {
			p, sum := e.predictive(c[0], c[1]), 0.0
			for y := 0.0; y < 90 && e.site.Check(y, e.trials) == nil; y++ {
				if sum += math.Exp(p.LogDensity(y)); !near(p.CDF(y), sum, 2e-8) {
					t.Fatalf("%v at %v: got %v, want %v", p, y, p.CDF(y), sum)
				}
			}
		}
	})
}

func TestExtremePredictionsAreOrdered(t *testing.T) {
	rng := rand.New(rand.NewPCG(7, 8))
	logUniform := func(lo, hi float64) float64 { return lo * math.Pow(hi/lo, rng.Float64()) }
	for range 25 {
		shape := logUniform(1e-3, 1e7)
		for _, e := range []example{
			{site: Poisson()}, {site: NegativeBinomial(shape)}, {site: Gamma(shape)}, {site: Ordinal(3)},
			{site: StudentT(logUniform(0.1, 1e9), 1)}, {site: Quantile(logUniform(1e-4, 1), 1)},
			{site: Logistic(), trials: math.Ceil(logUniform(1, 1e7))}, {site: Probit(), trials: math.Ceil(logUniform(1, 1e7))},
		} {
			p := e.predictive(logUniform(0.01, 2000)*rng.NormFloat64(), logUniform(1e-14, 1e7))
			lower, upper := p.Interval(0.9)
			y := min(max(math.Round(upper), 1), 1e15)
			if logP := p.LogDensity(y); !(lower <= upper) || math.IsNaN(logP) || !(p.CDF(y) >= 0) || math.IsNaN(p.Draw(rng)) {
				t.Errorf("%v: interval %v to %v; log density %v and CDF %v at %v", p, lower, upper, logP, p.CDF(y), y)
			}
		}
	}
}

func TestCDFOfHugeCountsIsNearlyNormal(t *testing.T) {
	for _, n := range []float64{1e5, 1e7, 1e10} {
		for _, e := range []example{{site: Poisson()}, {site: NegativeBinomial(n)}, {site: Probit(), trials: n}} {
			p := e.predictive(math.Log(n), 0.1/n)
			if e.trials > 0 {
				p.Components[0].Mean = 0.3
			}
			mean, sd := p.Moments()
			for _, z := range []float64{-2, -0.02, 0.3} {
				y := math.Round(mean + z*sd)
				if got, want := p.CDF(y), normalCDF((y+0.5-mean)/sd); !near(got, want, 1/sd+1e-6) {
					t.Errorf("%v at z = %v: got %v, want %v", p, z, got, want)
				}
			}
		}
	}
}
