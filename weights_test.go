package vgauss_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/vgauss/vgauss"
	"github.com/vgauss/vgauss/site"
	"github.com/vgauss/vgauss/table"
)

// uneven returns rows whose target y has the standard error se, which grows with |a|, and the weight w = 1/se².
func uneven(seed uint64, n int) *table.Table {
	random, data := rand.New(rand.NewPCG(seed, 9)), simulate(seed, n)
	a := column(data, "a").At
	data = with(data, "se", func(i int) float64 { return 0.02 + 0.1*math.Abs(a(i)) })
	se := column(data, "se").At
	data = with(data, "w", func(i int) float64 { return 1 / (se(i) * se(i)) })
	return with(data, "y", func(i int) float64 { return 1 + a(i) + se(i)*random.NormFloat64() })
}

// leastSquares fits y ~ a with the given weights. It returns the slope, the residuals, (XᵀWX)⁻¹, and each row's move of the slope.
func leastSquares(data *table.Table, weight func(int) float64) (slope float64, residuals []float64, inverse *mat.Dense, moves []float64) {
	a, y, w := column(data, "a").Numbers, column(data, "y").Numbers, make([]float64, data.Len())
	inverse = mat.NewDense(2, 2, nil)
	for i := range w {
		w[i] = weight(i)
		inverse.Add(inverse, mat.NewDense(2, 2, []float64{w[i], w[i] * a[i], w[i] * a[i], w[i] * a[i] * a[i]}))
	}
	_ = inverse.Inverse(inverse)
	intercept, slope := stat.LinearRegression(a, y, w, false)
	for i := range w {
		residuals = append(residuals, y[i]-intercept-slope*a[i])
		moves = append(moves, (inverse.At(1, 0)+inverse.At(1, 1)*a[i])*w[i]*residuals[i])
	}
	return slope, residuals, inverse, moves
}

func TestPrecisionsAgreeWithWeightedLeastSquares(t *testing.T) {
	data := uneven(1, 200)
	w := column(data, "w").Numbers
	slope, residuals, inverse, _ := leastSquares(data, column(data, "w").At)
	squares, elpd := 0.0, 0.0
	for i, r := range residuals {
		a := column(data, "a").At(i)
		leverage := w[i] * (inverse.At(0, 0) + 2*a*inverse.At(0, 1) + a*a*inverse.At(1, 1))
		squares += w[i] * r * r
		elpd += site.Gaussian(1/math.Sqrt(w[i]*(1-leverage))).LogDensity(r/(1-leverage), 1, 0)
	}
	known := must(vgauss.Fit(t.Context(), data, vgauss.Options{Formula: "y ~ a", SE: "se", Intervals: "model"}))
	near(t, "slope", coefficientOf(known, "a").Mean, slope, 0.02*math.Sqrt(inverse.At(1, 1)))
	near(t, "sd", coefficientOf(known, "a").SD, math.Sqrt(inverse.At(1, 1)), 1e-6)
	near(t, "leave-one-out", summarize(known).LOO.ELPD, elpd, 0.01)
	near(t, "coverage at each row's own noise", must(known.Score(t.Context(), uneven(2, 2000), 0.9)).Coverage, 0.9, 0.02)

	learned := must(vgauss.Fit(t.Context(), data, vgauss.Options{Formula: "y ~ a", Weights: "w", WeightKind: "precision"}))
	near(t, "sd with a learned factor", coefficientOf(learned, "a").SD/math.Sqrt(inverse.At(1, 1)*squares/198), 1, 0.01)

	// The evidence of all the rows is that of the first times the density of the last given those.
	first := must(vgauss.Fit(t.Context(), data.Slice(0, 199), vgauss.Options{Formula: "y ~ a", SE: "se"}))
	last := data.Slice(199, 200)
	near(t, "evidence", summarize(must(first.Update(t.Context(), last, nil))).LogEvidence,
		summarize(first).LogEvidence-must(first.Score(t.Context(), last, 0.9)).NLPD, 1e-6)
	equal := with(data, "one", func(int) float64 { return 0.3 })
	near(t, "evidence with equal errors", summarize(must(vgauss.Fit(t.Context(), equal, vgauss.Options{Formula: "y ~ a", SE: "one"}))).LogEvidence,
		summarize(must(vgauss.Fit(t.Context(), equal, vgauss.Options{Formula: "y ~ a", Likelihood: "gaussian(scale=0.3)"}))).LogEvidence, 1e-6)
}

func TestOnlyRepeatsHaveUnits(t *testing.T) {
	data := uneven(3, 80)
	data = with(data, "more", func(i int) float64 { return 1000 * column(data, "w").At(i) })
	for _, model := range []string{"linear", "gp", "vdmgp"} {
		for _, kind := range []string{"precision", "sampling"} {
			o := vgauss.Options{Formula: "y ~ a + b", Model: model, Weights: "w", WeightKind: kind}
			want := must(vgauss.Decode(fileOf(must(vgauss.Fit(t.Context(), data, o)))))
			o.Weights = "more"
			allNear(t, model+" "+kind, predicted(t, must(vgauss.Fit(t.Context(), data, o)), data), predicted(t, want, data), 0.01)
		}
		m := must(vgauss.Fit(t.Context(), data, vgauss.Options{Formula: "y ~ a + b", Model: model, SE: "se"}))
		near(t, model+" coverage with known errors", must(m.Score(t.Context(), uneven(4, 1000), 0.9)).Coverage, 0.9, 0.05)
	}
}

func TestWeightsOfNoKindMustLookLikeRepeats(t *testing.T) {
	data := simulate(1, 60)
	data = with(data, "few", func(i int) float64 { return float64(1 + i%3) })
	data = with(data, "many", func(i int) float64 { return float64(4000 + 10*i) })
	counts := must(table.New(table.Strings("kind", []string{"u", "u", "v", "v"}), table.Strings("class", []string{"no", "yes", "no", "yes"}),
		table.Numbers("n", []float64{500, 300, 200, 1000})))
	for _, c := range []struct {
		data *table.Table
		o    vgauss.Options
		want string
	}{
		{data, vgauss.Options{Weights: "few"}, "60 rows count for 120"},
		{counts, vgauss.Options{Weights: "n"}, "4 rows count for 2000"},
		{data, vgauss.Options{Weights: "many"}, "frequency (repeated rows), precision (inverse variances) or sampling"},
		{data, vgauss.Options{Weights: "c"}, "--weight-kind"},
		{data, vgauss.Options{WeightKind: "sampling"}, "needs --weights"},
		{data, vgauss.Options{Weights: "c", SE: "c"}, "not both"},
		{data, vgauss.Options{SE: "c", Likelihood: "logistic"}, "need the gaussian likelihood"},
		{data, vgauss.Options{SE: "a"}, "cannot be a standard error"},
		{data, vgauss.Options{Intervals: "robust", Model: "gp"}, "no meaning"},
	} {
		c.o.Formula = "class ~ kind"
		var said string
		if m, err := vgauss.Fit(t.Context(), c.data, c.o); err != nil {
			said = err.Error()
		} else {
			said = notesOf(m)
		}
		if !strings.Contains(said, c.want) {
			t.Errorf("%+v: %s", c.o, said)
		}
	}
}

func TestSharesAndDrawsOfTrials(t *testing.T) {
	random, data := rand.New(rand.NewPCG(1, 1)), simulate(1, 40)
	data = with(data, "n", func(i int) float64 { return float64(20 + i) })
	n := column(data, "n").At
	data = with(data, "k", func(i int) float64 { return site.Draw(random, site.Logistic(), n(i), column(data, "a").At(i)) })
	data = with(data, "rate", func(i int) float64 { return column(data, "k").At(i) / n(i) })
	want := must(vgauss.Fit(t.Context(), data, vgauss.Options{Formula: "cbind(k, n - k) ~ a"}))
	got := must(vgauss.Decode(fileOf(must(vgauss.Fit(t.Context(), data, vgauss.Options{Formula: "rate ~ a", Weights: "n", Likelihood: "logistic"})))))
	allNear(t, "predictions", predicted(t, got, data), predicted(t, want, data), 1e-9)

	var rows [2][]float64
	for k, m := range []*vgauss.Model{want, got} {
		draws, _, err := m.Sample(t.Context(), data, vgauss.Sampling{Draws: 1000})
		for i := range must(draws, err).Len() {
			rows[k] = append(rows[k], draws.Columns[5].At(i))
		}
		near(t, "mean successes", stat.Mean(rows[k], nil), n(5)*must(m.Predict(t.Context(), data, 0)).Rows[5].Mean, 0.3)
	}
	near(t, "correlation of two models' draws", stat.Correlation(rows[0], rows[1], nil), 0, 0.1)
}

func TestSandwichAgreesWithItsFormula(t *testing.T) {
	const n = 4000
	data := uneven(5, n)
	data = with(data, "survey", func(i int) float64 { return 100 + 5000*column(data, "c").At(i) })
	data = with(data, "copies", func(i int) float64 { return float64(1 + i%3) })
	for _, o := range []vgauss.Options{{}, {Weights: "survey", WeightKind: "sampling"}, {Weights: "copies"}} {
		weight, variance := func(int) float64 { return 1 }, 0.0
		if o.Formula = "y ~ a"; o.Weights != "" {
			weight = column(data, o.Weights).At
		}
		_, _, _, moves := leastSquares(data, weight)
		for i, move := range moves {
			variance += move * move / map[bool]float64{false: 1, true: weight(i)}[o.Weights == "copies"]
		}
		m := must(vgauss.Decode(fileOf(must(vgauss.Fit(t.Context(), data, o)))))
		sd := coefficientOf(m, "a").SD
		near(t, o.Weights+" sd", sd/math.Sqrt(variance), 1, 0.02)

		// Far out, the function is as uncertain as its slope.
		far := set(table.Concat(data.Slice(0, 1)), "a", func(int) float64 { return 1000 })
		near(t, "latent sd", must(m.Predict(t.Context(), far, 0)).Rows[0].LatentSD/(1000*sd), 1, 0.01)
		latent, _, err := m.Sample(t.Context(), far, vgauss.Sampling{Draws: 3000, Latent: true})
		near(t, "latent draws", stat.StdDev(table.Concat(must(latent, err)).Columns[0].Numbers, nil)/(1000*sd), 1, 0.05)
		draws := table.Concat(must(m.SampleCoefficients(t.Context(), vgauss.Sampling{Draws: 3000})))
		near(t, "draws", stat.StdDev(column(draws, "a").Numbers, nil)/sd, 1, 0.05)
	}

	o := vgauss.Options{Formula: "y ~ a"}
	first, whole := must(vgauss.Fit(t.Context(), data.Slice(0, n/2), o)), must(vgauss.Fit(t.Context(), data, o))
	for _, previous := range []*table.Table{nil, data.Slice(0, n/2)} {
		updated := must(first.Update(t.Context(), data.Slice(n/2, n), previous))
		near(t, "sd after an update", coefficientOf(updated, "a").SD/coefficientOf(whole, "a").SD, 1, 0.08)
	}
}

// A further predictor that has no effect leaves the sandwich as it is without it.
func TestSamplingWeightsWidenAModelWithFurtherPredictors(t *testing.T) {
	data := simulate(5, 3000)
	data = with(data, "survey", func(i int) float64 { return math.Exp(float64(i % 5)) })
	o := vgauss.Options{Formula: "real ~ a + b + c + kind", Weights: "survey", WeightKind: "sampling"}
	want := coefficientOf(must(vgauss.Fit(t.Context(), data, o)), "a").SD
	o.Formula += "; scale ~ c"
	robust := must(vgauss.Fit(t.Context(), data, o))
	near(t, "sd", coefficientOf(robust, "a").SD/want, 1, 0.03)
	o.Intervals = "model"
	ratio := coefficientOf(robust, "scale.c").SD / coefficientOf(must(vgauss.Fit(t.Context(), data, o)), "scale.c").SD
	near(t, "widening of the scale's slope", ratio, math.Sqrt(2.34), 0.2) // Kish's design effect
}

// Weights that are independent of the rows multiply a variance by Kish's design effect, with ties and late entry too.
func TestSamplingWeightsWidenCox(t *testing.T) {
	random, data := rand.New(rand.NewPCG(1, 2)), simulate(5, 4000)
	data = with(data, "stop", func(i int) float64 { return math.Ceil(30 * random.ExpFloat64() * math.Exp(-column(data, "a").At(i)/2)) })
	data = with(data, "start", func(int) float64 { return 0 })
	data = with(data, "event", func(i int) float64 { return float64(min(i%7, 1)) })
	data = with(data, "survey", func(i int) float64 { return math.Exp(float64(i % 5)) })
	for i := range 1000 { // the time to an event has no memory
		column(data, "start").Numbers[i], column(data, "stop").Numbers[i] = 10, 10+column(data, "stop").Numbers[i]
	}
	o := vgauss.Options{Formula: "Surv(start, stop, event) ~ a + b + strata(kind)"}
	plain := coefficientOf(must(vgauss.Fit(t.Context(), data, o)), "a").SD
	o.Intervals = "robust"
	near(t, "no weights", coefficientOf(must(vgauss.Fit(t.Context(), data, o)), "a").SD/plain, 1, 0.05)
	o.Intervals, o.Weights, o.WeightKind = "", "survey", "sampling"
	near(t, "weights", coefficientOf(must(vgauss.Fit(t.Context(), data, o)), "a").SD/plain, math.Sqrt(2.34), 0.15)
}

func TestManyRowsHideNoUnequalNoise(t *testing.T) {
	for formula, want := range map[string]string{"y ~ a": "robust", "real ~ a": "model"} {
		if got := summarize(must(vgauss.Fit(t.Context(), uneven(6, 8000), vgauss.Options{Formula: formula}))).Intervals; got != want {
			t.Errorf("%s has %s intervals", formula, got)
		}
	}
}

// Where the likelihood is right the sandwich is the model's covariance, and is not used unless asked for.
func TestAModelThatFitsIsLeftAsItIs(t *testing.T) {
	data := withLevels(simulate(8, 3000), "g", func(i int) string { return strconv.Itoa(i % 300) })
	data = withLevels(data, "h", func(i int) string { return strconv.Itoa(i * 7 % 499) })
	data = withLevels(data, "inner", func(i int) string { return strconv.Itoa(i % 900) })
	for formula, likelihood := range map[string]string{
		"real ~ a + b + kind": "", "class ~ a + b + kind": "", "count ~ a + b + kind": "poisson", "positive ~ a + b + kind": "gamma",
		"species ~ a + b + kind": "", "grade ~ a + b + kind": "ordinal", "real ~ a + b + kind + (1 | g) + (1 | h) + (1 | inner)": "",
	} {
		o := vgauss.Options{Formula: formula, Likelihood: likelihood}
		want := summarize(must(vgauss.Fit(t.Context(), data, o)))
		o.Intervals = "robust"
		got := summarize(must(vgauss.Fit(t.Context(), data, o)))
		if want.Intervals != "model" || got.Intervals != "robust" {
			t.Errorf("%s: the intervals are %s and %s", formula, want.Intervals, got.Intervals)
		}
		for j, c := range got.Coefficients {
			near(t, formula+" "+c.Name, c.SD/want.Coefficients[j].SD, 1, 0.1)
		}
	}
}

func TestIntervalsCoverWhereTheLikelihoodIsWrong(t *testing.T) {
	const sets, n, groups = 200, 300, 30
	for _, o := range []vgauss.Options{{Formula: "slopes ~ a + (1 | g)"}, {Formula: "y ~ a", Likelihood: "quantile(q=0.9)"}} {
		covered := 0.0
		for seed := range uint64(sets) {
			random, slopes := rand.New(rand.NewPCG(seed, 4)), make([]float64, groups)
			for g := range slopes {
				slopes[g] = 1 + random.NormFloat64()
			}
			data := withLevels(simulate(seed, n), "g", func(i int) string { return strconv.Itoa(i % groups) })
			a := column(data, "a").At
			data = with(data, "slopes", func(i int) float64 { return slopes[i%groups]*a(i) + random.NormFloat64() })
			data = with(data, "y", func(i int) float64 { return a(i) + random.NormFloat64() })
			if c := coefficientOf(must(vgauss.Fit(t.Context(), data, o)), "a"); c.Lower < 1 && 1 < c.Upper {
				covered++
			}
		}
		near(t, o.Formula, covered/sets, 0.95, 0.04)
	}
}

func TestNoFarTailRulesAMean(t *testing.T) {
	for _, sd := range []float64{0.1, 1.3, 3, 12, 40} {
		p := site.Predictive{Components: []site.Component{{Weight: 1, Site: site.Poisson(), Mean: 2, Variance: sd * sd}}}
		mean, spread := p.BodyMoments()
		if exactMean, exactSpread := p.Moments(); sd < 1.4 && (mean != exactMean || spread != exactSpread) {
			t.Errorf("at a deviation of %v the moments are %v and %v, not %v and %v", sd, mean, spread, exactMean, exactSpread)
		}
		if limit := math.Exp(2 + 1.96*sd); !(mean > math.Exp(2) && slices.Max([]float64{mean, spread / 2}) < limit) {
			t.Errorf("at a deviation of %v the moments are %v and %v, beside a limit of %v", sd, mean, spread, limit)
		}
	}
}
