package report_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/vgauss/vgauss"
	"github.com/vgauss/vgauss/table"
)

// generate returns n rows of d standard normal inputs x1, x2, …, the row's number t, and a target y.
func generate(seed uint64, n, d int, target func(i int, x []float64, random *rand.Rand) float64) *table.Table {
	random, data := rand.New(rand.NewPCG(seed, 2)), new(table.Table)
	for j := range d {
		data.Columns = append(data.Columns, table.Numbers(fmt.Sprint("x", j+1), make([]float64, n)))
	}
	x, t, y := make([]float64, d), make([]float64, n), make([]float64, n)
	for i := range n {
		for j := range x {
			x[j] = random.NormFloat64()
			data.Columns[j].Numbers[i] = x[j]
		}
		t[i], y[i] = float64(i), target(i, x, random)
	}
	data.Columns = append(data.Columns, table.Numbers("t", t), table.Numbers("y", y))
	return data
}

func count(mean float64, random *rand.Rand) float64 {
	return distuv.Poisson{Lambda: mean, Src: random}.Rand()
}

func coin(logOdds float64, random *rand.Rand) float64 {
	return distuv.Bernoulli{P: 1 / (1 + math.Exp(-logOdds)), Src: random}.Rand()
}

func assessed(t *testing.T, o vgauss.Options, data *table.Table) *vgauss.Assessment {
	t.Helper()
	m, err := vgauss.Fit(t.Context(), data, o)
	if err != nil {
		t.Fatal(err)
	}
	a, err := m.Assess(t.Context(), data, 0.95)
	if err != nil {
		t.Fatal(err)
	}
	return a
}

// mended returns the options with a misfit's remedy applied.
func mended(o vgauss.Options, m vgauss.Misfit) vgauss.Options {
	if m.Formula != "" {
		o.Target, o.Formula = "", m.Formula
	}
	for _, flag := range strings.Split(m.Flags, "--")[1:] {
		name, value, _ := strings.Cut(flag, " ")
		*map[string]*string{"model": &o.Model, "kernel": &o.Kernel, "likelihood": &o.Likelihood}[name] = strings.Trim(value, "' ")
	}
	return o
}

func TestPlainMisfitsAreFoundAndTheirRemediesWork(t *testing.T) {
	last := 0.0
	for name, c := range map[string]struct {
		data        *table.Table
		options     vgauss.Options
		kind, input string
	}{
		"a U in a weak input": {generate(1, 1000, 20, func(_ int, x []float64, random *rand.Rand) float64 {
			return floats.Sum(x[:19]) + 0.3*x[19]*x[19] + random.NormFloat64()
		}), vgauss.Options{Target: "y"}, "mean", "x20"},
		"a chance that falls again in the tail": {generate(2, 6000, 2, func(_ int, x []float64, random *rand.Rand) float64 {
			return coin(-1.5+x[1]+0.6*x[0]-2.5*max(x[0]-1.2, 0), random)
		}), vgauss.Options{Target: "y"}, "mean", "x1"},
		"a curve that needs more knots": {generate(6, 1000, 1, func(_ int, x []float64, random *rand.Rand) float64 {
			return math.Sin(7*x[0]) + random.NormFloat64()
		}), vgauss.Options{Formula: "y ~ s(x1, k = 12)"}, "serial", "x1"},
		"too many zeros": {generate(3, 600, 1, func(_ int, x []float64, random *rand.Rand) float64 {
			return coin(2, random) * count(math.Exp(0.7+0.4*x[0]), random)
		}), vgauss.Options{Target: "y", Likelihood: "poisson"}, "zeros", ""},
		"a series": {generate(4, 200, 1, func(_ int, x []float64, random *rand.Rand) float64 {
			last = 0.6*last + random.NormFloat64()
			return x[0] + last
		}), vgauss.Options{Target: "y"}, "serial", "t"},
		"a spread that grows": {generate(5, 500, 1, func(_ int, x []float64, random *rand.Rand) float64 {
			return math.Exp(4 + 0.5*x[0] + 0.2*random.NormFloat64())
		}), vgauss.Options{Target: "y"}, "spread", "x1"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			o, ofKind := c.options, func(m vgauss.Misfit) bool { return m.Kind == c.kind }
			misfits := assessed(t, o, c.data).Misfits
			at := slices.IndexFunc(misfits, func(m vgauss.Misfit) bool { return ofKind(m) && m.Input == c.input })
			if at < 0 {
				t.Fatalf("got %+v", misfits)
			}
			expect(t, page(t, o, c.data, c.data), "Use this fit with care", "Try <code>")
			if left := assessed(t, mended(o, misfits[at]), c.data).Misfits; slices.ContainsFunc(left, ofKind) {
				t.Errorf("%+v leaves %+v", misfits[at], left)
			}
		})
	}
}

func TestRightModelsAreSeldomBlamed(t *testing.T) {
	if testing.Short() {
		t.Skip("it makes 80 reports")
	}
	t.Parallel()
	kinds := []struct {
		options vgauss.Options
		draw    func(f float64, random *rand.Rand) float64
	}{
		{vgauss.Options{}, func(f float64, random *rand.Rand) float64 { return f + random.NormFloat64() }},
		{vgauss.Options{}, coin},
		{vgauss.Options{Likelihood: "poisson"}, func(f float64, random *rand.Rand) float64 { return count(math.Exp(f/2), random) }},
		{vgauss.Options{Likelihood: "negative_binomial"}, func(f float64, random *rand.Rand) float64 {
			return count(math.Exp(1+f/2)*(random.ExpFloat64()+random.ExpFloat64()), random)
		}},
		{vgauss.Options{Likelihood: "gamma"}, func(f float64, random *rand.Rand) float64 {
			return math.Exp(f/2) * distuv.Gamma{Alpha: 4, Beta: 4, Src: random}.Rand()
		}},
		{vgauss.Options{Likelihood: "student_t"}, func(f float64, random *rand.Rand) float64 {
			return distuv.StudentsT{Mu: f, Sigma: 0.7, Nu: 4, Src: random}.Rand()
		}},
		{vgauss.Options{Likelihood: "ordinal"}, func(f float64, random *rand.Rand) float64 {
			return min(max(math.Round(f+math.Log(random.ExpFloat64()/random.ExpFloat64())), -1), 2)
		}},
		{vgauss.Options{Likelihood: "softmax"}, func(f float64, random *rand.Rand) float64 {
			return distuv.NewCategorical([]float64{1, math.Exp(f), math.Exp(-f / 2)}, random).Rand()
		}},
		{vgauss.Options{Formula: "y ~ x1 + x2 + (1 | g)"}, func(f float64, random *rand.Rand) float64 { return f + random.NormFloat64() }},
		{vgauss.Options{Model: "gp"}, func(f float64, random *rand.Rand) float64 { return math.Sin(f) + 0.3*random.NormFloat64() }},
	}
	var blamed []string
	for seed := range 80 {
		kind, n := kinds[seed%len(kinds)], []int{80, 200, 400, 900}[seed/len(kinds)%4]
		groups, offsets := make([]float64, n), make([]float64, n)
		if kind.options.Formula == "" {
			kind.options.Formula = "y ~ . - g"
		}
		if kind.options.Model == "gp" {
			n, kind.options.Formula = min(n, 150), "y ~ x1 + x2"
		}
		data := generate(uint64(seed), n, 2+seed%3, func(i int, x []float64, random *rand.Rand) float64 {
			if groups[i] = float64(i / 8); i%8 == 0 && strings.Contains(kind.options.Formula, "|") {
				offsets[i/8] = random.NormFloat64()
			}
			return kind.draw(1.2*x[0]-0.7*x[1]+offsets[i/8], random)
		})
		data.Columns = append(data.Columns, table.Numbers("g", groups[:n]))
		if objection := regexp.MustCompile(`<li class="(caution|bad)">.*`).FindString(page(t, kind.options, data, data)); objection != "" {
			blamed = append(blamed, fmt.Sprint(seed, " ", objection))
		}
	}
	t.Logf("%d of 80 are blamed:\n%s", len(blamed), strings.Join(blamed, "\n"))
	if len(blamed) > 8 {
		t.Fail()
	}
}

func TestNeitherAModelsOwnUncertaintyNorSortedTargetsAreMisfits(t *testing.T) {
	for seed := range uint64(10) {
		if html := page(t, vgauss.Options{}, sample(seed, 25, line), sample(99, 900, line)); strings.Contains(html, "misses a pattern") {
			t.Errorf("a fit to the 25 rows of seed %d is blamed on new rows", seed)
		}
	}
	data := sample(1, 300, line)
	order := make([]int, data.Len())
	floats.Argsort(data.Columns[3].Values(), order)
	expect(t, page(t, vgauss.Options{}, data.Select(order), data.Select(order)), "The residuals show no pattern.")
}

func TestAWeeklyCycleKeepsItsSize(t *testing.T) {
	cycle := func(day float64) float64 { return 5 * math.Sin(2*math.Pi*day/7) }
	data := generate(1, 1400, 1, func(i int, x []float64, random *rand.Rand) float64 {
		return cycle(float64(i)) + x[0] + 0.1*random.NormFloat64()
	})
	e := assessed(t, vgauss.Options{Formula: "y ~ x1 + sin(2*pi*t/7)"}, data).Effects[0]
	curve := e.Curves[0]
	for i, day := range curve.DataX {
		at, found := slices.BinarySearch(e.X, day)
		if !found || math.Abs(curve.Centre[at]-cycle(day)) > 0.4 || math.Abs(curve.DataY[i]-cycle(day)) > 0.8 {
			t.Fatalf("on day %v the curve is at %v and the dot at %v, want %v", day, curve.Centre[at], curve.DataY[i], cycle(day))
		}
	}
	if len(curve.DataX) != 1400 {
		t.Errorf("%s has %d dots", e.Input, len(curve.DataX))
	}
}

func TestAnInputThatOnlyInteractsComesFirstAndIsNotFlat(t *testing.T) {
	data := generate(1, 300, 4, func(_ int, x []float64, random *rand.Rand) float64 {
		return 2*x[2]*x[1] + 2*x[2]*x[3] + x[0] + random.NormFloat64()
	})
	effects := assessed(t, vgauss.Options{Formula: "y ~ x1 + x3 * (x2 + x4)"}, data).Effects
	first, last := effects[0], effects[3]
	if first.Input != "x3" || !first.Interacts || floats.Max(slices.Concat(first.Curves[0].Rows...)) < 5 || last.Input != "x1" || last.Interacts {
		t.Errorf("%s comes first (interacts: %v), and %s last (%v)", first.Input, first.Interacts, last.Input, last.Interacts)
	}
}

func TestAGroupModelsCurveIsNoOneGroups(t *testing.T) {
	data := sample(1, 800, line)
	for i, code := range data.Columns[2].Codes {
		data.Columns[3].Numbers[i] += 2 * float64(code)
	}
	e := assessed(t, vgauss.Options{Formula: "y ~ x + z + (1 | g)"}, data).Effects[0]
	if at, _ := slices.BinarySearch(e.X, 0); math.Abs(e.Curves[0].Centre[at]-39) > 1 {
		t.Errorf("the curve passes through %v, want the mean over groups, 39", e.Curves[0].Centre[at])
	}
}

func TestNothingIsDroppedOrGarbledWithoutAWord(t *testing.T) {
	data := sample(1, 400, func(x, z float64, random *rand.Rand) float64 { return math.Round(2e6 + 1e5*line(x, z, random)) })
	data.Columns[1].Kind = table.Time
	for i := range data.Len() {
		data.Columns[1].Numbers[i] = 19_000 + float64(i%2)
	}
	html := page(t, vgauss.Options{Formula: "y ~ x + factor(z) + g"}, data, data)
	expect(t, html, "the commonest 20 of 40 levels", "2022-01-09")
	if garbled := regexp.MustCompile(`>[^<]*(e\+0|19001)`).FindString(html); garbled != "" {
		t.Errorf("the page shows %q", garbled)
	}
	classes := sample(1, 300, func(x, z float64, random *rand.Rand) float64 { return steps(11)(x+2, z, random) })
	expect(t, page(t, vgauss.Options{Likelihood: "ordinal"}, classes, classes), "Curves are for the commonest 6 of 12", "table shows the commonest 10 of 12")
}
