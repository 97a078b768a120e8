package vgauss_test

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/vgauss/vgauss"
	"github.com/vgauss/vgauss/table"
)

func sigmoid(f float64) float64 { return 1 / (1 + math.Exp(-f)) }

// binaryPairs has two rows in each group, whose effects have the scale 3.
func binaryPairs(seed uint64, groups int) *table.Table {
	random := rand.New(rand.NewPCG(seed, 2))
	var g []string
	var y []float64
	for level := range groups {
		chance := sigmoid(-1 + 3*random.NormFloat64())
		for range 2 {
			g, y = append(g, strconv.Itoa(level)), append(y, math.Floor(chance+random.Float64()))
		}
	}
	return &table.Table{Columns: []table.Column{table.Strings("g", g), table.Numbers("y", y)}}
}

// gridded is a marginal posterior on a grid of rising values.
type gridded struct{ values, weights []float64 }

func (g gridded) check(t *testing.T, what string, c vgauss.Coefficient) {
	t.Helper()
	mean, sd := stat.PopMeanStdDev(g.values, g.weights)
	if c.SD > 0 {
		near(t, what+" mean", c.Mean, mean, 0.1*sd)
		near(t, what+" sd", c.SD, sd, 0.08*sd)
	}
	near(t, what+" lower", c.Lower, stat.Quantile(0.05, stat.Empirical, g.values, g.weights), 0.25*sd)
	near(t, what+" upper", c.Upper, stat.Quantile(0.95, stat.Empirical, g.values, g.weights), 0.25*sd)
}

// The intercept and the scale have a posterior in two dimensions, once each group's effect is integrated out.
func TestBinaryPairsAreCorrectedToTheExactPosterior(t *testing.T) {
	const groups, points = 250, 150
	data := binaryPairs(1, groups)
	var counts [3]float64      // of the pairs with so many successes
	var surprise [2][3]float64 // sums of 1/p(y | the other row), for y and the successes
	for y := range slices.Chunk(column(data, "y").Numbers, 2) {
		counts[int(y[0]+y[1])]++
	}
	intercept := gridded{floats.Span(make([]float64, points), -4, 1), make([]float64, points)}
	scale := gridded{floats.Span(make([]float64, points), 1, 9), make([]float64, points)}
	for i, b := range intercept.values {
		for j, tau := range scale.values {
			var chance [3]float64
			for u := -6.0; u < 6; u += 0.1 {
				p, density := sigmoid(b+tau*u), math.Exp(-u*u/2)*0.1/math.Sqrt(2*math.Pi)
				chance = [3]float64{chance[0] + density*(1-p)*(1-p), chance[1] + density*p*(1-p), chance[2] + density*p*p}
			}
			logDensity := 1.2*groups - 2*math.Log1p(tau*tau/(3*2.5*2.5))
			for k, count := range counts {
				logDensity += count * math.Log(chance[k])
			}
			for y := range 2 {
				for other := range 2 {
					surprise[y][y+other] += math.Exp(logDensity) * (chance[other] + chance[other+1]) / chance[y+other]
				}
			}
			intercept.weights[i], scale.weights[j] = intercept.weights[i]+math.Exp(logDensity), scale.weights[j]+math.Exp(logDensity)
		}
	}

	elpd := 0.0
	for y := range slices.Chunk(column(data, "y").Numbers, 2) {
		for _, own := range y {
			elpd -= math.Log(surprise[int(own)][int(y[0]+y[1])] / floats.Sum(scale.weights))
		}
	}

	o := vgauss.Options{Formula: "y ~ 1 + (1 | g)", Prior: "flat"}
	var s *vgauss.Summary
	for correct, method := range map[string]string{"auto": "quadrature", "always": "hmc"} {
		o.Correct, o.Threads = correct, 1
		m := must(vgauss.Fit(t.Context(), data, o))
		s = must(m.Summary(0.9))
		if c := s.Correction; c == nil || c.Method != method || c.EffectiveDraws < 1000 || c.RHat > 1.02 {
			t.Fatalf("the correction is %+v", c)
		}
		h := s.Hyperparameters[len(s.Hyperparameters)-1]
		near(t, method+" leave-one-out", s.LOO.ELPD, elpd, 0.3)
		intercept.check(t, method+" intercept", s.Coefficients[0])
		scale.check(t, method+" "+h.Name, vgauss.Coefficient{Lower: *h.Lower, Upper: *h.Upper})

		o.Threads = 3
		if !slices.Equal(fileOf(must(vgauss.Fit(t.Context(), data, o))), fileOf(m)) {
			t.Errorf("by %s, three threads wrote another file", method)
		}
	}
	o.Correct = "never"
	plain := must(must(vgauss.Fit(t.Context(), data, o)).Summary(0.9))
	if plain.Correction != nil || plain.LogEvidence != s.LogEvidence || plain.Coefficients[0].SD > 0.93*s.Coefficients[0].SD {
		t.Errorf("uncorrected, the evidence is %v for %v, and the intercept %+v", plain.LogEvidence, s.LogEvidence, plain.Coefficients[0])
	}
}

// With a flat prior, a Poisson rate has a gamma posterior, whose logarithm is skewed.
func TestFewCountsGetASkewedInterval(t *testing.T) {
	data := &table.Table{Columns: []table.Column{table.Numbers("y", []float64{0, 1, 0, 0, 2, 0, 0, 0})}}
	exact := gridded{values: floats.Span(make([]float64, 2000), -8, 2)}
	for _, b := range exact.values {
		exact.weights = append(exact.weights, math.Exp(3*b-8*math.Exp(b)))
	}
	m := must(vgauss.Fit(t.Context(), data, vgauss.Options{Formula: "y ~ 1", Likelihood: "poisson", Prior: "flat"}))
	c := must(must(vgauss.Decode(fileOf(m))).Summary(0.9)).Coefficients[0]
	exact.check(t, "log rate", c)
	if c.Mean-c.Lower < 1.1*(c.Upper-c.Mean) {
		t.Errorf("the interval of %+v is not skewed", c)
	}

	if _, err := m.Update(t.Context(), data, nil); !errors.Is(err, vgauss.ErrNeedPrevious) {
		t.Errorf("an update without the earlier rows: %v", err)
	}
	floats.Mul(exact.weights, exact.weights)
	exact.check(t, "updated", must(must(must(vgauss.Decode(fileOf(m))).Update(t.Context(), data, data)).Summary(0.9)).Coefficients[0])
}

// Each seed divides the draws among the components in its own way, which must not show.
func TestSeparatedClassesGetTheSameIntervalFromAnySeed(t *testing.T) {
	data := simulate(8, 200)
	set(data, "count", func(i int) float64 { return float64(i % 2) })
	set(data, "a", func(i int) float64 { return float64(i%2) + column(data, "a").At(i)/50 })
	var deviations []float64
	for seed := range uint64(6) {
		m := must(vgauss.Fit(t.Context(), data, vgauss.Options{Formula: "count ~ b + c + a", Likelihood: "logistic", Seed: seed}))
		c := coefficientOf(must(vgauss.Decode(fileOf(m))), "a")
		if deviations = append(deviations, c.SD); c.Lower < c.Mean/5 {
			t.Errorf("the interval of %+v nears zero", c)
		}
	}
	for _, sd := range deviations {
		near(t, "sd", sd/stat.Mean(deviations, nil), 1, 0.09) // three Monte Carlo errors
	}
}

// The few coefficients of the zeros hold the whole gap, which those of the counts would hide.
func TestAFurtherPredictorIsJudgedByItself(t *testing.T) {
	o := vgauss.Options{Formula: "count ~ poly(a, 4) * kind + poly(b, 4) * kind; zero ~ a", Likelihood: "zero_inflated_negative_binomial(shape=20)"}
	if s := summarize(must(vgauss.Fit(t.Context(), simulate(3, 1500), o))); s.Correction == nil || s.LOO == nil {
		t.Errorf("the correction is %+v, and leave-one-out %+v", s.Correction, s.LOO)
	}
	o = vgauss.Options{Formula: "count ~ a + b; zero ~ a", Likelihood: "zero_inflated_negative_binomial", Correct: "always"}
	if s := summarize(must(vgauss.Fit(t.Context(), simulate(3, 100), o))); s.Correction == nil || s.LOO == nil {
		t.Errorf("with a shape, the correction is %+v, and leave-one-out %+v", s.Correction, s.LOO)
	}
}

// Each group's effect bends the zeros' intercept a little. That adds up in its slope, but leaves it Gaussian.
func TestManyGroupsDoNotSkewAFurtherPredictor(t *testing.T) {
	o := vgauss.Options{Formula: "y ~ (1 | g); zero ~ z", Likelihood: "zero_inflated_negative_binomial"}
	if s := summarize(must(vgauss.Fit(t.Context(), excessZeros(20_000, 500, 0.5, 1), o))); s.Correction != nil || len(s.Notes) > 0 {
		t.Errorf("the correction is %+v, and the notes %q", s.Correction, s.Notes)
	}
}

// A Gaussian takes the scale for known from all rows, although each group's effect uses one up. That matters only in small groups.
func TestAScaleIsCorrectedWhereGroupsUseUpTheRows(t *testing.T) {
	const groups = 200
	for each, isWanted := range map[int]bool{3: true, 25: false} {
		random := rand.New(rand.NewPCG(9, 10))
		y, z, g, effect := make([]float64, groups*each), make([]float64, groups*each), make([]string, groups*each), 0.0
		for i := range y {
			if i%each == 0 {
				effect = 2 * random.NormFloat64()
			}
			z[i], g[i] = random.NormFloat64(), strconv.Itoa(i/each)
			y[i] = effect + math.Exp(z[i]/2)*random.NormFloat64()
		}
		data := &table.Table{Columns: []table.Column{table.Numbers("y", y), table.Numbers("z", z), table.Strings("g", g)}}
		s := summarize(must(vgauss.Fit(t.Context(), data, vgauss.Options{Formula: "y ~ (1 | g); scale ~ z", Intervals: "model"})))
		if (s.Correction != nil) != isWanted {
			t.Errorf("with %d rows in a group the correction is %+v", each, s.Correction)
		}
		sd := 1 / math.Sqrt(2*groups*float64(each-1))
		near(t, "the deviation of "+s.Coefficients[1].Name, s.Coefficients[1].SD, sd, 0.08*sd)
	}
}

// Eight levels have no events, so each has a skewed posterior of its own: more than a mixture can follow.
func TestEverySkewedCoefficientGetsItsOwnInterval(t *testing.T) {
	const levels, each = 8, 30
	data := &table.Table{Columns: []table.Column{table.Numbers("y", make([]float64, levels*each+1))}}
	data.Columns[0].Numbers[levels*each] = 1 // a row with no inputs
	for level := range levels {
		x := make([]float64, levels*each+1)
		copy(x[level*each:], slices.Repeat([]float64{1}, each))
		data.Columns = append(data.Columns, table.Numbers("x"+strconv.Itoa(level), x))
	}
	exact := gridded{values: floats.Span(make([]float64, 4000), -50, 5)}
	for _, b := range exact.values {
		exact.weights = append(exact.weights, math.Exp(-b*b/200)*math.Pow(sigmoid(-b), each))
	}
	m := must(vgauss.Fit(t.Context(), data, vgauss.Options{Formula: "y ~ 0 + .", Prior: "normal(scale=10)", NoStandardize: true, Intervals: "model"}))
	for _, c := range must(must(vgauss.Decode(fileOf(m))).Summary(0.9)).Coefficients {
		exact.check(t, c.Name, c)
	}
}

// Twelve rows, which the input nearly puts in order, leave a partial likelihood skewed.
func TestCoxIsCorrectedToItsPartialLikelihood(t *testing.T) {
	x := []float64{2, 1.5, 0.5, 1, 0.8, -0.2, 0.3, -1, 0, -0.7, -2, -1.5}
	times, events := floats.Span(make([]float64, len(x)), 1, 12), []float64{1, 1, 1, 0, 1, 1, 1, 0, 1, 1, 0, 1}
	exact := gridded{values: floats.Span(make([]float64, 2000), -3, 12)}
	for _, b := range exact.values {
		density, atRisk := math.Exp(-b*b/(2*2.5*2.5)), 0.0
		for i := len(x) - 1; i >= 0; i-- {
			atRisk += math.Exp(b * x[i])
			density *= math.Pow(math.Exp(b*x[i])/atRisk, events[i])
		}
		exact.weights = append(exact.weights, density)
	}
	data := &table.Table{Columns: []table.Column{table.Numbers("x", x), table.Numbers("t", times), table.Numbers("e", events)}}
	m := must(vgauss.Fit(t.Context(), data, vgauss.Options{Formula: "Surv(t, e) ~ x", PriorOn: []string{"x=normal(mean=0, scale=2.5)"}}))
	s := must(must(vgauss.Decode(fileOf(m))).Summary(0.9))
	if exact.check(t, "log hazard ratio", s.Coefficients[0]); s.Correction == nil {
		t.Error("it is not corrected")
	}
}

// A level with no events has a deviation so wide that the gap overflows any use. A model with no inputs has nothing to draw.
func TestCoxAtItsEdges(t *testing.T) {
	data := simulate(5, 200)
	set(data, "count", func(i int) float64 { return map[bool]float64{true: 1}[i%12 == 0 && column(data, "c").At(i) < 0.8] })
	s := summarize(must(vgauss.Fit(t.Context(), data, vgauss.Options{Formula: "Surv(positive, count) ~ I(c > 0.8)", Prior: "normal(scale=10)"})))
	if c := s.Coefficients[0]; s.Correction == nil || c.Upper > 2 {
		t.Errorf("the correction is %+v, and the level %+v", s.Correction, c)
	}
	empty := must(vgauss.Fit(t.Context(), data, vgauss.Options{Formula: "Surv(positive, count) ~ 1"}))
	must(empty.Assess(t.Context(), data, 0.9))
	if _, err := empty.SampleCoefficients(t.Context(), vgauss.Sampling{Draws: 1}); err == nil {
		t.Error("it drew coefficients")
	}
}

// Pairs share a frailty of scale 1.5, which the Gaussian understates. Its cavities would be far off too.
func TestFrailPairsAreCorrected(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var g []string
	var times []float64
	for level := range 150 {
		rate := math.Exp(1.5 * random.NormFloat64())
		for range 2 {
			g, times = append(g, strconv.Itoa(level)), append(times, random.ExpFloat64()/rate)
		}
	}
	data := &table.Table{Columns: []table.Column{table.Strings("g", g), table.Numbers("t", times)}}
	cox := summarize(must(vgauss.Fit(t.Context(), data, vgauss.Options{Formula: "Surv(t) ~ 1 + (1 | g)"})))
	weibull := summarize(must(vgauss.Fit(t.Context(), data, vgauss.Options{Formula: "Surv(t) ~ 1 + (1 | g)", Likelihood: "weibull"})))
	if h := cox.Hyperparameters[len(cox.Hyperparameters)-1]; cox.Correction == nil || *h.Lower > 1.5 || *h.Upper < 1.5 {
		t.Errorf("the correction is %+v, and %s is from %v to %v", cox.Correction, h.Name, *h.Lower, *h.Upper)
	}
	near(t, "leave-one-out", cox.LOO.ELPD, weibull.LOO.ELPD, 15)
}

// Where the Gaussian is good, sampling must find the same posterior. That tests the density under each likelihood and term.
func TestSamplingAgreesWithAGoodGaussian(t *testing.T) {
	cases := map[string]vgauss.Options{}
	for likelihood, target := range targetOf {
		if likelihood != "quantile" && likelihood != "cox" && !slices.Contains(furtherOutcomes, likelihood) {
			cases[likelihood] = vgauss.Options{Formula: target + " ~ a + b", Likelihood: likelihood}
		}
	}
	for term, o := range pairTerms {
		if o.Formula = "real ~ " + strings.ReplaceAll(o.Formula, "| kind", "| g"); o.Model == "" && term != "crossed" {
			cases[term] = o
		}
	}
	cases["further"] = vgauss.Options{Formula: "real ~ a + b; scale ~ c"}
	cases["censored"] = vgauss.Options{Formula: "Surv(positive, count > 0) ~ a + b", Likelihood: "weibull"}
	cases["frailty"] = vgauss.Options{Formula: "Surv(positive, count > 0) ~ a + b + (1 | g)"}
	cases["sparse"] = vgauss.Options{Formula: "count ~ a + (1 | g:kind) + (1 | g)", Likelihood: "poisson"}
	for name, o := range cases {
		if o.Intervals = "model"; testing.Short() && name != "sparse" {
			continue
		}
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			data := inGroups(51, 400, 50)
			o.Correct = "never"
			plain := must(vgauss.Fit(t.Context(), data, o))
			o.Correct = "always"
			sampled := must(vgauss.Decode(fileOf(must(vgauss.Fit(t.Context(), data, o)))))
			if s := summarize(sampled); s.Correction == nil {
				t.Fatal(s.Notes)
			}
			sameAnswers(t, sampled, plain, data)
		})
	}
}

func sameAnswers(t *testing.T, m, reference *vgauss.Model, data *table.Table) {
	t.Helper()
	got, want := summarize(m), summarize(reference)
	for i, c := range want.Coefficients {
		near(t, c.Name, got.Coefficients[i].Mean, c.Mean, 0.25*c.SD)
		near(t, c.Name+" sd", got.Coefficients[i].SD, c.SD, 0.12*c.SD)
	}
	for i, h := range want.Hyperparameters {
		if h.Lower != nil {
			near(t, h.Name, got.Hyperparameters[i].Value, h.Value, 0.1*(*h.Upper-*h.Lower))
		}
	}
	rows := must(m.Predict(t.Context(), data.Slice(0, 20), 0.9)).Rows
	for i, p := range must(reference.Predict(t.Context(), data.Slice(0, 20), 0.9)).Rows {
		if p.LatentSD > 0 && want.Likelihood.Name != "ordinal" { // whose corrected latent values allow for the cut points
			near(t, "latent mean", rows[i].LatentMean, p.LatentMean, 0.2*p.LatentSD)
			near(t, "latent sd", rows[i].LatentSD, p.LatentSD, 0.12*p.LatentSD)
		}
	}
}

func TestWhenAFitIsCorrected(t *testing.T) {
	few, many := simulate(52, 16), simulate(52, 2000)
	for _, c := range []struct {
		data    *table.Table
		options vgauss.Options
		want    bool
	}{
		{few, vgauss.Options{}, true},
		{many, vgauss.Options{}, false},
		{few, vgauss.Options{Method: "laplace"}, false},
		{few, vgauss.Options{Covariance: "full"}, false},
		{few, vgauss.Options{Hyperparameters: "optimize"}, false},
		{few, vgauss.Options{Method: "vb", Covariance: "diagonal", Prior: "laplace", Correct: "always"}, true},
	} {
		c.options.Formula = "class ~ a + b"
		if s := summarize(must(vgauss.Fit(t.Context(), c.data, c.options))); (s.Correction != nil) != c.want {
			t.Errorf("%d rows, %+v: the correction is %+v", c.data.Len(), c.options, s.Correction)
		}
	}
}

func TestACorrectionThatCannotBeAffordedSaysSo(t *testing.T) {
	if testing.Short() {
		t.Skip("it fits many rows")
	}
	s := summarize(must(vgauss.Fit(t.Context(), binaryPairs(2, 30_000), vgauss.Options{Formula: "y ~ 1 + (1 | g)", Likelihood: "softmax"})))
	if s.Correction != nil || !strings.Contains(strings.Join(s.Notes, ""), "unreliable") {
		t.Errorf("the correction is %+v, and the notes %q", s.Correction, s.Notes)
	}
}

// One wild input is a wall at a slope of zero, wherever it lies. A Gaussian creeps away from a far one, and may never settle.
func TestAFitThatStallsIsCorrected(t *testing.T) {
	fit := func(wild float64, limit int) *vgauss.Summary {
		data := simulate(6, 40)
		column(data, "a").Numbers[3] = wild
		return summarize(must(vgauss.Fit(t.Context(), data, of("class", vgauss.Options{Likelihood: "probit", MaxIterations: limit}))))
	}
	want := fit(1e4, 0).Coefficients[1]
	for _, wild := range []float64{1e9, 1e10} {
		got := fit(wild, 0).Coefficients[1]
		near(t, "mean", got.Mean, want.Mean, 0.15*want.SD)
		near(t, "deviation", got.SD, want.SD, 0.15*want.SD)
	}
	if s := fit(1e9, 3); s.Converged || s.Correction != nil {
		t.Errorf("after three iterations the correction is %+v, and converged is %v", s.Correction, s.Converged)
	}
}

func TestACorrectionShowsProgressAndStops(t *testing.T) {
	for correct, stage := range map[string]string{"auto": "quadrature", "always": "sampling"} {
		ctx, cancel := context.WithCancel(t.Context())
		_, err := vgauss.Fit(ctx, binaryPairs(1, 250), vgauss.Options{Formula: "y ~ 1 + (1 | g)", Correct: correct, Progress: func(p vgauss.Progress) {
			if p.Stage == stage {
				cancel()
			}
		}})
		if cancel(); !errors.Is(err, context.Canceled) {
			t.Errorf("cancelled during %s: %v", stage, err)
		}
	}
}

// Two correlated effects in each group, which the two methods integrate in wholly different ways.
func TestQuadratureOverTwoEffectsAgreesWithSampling(t *testing.T) {
	if testing.Short() {
		t.Skip("it samples for long")
	}
	random := rand.New(rand.NewPCG(4, 5))
	var g []string
	var x, y []float64
	for level := range 120 {
		a := 2 * random.NormFloat64()
		for i, b := -2.0, 1+a/4+random.NormFloat64(); i <= 2; i++ {
			g, x, y = append(g, strconv.Itoa(level)), append(x, i), append(y, math.Floor(sigmoid(a+b*i)+random.Float64()))
		}
	}
	data := &table.Table{Columns: []table.Column{table.Strings("g", g), table.Numbers("x", x), table.Numbers("y", y)}}
	integrated := must(vgauss.Fit(t.Context(), data, vgauss.Options{Formula: "y ~ x + (x | g)", Intervals: "model"}))
	if c := summarize(integrated).Correction; c == nil || c.Method != "quadrature" {
		t.Fatalf("the correction is %+v", c)
	}
	sameAnswers(t, integrated, must(vgauss.Fit(t.Context(), data, vgauss.Options{Formula: "y ~ x + (x | g)", Correct: "always"})), data)
}

// Each group has a slope of its own, which the model lacks, and too few rows for a Gaussian.
func TestTheSandwichWidensACorrectedPosteriorByItsExcess(t *testing.T) {
	fit := func(spread float64, intervals string) *vgauss.Summary {
		random := rand.New(rand.NewPCG(1, 2))
		var g []string
		var x, y []float64
		for level := range 150 {
			a, b := (3+2*spread)*random.NormFloat64(), 0.5+spread*random.NormFloat64()
			for i := -3.0; i <= 3; i++ {
				g, x, y = append(g, strconv.Itoa(level)), append(x, i), append(y, math.Floor(sigmoid(a+b*i)+random.Float64()))
			}
		}
		data := &table.Table{Columns: []table.Column{table.Strings("g", g), table.Numbers("x", x), table.Numbers("y", y)}}
		return summarize(must(vgauss.Fit(t.Context(), data, vgauss.Options{Formula: "y ~ x + (1 | g)", Intervals: intervals})))
	}
	if right := fit(0, ""); right.Correction == nil || right.Intervals != "model" {
		t.Errorf("a right model has the correction %+v, and %s intervals", right.Correction, right.Intervals)
	}
	got, own := fit(2, ""), fit(2, "model")
	if got.Correction == nil || got.Intervals != "robust" || got.Coefficients[1].SD < 1.3*own.Coefficients[1].SD {
		t.Errorf("the correction is %+v, and the slope %+v for %+v", got.Correction, got.Coefficients[1], own.Coefficients[1])
	}
	for j, c := range own.Coefficients {
		near(t, c.Name, got.Coefficients[j].Mean, c.Mean, 1e-9)
		if got.Coefficients[j].SD < c.SD {
			t.Errorf("%s is narrowed to %v from %v", c.Name, got.Coefficients[j].SD, c.SD)
		}
	}
}

// steepClasses are nearly separated if the steepness is large.
func steepClasses(n int, steepness float64) *table.Table {
	random, x, y := rand.New(rand.NewPCG(1, 2)), make([]float64, n), make([]float64, n)
	for i := range x {
		x[i] = 6 * random.Float64()
		y[i] = math.Floor(sigmoid(steepness*math.Sin(2*x[i])) + random.Float64())
	}
	return &table.Table{Columns: []table.Column{table.Numbers("x", x), table.Numbers("y", y)}}
}

func TestWhenAGaussianProcessIsCorrected(t *testing.T) {
	for name, o := range map[string]vgauss.Options{"exact": {}, "sparse": {Inducing: 15}, "neighbours": {Nearest: 10}, "softmax": {Likelihood: "softmax"}} {
		o.Target, o.Model = "y", "gp"
		left := steepClasses(200, 1)  // as it is
		if o.Inducing+o.Nearest > 0 { // an approximation that was asked for is corrected only on request
			left = steepClasses(100, 100)
		}
		if m := must(vgauss.Fit(t.Context(), left, o)); summarize(m).Correction != nil || strings.Contains(notesOf(m), "far from Gaussian") {
			t.Errorf("%s: the correction is %+v, and the notes %q", name, summarize(m).Correction, notesOf(m))
		}
		if o.Inducing+o.Nearest > 0 {
			o.Correct = "always"
		}
		data := steepClasses(100, 100)
		m := must(vgauss.Decode(fileOf(must(vgauss.Fit(t.Context(), data, o)))))
		s := summarize(m)
		if (s.Correction != nil) == (name == "softmax") || strings.Contains(notesOf(m), "unreliable") != (name == "softmax") {
			t.Errorf("%s: the correction is %+v, and the notes %q", name, s.Correction, s.Notes)
		}
		o.Correct = "never"
		plain := must(vgauss.Fit(t.Context(), data, o))
		near(t, name+" evidence", s.LogEvidence, summarize(plain).LogEvidence, 2e-3)

		// An update keeps the correction, and the bound: EP's own evidence would be well above.
		got, want := summarize(must(m.Update(t.Context(), data.Slice(0, 5), data))), summarize(must(plain.Update(t.Context(), data.Slice(0, 5), data)))
		if (got.Correction != nil) != (s.Correction != nil) || got.LogEvidence > want.LogEvidence+0.3 || got.LogEvidence < want.LogEvidence-2 {
			t.Errorf("%s, updated: the correction is %+v, and the evidence %v for %v", name, got.Correction, got.LogEvidence, want.LogEvidence)
		}
	}
}

// The Gaussian is good at the most probable scale, but not at the larger ones that few events leave open.
func TestRareEventsInSmallGroupsAreCorrected(t *testing.T) {
	data := binaryPairs(1, 150)
	set(data, "y", func(i int) float64 { return map[bool]float64{true: 1}[i%41 == 0] })
	if s := summarize(must(vgauss.Fit(t.Context(), data, vgauss.Options{Formula: "y ~ 1 + (1 | g)"}))); s.Correction == nil {
		t.Errorf("no correction, and the notes %q", s.Notes)
	}
}

// More columns than rows separate any classes. The bound then takes the prior's scale for a fraction of what it is.
func TestAWideLogisticFitIsCorrectedWithItsScale(t *testing.T) {
	random, data := rand.New(rand.NewPCG(3, 4)), new(table.Table)
	for j := range 50 {
		x := make([]float64, 40)
		for i := range x {
			x[i] = random.NormFloat64()
		}
		data.Columns = append(data.Columns, table.Numbers("x"+strconv.Itoa(j), x))
	}
	y := slices.Clone(data.Columns[0].Numbers)
	for i := range y {
		y[i] = math.Floor(sigmoid(4*y[i]+4*data.Columns[1].Numbers[i]) + random.Float64())
	}
	data.Columns = append(data.Columns, table.Numbers("y", y))
	got := summarize(must(vgauss.Fit(t.Context(), data, vgauss.Options{Target: "y"})))
	plain := summarize(must(vgauss.Fit(t.Context(), data, vgauss.Options{Target: "y", Correct: "never"})))
	if own, bound := got.Hyperparameters[1], plain.Hyperparameters[1]; got.Correction == nil || own.Value < 2*bound.Value {
		t.Errorf("the correction is %+v, and %s %v for %v; %q", got.Correction, own.Name, own.Value, bound.Value, got.Notes)
	}
}
