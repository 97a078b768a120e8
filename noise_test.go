package vgauss_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/vgauss/vgauss"
	"github.com/vgauss/vgauss/table"
)

// fanned returns rows whose x is between low and high, with y a curve plus the given noise. The input z is idle.
func fanned(seed uint64, n int, low, high float64, noise func(random *rand.Rand, x float64) float64) *table.Table {
	random, x, z, y := rand.New(rand.NewPCG(seed, 5)), make([]float64, n), make([]float64, n), make([]float64, n)
	for i := range x {
		x[i], z[i] = low+(high-low)*random.Float64(), random.NormFloat64()
		y[i] = math.Sin(x[i]) + noise(random, x[i])
	}
	return &table.Table{Columns: []table.Column{table.Numbers("x", x), table.Numbers("z", z), table.Numbers("y", y)}}
}

func growing(random *rand.Rand, x float64) float64 {
	return 0.05 * math.Exp(x/3) * random.NormFloat64()
}

func noiseNote(m *vgauss.Model) string {
	notes := summarize(m).Notes
	if k := slices.IndexFunc(notes, func(note string) bool { return strings.Contains(note, "the noise varies") }); k >= 0 {
		return notes[k]
	}
	return ""
}

func TestNoiseThatVaries(t *testing.T) {
	for _, size := range [][2]int{{0, 0}, {20, 0}, {0, 15}} {
		data, o := fanned(1, 300, 0, 10, growing), vgauss.Options{Formula: "y ~ x + z", Model: "gp", Inducing: size[0], Nearest: size[1], Transform: "none"}
		first := must(vgauss.Fit(t.Context(), data.Slice(0, 250), o))
		if note := noiseNote(first); !strings.Contains(note, "with x,") {
			t.Fatalf("the note is %q", note)
		}
		m := must(must(vgauss.Decode(fileOf(first))).Update(t.Context(), data.Slice(250, 300), data.Slice(0, 250)))
		for _, low := range []float64{0, 4, 8} {
			near(t, "coverage", must(m.Score(t.Context(), fanned(2, 400, low, low+2, growing), 0.9)).Coverage, 0.9, 0.07)
		}
		near(t, "leave-one-out", -summarize(m).LOO.ELPD/300, must(m.Score(t.Context(), fanned(3, 1000, 0, 10, growing), 0.9)).NLPD, 0.15)

		// By the chain rule, one more row adds its predictive density to the evidence.
		row := data.Slice(250, 251)
		gain := summarize(must(first.Update(t.Context(), row, nil))).LogEvidence - summarize(first).LogEvidence
		near(t, "the evidence of a row", gain, -must(first.Score(t.Context(), row, 0.9)).NLPD, 0.1+0.01*float64(size[1]))

		fresh := fanned(4, 4, 0, 10, growing)
		if !slices.Equal(bitsOf(predicted(t, m, fresh)), bitsOf(predicted(t, must(vgauss.Decode(fileOf(m))), fresh))) {
			t.Error("the reloaded model predicts something else")
		}
		draws, _, _ := m.Sample(t.Context(), fresh, vgauss.Sampling{Draws: 2000})
		for i, p := range must(m.Predict(t.Context(), fresh, 0)).Rows {
			own := make([]float64, 2000)
			for k := range own {
				own[k] = draws.Columns[i].At(k)
			}
			near(t, "the draws' deviation", stat.StdDev(own, nil)/p.SD, 1, 0.06)
		}

		o.Formula += "; scale ~ 1"
		constant := must(vgauss.Fit(t.Context(), data.Slice(0, 250), o))
		if noiseNote(constant) != "" || summarize(constant).LogEvidence > summarize(first).LogEvidence-50 {
			t.Errorf("with constant noise the evidence is %v, and the note %q", summarize(constant).LogEvidence, noiseNote(constant))
		}
	}
}

// Neither wild rows nor copies of rows are taken for a noise that varies.
func TestNoiseThatIsConstant(t *testing.T) {
	for seed := range uint64(3) {
		wild := fanned(seed, 120, 0, 10, func(random *rand.Rand, _ float64) float64 {
			return 0.2 * random.NormFloat64() / math.Sqrt((random.ExpFloat64()+random.ExpFloat64())/2)
		})
		for _, data := range []*table.Table{wild, wild.Select(slices.Repeat(sequence(0, 40), 4))} {
			if note := noiseNote(must(vgauss.Fit(t.Context(), data, vgauss.Options{Target: "y", Model: "gp", Kernel: "se"}))); note != "" {
				t.Errorf("seed %d, %d rows: %s", seed, data.Len(), note)
			}
		}
	}
}

// A Gaussian process refuses what it cannot fit with a formula that can.
func TestKernelsPointToTheTerm(t *testing.T) {
	data := simulate(5, 60)
	for _, text := range []string{"real ~ a + log(c) + kind; scale ~ a", "Surv(positive, count > 0) ~ a + b"} {
		_, err := vgauss.Fit(t.Context(), data, vgauss.Options{Formula: text, Model: "gp"})
		if err == nil || !strings.Contains(err.Error(), "gp(a, ") {
			t.Fatalf("%s: %v", text, err)
		}
		must(vgauss.Fit(t.Context(), data, vgauss.Options{Formula: strings.Split(err.Error(), "'")[1], Hyperparameters: "optimize"}))
	}
}
