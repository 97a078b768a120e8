package report_test

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/vgauss/vgauss"
	"github.com/vgauss/vgauss/report"
	"github.com/vgauss/vgauss/table"
)

// sample returns n rows of the inputs x, z and g, and of a target y made from x and z.
func sample(seed uint64, n int, target func(x, z float64, random *rand.Rand) float64) *table.Table {
	random := rand.New(rand.NewPCG(seed, 0))
	x, z, y, g := make([]float64, n), make([]float64, n), make([]float64, n), make([]string, n)
	for i := range n {
		x[i], z[i], g[i] = random.NormFloat64(), random.NormFloat64(), fmt.Sprint("g", i%40)
		y[i] = target(x[i], z[i], random)
	}
	return &table.Table{Columns: []table.Column{table.Numbers("x", x), table.Numbers("z", z), table.Strings("g", g), table.Numbers("y", y)}}
}

func line(x, z float64, random *rand.Rand) float64 { return 2*x - z + random.NormFloat64() }

// steps returns a target of whole numbers from 0 to top.
func steps(top float64) func(x, z float64, random *rand.Rand) float64 {
	return func(x, z float64, random *rand.Rand) float64 { return min(max(math.Ceil(line(x, z, random)), 0), top) }
}

func page(t *testing.T, o vgauss.Options, train, data *table.Table) string {
	t.Helper()
	if o.Formula == "" && o.Target == "" {
		o.Formula = "y ~ x + z"
	}
	m, err := vgauss.Fit(t.Context(), train, o)
	if err != nil {
		t.Fatal(err)
	}
	pages := make([]bytes.Buffer, min(1+data.Len()/1000, 2))
	for k := range pages {
		p, err := report.NewPage(vgauss.WithThreads(t.Context(), 1+2*k), m, data, 0.95)
		if err != nil {
			t.Fatal(err)
		}
		if err := p.WriteHTML(&pages[k]); err != nil {
			t.Fatal(err)
		}
	}
	html := pages[0].String()
	if html != pages[len(pages)-1].String() {
		t.Error("the page depends on the number of threads")
	}
	if fault := regexp.MustCompile(`NaN|Inf\b|%!|undefined|https?:|<script`).FindString(html); fault != "" || len(html) > 500_000 {
		t.Errorf("the page has %d bytes, and holds %q", len(html), fault)
	}
	return html
}

func expect(t *testing.T, html string, wanted ...string) {
	t.Helper()
	for _, text := range wanted {
		if !strings.Contains(html, text) {
			t.Errorf("the page lacks %q; its verdict is\n%s", text, regexp.MustCompile(`(?s)id="verdict".*?</section>`).FindString(html))
		}
	}
}

func TestEveryKindOfModelGetsItsPictures(t *testing.T) {
	for name, c := range map[string]struct {
		options vgauss.Options
		target  func(x, z float64, random *rand.Rand) float64
		wanted  string
	}{
		"gaussian":   {vgauss.Options{}, line, `id="coefficients"`},
		"cauchy":     {vgauss.Options{Likelihood: "cauchy"}, line, "Its intervals"},
		"quantile":   {vgauss.Options{Likelihood: "quantile(q=0.8)"}, line, "80% should"},
		"poisson":    {vgauss.Options{Likelihood: "poisson"}, steps(99), "change in log y"},
		"logistic":   {vgauss.Options{}, steps(1), "how often it happened"},
		"ordinal":    {vgauss.Options{Likelihood: "ordinal"}, steps(2), "predicted →"},
		"softmax":    {vgauss.Options{Likelihood: "softmax"}, steps(3), "predicted →"},
		"groups":     {vgauss.Options{Formula: "y ~ x + z + (1 + x || g)"}, line, "g: slope of x: 40 groups"},
		"transforms": {vgauss.Options{Formula: "y ~ log(x) + poly(z, 2) + g"}, line, "<h3>g</h3>"},
		"smooths":    {vgauss.Options{Formula: "y ~ s(x) + ns(z, 3) + (1 + x | g)"}, line, "<h3>x</h3>"},
		"gp":         {vgauss.Options{Model: "gp"}, line, `id="relevance"`},
		"gp softmax": {vgauss.Options{Model: "gp", Likelihood: "softmax", Kernel: "se(lengthscale=2, amplitude=2)"}, steps(2), "predicted →"},
		"vdmgp":      {vgauss.Options{Model: "vdmgp", MaxIterations: 20}, line, `id="directions"`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			train := sample(1, 80, c.target)
			if name == "transforms" {
				for i, x := range train.Columns[0].Numbers {
					train.Columns[0].Numbers[i] = math.Exp(x)
				}
			}
			expect(t, page(t, c.options, train, train), c.wanted, "Checked on the training rows", `id="effects"`, "Calibration", "Residuals")
			expect(t, page(t, c.options, train, train.Slice(0, 1)), "1 row other than the training set", "too few rows")
		})
	}
}

func TestVerdicts(t *testing.T) {
	train := sample(1, 1500, line)
	for wanted, target := range map[string]func(x, z float64, random *rand.Rand) float64{
		"passes its checks":         line,
		"misses a pattern along x.": func(x, z float64, random *rand.Rand) float64 { return line(x, z, random) + math.Abs(x) },
		"--likelihood student_t": func(x, _ float64, random *rand.Rand) float64 {
			return x + random.NormFloat64()/(0.1+random.Float64())
		},
		"no better than the mean": func(_, _ float64, random *rand.Rand) float64 { return random.NormFloat64() },
	} {
		data := sample(2, 1500, target)
		expect(t, page(t, vgauss.Options{}, data, data), wanted, "leave-one-out")
	}
	noisier := sample(3, 500, func(x, z float64, random *rand.Rand) float64 { return line(x, z, random) + 2*random.NormFloat64() })
	expect(t, page(t, vgauss.Options{}, train, noisier), "Do not rely", "much too narrow")
	flipped := sample(3, 500, func(x, z float64, random *rand.Rand) float64 { return steps(1)(x, -z, random) })
	expect(t, page(t, vgauss.Options{}, sample(1, 500, steps(1)), flipped), "Its probabilities are", " off.")
}

func TestThePageStaysSmallWithManySparseFeatures(t *testing.T) {
	const n, d = 200, 30_000
	data := sample(1, n, steps(1))
	features := &table.Sparse{Cols: d, Starts: []int{0}}
	for i := range n {
		features.Index, features.Values = append(features.Index, 0, int32(1+i*149)), append(features.Values, data.Columns[0].At(i), 1)
		features.Starts = append(features.Starts, len(features.Index))
	}
	data = &table.Table{Columns: data.Columns[3:], Sparse: features}
	expect(t, page(t, vgauss.Options{Target: "y"}, data, data), "of 30,001", "<h3>x0</h3>")
}

func TestTrialsAreDrawnAsShares(t *testing.T) {
	data := sample(1, 100, steps(5))
	data.Columns = append(data.Columns, table.Numbers("n", make([]float64, 100)))
	for i := range 100 {
		data.Columns[4].Numbers[i] = float64(5 + i%3)
	}
	expect(t, page(t, vgauss.Options{Trials: "n"}, data, data), "Perfect predictions")
}

// A censored target is judged by its order, and a further predictor has its own axis.
func TestPagesOfOtherOutcomes(t *testing.T) {
	data := sample(9, 200, func(x, z float64, random *rand.Rand) float64 { return max(x+math.Exp(z/2)*random.NormFloat64(), 0.5) })
	html := page(t, vgauss.Options{Formula: `Surv(y, y > 0.5, type = "left") ~ x; scale ~ z`, Correct: "never"}, data, data)
	expect(t, html, "of pairs of rows in the right order", "change in log scale", "below 0.5")
}
