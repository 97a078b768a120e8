package solve

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/vgauss/vgauss/internal/cost"
	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/hyper"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/site"
)

const testLevels, rowsEachLevel = 48, 3

// effects gives every column after the first one deviation.
type effects struct{}

func (effects) Parameters() []hyper.Parameter {
	return []hyper.Parameter{{Lower: -7, Upper: 3, Prior: hyper.Normal(0, 0.5), Information: testLevels}}
}

func (effects) Readouts(first int) []hyper.Readout {
	return []hyper.Readout{{Name: "log scale", Transform: hyper.Identity, First: first, Unit: 1}}
}

func (effects) Entries() (i, j []int32) {
	for level := range int32(testLevels) {
		i = append(i, 1+level)
	}
	return i, i
}

func (effects) Precision(dst, theta []float64) float64 {
	simd.Fill(dst, math.Exp(-2*theta[0]))
	return testLevels * (-2*theta[0] - logTwoPi)
}

func (effects) AddGradient(dst, theta, moments []float64) {
	dst[0] += simd.Sum(moments)*math.Exp(-2*theta[0]) - testLevels
}

func (effects) Tangent(dst, _ []float64, _ int, w []float64) { simd.Scale(dst[1:], 2, w[1:]) }

// groupedRows has an intercept and an effect for each level, and targets of the kind that s takes.
func groupedRows(s site.Site) *rows.Block {
	random, h, b := rand.New(rand.NewPCG(1, 2)), &rows.Sparse{Cols: 1 + testLevels, Starts: []int{0}}, new(rows.Block)
	for level := range int32(testLevels) {
		effect := 1.2 * random.NormFloat64()
		for range rowsEachLevel {
			f := effect + random.NormFloat64()
			y := map[site.Target]float64{
				site.Real: f, site.Positive: math.Exp(f), site.NonNegative: max(f+0.5, 0), site.Proportion: 1 / (1 + math.Exp(-f)),
				site.Count: math.Floor(math.Exp(f)), site.Binary: min(max(math.Ceil(f), 0), 1), site.Ordered: min(max(math.Ceil(f), 0), 2),
			}[s.Traits().Target]
			h.Index, h.Values, b.Y = append(h.Index, 0, 1+level), append(h.Values, 1, 1), append(b.Y, y)
			h.Starts = append(h.Starts, len(h.Index))
		}
	}
	b.X = h
	return b
}

// summary holds the means, and then the mean squares, of the intercept, the first level's effect and the log scale.
type summary [6]float64

func (s summary) deviation(k int) float64 { return math.Sqrt(s[3+k] - s[k]*s[k]) }

// onGrid integrates by the trapezoid rule over every level's predictor, the intercept, the log scale and any free
// parameter of the likelihood, whose grid is given.
func onGrid(b *rows.Block, s site.Site, free []float64, prior hyper.Prior) (exact summary) {
	f, total := floats.Span(make([]float64, 161), -10, 10), 0.0
	peak := math.NaN()
	for _, x := range free {
		own, logPrior := s, 0.0
		if s.NumFree() > 0 {
			own = s.WithFree([]float64{x})
			logPrior, _ = prior(x)
		}
		var likelihoods [testLevels][161]float64
		for i, y := range b.Y {
			for k, f := range f {
				likelihoods[i/rowsEachLevel][k] += own.LogDensity(y, 1, f)
			}
		}
		for level := range likelihoods {
			simd.Exp(likelihoods[level][:], likelihoods[level][:])
		}
		u, normal := make([]float64, len(f)), make([]float64, len(f))
		for intercept := -3.0; intercept < 3; intercept += 0.125 {
			for logScale := -2.0; logScale < 2; logScale += 0.1 {
				simd.Affine(u, 1, f, -intercept)
				simd.Mul(normal, u, u)
				simd.ExpAffine(normal, -math.Exp(-2*logScale)/2, normal, -logScale-2)
				logDensity := logPrior - intercept*intercept/8 - 2*logScale*logScale
				for level := range likelihoods {
					logDensity += math.Log(simd.Dot(normal, likelihoods[level][:]))
				}
				if !(logDensity <= peak) { // the sums are kept relative to the highest density so far
					if !math.IsNaN(peak) {
						total *= math.Exp(peak - logDensity)
						simd.Scale(exact[:], math.Exp(peak-logDensity), exact[:])
					}
					peak = logDensity
				}
				simd.Mul(normal, normal, likelihoods[0][:])
				weight, sum := math.Exp(logDensity-peak), simd.Sum(normal)
				if total += weight; weight > 0 {
					simd.Axpy(exact[:], weight, []float64{
						intercept, simd.Dot(normal, u) / sum, logScale, intercept * intercept, simd.Dot3(normal, u, u) / sum, logScale * logScale,
					})
				}
			}
		}
	}
	simd.Scale(exact[:], 1/total, exact[:])
	return exact
}

func summaryOf(m *Mixture) (s summary) {
	for _, node := range m.Nodes {
		mean, variance := node.Mean, variancesOf(node.Posterior)
		simd.Axpy(s[:], node.Weight, []float64{mean[0], mean[1], 0, mean[0]*mean[0] + variance[0], mean[1]*mean[1] + variance[1], 0})
	}
	random, draw := rand.New(rand.NewPCG(1, 1)), make([]float64, len(m.Hyperparameters.Readouts))
	const draws = 4000
	whole := *m.Hyperparameters
	whole.Nodes = nil
	for range draws {
		whole.Draw(draw, nil, 0, random)
		x := draw[len(draw)-1]
		s[2], s[5] = s[2]+x/draws, s[5]+x*x/draws
	}
	return s
}

// Every likelihood of one predictor is taken, so a new one needs no case here.
func TestBothCorrectionsAgreeWithAGrid(t *testing.T) {
	// A kink, or a level with several modes, may defeat Gauss-Hermite rules. Quadrature must then give way.
	rough := []string{"laplace", "quantile", "cauchy", "student_t"}
	learned := []string{"gaussian", "negative_binomial", "gamma", "student_t"}
	for _, name := range site.Names() {
		text := map[bool]string{true: "(q=0.7)"}[name == "quantile"]
		s := siteOf(name + text)
		if s.Traits().Hazard || site.Predictors(s) > 1 || testing.Short() && name != "logistic" {
			continue
		}
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := groupedRows(s)
			problem := Problem{Source: rows.NewLocal(b), Site: s, Priors: []Prior{{Site: site.Gaussian(2)}}, Gaussians: []Gaussian{{Structure: effects{}}}}
			problem.Site = must(Fit(t.Context(), problem, Options{})).Site
			free, prior := []float64{0}, hyper.Prior(nil)
			if slices.Contains(learned, name) {
				own := must(newModel(dense.Serial, problem, Method{})).hyperparameters()[0]
				free, prior = floats.Span(make([]float64, 25), own.Value-1.2, own.Value+1.2), own.Prior
				if name == "negative_binomial" {
					floats.Span(free, own.Value-2, own.Value+5)
				}
			} else {
				problem.Site = problem.Site.Fixed()
			}
			want, fitted := onGrid(b, problem.Site, free, prior), must(Integrate(t.Context(), problem, Options{Factors: true, Check: true}))
			for _, method := range []string{"quadrature", "hmc"} {
				mixture := *fitted
				request := Request{Budget: 3 * cost.Budget, Grouping: Span{1, testLevels, 1}, PreferChains: method == "hmc"}
				correction := must(Correct(t.Context(), problem, Options{Factors: true, Leading: 1}, &mixture, request))
				if correction.Method != method && (method == "hmc" || !slices.Contains(rough, name)) {
					t.Errorf("it was corrected by %s, not %s", correction.Method, method)
				}
				got := summaryOf(&mixture)
				for k, what := range []string{"intercept", "effect", "log scale"} {
					near(t, method+": "+what, got[k], want[k], 0.1*want.deviation(k))
					near(t, method+": sd of "+what, got.deviation(k), want.deviation(k), 0.08*want.deviation(k))
				}
			}
		})
	}
}

// Any large multiple of w fits separated rows, so the posterior is a funnel that reaches as far as the prior of the scale does.
func TestChainsThatFollowTheScaleAgreeWithAGrid(t *testing.T) {
	x, y := dense.ByRow(4, 2, []float64{2, 1, 1, 3, -1, -2, -3, 1}), []float64{1, 1, 0, 0}
	prior := site.StudentT(6, 1)
	var want summary
	total, steps := 0.0, floats.Span(make([]float64, 121), -3.5, 3.5)
	for _, logScale := range floats.Span(make([]float64, 41), -3, 3) {
		for _, s := range steps {
			for _, u := range steps {
				a, b := math.Exp(logScale)*math.Sinh(s), math.Exp(logScale)*math.Sinh(u)
				logDensity := prior.LogDensity(0, 1, math.Sinh(s)) + prior.LogDensity(0, 1, math.Sinh(u)) - logScale*logScale/(2*0.7*0.7)
				for i, y := range y {
					logDensity += site.Logistic().LogDensity(y, 1, a*x.At(i, 0)+b*x.At(i, 1))
				}
				weight := math.Exp(logDensity) * math.Cosh(s) * math.Cosh(u)
				simd.Axpy(want[:], weight, []float64{a, b, logScale, a * a, b * b, logScale * logScale})
				total += weight
			}
		}
	}
	simd.Scale(want[:], 1/total, want[:])

	problem := Problem{Source: rows.NewLocal(&rows.Block{X: rows.Dense{Matrix: x}, Y: y}), Site: site.Logistic(), Priors: []Prior{{
		Site: prior.With(site.Parameter{Name: "scale", Value: 1, Learned: true}), Floor: math.Exp(-3), Ceiling: math.Exp(3), Hyperprior: hyper.Normal(0, 0.7),
	}}}
	mixture := must(Integrate(t.Context(), problem, Options{Check: true}))
	must(Correct(t.Context(), problem, Options{}, mixture, Request{Budget: 30 * cost.Budget}))
	mixture.Hyperparameters.Readouts[0].Transform = hyper.Identity
	got := summaryOf(mixture)
	for k, what := range []string{"first", "second", "log scale"} {
		near(t, what, got[k], want[k], 0.1*want.deviation(k))
		near(t, "sd of "+what, got.deviation(k), want.deviation(k), 0.1*want.deviation(k))
	}
}

// Under nearly noiseless rows a rounded predictor is far off, beside the posterior's width.
func TestSinglePrecisionIsKeptOnlyWhereItServes(t *testing.T) {
	for noise, want := range map[float64]bool{1: true, 1e-7: false} {
		x := dense.ByRow(4, 2, []float64{1, 0.3, 1, 1.1, 1, 2.3, 1, 2.9})
		problem := Problem{Source: rows.NewLocal(&rows.Block{X: rows.Dense{Matrix: x}, Y: []float64{1.3, 2.1, 3.3, 3.9}}), Site: site.Gaussian(noise)}
		c := &corrector{problem: problem, mixture: must(Integrate(t.Context(), problem, Options{}))}
		c.model = c.ownModel()
		if err := c.chooseLayout(t.Context()); err != nil {
			t.Fatal(err)
		}
		w := must(c.newWhitening(t.Context()))
		w.shared = share(w.atMode.root)
		if got := w.newTarget(t.Context()).isRounded; got != want && simd.SingleLanes() > 0 {
			t.Errorf("under a noise of %v, it is kept: %v", noise, got)
		}
	}
}
