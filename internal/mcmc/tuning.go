package mcmc

import (
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/simd"
)

// tuning is what the chains learn between rounds.
type tuning struct {
	logStep   float64 // of a trajectory, in radians
	logStride float64 // of a step in θ, as a share of an independent proposal
	alpha     float64 // see [Result]

	mean, variance, deviation []float64 // of z

	centre []float64    // of θ
	root   dense.Matrix // of its covariance
}

func (p *Problem) firstTuning() tuning {
	ones, q := slices.Repeat([]float64{1}, p.Dim), len(p.Theta)
	first := tuning{
		logStep: math.Log(0.5), logStride: math.Log(0.7), alpha: 1,
		mean: make([]float64, p.Dim), variance: ones, deviation: ones, centre: p.Theta, root: dense.New(q, q),
	}
	for i, deviation := range p.Deviations {
		first.root.Set(i, i, deviation)
	}
	return first
}

// tally holds sums over a team's draws: of z, of c = z + α·g, of z·c + α, and of the gradient's mean square.
type tally struct {
	draws                       float64
	plain, controlled, products []float64
	squares                     float64
}

func newTally(d int) tally {
	return tally{plain: make([]float64, d), controlled: make([]float64, d), products: make([]float64, d)}
}

// discount halves the weight of the draws so far.
func (t *tally) discount() {
	t.draws, t.squares = t.draws/2, t.squares/2
	for _, sums := range [][]float64{t.plain, t.controlled, t.products} {
		simd.Scale(sums, 0.5, sums)
	}
}

// record adds the team's present draws to its tally.
func (t *team) record() {
	at, sums := t.at, &t.tally
	copy(t.work.Data, at.z.Data)
	simd.Axpy(t.work.Data, t.alpha, at.gradient.Data)
	for c := range TeamSize {
		simd.Add(sums.plain, sums.plain, at.z.Row(c))
		simd.Add(sums.controlled, sums.controlled, t.work.Row(c))
		simd.AddMul(sums.products, at.z.Row(c), t.work.Row(c))
	}
	simd.Affine(sums.products, 1, sums.products, TeamSize*t.alpha)
	sums.draws += TeamSize
	sums.squares += simd.Dot(at.gradient.Data, at.gradient.Data) / float64(at.z.Cols)
}

// retune gives every team the mean step sizes, and the moments of the draws so far. In warm-up it learns α too, by least
// squares, as E[z·g] = −1.
func (s *sampler) retune(isWarmUp bool) {
	next, sums := s.teams[0].tuning, newTally(s.Dim)
	next.logStep, next.logStride = 0, 0
	for _, t := range s.teams {
		next.logStep, next.logStride = next.logStep+t.logStep/Teams, next.logStride+t.logStride/Teams
		sums.draws, sums.squares = sums.draws+t.tally.draws, sums.squares+t.tally.squares
		simd.Add(sums.plain, sums.plain, t.tally.plain)
		simd.Add(sums.controlled, sums.controlled, t.tally.controlled)
		simd.Add(sums.products, sums.products, t.tally.products)
	}
	if isWarmUp {
		next.alpha = sums.draws / sums.squares
	}
	next.followZ(sums)
	if q := len(s.Theta); q > 0 {
		next.followTheta(s.kept.View(0, s.Dim, s.kept.Rows, q).T().Clone())
	}
	for _, t := range s.teams {
		t.tuning = next
	}
}

// followZ takes the controlled moments of each coordinate, which have no noise where it is normal. It overwrites the sums.
// The standard normal counts as a few draws, and a variance changes by a limited factor.
func (t *tuning) followZ(sums tally) {
	const priorDraws, mostChange = 10, 4
	n := sums.draws + priorDraws
	for j, before := range t.variance {
		sums.controlled[j] /= n
		variance := (sums.products[j] + priorDraws - sums.plain[j]*sums.controlled[j]) / n
		sums.products[j] = min(max(variance, before/mostChange), before*mostChange)
	}
	t.mean, t.variance, t.deviation = sums.controlled, sums.products, sums.plain
	simd.Sqrt(t.deviation, t.variance)
}

// followTheta takes the mean and covariance of the draws, a row for each parameter, which it overwrites. The earlier covariance
// counts as a few draws for each.
func (t *tuning) followTheta(thetas dense.Matrix) {
	n, q := float64(thetas.Cols), thetas.Rows
	t.centre = make([]float64, q)
	for j := range q {
		t.centre[j] = simd.Sum(thetas.Row(j)) / n
		simd.Affine(thetas.Row(j), 1, thetas.Row(j), -t.centre[j])
	}
	root, weight := dense.New(q, q), 5*float64(q)
	dense.Serial.Syrk(weight/(n+weight), t.root, 0, root)
	dense.Serial.Syrk(1/(n+weight), thetas, 1, root)
	if dense.Serial.Cholesky(root) {
		root.ZeroUpper()
		t.root = root
	}
}
