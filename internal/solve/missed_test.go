package solve

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"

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
