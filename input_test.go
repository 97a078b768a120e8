package vgauss_test

import (
	"bytes"
	"errors"
	"math"
	"math/rand/v2"
	"strconv"
	"testing"
	"time"

	"gonum.org/v1/gonum/mat"

	"github.com/vgauss/vgauss"
	"github.com/vgauss/vgauss/table"
)

// fitAndReload returns the model as its file holds it.
func fitAndReload(t *testing.T, o vgauss.Options, columns ...table.Column) *vgauss.Model {
	t.Helper()
	m, err := vgauss.Fit(t.Context(), &table.Table{Columns: columns}, o)
	if err != nil {
		t.Fatal(err)
	}
	var file bytes.Buffer
	err = m.Write(&file)
	m, decodeErr := vgauss.Decode(file.Bytes())
	if err = errors.Join(err, decodeErr); err != nil {
		t.Fatal(err)
	}
	return m
}

func predictRow(t *testing.T, m *vgauss.Model, row vgauss.Row) vgauss.Prediction {
	t.Helper()
	p, err := m.PredictRow(row, 0)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestAGapThatMeansSomethingIsLearned(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	x, y := make([]float64, 90), make([]float64, 90)
	for i := range x {
		x[i] = random.NormFloat64()
		if y[i] = x[i]; i%3 == 0 {
			x[i], y[i] = math.NaN(), 5
		}
		y[i] += 0.1 * random.NormFloat64()
	}
	for _, model := range []string{"linear", "gp"} {
		m := fitAndReload(t, vgauss.Options{Target: "y", Model: model, Missing: "impute"}, table.Numbers("x", x), table.Numbers("y", y))
		if gap, one := predictRow(t, m, vgauss.Row{"x": nil}).Mean, predictRow(t, m, vgauss.Row{"x": 1}).Mean; math.Abs(gap-5) > 0.1 || math.Abs(one-1) > 0.1 {
			t.Errorf("%s: got %v for a gap, and %v for 1", model, gap, one)
		}
	}
}

func TestAGPPredictsANewLevelFromWhatLevelsShare(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var x, y []float64
	var g []string
	for level := range 8 {
		shift := float64(level%2) - 0.5
		for range 12 {
			u := 6 * random.Float64()
			x, g, y = append(x, u), append(g, "g"+strconv.Itoa(level)), append(y, 3*math.Sin(u)+shift+0.1*random.NormFloat64())
		}
	}
	m := fitAndReload(t, vgauss.Options{Target: "y", Model: "gp"}, table.Numbers("x", x), table.Strings("g", g), table.Numbers("y", y))
	if p := predictRow(t, m, vgauss.Row{"x": math.Pi / 2, "g": "new"}); math.Abs(p.Mean-3) > 0.2 || p.SD < 0.35 || p.SD > 0.9 {
		t.Errorf("got %v ± %v, want 3 ± the levels' spread of 0.5", p.Mean, p.SD)
	}
	projected := fitAndReload(t, vgauss.Options{Target: "y", Model: "spgp-dr", Inducing: 5, MaxIterations: 1},
		table.Numbers("x", x), table.Strings("g", g), table.Numbers("y", y))
	if _, err := projected.PredictRow(vgauss.Row{"x": 1, "g": "new"}, 0); !errors.As(err, new(*vgauss.DataError)) {
		t.Errorf("a projection has no direction for a new level: got %v", err)
	}
	added := &table.Table{Columns: []table.Column{table.Numbers("x", x[:1]), table.Strings("g", []string{"new"}), table.Numbers("y", y[:1])}}
	if _, err := m.Update(t.Context(), added, nil); !errors.As(err, new(*vgauss.DataError)) {
		t.Errorf("an update, after which all new levels would be this one: got %v", err)
	}
}

func TestARowTakesLongIdentifiersAndDurations(t *testing.T) {
	const id = int64(1234567890123456700)
	ids := table.Strings("id", []string{"1234567890123456700", "1234567890123456701", "1234567890123456700", "1234567890123456701"})
	wait := table.Column{Name: "wait", Kind: table.Duration, Numbers: []float64{0, 0, 2, 2}}
	o := vgauss.Options{Target: "y", Prior: "flat", Likelihood: "gaussian(scale=0.1)"}
	m := fitAndReload(t, o, ids, wait, table.Numbers("y", []float64{0, 10, 2, 12}))
	if got := predictRow(t, m, vgauss.Row{"id": id + 1, "wait": 36 * time.Hour}).Mean; math.Abs(got-11.5) > 1e-6 {
		t.Errorf("got %v, want 11.5", got)
	}
}

func TestLatentMeansOfALongMatrixAreThoseOfPredict(t *testing.T) {
	const n = 5000
	random := rand.New(rand.NewPCG(1, 2))
	x, z, y := mat.NewDense(n, 3, nil), make([]float64, n), make([]float64, n)
	for i := range y {
		x.SetRow(i, []float64{2000 + random.NormFloat64(), random.Float64(), float64(i % 5)})
		z[i], y[i] = random.NormFloat64(), math.Round(3*x.At(i, 1)+random.Float64())
	}
	data, _ := table.FromMatrix(x, table.Numbers("z", z), table.Numbers("y", y))
	for _, o := range []vgauss.Options{
		{Target: "y"}, {Target: "y", Likelihood: "poisson"}, {Target: "y", NoIntercept: true},
		{Formula: "y ~ x3 + (1 | x3)"}, {Formula: "y ~ z + offset(z)"}, {Formula: "y ~ x2 + I(x2^2)"},
	} {
		m, err := vgauss.Fit(t.Context(), data.Slice(0, 200), o)
		if err != nil {
			t.Fatal(err)
		}
		for _, z[n-1] = range []float64{0, math.NaN()} {
			got, findings, err := m.PredictLatent(t.Context(), data)
			want, wantErr := m.Predict(t.Context(), data, 0)
			if err != nil || wantErr != nil || len(findings) != len(want.Findings) {
				t.Fatal(err, wantErr, findings)
			}
			for i, p := range want.Rows {
				if math.Abs(got[i]-p.LatentMean) > 1e-10 || math.IsNaN(got[i]) != math.IsNaN(p.LatentMean) {
					t.Fatalf("%s%s, row %d: got %v, want %v", o.Formula, o.Likelihood, i, got[i], p.LatentMean)
				}
			}
		}
	}
}
