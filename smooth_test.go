package vgauss_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/vgauss/vgauss"
	"github.com/vgauss/vgauss/table"
)

// moment is a row of a panel: a time in a series, with a second input.
type moment struct {
	g       int
	t, z, y float64
}

func panelOf(moments []moment) *table.Table {
	var g []string
	var t, z, y []float64
	for _, m := range moments {
		g, t, z, y = append(g, "g"+strconv.Itoa(m.g)), append(t, m.t), append(z, m.z), append(y, m.y)
	}
	return &table.Table{Columns: []table.Column{table.Strings("g", g), table.Numbers("t", t), table.Numbers("z", z), table.Numbers("y", y)}}
}

// panel has three series with gaps. Each is a wave, with errors that have the given correlation.
func panel(seed uint64, rho float64) (moments []moment) {
	random := rand.New(rand.NewPCG(seed, 2))
	for g := range 3 {
		e := random.NormFloat64()
		for t := range 24 {
			if e = rho*e + 0.6*random.NormFloat64(); t%7 != 4+g {
				moments = append(moments, moment{g, float64(t), random.Float64(), float64(g) + (1+rho)*math.Sin(float64(t)/3) + e + 0.3*random.NormFloat64()})
			}
		}
	}
	return moments
}

func hyperparametersOf(m *vgauss.Model) map[string]float64 {
	values := map[string]float64{}
	for _, h := range summarize(m).Hyperparameters {
		values[h.Name] = h.Value
	}
	return values
}

// krige returns the evidence of rows under a covariance function and noise, and the posterior at others, by the textbook formulas.
func krige(k func(a, b moment) float64, noise float64, seen, at []moment) (evidence float64, mean []float64, covariance *mat.Dense) {
	gram := func(a, b []moment) *mat.Dense {
		m := mat.NewDense(len(a), len(b), nil)
		m.Apply(func(i, j int, _ float64) float64 { return k(a[i], b[j]) }, m)
		return m
	}
	n, total, cross := len(seen), gram(seen, seen), gram(at, seen)
	y := mat.NewVecDense(n, nil)
	for i, m := range seen {
		y.SetVec(i, m.y)
		total.Set(i, i, total.At(i, i)+noise*noise)
	}
	var alpha, means mat.VecDense
	var solved, explained mat.Dense
	must(0, alpha.SolveVec(total, y))
	must(0, solved.Solve(total, cross.T()))
	means.MulVec(cross, &alpha)
	explained.Mul(cross, &solved)
	covariance = gram(at, at)
	covariance.Sub(covariance, &explained)
	logDet, _ := mat.LogDet(total)
	return -(mat.Dot(y, &alpha) + logDet + float64(n)*math.Log(2*math.Pi)) / 2, means.RawVector().Data, covariance
}

func squared(x float64) float64 { return x * x }

func within(a, b moment, covariance float64) float64 {
	if a.g != b.g {
		return 0
	}
	return covariance
}

// Each term is a Gaussian process with a known covariance, in fitting, beyond its rows, in draws and after an update.
func TestSeriesAreTheirGaussianProcesses(t *testing.T) {
	type values = map[string]float64
	ar1 := func(h values, a, b moment) float64 {
		return within(a, b, squared(h["ar1(t).scale"])*math.Pow(h["ar1(t).correlation"], math.Abs(a.t-b.t)))
	}
	for name, c := range map[string]struct {
		formula string
		rho     float64
		k       func(h values, unit float64, a, b moment) float64
	}{
		"ar1":      {"ar1(t, by = g)", 0.7, func(h values, _ float64, a, b moment) float64 { return ar1(h, a, b) }},
		"negative": {"ar1(t, by = g)", -0.9, func(h values, _ float64, a, b moment) float64 { return ar1(h, a, b) }},
		"rw1": {"rw1(t, by = g)", 0.7, func(h values, _ float64, a, b moment) float64 {
			shared := (math.Abs(a.t) + math.Abs(b.t) - math.Abs(a.t-b.t)) / 2
			return within(a, b, squared(h["rw1(t).start.scale"])+squared(h["rw1(t).scale"])*shared)
		}},
		"rw2": {"rw2(t, by = g)", 0.7, func(h values, unit float64, a, b moment) float64 {
			const span = 23
			bend := squared(h["rw2(t).scale"])
			sum := squared(h["rw2(t).start.scale"]) + (12*squared(2.5*unit/span)+bend*span)*a.t*b.t
			for k := 0.0; k < 40; k++ {
				sum += bend * (max(a.t-1-k, 0)*max(b.t-1-k, 0) + max(-a.t-k, 0)*max(-b.t-k, 0))
			}
			return within(a, b, sum)
		}},
		"gp": {`gp(t, z, kernel = "matern32")`, 0.7, func(h values, _ float64, a, b moment) float64 {
			r := math.Sqrt(3) * math.Hypot((a.t-b.t)/h["gp(t, z).lengthscale[t]"], (a.z-b.z)/h["gp(t, z).lengthscale[z]"])
			return squared(h["gp(t, z).amplitude"]) * (1 + r) * math.Exp(-r)
		}},
		"mrf": {"mrf(g)", 0.7, func(h values, _ float64, a, b moment) float64 {
			// Two neighbours have Q = [3 −1; −1 3]/4σ², and the others are islands.
			variance := squared(h["mrf(g).scale"])
			if a.g > 1 || b.g > 1 {
				return within(a, b, variance)
			}
			return variance/2 + within(a, b, variance)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			seen := panel(5, c.rho)
			o := vgauss.Options{Formula: "y ~ " + c.formula, Likelihood: "gaussian(scale=0.4)", Prior: "normal(scale=2)", NoStandardize: true, Hyperparameters: "optimize"}
			if name == "mrf" {
				o.Neighbours = [][2]string{{"g1", "g0"}, {"g0", "g1"}}
			}
			m := must(vgauss.Decode(fileOf(must(vgauss.Fit(t.Context(), panelOf(seen), o)))))
			h, unit := hyperparametersOf(m), stat.PopStdDev(column(panelOf(seen), "y").Numbers, nil)
			if c.rho < 0 && h["ar1(t).correlation"] > -0.5 {
				t.Errorf("the correlation is %v", h["ar1(t).correlation"])
			}
			k := func(a, b moment) float64 { return 4 + c.k(h, unit, a, b) }
			at := []moment{{0, 4, 0.2, 1}, {0, 26, 0.5, 0}, {0, 29, 0.9, 2}, {1, -3, 0.1, 1}, {1, -1, 0.3, 0}, {3, 0, 0.4, 3}, {3, 2, 0.6, 2}, {4, 0, 0.7, 1}}
			if c.rho > 0 {
				at = append(at, moment{2, 8.25, 0.8, 2}, moment{2, 8.5, 0.35, 2})
			}
			checkProcess(t, m, k, seen, append(at, seen[0]))

			later := []moment{{0, 31, 0.1, 0}, {0, 27, 0.3, 0}, {1, -2, 0.3, 0}, {1, -5, 0.3, 0}, {3, 1, 0.5, 0}, seen[9]}
			checkProcess(t, must(m.Update(t.Context(), panelOf(at), nil)), k, slices.Concat(seen, at), later)
			half := must(vgauss.Decode(fileOf(must(m.Update(t.Context(), panelOf(at[:4]), panelOf(seen))))))
			checkProcess(t, must(half.Update(t.Context(), panelOf(at[4:]), panelOf(slices.Concat(seen, at[:4])))), k, slices.Concat(seen, at), later)
		})
	}
}

func checkProcess(t *testing.T, m *vgauss.Model, k func(a, b moment) float64, seen, at []moment) {
	t.Helper()
	evidence, mean, covariance := krige(k, 0.4, seen, at)
	near(t, "evidence", summarize(m).LogEvidence, evidence, 1e-4)
	const n = 4000
	draws, _, err := m.Sample(t.Context(), panelOf(at), vgauss.Sampling{Draws: n, Latent: true})
	drawn := func(i int) []float64 {
		values := make([]float64, n)
		for d := range values {
			values[d] = must(draws, err).Columns[i].At(d)
		}
		return values
	}
	_, joint, failure := m.Joint(t.Context(), panelOf(at))
	for i, p := range must(m.Predict(t.Context(), panelOf(at), 0.9)).Rows {
		row := fmt.Sprint(at[i])
		near(t, row+" mean", p.LatentMean, mean[i], 1e-4)
		near(t, row+" sd", p.LatentSD, math.Sqrt(covariance.At(i, i)), 1e-4)
		near(t, row+" alone", must(m.PredictRow(vgauss.Row{"g": "g" + strconv.Itoa(at[i].g), "t": at[i].t, "z": at[i].z}, 0.9)).LatentSD, p.LatentSD, 1e-9)
		for j := range i + 1 {
			near(t, row+" covariance", must(joint, failure).At(i, j), covariance.At(i, j), 1e-4)
			near(t, row+" draws", stat.Covariance(drawn(i), drawn(j), nil), covariance.At(i, j), 0.1*math.Sqrt(covariance.At(i, i)*covariance.At(j, j)))
		}
	}
}

func TestLandmarksApproachTheExactProcess(t *testing.T) {
	seen, at := panel(6, 0.5), []moment{{0, 4.5, 0.2, 0}, {0, 11.2, 0.7, 0}, {0, 45, 0.5, 0}}
	k := func(a, b moment) float64 {
		return 4 + math.Exp(-(squared((a.t-b.t)/5)+squared((a.z-b.z)/0.8))/2)
	}
	_, mean, covariance := krige(k, 0.4, seen, at)
	for size, tolerance := range map[int]float64{15: 0.5, 40: 0.1, 55: 0.03, 70: 1e-4} {
		m := must(vgauss.Fit(t.Context(), panelOf(seen), vgauss.Options{
			Formula:    fmt.Sprintf(`y ~ gp(t, z, k = %d, kernel = "se(amplitude=1, lengthscale=[5, 0.8])")`, size),
			Likelihood: "gaussian(scale=0.4)", Prior: "normal(scale=2)", NoStandardize: true,
		}))
		for i, p := range must(m.Predict(t.Context(), panelOf(at), 0.9)).Rows {
			near(t, fmt.Sprint("mean with ", size), p.LatentMean, mean[i], tolerance)
			near(t, fmt.Sprint("sd with ", size), p.LatentSD, math.Sqrt(covariance.At(i, i)), tolerance)
		}
	}
}

// curveRows has y = f(t) + noise, for t uniform on [0, 1].
func curveRows(seed uint64, n int, noise float64, f func(m moment) float64) (moments []moment) {
	random := rand.New(rand.NewPCG(seed, 3))
	for i := range n {
		m := moment{g: i % 2, t: random.Float64(), z: random.Float64()}
		m.y = f(m) + noise*random.NormFloat64()
		moments = append(moments, m)
	}
	return moments
}

func TestBandsOfASmoothCover(t *testing.T) {
	const fits = 40
	f, covered := func(m moment) float64 { return math.Sin(7*m.t) + 2*math.Exp(-40*squared(m.t-0.3)) }, 0.0
	for seed := range uint64(fits) {
		moments := curveRows(seed, 120, 0.5, f)
		m := must(vgauss.Fit(t.Context(), panelOf(moments), vgauss.Options{Formula: "y ~ s(t)"}))
		for i, p := range must(m.Predict(t.Context(), panelOf(moments), 0.95)).Rows {
			if math.Abs(p.LatentMean-f(moments[i])) < 1.96*p.LatentSD {
				covered += 1.0 / (fits * 120)
			}
		}
	}
	near(t, "coverage", covered, 0.95, 0.03)
}

func TestSmoothsFindTheirCurves(t *testing.T) {
	wave := func(m moment) float64 { return math.Sin(2 * math.Pi * m.t) }
	for formula, c := range map[string]struct {
		f   func(m moment) float64
		edf [][2]float64
	}{
		"s(t) + s(z)":              {func(m moment) float64 { return wave(m) + m.z }, [][2]float64{{7, 14}, {1, 4}}},
		"s(t, period = 1)":         {wave, [][2]float64{{6, 14}}},
		"g + s(t, by = g)":         {func(m moment) float64 { return float64(m.g) * (3 + wave(m)) }, [][2]float64{{1, 4}, {6, 14}}},
		"s(t, by = z)":             {func(m moment) float64 { return m.z * (2 + wave(m)) }, [][2]float64{{6, 14}}},
		"te(t, z)":                 {func(m moment) float64 { return wave(m) * math.Cos(3*m.z) }, [][2]float64{{18, 50}}},
		"0 + s(t)":                 {func(m moment) float64 { return 3 + wave(m) }, [][2]float64{{7, 15}}},
		"gp(t, k = 30, by = z)":    {func(m moment) float64 { return m.z * (2 + wave(m)) }, [][2]float64{{4, 16}}},
		"g + gp(t, k = 9, by = g)": {func(m moment) float64 { return float64(m.g) * (3 + wave(m)) }, [][2]float64{{0, 4}, {4, 9}}},
		"rw2(t, k = 50)":           {wave, [][2]float64{{7, 16}}},
	} {
		moments := curveRows(8, 400, 0.1, c.f)
		m := must(vgauss.Fit(t.Context(), panelOf(moments), vgauss.Options{Formula: "y ~ " + formula}))
		s, fresh, squares := summarize(m), curveRows(9, 100, 0, c.f), 0.0
		for i, p := range must(m.Predict(t.Context(), panelOf(fresh), 0.95)).Rows {
			squares += squared(p.LatentMean-fresh[i].y) / 100
		}
		if !s.Converged || math.Sqrt(squares) > 0.04 || len(s.Smooths) != len(c.edf) || s.LOO == nil {
			t.Fatalf("%s: converged %v, error %.3f, smooths %v", formula, s.Converged, math.Sqrt(squares), s.Smooths)
		}
		for k, own := range s.Smooths {
			if own.EDF < c.edf[k][0] || own.EDF > c.edf[k][1] {
				t.Errorf("%s: %v", formula, own)
			}
		}
	}
}

// A centred term leaves the intercept the mean of the target, as surely known as the noise allows.
func TestTheInterceptHasTheLevel(t *testing.T) {
	data := panelOf(curveRows(10, 300, 0.2, func(m moment) float64 { return 5 + math.Exp(2*m.t) + float64(m.g) }))
	for _, formula := range []string{"s(t)", "te(t, z, k = 4)", "rw1(t)", "rw2(t, k = 30)", "gp(t, k = 20)"} {
		m := must(vgauss.Fit(t.Context(), data, vgauss.Options{Formula: "y ~ " + formula, Likelihood: "gaussian(scale=0.5)"}))
		intercept := summarize(m).Coefficients[0]
		near(t, formula+" mean", intercept.Mean, stat.Mean(column(data, "y").Numbers, nil), 1e-4)
		near(t, formula+" sd", intercept.SD, 0.5/math.Sqrt(300), 1e-5)
	}
}

func TestSmoothsIgnoreUnitsAndOrder(t *testing.T) {
	moments := panel(11, 0.6)
	moved := slices.Clone(moments)
	for i, m := range moments {
		moved[len(moved)-1-i] = moment{m.g, 1990 + m.t/12, 1e4*m.z - 7, m.y}
	}
	for _, formula := range []string{"s(t) + ns(z, 3)", "te(t, z, k = 4)", "ar1(t, by = g)", "rw1(z) + rw2(t)", "gp(t, z, k = 20)"} {
		o := vgauss.Options{Formula: "y ~ " + formula, Hyperparameters: "optimize"}
		a, b := must(vgauss.Fit(t.Context(), panelOf(moments), o)), must(vgauss.Fit(t.Context(), panelOf(moved), o))
		near(t, formula, summarize(b).LogEvidence, summarize(a).LogEvidence, 1e-3)
	}
}

func TestASmallBasisIsNoted(t *testing.T) {
	data := panelOf(curveRows(12, 300, 0.1, func(m moment) float64 { return math.Sin(14 * m.t) }))
	for term, want := range map[string]bool{"s(t, k = 8)": true, "s(t, k = 40)": false, "gp(t, z, k = 20)": true, "gp(t, k = 40)": false} {
		notes := summarize(must(vgauss.Fit(t.Context(), data, vgauss.Options{Formula: "y ~ " + term}))).Notes
		if strings.Contains(strings.Join(notes, "\n"), "raise k") != want {
			t.Errorf("%s: %q", term, notes)
		}
	}
}

func TestARegionWithNoTargetIsOnTheMap(t *testing.T) {
	var moments []moment
	var pairs [][2]string
	for g := range 21 {
		moments = append(moments, moment{g: g, y: float64(g) + 0.1}, moment{g: g, y: float64(g) - 0.1})
		pairs = append(pairs, [2]string{"g" + strconv.Itoa(g), "g" + strconv.Itoa(max(g-1, 0))})
	}
	moments[30].y, moments[31].y = math.NaN(), math.NaN()
	m := must(vgauss.Fit(t.Context(), panelOf(moments), vgauss.Options{Formula: "y ~ mrf(g)", Neighbours: pairs}))
	near(t, "its effect", must(m.PredictRow(vgauss.Row{"g": "g15"}, 0.9)).Mean, 15, 0.05)
}

func TestANewSeriesNeedsNoColumn(t *testing.T) {
	m := must(vgauss.Fit(t.Context(), panelOf(panel(13, 0.7)), vgauss.Options{Formula: "y ~ s(z, k = 4) + (1 | g) + ar1(t, by = g)"}))
	stranger := panelOf([]moment{{g: 9, t: 3, z: 0.5}})
	want := must(m.Predict(t.Context(), stranger, 0.9)).Rows[0]
	stranger.Columns = stranger.Columns[1:]
	fresh := must(m.PredictGroups(t.Context(), stranger, 0.9, vgauss.NewGroups)).Rows[0]
	none := must(m.PredictGroups(t.Context(), stranger, 0.9, vgauss.NoGroups)).Rows[0]
	allNear(t, "new and none", []float64{fresh.LatentMean, fresh.LatentSD, none.LatentMean}, []float64{want.LatentMean, want.LatentSD, want.LatentMean}, 1e-9)
	if none.LatentSD > 0.9*want.LatentSD {
		t.Errorf("with no series the sd is %v, and with a new one %v", none.LatentSD, want.LatentSD)
	}
}

func TestTermsNameWhatIsWrong(t *testing.T) {
	data := panelOf(panel(14, 0))
	for formula, want := range map[string]string{
		"s(t, k = 30)":              `s(t): k = 30 is above the 24 distinct values of "t"`,
		"s(t, k = 2.5)":             "k must be a whole number from 3",
		"s(t, kk = 5)":              `unknown argument "kk"`,
		"s(t, k = z)":               "k must be a number",
		"s(t, z)":                   "a surface is te(t, z)",
		"s(g)":                      "is not a number",
		`s(g, bs = "re")`:           "(1 | g)",
		"s(I(t > 3))":               "needs 3 distinct values",
		"s(t):g":                    "is added on its own",
		"(s(t) | g)":                "is added on its own",
		"log(s(t))":                 "no part of arithmetic",
		"te(t, z, k = 50)":          "the limit is 2000",
		"te(t, z, k = c(4, 4, 4))":  "one for each of the 2 inputs",
		"ns(t, 24)":                 `need more than the 24 distinct values of "t"`,
		"ns(t, knots = 99)":         "within the boundary",
		"bs(I(t * (t > 18)), 5)":    "knots at its quantiles coincide",
		"ar1(t)":                    "the time 0 is in 3 rows",
		"ar1(I(t > 9), by = g)":     `the time 0 is in 9 rows of the series "g0"`,
		"rw1(t, by = t)":            "no series has two different times",
		`gp(t, kernel = "matern3")`: "did you mean",
		"gp(I(0 * t))":              "is constant",
		"mrf(g)":                    "give --neighbours",
		"mrf(g) + z":                `pair 2 of --neighbours names the region "g7", which is in no row of "g"`,
		"t + z":                     "--neighbours needs a term mrf",
	} {
		o := vgauss.Options{Formula: "y ~ " + formula}
		if strings.HasSuffix(formula, "+ z") {
			o.Neighbours = [][2]string{{"g0", "g1"}, {"g1", "g7"}}
		}
		if _, err := vgauss.Fit(t.Context(), data, o); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", formula, err)
		}
	}
}

// With nothing else in the model, a shape and the intercept add up to the prediction, and are independent.
func TestShapesArePartsOfThePrediction(t *testing.T) {
	data := panelOf(curveRows(15, 80, 0.3, func(m moment) float64 { return 40 + 3*math.Sin(5*m.t) }))
	for _, formula := range []string{"s(t)", "rw1(t)", "gp(t)"} {
		m := must(vgauss.Fit(t.Context(), data, vgauss.Options{Formula: "y ~ " + formula, Likelihood: "gaussian(scale=0.3)"}))
		shape, intercept := must(m.Shapes(t.Context()))[0], summarize(m).Coefficients[0]
		at := &table.Table{Columns: []table.Column{table.Numbers("t", shape.Axes[0].Values)}}
		for i, p := range must(m.Predict(t.Context(), at, 0.9)).Rows {
			allNear(t, formula, []float64{intercept.Mean + shape.Mean[i], math.Hypot(intercept.SD, shape.SD[i])}, []float64{p.LatentMean, p.LatentSD}, 1e-4)
		}
	}
}

// A limit on iterations turns off the expansion of the sums, and so gives the plain fit to compare with.
func TestManyRowsGetThePlainFitInFewerPasses(t *testing.T) {
	moments := curveRows(16, 30_000, 1, func(m moment) float64 { return math.Sin(6*m.t) + m.z/2 - 1 })
	for i := range moments {
		moments[i].y = max(math.Copysign(1, moments[i].y), 0)
	}
	var steps [2]int
	var got [2][]float64
	for k, limit := range []int{0, 10_000} {
		o := vgauss.Options{Formula: "y ~ s(t, k = 10) + s(z, k = 10)", MaxIterations: limit, Progress: func(vgauss.Progress) { steps[k]++ }}
		m := must(vgauss.Fit(t.Context(), panelOf(moments), o))
		got[k] = append(predicted(t, m, panelOf(moments[:20])), summarize(m).LogEvidence)
	}
	allNear(t, "prediction", got[0], got[1], 1e-3)
	if 2*steps[0] > steps[1] {
		t.Errorf("%d steps on the rows, and %d without the expansion", steps[0], steps[1])
	}
}

// The draws of a long forecast are made in windows, and must be one walk across their joins.
func TestALongForecastIsOneWalk(t *testing.T) {
	const horizon, n = 1300, 150
	m := must(vgauss.Fit(t.Context(), panelOf(panel(17, 0.9)), vgauss.Options{Formula: "y ~ rw1(t)", Hyperparameters: "optimize"}))
	var later []moment
	for step := range horizon {
		later = append(later, moment{t: float64(24 + step)})
	}
	draws, _, err := m.Sample(t.Context(), panelOf(later), vgauss.Sampling{Draws: n, Latent: true})
	columns, scale := must(draws, err).Columns, hyperparametersOf(m)["rw1(t).scale"]
	for step := 1; step < horizon; step++ {
		squares := 0.0
		for d := range n {
			squares += squared(columns[step].At(d)-columns[step-1].At(d)) / n
		}
		near(t, fmt.Sprint("step ", step), math.Sqrt(squares), scale, 0.3*scale)
	}
}

func TestAFurtherPredictorHasItsOwnShape(t *testing.T) {
	moments := curveRows(18, 600, 1, func(moment) float64 { return 0 })
	for i, m := range moments {
		moments[i].y = 50 * (m.t + m.y*math.Exp(math.Sin(2*math.Pi*m.t)))
	}
	o := vgauss.Options{Formula: "y ~ s(t, k = 8); scale ~ s(t, k = 8)", Hyperparameters: "optimize", Correct: "never"}
	shape := must(must(vgauss.Fit(t.Context(), panelOf(moments), o)).Shapes(t.Context()))[1]
	if shape.Name != "scale.s(t)" || shape.Predictor != "scale" {
		t.Errorf("%q of %q", shape.Name, shape.Predictor)
	}
	for i, x := range shape.Axes[0].Values {
		near(t, "log scale", shape.Mean[i], math.Sin(2*math.Pi*x), 4*shape.SD[i])
	}
}
