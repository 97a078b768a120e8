package process

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/hyper"
	"github.com/vgauss/vgauss/internal/kernel"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/site"
)

// coverage is the share of the targets of b within their predictive intervals.
func coverage(p model, b *rows.Block, level float64) (share float64) {
	f := p.mixture.NewPredictor()
	f.Load(b, new(rows.Scratch))
	for i, y := range b.Y {
		share += f.Predictive(i, 1).Covers(y, level) / float64(b.Len())
	}
	return share
}

func TestForecastsOfAWanderingSlopeAreCoveredAndHaveNoSeason(t *testing.T) {
	const series = 12
	covered, seasonal := 0.0, 0
	for seed := range uint64(series) {
		step, slope, level := 0.0, 0.0, 0.0
		b := simulate(seed, 100, 1, func(x []float64, e float64) float64 {
			slope += 0.004 * x[0]
			step, level = step+1, level+slope
			x[0] = step/23 - 1.7
			return level + 0.1*e
		})
		p := fitted(t, b.Slice(0, 80), Options{})
		covered += coverage(p, b.Slice(80, 100), 0.95) / series
		if strings.Contains(p.report.Kernel, "seasonal") {
			seasonal++
		}
	}
	if covered < 0.85 || seasonal > 1 {
		t.Errorf("95%% intervals cover %v, and %d series got a season", covered, seasonal)
	}
}

func TestIntervalsFromFewRowsCover(t *testing.T) {
	const fits = 30
	covered := 0.0
	for seed := range uint64(fits) {
		b := simulate(seed, 112, 3, func(x []float64, e float64) float64 { return math.Sin(x[0]) + x[1]/2 + 0.3*e })
		covered += coverage(fitted(t, b.Slice(0, 12), Options{}), b.Slice(12, 112), 0.9) / fits
	}
	if covered < 0.82 || covered > 0.97 {
		t.Errorf("90%% intervals cover %v", covered)
	}
}

func TestLevelsShiftASharedCurve(t *testing.T) {
	const levels = 20
	columns := slices.Repeat([]rows.Column{{Name: "g", Input: "g", Indicator: true, Scale: 1}}, 1+levels)
	columns[0] = rows.Column{Name: "a number", Input: "a number", Scale: 1}
	row := 0
	b := simulate(31, 350, 1+levels, func(x []float64, e float64) float64 {
		clear(x[1:])
		row++
		x[1+row%levels] = 1
		return math.Sin(2*x[0]) + math.Cos(float64(7*(row%levels))) + 0.1*e
	})
	p := fitted(t, b.Slice(0, 150), Options{Units: rows.Units{Columns: columns}})
	if miss := errorAgainst(p, b.Slice(150, 350)); miss > 0.15 {
		t.Errorf("error %v: %+v", miss, p.report)
	}
	must(restored(stored(p), p.units, 1+levels))
}

func TestSeparatedClassesAreSaidAndLimited(t *testing.T) {
	b := simulate(32, 150, 1, func(x []float64, _ float64) float64 { return max(math.Copysign(1, x[0]), 0) })
	for _, optimize := range []bool{false, true} {
		p := fitted(t, b, Options{Site: likelihood("logistic"), Kernel: "se", Control: hyper.Control{Optimize: optimize}})
		if _, variance := predict(p, b.X); !noted(p.report, "separated") || slices.Max(variance) > 2e4 {
			t.Errorf("variances up to %v: %+v", slices.Max(variance), p.report)
		}
	}
}

func TestInputsThatOutnumberTheRowsAreScreened(t *testing.T) {
	target := func(x []float64, e float64) float64 { return x[207] + 0.1*e }
	p, test := fitted(t, simulate(33, 50, 210, target), Options{}), simulate(34, 50, 210, target)
	if miss := errorAgainst(p, test); miss > 0.15 || p.report.Inputs[0].Name != "x208" {
		t.Errorf("error %v, most relevant %v", miss, p.report.Inputs[0])
	}
	if !slices.Equal(slices.Concat(predict(p, test.X)), slices.Concat(predict(must(restored(stored(p), p.units, 210)), test.X))) {
		t.Error("the restored model predicts something else")
	}
}

func TestACarriedPosteriorKeepsItsFunction(t *testing.T) {
	b := simulate(35, 200, 1, sine)
	p := fitted(t, b, Options{Site: likelihood("student_t"), Kernel: "se", Inducing: 12})
	moved := p.setting.withKernel(p.setting.kernel).shift(kernel.Amplitude, 3).shift(kernel.Lengthscale, 0.8)
	moved.mean += 0.5
	to, _ := newBasis(dense.Serial, moved)
	start := p.function.(*sparse).carriedTo(dense.Serial, to)
	b.Y, _ = predict(alone(p.setting, p.function), b.X)
	if miss := errorAgainst(alone(moved, &sparse{setting: moved, basis: to, weights: start.Mean, covariance: asBlocks(start.Covariance)}), b); miss > 0.01 {
		t.Errorf("the function moved by %v", miss)
	}
}

func TestManyClassesAreIndependent(t *testing.T) {
	const classes = 18
	row := 0
	b := simulate(36, 216, 2, func(x []float64, _ float64) float64 {
		row++
		x[0], x[1] = x[0]/15+float64(row%classes%6)/2, x[1]/15+float64(row%classes/6)/2
		return float64(row % classes)
	})
	p := fitted(t, b, Options{Site: likelihood("softmax").WithClasses(classes), Control: hyper.Control{MaxIterations: 3}})
	mean, variance := predict(p, b.X)
	right := 0
	for i, y := range b.Y {
		if own := mean[i*classes:][:classes]; own[int(y)] == slices.Max(own) {
			right++
		}
	}
	if right < 200 || len(p.function.(*sparse).covariance) != classes {
		t.Errorf("%d right: %+v", right, p.report)
	}
	if !slices.Equal(slices.Concat(mean, variance), slices.Concat(predict(must(restored(stored(p), p.units, 2)), b.X))) {
		t.Error("the restored model predicts something else")
	}
	_, variance = predict(alone(p.setting, p.function), b.X)
	joint := p.Covariance(t.Context(), b.X.Slice(0, 1), nil)
	for i, v := range joint.Data {
		if math.Abs(v-variance[i]) > 1e-6*variance[0] {
			t.Fatalf("entry %d of a row's covariance is %v, and of its marginal %v", i, v, variance[i])
		}
	}
}

func TestATargetThatIsOftenZeroKeepsSomeNoise(t *testing.T) {
	for seed := range uint64(4) {
		b := simulate(seed, 60, 4, func(x []float64, e float64) float64 {
			if x[1] = math.Round(x[1] / 2); x[1] <= 0 {
				return 0
			}
			return 1 + x[0]/2 + 0.3*e
		})
		if noise := math.Sqrt(noiseVariance(fitted(t, b, Options{}).Site())); noise < 0.02 {
			t.Errorf("seed %d: the noise is %v", seed, noise)
		}
	}
}

// With a rate λ and a share π of extra zeros, the counts above zero alone tell log λ, with an information of Var(y | y > 0) each.
func TestTheLevelAllowsForUncertainExtraZeros(t *testing.T) {
	const n, rate, extra = 12000, 0.7, 0.3
	r, s := rand.New(rand.NewPCG(1, 2)), likelihood("zero_inflated_poisson")
	b := simulate(1, n, 1, func([]float64, float64) float64 {
		if r.Float64() < extra {
			return 0
		}
		return site.Draw(r, site.Poisson(), 1, math.Log(rate))
	})
	mean := rate / -math.Expm1(-rate)
	want := 1 / math.Sqrt(n*(1-extra)*-math.Expm1(-rate)*mean*(1+rate-mean))
	_, variance := predict(fitted(t, b, Options{Site: s, Kernel: "matern52(lengthscale=1000)"}), b.X.Slice(0, 1))
	if got := math.Sqrt(variance[0]); math.Abs(got/want-1) > 0.12 {
		t.Errorf("the level's deviation is %v, want %v", got, want)
	}
}
