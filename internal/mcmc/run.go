package mcmc

import (
	"context"
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/cost"
	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/parallel"
	"github.com/vgauss/vgauss/internal/simd"
)

// Problem is a posterior to sample.
type Problem struct {
	NewTarget func() Target
	Dim       int
	Gap       float64 // the nats by which z is far from normal, if that is known

	Theta, Deviations []float64 // a guess of the posterior of θ
	Monitored         []int     // the coefficients that must mix, as all of θ must

	// Work is in the units of package cost. Sampling stops once it is clear that the budget will not do.
	GradientWork, MoveWork, Budget float64

	Seed     uint64
	Progress func(iterations int) // may be nil
}

// Result holds the draws, a row each: w and then θ.
//
// Controlled holds the same with α·R·g added to w, for the gradient g in z. That has the mean zero, and under a Gaussian it
// cancels the draw's noise. So the means are those of the controlled draws, and the covariance is the one between the plain
// and the controlled, plus α·E[R·Rᵀ], both with little noise (Assaraf and Caffarel 1999).
type Result struct {
	Draws, Controlled dense.Matrix
	Alpha             float64
	Mean              []float64 // which also averages over reflections of θ

	Diagnostics
	Converged bool
	Gradients int
}

const (
	teams      = 2
	chains     = teams * TeamSize
	firstDraws = 160 // of each

	widestSpread = 3

	// The chains have converged when every monitored value has so many effective draws, and an R-hat below the limit.
	wantedDraws = 1000
	rHatLimit   = 1.02

	// While it is cheap they then go on, until the errors of a typical mean and of the worst standard deviation are these
	// shares of a standard deviation.
	wantedMeanError, wantedSDError = 0.007, 0.012
	cheapGradients, cheapWork      = 40_000, 3 * cost.Budget
)

// MostDraws returns how many draws of d coefficients are kept, at most.
func MostDraws(d int) int { return min(max(1<<22/d, 4000), 25600) }

// warmUp lists the iterations of each round, after which the teams pool what they have learned.
func (p *Problem) warmUp() []int {
	if len(p.Theta) == 0 {
		return []int{8, 16}
	}
	return []int{10, 15, 25}
}

// LeastWork is about what sampling takes if all goes well.
func (p *Problem) LeastWork() float64 {
	const iterations = chains * 300
	steps := 1 + 2*math.Pow(p.Gap, 0.25) // the error of a trajectory goes with the gap and the fourth power of its step
	return iterations * (steps*p.GradientWork + float64(thetaMoves(len(p.Theta)))*(p.MoveWork+p.GradientWork))
}

type sampler struct {
	*Problem
	teams      [teams]*team
	iterations int // of each chain, in this round of warm-up or since the last

	// kept has a row for each chain of every so many iterations: a draw, and after warm-up the same controlled.
	kept     dense.Matrix
	thinning int

	// These are sums over a round of warm-up: of the gradient's mean square, and of the variance of z.
	squares, variances [teams]float64

	alpha float64
	sums  dense.Matrix // of each chain's controlled averages
	total int          // iterations, with those of warm-up
}

// Sample runs the chains until they have converged, or the budget would not allow it.
func Sample(ctx context.Context, p *Problem) (r Result, _ error) {
	width := p.Dim + len(p.Theta)
	s := &sampler{Problem: p, thinning: 1, kept: dense.New(0, 2*width), sums: dense.New(chains, width)}
	if !s.start(ctx) {
		return r, ctx.Err()
	}
	for _, iterations := range p.warmUp() {
		s.run(ctx, iterations, true)
		s.retune(min(max(math.Sqrt(simd.Sum(s.variances[:])/float64(teams*iterations)), 1), widestSpread))
		s.alpha = float64(teams*iterations) / simd.Sum(s.squares[:]) // by least squares, as E[z·g] = −1
		s.kept.Rows, s.iterations, s.squares, s.variances = 0, 0, [teams]float64{}, [teams]float64{}
	}
	if s.work()*(1+firstDraws/float64(s.total)) <= p.Budget {
		r = s.converge(ctx)
	}
	if r.Converged {
		r.Draws, r.Controlled = s.kept.View(0, 0, s.kept.Rows, width), s.kept.View(0, width, s.kept.Rows, width)
		r.Alpha, r.Mean = s.alpha, make([]float64, width)
		dense.Serial.Gemv(1/float64(chains*s.iterations), s.sums.T(), slices.Repeat([]float64{1}, chains), 0, r.Mean)
	}
	r.Gradients = s.gradients()
	return r, ctx.Err()
}

// converge samples in rounds, each as long as the figures so far call for.
func (s *sampler) converge(ctx context.Context) (r Result) {
	for more := firstDraws; ; s.retune(s.teams[0].spread) {
		s.thin(s.iterations + more)
		s.run(ctx, more, false)
		if ctx.Err() != nil {
			return Result{}
		}
		var meanError float64
		r.Diagnostics, meanError = s.diagnose(ctx)
		shortfall, done, total := wantedDraws/r.EffectiveDraws, float64(s.iterations), float64(s.total)
		if r.Converged = shortfall <= 1 && r.RHat < rHatLimit; r.Converged {
			shortfall = math.Pow(max(meanError/wantedMeanError, r.SDError/wantedSDError), 2)
			affordable := total * (min(cheapGradients/float64(s.gradients()), min(cheapWork, s.Budget/10)/s.work()) - 1)
			more = int(min(done*(1.1*shortfall-1), affordable))
			if !(shortfall > 1.2) || affordable < min(done, done*(shortfall-1)) { // so little more would hardly show
				return r
			}
			continue
		}
		// An estimate from a short run is rough, so a round at most trebles it, and half of it may yet do.
		more = int(done * min(max(1.1*shortfall-1, 0.2), 2))
		if needed := max(float64(more), done*(shortfall/2-1)); !(s.work()*(1+needed/total) <= s.Budget) {
			return r
		}
	}
}

func (s *sampler) start(ctx context.Context) bool {
	first := tuning{logStep: math.Log(0.5), logStride: math.Log(0.7), spread: 1, centre: s.Theta, root: dense.New(len(s.Theta), len(s.Theta))}
	for i, deviation := range s.Deviations {
		first.root.Set(i, i, deviation)
	}
	for k := range s.teams {
		s.teams[k] = newTeam(s.Problem, first, uint64(k)+1)
		if !s.teams[k].start(ctx) {
			return false
		}
	}
	return true
}

// run advances every chain, and keeps its draws.
func (s *sampler) run(ctx context.Context, iterations int, isWarmUp bool) {
	const betweenReports = 100
	threads := parallel.Threads(ctx)
	own := parallel.WithThreads(ctx, max(1, threads/teams))
	held, rows := s.kept.Rows*s.kept.Cols, chains*((s.iterations+iterations-1)/s.thinning+1)
	s.kept = dense.ByRow(rows, s.kept.Cols, slices.Grow(s.kept.Data[:held], rows*s.kept.Cols-held)[:rows*s.kept.Cols])
	for from := 0; from < iterations && ctx.Err() == nil; from += betweenReports {
		count := min(betweenReports, iterations-from)
		parallel.For(threads, teams, func(_, k int) {
			for i := 0; i < count && ctx.Err() == nil; i++ {
				s.advance(own, k, i, isWarmUp)
			}
		})
		s.iterations, s.total = s.iterations+count, s.total+count
		if s.Progress != nil {
			s.Progress(chains * s.total)
		}
	}
}

// advance makes a team's iteration i, counted from the last report.
func (s *sampler) advance(ctx context.Context, k, i int, isWarmUp bool) {
	t, d, width := s.teams[k], s.Dim, s.sums.Cols
	if isWarmUp {
		t.iterate(ctx, 3/math.Pow(float64(s.total+i+3), 0.7))
		s.squares[k] += simd.Dot(t.at.gradient.Data, t.at.gradient.Data) / float64(TeamSize*d)
		s.variances[k] += t.variance()
	} else {
		t.iterate(ctx, 0)
		t.target.Control(ctx, t.work, t.at.w, t.at.gradient)
	}
	for c := range TeamSize {
		if sum := s.sums.Row(k*TeamSize + c); !isWarmUp {
			simd.Add(sum, sum, t.averaged.Row(c))
			simd.Axpy(sum[:d], s.alpha, t.work.Row(c))
		}
		if iteration := s.iterations + i; iteration%s.thinning == 0 {
			row := s.kept.Row(iteration/s.thinning*chains + k*TeamSize + c)
			copy(row, t.at.w.Row(c))
			copy(row[d:], t.theta.Row(c))
			copy(row[width:], row)
			simd.Axpy(row[width:][:d], s.alpha, t.work.Row(c))
		}
	}
}

// thin drops every other draw until those of so many iterations would fit.
func (s *sampler) thin(iterations int) {
	for ; chains*iterations/s.thinning > MostDraws(s.Dim); s.thinning *= 2 {
		block, left := chains*s.kept.Cols, (s.kept.Rows/chains+1)/2
		for i := range left {
			copy(s.kept.Data[i*block:][:block], s.kept.Data[2*i*block:])
		}
		s.kept.Rows = left * chains
	}
}

// retune gives every team the mean step sizes, and the mean and covariance of the θ that are kept. The earlier
// covariance counts as a few draws for each parameter.
func (s *sampler) retune(spread float64) {
	n, q := float64(s.kept.Rows), len(s.Theta)
	next := tuning{spread: spread, centre: make([]float64, q), root: dense.New(q, q)}
	for _, t := range s.teams {
		next.logStep, next.logStride = next.logStep+t.logStep/teams, next.logStride+t.logStride/teams
	}
	if q > 0 {
		earlier, thetas := s.teams[0].root, s.kept.View(0, s.Dim, s.kept.Rows, q).T().Clone()
		for j := range q {
			next.centre[j] = simd.Sum(thetas.Row(j)) / n
			simd.Affine(thetas.Row(j), 1, thetas.Row(j), -next.centre[j])
		}
		weight := 5 * float64(q)
		dense.Serial.Syrk(weight/(n+weight), earlier, 0, next.root)
		dense.Serial.Syrk(1/(n+weight), thetas, 1, next.root)
		if !dense.Serial.Cholesky(next.root) {
			next.root = earlier
		}
		next.root.ZeroUpper()
	}
	for _, t := range s.teams {
		t.tuning = next
	}
}

func (s *sampler) gradients() (total int) {
	for _, t := range s.teams {
		total += t.gradients + t.moves
	}
	return total
}

func (s *sampler) work() (total float64) {
	for _, t := range s.teams {
		total += float64(t.moves) * s.MoveWork
	}
	return total + float64(s.gradients())*s.GradientWork
}

// diagnose returns the worst figures among the monitored values, and the root mean square of the coefficients' errors in
// standard deviations, which the chains' disagreement shows.
func (s *sampler) diagnose(ctx context.Context) (worst Diagnostics, meanError float64) {
	columns, length := slices.Clone(s.Monitored), s.kept.Rows/chains
	for i := range s.Theta {
		columns = append(columns, s.Dim+i)
	}
	const together = 8 // columns, which share the cache's lines
	each, squares, threads := make([]Diagnostics, len(columns)), make([]float64, len(columns)), parallel.Threads(ctx)
	buffers, n := make([][]float64, threads), s.kept.Rows
	parallel.For(threads, (len(columns)+together-1)/together, func(worker, part int) {
		if buffers[worker] == nil {
			buffers[worker] = make([]float64, 2*together*n)
		}
		series, own := buffers[worker], columns[part*together:min((part+1)*together, len(columns))]
		for i := range n {
			at, row := i%chains*length+i/chains, s.kept.Row(i)
			for k, j := range own {
				series[2*k*n+at], series[(2*k+1)*n+at] = row[j], row[s.sums.Cols+j]
			}
		}
		for k, j := range own {
			plain, controlled := series[2*k*n:][:n], series[(2*k+1)*n:][:n]
			between := centre(s.sums.View(0, j, chains, 1).Clone().Data) / math.Pow(float64(s.iterations), 2)
			squares[part*together+k] = between / (chains - 1) / centre(plain)
			each[part*together+k] = Diagnose(dense.ByRow(chains, length, plain), dense.ByRow(chains, length, controlled))
		}
	})
	worst.EffectiveDraws = math.Inf(1)
	for k, own := range each {
		if k >= len(s.Monitored) { // θ has no controls, and only needs to have mixed
			own.SDError = 0
		}
		worst = Diagnostics{max(worst.RHat, own.RHat), min(worst.EffectiveDraws, own.EffectiveDraws), max(worst.SDError, own.SDError)}
	}
	return worst, math.Sqrt(simd.Sum(squares[:len(s.Monitored)]) / float64(len(s.Monitored)))
}
