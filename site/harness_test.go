package site

import (
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/integrate/quad"
	"gonum.org/v1/gonum/stat/distuv"
)

// example is a site with observations to try, and its density written another way.
type example struct {
	site      Site
	ys        []float64
	trials    float64
	reference func(y, f float64) float64
	methods   string // the initials of the methods that have a meaning: g, l, v, e
}

func must(s Site, err error) Site {
	if err != nil {
		panic(err)
	}
	return s
}

// learning is s with every parameter that can be learned set free.
func learning(s Site) Site {
	for _, p := range s.Parameters() {
		p.Learned = true
		s = s.With(p)
	}
	return s
}

func binomialReference(trials float64, chance func(float64) float64) func(y, f float64) float64 {
	return func(y, f float64) float64 { return distuv.Binomial{N: trials, P: chance(f)}.LogProb(y) }
}

func studentReference(df, scale float64) func(y, f float64) float64 {
	return func(y, f float64) float64 { return distuv.StudentsT{Mu: f, Sigma: scale, Nu: df}.LogProb(y) }
}

func negativeBinomialReference(r float64) func(y, f float64) float64 {
	lgamma := func(x float64) float64 { v, _ := math.Lgamma(x); return v }
	return func(y, f float64) float64 {
		return lgamma(y+r) - lgamma(r) - lgamma(y+1) - r*math.Log1p(math.Exp(f)/r) - y*math.Log1p(r/math.Exp(f))
	}
}

func gammaReference(k float64) func(y, f float64) float64 {
	return func(y, f float64) float64 { return distuv.Gamma{Alpha: k, Beta: k / math.Exp(f)}.LogProb(y) }
}

func ordinalReference(y, f float64) float64 {
	cuts := []float64{math.Inf(-1), 0, 1, 2, math.Inf(1)}
	return math.Log(sigmoid(cuts[int(y)+1]-f) - sigmoid(cuts[int(y)]-f))
}

func quantileReference(y, f float64) float64 {
	return math.Log(0.9*0.1/0.2) - max(0.9*(y-f), 0.1*(f-y))/0.2
}

// customKink is where the custom examples are not smooth; they are not told.
const customKink = 0.37

func kinkedAndStepped(f float64) float64 {
	if f > customKink {
		return -0.5 - 2*(f-customKink)
	}
	return f - customKink
}

// examples must have an entry for every family.
var examples = map[string]example{
	"gaussian":                        {Gaussian(0.3), []float64{0.4}, 1, func(y, f float64) float64 { return distuv.Normal{Mu: f, Sigma: 0.3}.LogProb(y) }, "glve"},
	"logistic":                        {Logistic(), []float64{0, 1}, 1, binomialReference(1, sigmoid), "glve"},
	"logistic trials":                 {Logistic(), []float64{0, 7, 30}, 30, binomialReference(30, sigmoid), "glve"},
	"probit":                          {Probit(), []float64{0, 1}, 1, binomialReference(1, normalCDF), "gle"},
	"probit trials":                   {Probit(), []float64{0, 7}, 30, binomialReference(30, normalCDF), "gle"},
	"student_t":                       {StudentT(4, 0.1), []float64{0.4}, 1, studentReference(4, 0.1), "glve"},
	"student_t light":                 {StudentT(300, 2), []float64{0.4}, 1, studentReference(300, 2), "glve"},
	"cauchy":                          {Cauchy(0.7), []float64{-1}, 1, studentReference(1, 0.7), "glve"},
	"laplace":                         {Laplace(0.2), []float64{0.4}, 1, func(y, f float64) float64 { return distuv.Laplace{Mu: f, Scale: 0.2}.LogProb(y) }, "gve"},
	"quantile":                        {Quantile(0.9, 0.2), []float64{0.4}, 1, quantileReference, "gve"},
	"poisson":                         {Poisson(), []float64{0, 3, 2000}, 1, poissonReference, "gle"},
	"negative_binomial":               {NegativeBinomial(0.7), []float64{0, 3, 500}, 1, negativeBinomialReference(0.7), "gle"},
	"negative_binomial tight":         {NegativeBinomial(5000), []float64{0, 9}, 1, negativeBinomialReference(5000), "gle"},
	"gamma":                           {Gamma(0.6), []float64{0.01, 3}, 1, gammaReference(0.6), "gle"},
	"gamma tight":                     {Gamma(40), []float64{1.5}, 1, gammaReference(40), "gle"},
	"cloglog":                         {Cloglog(), []float64{0, 1}, 1, cloglogReference(1), "gle"},
	"cloglog trials":                  {Cloglog(), []float64{0, 7}, 30, cloglogReference(30), "gle"},
	"lognormal":                       {LogNormal(0.6), []float64{0.2, 3}, 1, logNormalReference, "gle"},
	"weibull":                         {Weibull(1.3), []float64{0.2, 3}, 1, func(y, f float64) float64 { return distuv.Weibull{K: 1 / 1.3, Lambda: math.Exp(f)}.LogProb(y) }, "gle"},
	"loglogistic":                     {LogLogistic(0.2), []float64{0.2, 3}, 1, logLogisticReference, "gle"},
	"beta":                            {Beta(12), []float64{0.03, 0.6}, 1, betaReference, "gle"},
	"beta_binomial":                   {BetaBinomial(4), []float64{0, 30, 7}, 30, betaBinomialReference, "gle"},
	"tweedie":                         {Tweedie(1.5, 1.4), []float64{0, 0.2, 40, 3}, 1, tweedieReference, "gle"},
	"zero_inflated_poisson":           zerosExample("zero_inflated_poisson(zero=0.3)", poissonReference),
	"zero_inflated_negative_binomial": zerosExample("zero_inflated_negative_binomial(zero=0.3, shape=2)", negativeBinomialReference(2)),
	"hurdle_poisson":                  zerosExample("hurdle_poisson(zero=0.3)", poissonReference),
	"hurdle_negative_binomial":        zerosExample("hurdle_negative_binomial(zero=0.3, shape=2)", negativeBinomialReference(2)),
	"hurdle_gamma":                    zerosExample("hurdle_gamma(zero=0.3, shape=2)", gammaReference(2)),
	"hurdle_lognormal":                zerosExample("hurdle_lognormal(zero=0.3, scale=0.6)", logNormalReference),
	"ordinal":                         {Ordinal(4), []float64{0, 1, 2, 3}, 1, ordinalReference, "glve"},
	"custom":                          {must(FromFunc(kinkedAndStepped)), []float64{0}, 1, func(y, f float64) float64 { return kinkedAndStepped(f - y) }, "ge"},
	"custom joint": {
		FromLikelihood(func(f, y float64) float64 { return -softplus(-y * f) }), []float64{-1}, 1,
		func(y, f float64) float64 { return math.Log(sigmoid(y * f)) }, "ge",
	},
}

func TestNoFamilyIsMissing(t *testing.T) {
	for _, name := range Names() {
		// Softmax has several outputs and cox is always censored, and they have tests of their own.
		if e, ok := examples[name]; name != "softmax" && name != "cox" && (!ok || e.site.Name() != name) {
			t.Errorf("%s has no entry in examples", name)
		}
	}
}

// overflows reports whether the log density has a term in e^f or e^−f.
func (e example) overflows() bool {
	return slices.ContainsFunc([]string{"poisson", "gamma", "cloglog", "weibull", "tweedie"}, func(name string) bool {
		return strings.HasSuffix(e.site.Name(), name)
	})
}

func eachExample(t *testing.T, test func(t *testing.T, e example)) {
	t.Helper()
	for name, e := range examples {
		t.Run(name, func(t *testing.T) { test(t, e) })
	}
}

func (e example) batch(y, m, v float64) Batch {
	b := Batch{Y: []float64{y}, Mean: []float64{m}, Variance: []float64{v}}
	if e.trials != 1 {
		b.Trials = []float64{e.trials}
	}
	return b
}

func (e example) apply(r Rule, y, m, v float64) expectation {
	out := NewTerms(1)
	r.Apply(e.site, e.batch(y, m, v), out)
	return out.row(0)
}

func (e example) predictive(m, v float64) Predictive {
	return Predictive{Components: []Component{{1, e.site, m, v}}, Trials: e.trials}
}

// rules lists those that have a meaning for the example.
func (e example) rules() (rules []Rule) {
	for _, r := range []Rule{{}, {Method: LaplaceMethod}, {Method: LocalBound}, {Method: EP}, {Method: EP, Power: 0.6}} {
		if r.Check(e.site) == nil {
			rules = append(rules, r)
		}
	}
	return rules
}

var legendreX, legendreW = func() (x, w []float64) {
	x, w = make([]float64, 12), make([]float64, 12)
	quad.Legendre{}.FixedLocations(x, w, 0, 1)
	return x, w
}()

// bruteForce visits a fine rule for z in ±span, graded towards each sharp point.
func bruteForce(span float64, sharp []float64, visit func(z, w float64)) {
	var edges []float64
	for z := -span; z <= span; z += 0.5 {
		edges = append(edges, z)
	}
	for _, z := range sharp {
		for gap := 2.0; gap > 1e-8; gap /= 1.7 {
			edges = append(edges, z-gap, z+gap)
		}
		edges = append(edges, z)
	}
	edges = slices.DeleteFunc(edges, func(z float64) bool { return !(math.Abs(z) <= span) })
	slices.Sort(edges)
	for i, lo := range edges[:len(edges)-1] {
		for j, x := range legendreX {
			visit(lo+x*(edges[i+1]-lo), legendreW[j]*(edges[i+1]-lo))
		}
	}
}

// sharp lists the z near which the example's density may change quickly.
func (e example) sharp(y, m, s float64) []float64 {
	f := y
	switch {
	case e.site.Name() == "custom":
		f = customKink
	case e.site.Traits().Link == LogLink:
		f = math.Log(y + 1e-3)
		if y == 0 && e.site.Traits().Indirect {
			f = 0
		}
	case e.site.Traits().Link != IdentityLink:
		f = 0
	}
	return []float64{(f - m) / s}
}

// near reports whether got is within tolerance of want, relative to max(1, |want|).
func near(got, want, tolerance float64) bool {
	return math.Abs(got-want) <= tolerance*max(1, math.Abs(want))
}

func (e expectation) near(want expectation, tolerance float64) bool {
	return near(e.value, want.value, tolerance) && near(e.slope, want.slope, tolerance) && near(e.curvature, want.curvature, tolerance)
}

func difference(f func(x float64) float64, x, h float64) float64 {
	return (8*(f(x+h)-f(x-h)) - f(x+2*h) + f(x-2*h)) / (12 * h)
}
