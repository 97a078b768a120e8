package solve

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/vgauss/vgauss/internal/modelfile"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/site"
)

// Each row has one of many parents, and one of that parent's four children. Only their sum is well known.
func nestedIndicators(parents, n int) *rows.Block {
	random, h := rand.New(rand.NewPCG(8, 9)), &rows.Sparse{Cols: 5 * parents, Starts: []int{0}}
	effects, y := make([]float64, h.Cols), make([]float64, n)
	for j := range effects {
		effects[j] = random.NormFloat64()
	}
	for i := range y {
		child := random.IntN(4 * parents)
		h.Index, h.Values = append(h.Index, int32(child/4), int32(parents+child)), append(h.Values, 1, 1)
		h.Starts, y[i] = append(h.Starts, len(h.Index)), effects[child/4]+effects[parents+child]+random.NormFloat64()
	}
	return &rows.Block{X: h, Y: y}
}

func TestMissedVariancesAndScalesAreCorrected(t *testing.T) {
	problem := problemOf(nestedIndicators(60, 900), "gaussian", "gaussian")
	exact := converged(t, problem, Options{})
	for _, form := range []string{"diagonal", "chevron(k=5)"} {
		options := matrixFreeForm(form)
		plain := converged(t, problem, options)
		options.Check, options.Tolerance = true, 0
		p := converged(t, problem, options)
		far, want := map[*Posterior]int{}, variancesOf(exact)
		for _, fit := range []*Posterior{plain, p} {
			for j, v := range variancesOf(fit.Widened(fit.Missed)) {
				if math.Abs(math.Sqrt(v/want[j])-1) > 0.1 {
					far[fit]++
				}
			}
		}
		if far[p] > len(want)/50 || far[plain] < len(want)/2 {
			t.Errorf("%s: %d deviations are a tenth out, and %d before the correction", form, far[p], far[plain])
		}
		for _, sites := range [][2]site.Site{{p.Site, exact.Site}, {p.Priors[0].Site, exact.Priors[0].Site}} {
			near(t, form+" scale", scaleOf(sites[0]), scaleOf(sites[1]), 0.02*scaleOf(sites[1]))
		}
	}
}

func TestMissedVariancesOfASoftmaxAreCorrected(t *testing.T) {
	b := nestedIndicators(20, 900)
	for i, y := range b.Y {
		b.Y[i] = min(max(math.Floor(y+1.5), 0), 2)
	}
	problem, options := problemOf(b, "softmax", "gaussian"), formed("diagonal")
	exact, plain := converged(t, problem, Options{}), converged(t, problem, options)
	options.Check = true
	p := converged(t, problem, options)
	// The deviation of the first class's coefficient less the mean over the classes.
	deviation := func(q *Posterior, j int) float64 {
		contrast, spread := make([]float64, 300), make([]float64, 300)
		contrast[j], contrast[100+j], contrast[200+j] = 2.0/3, -1.0/3, -1.0/3
		q.Widened(q.Missed).Covariance.Mul(spread, contrast)
		return math.Sqrt(floats.Dot(spread, contrast))
	}
	var before, after float64
	for j := range 20 {
		before, after = before+deviation(plain, j)/deviation(exact, j)/20, after+deviation(p, j)/deviation(exact, j)/20
	}
	if before > 0.7 || math.Abs(after-1) > 0.1 {
		t.Errorf("the parents' deviations are %v of the full form's, and %v before the correction", after, before)
	}
	near(t, "scale", scaleOf(p.Priors[0].Site), scaleOf(exact.Priors[0].Site), 0.15*scaleOf(exact.Priors[0].Site))
}

// words has rows of a few columns each, of which the first are common.
func words(n, d int) *rows.Block {
	random, h, y := rand.New(rand.NewPCG(3, 4)), &rows.Sparse{Cols: d, Starts: []int{0}}, make([]float64, n)
	for i := range y {
		for j := range d {
			if random.Float64()*float64(j+20) < 5 {
				h.Index, h.Values, y[i] = append(h.Index, int32(j)), append(h.Values, 1), y[i]+math.Sin(float64(j))
			}
		}
		h.Starts, y[i] = append(h.Starts, len(h.Index)), y[i]+0.5*random.NormFloat64()
	}
	return &rows.Block{X: h, Y: y}
}

func TestNewRowsGetTheirShareOfTheMissedVariance(t *testing.T) {
	const fresh = 300
	classes := words(150+fresh, 250)
	for i, y := range classes.Y {
		classes.Y[i] = min(max(math.Floor(y/2+1.5), 0), 2)
	}
	for name, c := range map[string]struct {
		*rows.Block
		likelihood string
		plain      float64 // at least this is wrong without the correction
	}{
		"words": {words(600+fresh, 900), "gaussian", 0.15}, "nested": {nestedIndicators(40, 600+fresh), "gaussian", 0}, "classes": {classes, "softmax", 0.1},
	} {
		n := c.Len() - fresh
		problem, options := problemOf(c.Slice(0, n), c.likelihood, "gaussian(scale=3)"), matrixFreeForm("diagonal")
		options.Check, options.Tolerance = true, 0
		p := converged(t, problem, options)
		exact, k := converged(t, p.Refit(problem, false), Options{}), site.Predictors(p.Site)
		deviation := func(q *Posterior) float64 { // of f, or of the difference between the first two classes
			mean, variance := make([]float64, fresh*k), make([]float64, fresh*k*k)
			q.Function().Marginals(c.X.Slice(n, n+fresh), mean, variance, new(rows.Scratch))
			sum := 0.0
			for v := range slices.Chunk(variance, k*k) {
				if sum += v[0]; k > 1 {
					sum += v[k+1] - 2*v[1]
				}
			}
			return math.Sqrt(sum)
		}
		b := modelfile.New()
		p.Store(b)
		p = must(Restore(b))
		got, plain := deviation(p)/deviation(exact), deviation(&Posterior{Mean: p.Mean, Covariance: p.Covariance, Site: p.Site})/deviation(exact)
		if math.Abs(got-1) > 0.1 || math.Abs(plain-1) < c.plain {
			t.Errorf("%s: the deviations are %v of the full form's, and %v before the correction", name, got, plain)
		}
	}
}
