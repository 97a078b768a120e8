package mcmc

import (
	"context"
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/cost"
	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/memory"
	"github.com/vgauss/vgauss/internal/parallel"
	"github.com/vgauss/vgauss/internal/simd"
)

// Problem is a posterior to sample.
type Problem struct {
	NewTarget func(ctx context.Context, team int) Target // which teams call at once
	Dim       int
	Gap       float64 // the nats by which z is far from normal, if that is known; past one for each coordinate it means little

	Theta, Deviations []float64 // a guess of the posterior of θ
	Stiffening        []float64 // how fast the logarithm of a good step falls with each θ; nil if it does not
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
	Work      float64
}

// Teams is the number of teams.
const Teams = 2

const (
	chains     = Teams * TeamSize
	firstDraws = 160  // of each
	usualDraws = 4000 // in all, for which there is room from the start

	// The chains have converged when every monitored value has so many effective draws, and an R-hat below the limit.
	wantedDraws = 1000
	rHatLimit   = 1.02

	// If it is cheap they then go on, until the errors of a typical mean and of the worst standard deviation are these
	// shares of a standard deviation.
	wantedMeanError, wantedSDError = 0.007, 0.012
	cheapGradients, cheapWork      = 40_000, 3 * cost.Budget
)

// MostDraws returns how many draws of d coefficients are kept, at most.
func MostDraws(d int) int { return min(max(1<<22/d, usualDraws), 25600) }

// LeastWork is about what sampling takes if all goes well.
func (p *Problem) LeastWork() float64 {
	const iterations = chains * 300
	steps := 1 + 2*math.Pow(min(p.Gap, float64(p.Dim)), 0.25) // the error of a trajectory goes with the gap and the fourth power of its step
	return iterations * (steps*p.GradientWork + float64(thetaMoves(len(p.Theta)))*(p.MoveWork+p.GradientWork))
}

type sampler struct {
	*Problem
	teams      [Teams]*team
	watched    []int // the monitored coefficients, and then θ
	iterations int   // of each chain, in this round of warm-up or since the last

	// kept has a row for each chain of every so many iterations: a draw, and after warm-up the same controlled.
	kept     dense.Matrix
	thinning int

	sums  dense.Matrix // of each chain's controlled averages
	total int          // iterations, with those of warm-up
}

// Sample runs the chains until they have converged, or the budget would not allow it.
func Sample(ctx context.Context, p *Problem) (r Result, _ error) {
	width := p.Dim + len(p.Theta)
	s := &sampler{Problem: p, thinning: 1, sums: dense.New(chains, width)}
	s.kept = dense.ByRow(0, 2*width, memory.Floats(usualDraws*2*width))
	s.watched = slices.Clone(p.Monitored)
	for i := range p.Theta {
		s.watched = append(s.watched, p.Dim+i)
	}
	if !s.start(ctx) {
		return r, ctx.Err()
	}
	if s.warmUp(ctx) && s.work()*(1+firstDraws/float64(s.total)) <= p.Budget {
		r = s.converge(ctx)
	}
	if r.Converged {
		r.Draws, r.Controlled = s.kept.View(0, 0, s.kept.Rows, width), s.kept.View(0, width, s.kept.Rows, width)
		r.Alpha, r.Mean = s.teams[0].alpha, make([]float64, width)
		dense.Serial.Gemv(1/float64(chains*s.iterations), s.sums.T(), slices.Repeat([]float64{1}, chains), 0, r.Mean)
	}
	r.Gradients, r.Work = s.gradients(), s.work()
	return r, ctx.Err()
}

// warmUp runs rounds after which the teams pool what they have learned. They go on doubling until θ has crossed its posterior a few
// times, since that may lie far from the guess. It reports false if the budget would not then allow the rest.
func (s *sampler) warmUp(ctx context.Context) bool {
	const crossed, mostShare = 4 * chains, 0.15
	rounds := []int{10, 15, 25}
	if len(s.Theta) == 0 {
		rounds = []int{6, 10}
	}
	for k := 0; k < len(rounds) && ctx.Err() == nil; k++ {
		s.thin(rounds[k])
		s.run(ctx, rounds[k], true)
		if k == len(rounds)-1 && s.thetaDraws() < crossed {
			if !(2*s.work() <= mostShare*s.Budget) {
				return false
			}
			rounds = append(rounds, 2*rounds[k])
			for _, t := range s.teams {
				t.tally.discount()
			}
		}
		s.retune(true)
		s.kept.Rows, s.iterations, s.thinning = 0, 0, 1
	}
	return true
}

// thetaDraws returns the fewest effective draws of any θ.
func (s *sampler) thetaDraws() float64 {
	worst, _ := s.diagnose(dense.Serial, s.watched[len(s.Monitored):])
	return worst.EffectiveDraws
}

// converge samples in rounds, each as long as the figures so far call for.
func (s *sampler) converge(ctx context.Context) (r Result) {
	var lagging []int
	isRefining := false
	for more := firstDraws; ; s.retune(false) {
		s.thin(s.iterations + more)
		s.run(ctx, more, false)
		if ctx.Err() != nil {
			return Result{}
		}
		// The rest are worth a look only once those that lagged have caught up.
		if r.Diagnostics, lagging = s.diagnose(dense.On(ctx), lagging); lagging == nil {
			r.Diagnostics, lagging = s.diagnose(dense.On(ctx), s.watched)
		}
		shortfall, done, total := wantedDraws/r.EffectiveDraws, float64(s.iterations), float64(s.total)
		if r.Converged = lagging == nil; r.Converged {
			meanError, sdError := s.errors(dense.On(ctx))
			shortfall = math.Pow(max(meanError/wantedMeanError, sdError/wantedSDError), 2)
			affordable := total * (min(cheapGradients/float64(s.gradients()), min(cheapWork, s.Budget/10)/s.work()) - 1)
			isRefining = isRefining || affordable >= done*min(shortfall/2-1, 3) // it would near those errors, or halve its own
			if more = int(min(done*(1.1*shortfall-1), affordable)); !isRefining || !(shortfall > 1.2) || affordable < done/5 {
				return r
			}
			continue
		}
		// An estimate from a short run is rough, so a round at most trebles it, and half of it may yet do.
		more = int(done * min(max(1.03*shortfall-1, 0.1), 2))
		if needed := max(float64(more), done*(shortfall/2-1)); !(s.work()*(1+needed/total) <= s.Budget) {
			return r
		}
	}
}

func (s *sampler) start(ctx context.Context) bool {
	first := s.firstTuning()
	var started [Teams]bool
	eachTeam(ctx, func(own context.Context, k int) {
		s.teams[k] = newTeam(s.Problem, s.NewTarget(own, k), first, uint64(k)+1)
		started[k] = s.teams[k].start(own)
	})
	return !slices.Contains(started[:], false)
}

// eachTeam shares the threads among the teams.
func eachTeam(ctx context.Context, task func(own context.Context, k int)) {
	threads := parallel.Threads(ctx)
	own := parallel.WithThreads(ctx, max(1, threads/Teams))
	parallel.For(threads, Teams, func(_, k int) { task(own, k) })
}

// run advances every chain, and keeps its draws.
func (s *sampler) run(ctx context.Context, iterations int, isWarmUp bool) {
	const betweenReports = 100
	held, rows := s.kept.Rows*s.kept.Cols, chains*((s.iterations+iterations-1)/s.thinning+1)
	s.kept = dense.ByRow(rows, s.kept.Cols, slices.Grow(s.kept.Data[:held], rows*s.kept.Cols-held)[:rows*s.kept.Cols])
	for from := 0; from < iterations && ctx.Err() == nil; from += betweenReports {
		count := min(betweenReports, iterations-from)
		eachTeam(ctx, func(own context.Context, k int) {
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
	gain := 0.0
	if isWarmUp {
		gain = 3 / math.Pow(float64(s.total+i+3), 0.7)
	}
	t.iterate(ctx, gain)
	if t.record(); !isWarmUp {
		t.target.Control(ctx, t.work, t.at.gradient)
	}
	for c := range TeamSize {
		if sum := s.sums.Row(k*TeamSize + c); !isWarmUp {
			simd.Add(sum, sum, t.averaged.Row(c))
			simd.Axpy(sum[:d], t.alpha, t.work.Row(c))
		}
		if iteration := s.iterations + i; iteration%s.thinning == 0 {
			row := s.kept.Row(iteration/s.thinning*chains + k*TeamSize + c)
			copy(row, t.at.w.Row(c))
			copy(row[d:], t.theta.Row(c))
			copy(row[width:], row)
			simd.Axpy(row[width:][:d], t.alpha, t.work.Row(c))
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
