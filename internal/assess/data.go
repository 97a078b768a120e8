package assess

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/vgauss/vgauss/site"
)

// at interpolates values, given along X, at x.
func (e *Effect) at(values []float64, x float64) float64 {
	if len(e.X) < 2 {
		return math.NaN()
	}
	i, _ := slices.BinarySearch(e.X, x)
	i = min(max(i, 1), len(e.X)-1)
	share := (x - e.X[i-1]) / (e.X[i] - e.X[i-1])
	return (1-share)*values[i-1] + share*values[i]
}

// spread adds up the variances of the latent functions at the rows' values of the input.
func (e *Effect) spread(latent [][]float64, x []float64) (sum float64) {
	x = slices.DeleteFunc(slices.Clone(x), math.IsNaN)
	values := make([]float64, len(x))
	for _, function := range latent {
		for i := range x {
			values[i] = e.at(function, x[i])
		}
		sum += stat.PopVariance(values, nil)
	}
	return sum
}

// neighbours cuts the rows into about n runs of rising x, which part no equal values. With n at
// least the number of rows, each run is one value.
func neighbours(x []float64, n int) (runs [][]int) {
	var order []int
	for i, v := range x {
		if !math.IsNaN(v) {
			order = append(order, i)
		}
	}
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(x[i], x[j]) })
	for ; len(order) > 0; n = max(n-1, 1) {
		end := max(len(order)/n, 1)
		for end < len(order) && x[order[end]] == x[order[end-1]] {
			end++
		}
		// A common value, such as zero, makes a run by itself.
		start := slices.IndexFunc(order, func(i int) bool { return x[i] == x[order[end-1]] })
		if start > 0 && end-start > len(order)/n {
			end = start
		}
		runs, order = append(runs, order[:end]), order[end:]
	}
	return runs
}

// placeData sets the data of a curve: the curve, moved by the residuals on the scale of the link.
func (m *Model) placeData(e *Effect, class int, x []float64, checked []Row, fitted []float64) {
	curve := &e.Curves[class]
	place := func(x, y float64) {
		if isFinite(x) && isFinite(y) {
			curve.DataX, curve.DataY = append(curve.DataX, x), append(curve.DataY, y)
		}
	}
	if m.traits.Link == site.IdentityLink {
		for i, c := range checked {
			place(x[i], e.at(curve.Centre, x[i])+c.Observed-fitted[i])
		}
		return
	}
	runs := min(max(int(math.Sqrt(float64(len(x)))/2), 5), 20)
	if e.Levels != nil {
		runs = len(x)
	}
	for _, run := range neighbours(x, runs) {
		var weight, along, centre, observed, expected, variance float64
		for _, i := range run {
			c := checked[i]
			w, y := c.Weight*c.Trials, c.Observed
			if m.manyClasses() && y != float64(class) {
				y = 0
			} else if m.manyClasses() {
				y = 1
			}
			weight, along, centre = weight+w, along+w*(x[i]-x[run[0]]), centre+w*e.at(curve.Centre, x[i])
			observed, expected, variance = observed+w*y, expected+w*fitted[i], variance+w*fitted[i]*(1-fitted[i])
		}
		at, centre := x[run[0]]+along/weight, centre/weight
		if m.traits.Classes == 0 {
			place(at, centre*observed/expected)
		} else if variance >= 0.5 { // else the other inputs have settled these rows
			// One Newton step for the shift in log odds that would fit the run, as a change in probability.
			place(at, min(max(centre+centre*(1-centre)*(observed-expected)/variance, 0), 1))
		}
	}
}

// strays tests whether the rows' normal scores, whose mean is zero everywhere under the model,
// differ along x: beyond chance, and by enough to matter.
func strays(x []float64, checked []Row, category bool) bool {
	const (
		runs       = 10
		chance     = 1e-4
		leastShare = 0.02 // of the scores' variance
	)
	groups := neighbours(x, runs)
	if category {
		groups = neighbours(x, len(x))
	}
	var n, sum, squares, between float64
	for _, group := range groups {
		part := 0.0
		for _, i := range group {
			score := checked[i].NormalScore()
			part, squares = part+score, squares+score*score
		}
		n, sum, between = n+float64(len(group)), sum+part, between+part*part/float64(len(group))
	}
	share := (between - sum*sum/n) / (squares - sum*sum/n)
	k := float64(len(groups))
	return k > 1 && n > k && share > leastShare && distuv.Beta{Alpha: (k - 1) / 2, Beta: (n - k) / 2}.Survival(share) < chance
}

// NormalScore is the residual on a common scale: standard normal if the model is right, whatever
// the likelihood. It goes no further out than about 7, and is NaN under a custom likelihood.
func (c Row) NormalScore() float64 {
	const least = 1e-12
	return math.Sqrt2 * math.Erfinv(2*min(max(c.PIT, least), 1-least)-1)
}
