package process

import (
	"bytes"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/parallel"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/warp"
	"github.com/vgauss/vgauss/site"
)

// withRepeats gives the last rows the inputs of the first.
func withRepeats(b *rows.Block, repeats int) *rows.Block {
	x := rows.AsDense(b.X)
	copy(x.Data[(x.Rows-repeats)*x.Cols:], x.Data)
	return b
}

func TestGradientsByNeighbours(t *testing.T) {
	for _, name := range []string{"gaussian", "student_t", "logistic", "negative_binomial"} {
		t.Run(name, func(t *testing.T) {
			s := likelihood(name)
			search, h := atStart(t, withRepeats(observed(1, 30, s), 4), s, "matern32 + linear")
			search.Nearest = 5
			h.near = must(search.wholeNeighbourhood(h, arrange(t.Context(), h, search.localRows(), []float64{1, 1})))
			checkGradient(t, search, layout{start: h})
		})
	}
}

// answers lists a fit's evidence, its predictions with their covariances, and its cavities.
func answers(t *testing.T, p model, training *rows.Block) []float64 {
	x := simulate(9, 6, 2, sine).X
	mean, variance := predict(p, x)
	held, spread := make([]float64, training.Len()), make([]float64, training.Len())
	must(0, p.Cavities(t.Context(), training, held, spread))
	return slices.Concat([]float64{p.Report().LogEvidence}, mean, variance, held, spread,
		p.Covariance(t.Context(), x, nil).Clone().Data, p.Covariance(t.Context(), x, x.Slice(1, 3)).Clone().Data)
}

func TestMoreNeighboursApproachTheExactFit(t *testing.T) {
	const n = 50
	for _, s := range []site.Site{site.Gaussian(0.3), likelihood("logistic"), likelihood("poisson")} {
		b, o := withRepeats(observed(2, n, s), 5), Options{Site: s, Kernel: "matern32(lengthscale=[1, 2], amplitude=1.5)"}
		want, before := answers(t, raw(t, b, o), b), math.Inf(1)
		for _, o.Nearest = range []int{2, 10, n} {
			p := raw(t, b, o)
			distance := floats.Distance(answers(t, p, b), want, math.Inf(1))
			if !(distance < before/3) || o.Nearest == n && distance > 5e-4 || p.Report().IsLowerBound {
				t.Errorf("%v with %d neighbours is %g from the exact fit, after %g", s, o.Nearest, distance, before)
			}
			before = distance
		}
	}
}

func TestNeighboursUpdateAndReload(t *testing.T) {
	for _, s := range []site.Site{site.Gaussian(0.3), likelihood("poisson")} {
		b, o := observed(3, 60, s), Options{Site: s, Kernel: "matern12(lengthscale=1, amplitude=1)", Nearest: 7}
		updated := must(update(t, raw(t, b.Slice(0, 40), o), rows.NewLocal(b.Slice(40, 60)), nil))
		got, want := answers(t, must(restored(stored(updated), rows.Units{}, 2)), b), answers(t, raw(t, b, o), b)
		if !floats.EqualApprox(got, want, 1e-4) {
			t.Errorf("%v: an update is %g from a fit to all rows", s, floats.Distance(got, want, math.Inf(1)))
		}
	}
}

func TestDrawsByNeighboursFollowTheJointPosterior(t *testing.T) {
	const n, draws = 60, 3000
	x := withRepeats(simulate(8, n, 2, sine), 2).X
	for _, s := range []site.Site{site.Gaussian(0.3), likelihood("logistic")} {
		p := raw(t, observed(3, 200, s), Options{Site: s, Kernel: "matern12(lengthscale=1, amplitude=1)", Nearest: 19})
		mean, _ := predict(p, x)
		want, got := p.Covariance(t.Context(), x, nil), dense.New(n, n)
		draw, random, one := p.function.(*neighbours).field.Sampler(t.Context(), byRow(x)), rand.New(rand.NewPCG(1, 1)), make([]float64, n)
		for range draws {
			draw(one, random)
			floats.Sub(one, mean)
			dense.Serial.Syrk(1.0/draws, rows.Vector(one), 1, got)
		}
		for i := range n {
			for j := range i + 1 {
				if miss := (got.At(i, j) - want.At(i, j)) / math.Sqrt(want.At(i, i)*want.At(j, j)); !(math.Abs(miss) < 0.15) {
					t.Fatalf("%v: the covariance of rows %d and %d is %.4f, not %.4f", s, i, j, got.At(i, j), want.At(i, j))
				}
			}
		}
	}
}

func TestNeighboursFollowTheLengthscalesThatAreLearned(t *testing.T) {
	s := likelihood("poisson")
	search, h := atStart(t, observed(4, 150, s), s, "matern32")
	search.inner.options.Tolerance, search.Nearest = 0, 7
	h = h.startedOn(s, search.sample)
	h.near = &neighbourhood{points: arrange(t.Context(), h, search.localRows(), []float64{1e-3, 1})}
	if best := must(search.learnNeighbours(h)); best.near.points.Metric[0] < 0.5 {
		t.Errorf("the input that matters most has the factors %v", best.near.points.Metric)
	}
}

// roughField is a sum of waves whose amplitudes fall as an exponential kernel's do.
func roughField() func(x []float64) float64 {
	random, waves := rand.New(rand.NewPCG(4, 0)), make([][3]float64, 150)
	for k := range waves {
		scale := 1 / math.Abs(random.NormFloat64())
		waves[k] = [3]float64{scale * random.NormFloat64(), scale * random.NormFloat64(), 2 * math.Pi * random.Float64()}
	}
	return func(x []float64) (sum float64) {
		for _, w := range waves {
			sum += math.Cos(w[0]*x[0] + w[1]*x[1] + w[2])
		}
		return sum * math.Sqrt(2/float64(len(waves)))
	}
}

func TestTheDefaultFollowsARoughFieldBeyondExactFits(t *testing.T) {
	if testing.Short() {
		t.Skip("thousands of rows")
	}
	f := roughField()
	truth := simulate(5, 500, 2, func(x []float64, _ float64) float64 { return f(x) })
	fit := func(b *rows.Block, threads int, s site.Site) model {
		o := Options{Site: s, Units: rows.Units{Standardized: true}, Warp: func(w warp.Set) (rows.Source, error) { return rows.NewLocal(w.Apply(b)), nil }}
		return modelOf(must(Fit(parallel.WithThreads(t.Context(), threads), rows.NewLocal(b), o)))
	}
	b := simulate(6, 6000, 2, func(x []float64, e float64) float64 { return f(x) + 0.1*e })
	few, many := fit(b.Slice(0, 1200), 2, likelihood("gaussian")), fit(b, 2, likelihood("gaussian"))
	if before, after := errorAgainst(few, truth), errorAgainst(many, truth); many.Report().Nearest == 0 || few.Report().Nearest > 0 || after > 0.85*before {
		t.Errorf("the error goes from %.3f to %.3f, with %d neighbours", before, after, many.Report().Nearest)
	}
	if !bytes.Equal(stored(many), stored(fit(b, 1, likelihood("gaussian")))) {
		t.Error("the threads change the fit")
	}
}
