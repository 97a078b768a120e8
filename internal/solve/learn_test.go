package solve

import (
	"math"
	"slices"
	"testing"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/hyper"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/site"
)

func TestLearnedValuesMaximiseTheEvidence(t *testing.T) {
	for _, c := range []struct {
		likelihood, prior, method, form string
		n, d                            int
	}{
		{"gaussian", "gaussian", "gkl", "full", 60, 12},
		{"gaussian(scale=0.5)", "laplace", "gkl", "full", 20, 50},
		{"student_t", "student_t(df=2)", "gkl", "full", 80, 12},
		{"laplace", "laplace", "vb", "full", 80, 12},
		{"laplace", "gaussian", "ep", "full", 40, 6},
		{"negative_binomial", "gaussian", "gkl", "diagonal", 100, 8},
		{"ordinal", "gaussian", "gkl", "chevron(k=2)", 100, 8},
		{"softmax", "gaussian", "gkl", "full", 100, 4},
	} {
		t.Run(c.likelihood+" "+c.prior+" "+c.method, func(t *testing.T) {
			options := formed(c.form)
			options.Method, options.matrixFree, options.Optimize = by(c.method).Method, true, true
			problem := problemOf(simulate(1, c.n, c.d, c.likelihood, 1.5), c.likelihood, c.prior)
			p := converged(t, problem, options)
			options.Start = p
			for j := range p.Site.NumFree() + 1 {
				for _, side := range []float64{-0.05, 0.05} {
					moved := p.Refit(problem, false)
					if theta, _, _ := p.Site.Free(); j < len(theta) {
						theta[j] += side
						moved.Site = p.Site.WithFree(theta).Fixed()
					} else {
						moved.Priors[0].Site = moved.Priors[0].Site.Rescale(math.Exp(side))
					}
					if other := converged(t, moved, options).Report.LogEvidence; other > p.Report.LogEvidence+1e-4 {
						t.Errorf("hyperparameter %d moved by %v gives %v, above %v", j, side, other, p.Report.LogEvidence)
					}
				}
			}
		})
	}
}

func TestLearnedScaleStaysWithinItsLimits(t *testing.T) {
	for _, prior := range []string{"gaussian", "student_t(df=2)", "laplace"} {
		p := converged(t, problemOf(separated(), "logistic", prior), Options{})
		if scale := scaleOf(p.Priors[0].Site); scale < 0.3 || scale > 10 {
			t.Errorf("%s on separated classes: the scale is %v", prior, scale)
		}
		balanced := rows.Concat(separated(), separated())
		slices.Reverse(balanced.Y[20:])
		problem := problemOf(balanced, "logistic", prior)
		problem.Priors[0].Floor = 0.1
		near(t, "the scale with no signal", scaleOf(converged(t, problem, Options{}).Priors[0].Site), 0.1, 1e-12)
	}
}

func TestConstantTargetAndOneRow(t *testing.T) {
	for _, likelihood := range []string{"gaussian", "student_t", "laplace", "logistic", "negative_binomial"} {
		for _, n := range []int{1, 20} {
			b := simulate(1, n, 3, likelihood, 1)
			clear(b.Y)
			p := converged(t, problemOf(b, likelihood, "student_t(df=2)"), Options{})
			if slices.ContainsFunc(append(variancesOf(p), append(p.Mean, p.Report.LogEvidence)...), notFinite) {
				t.Errorf("%s on %d rows: %v", likelihood, n, p.Mean)
			}
		}
	}
}

func TestSeparateScalesFindTheRelevantColumns(t *testing.T) {
	b := simulate(1, 150, 20, "gaussian", 0)
	for i := range b.Y {
		b.Y[i] += 3*rows.AsDense(b.X).At(i, 4) - rows.AsDense(b.X).At(i, 9)
	}
	problem := problemOf(b, "gaussian", "gaussian")
	problem.Priors[0].Separate = true
	p := converged(t, problem, Options{})
	want := make([]float64, 20)
	want[4], want[9] = 3, 1
	allNear(t, "the scales", p.Priors[0].Scales, want, 0.25)
}

// With equal groups and a flat mean the best scales are those of the analysis of variance.
func TestGroupScaleIsTheAnalysisOfVariance(t *testing.T) {
	const groups, each = 12, 5
	noise, effects := simulate(1, groups*each, 1, "gaussian", 0).Y, simulate(2, groups, 1, "gaussian", 0).Y
	x, means, within, between, grand := dense.New(groups*each, groups+1), make([]float64, groups), 0.0, 0.0, 0.0
	for i := range noise {
		x.Set(i, 0, 1)
		x.Set(i, 1+i/each, 1)
		noise[i] += 2 * effects[i/each]
		means[i/each] += noise[i] / each
		grand += noise[i] / (groups * each)
	}
	for i, y := range noise {
		within += (y - means[i/each]) * (y - means[i/each]) / (groups * (each - 1))
		between += (means[i/each] - grand) * (means[i/each] - grand) / (groups - 1)
	}
	p := converged(t, Problem{
		Source: rows.NewLocal(&rows.Block{X: rows.Dense{Matrix: x}, Y: noise}), Site: must(site.Parse("gaussian")),
		Priors: []Prior{{Coefficients: []int{0}}, {Site: must(site.Parse("gaussian"))}},
	}, Options{Control: hyper.Control{Optimize: true}})
	near(t, "the noise", scaleOf(p.Site), math.Sqrt(within), 1e-3)
	near(t, "the groups' scale", scaleOf(p.Priors[1].Site), math.Sqrt((between-within)/each), 2e-3)
}

func TestNoiseDoesNotVanishWhereRowsCanBeFittedExactly(t *testing.T) {
	for _, likelihood := range []string{"gaussian", "student_t"} {
		for _, prior := range []string{"gaussian", "student_t(df=2)", "gaussian(scale=2.5)"} {
			for seed := range uint64(4) {
				p := converged(t, problemOf(simulate(seed, 10, 30, likelihood, 1.5), likelihood, prior), Options{})
				if noise := scaleOf(p.Site); noise < 0.05 || noise > 5 {
					t.Errorf("%s with the prior %s: a scale of 1 is learned as %v", likelihood, prior, noise)
				}
			}
		}
	}
}

func TestLearningAtTheLimitReturnsTheBestState(t *testing.T) {
	problem, last := problemOf(simulate(1, 40, 12, "cauchy", 3), "cauchy", "student_t(df=2)"), math.Inf(-1)
	for limit := 1; limit < 25; limit++ {
		bound := must(Fit(t.Context(), problem, Options{Control: hyper.Control{MaxIterations: limit, Optimize: true}})).Report.LogEvidence
		if bound < last-1e-9 {
			t.Errorf("%d iterations reach %v, and fewer %v", limit, bound, last)
		}
		last = bound
	}
}

func TestNoiseFreeRowsThatRepeatOrColumnsThatDo(t *testing.T) {
	few := simulate(1, 6, 40, "gaussian", 1)
	weighted := sparseOf(rows.Concat(few, few))
	weighted.Weight = []float64{4, 1, 2, 3, 4, 1, 0, 2, 0, 1, 1, 3}
	collinear := simulate(1, 2000, 5, "gaussian", 1)
	for i := range collinear.Y {
		x := rows.AsDense(collinear.X).Row(i)
		x[1], x[2] = float64(i%2), float64(1-i%2)
		collinear.Y[i] = x[1] + 2*x[3]
	}
	for _, b := range []*rows.Block{rows.Concat(few, few, few.Slice(0, 3)), weighted, collinear} {
		for _, likelihood := range []string{"gaussian", "student_t", "laplace"} {
			for _, prior := range []string{"gaussian", "student_t(df=2)", "gaussian(scale=2.5)"} {
				t.Run(likelihood+" "+prior, func(t *testing.T) {
					p, fitted := converged(t, problemOf(b, likelihood, prior), Options{}), make([]float64, b.Len())
					rows.Mul(fitted, b.X, p.Mean)
					allNear(t, "the fit", fitted, b.Y, 1e-3)
					near(t, "the prior's scale", scaleOf(p.Priors[0].Site), 1.5, 1.5)
				})
			}
		}
	}
}
