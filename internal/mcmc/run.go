package mcmc

import (
	"context"
	"math"
	"math/rand/v2"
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
type Result struct {
	Draws dense.Matrix
	Diagnostics
	Converged bool
	Gradients int
}

const (
	chains     = 4
	firstDraws = 400 // of each

	// The chains have converged when every monitored value has so many effective draws, which leaves its mean an error of 0.03
	// standard deviations, and an R-hat below the limit.
	wantedDraws = 1000
	rHatLimit   = 1.02

	// Heavy tails leave a standard deviation more uncertain than that. For them the chains go on, up to so many times as long,
	// while the work is small.
	wantedSDError = 0.03
	longest       = 6
	smallWork     = 2 * cost.Budget
)

// MostDraws returns how many draws of d coefficients are kept, at most.
func MostDraws(d int) int { return min(max(1<<22/d, 6400), 25600) }

// warmUp lists the iterations of each round, after which the chains pool what they have learned.
var warmUp = []int{15, 25, 50}

// LeastWork is about what sampling takes if all goes well.
func (p *Problem) LeastWork() float64 {
	const iterations = chains * 750
	steps := 1 + 2*math.Pow(p.Gap, 0.25) // the error of a trajectory goes with the gap and the fourth power of its step
	return iterations * (steps*p.GradientWork + float64(thetaMoves(len(p.Theta)))*(p.MoveWork+p.GradientWork))
}

type sampler struct {
	*Problem
	chains     [chains]*chain
	kept       [chains][][]float64
	thinning   int
	iterations int // of each chain
}

// Sample runs the chains until they have converged, or the budget would not allow it.
func Sample(ctx context.Context, p *Problem) (Result, error) {
	s := &sampler{Problem: p, thinning: 1}
	if !s.start(ctx) {
		return Result{}, ctx.Err()
	}
	for _, iterations := range warmUp {
		s.run(ctx, iterations, true)
		s.retune()
		s.kept = [chains][][]float64{}
	}
	var r Result
	if s.work()*(1+firstDraws/float64(s.iterations)) <= p.Budget {
		r = s.converge(ctx)
	}
	if r.Converged {
		r.Draws = dense.New(chains*len(s.kept[0]), p.Dim+len(p.Theta))
		for i, draw := range slices.Concat(s.kept[:]...) {
			copy(r.Draws.Row(i), draw)
		}
	}
	for _, c := range s.chains {
		r.Gradients += c.gradients + c.moves
	}
	return r, ctx.Err()
}

// converge samples in rounds, each as long as the figures so far call for.
func (s *sampler) converge(ctx context.Context) (r Result) {
	warmUpWork, done, limit := s.work(), 0, math.MaxInt
	for more := firstDraws; ; s.retune() {
		done += more
		s.thin(done)
		if s.run(ctx, more, false); ctx.Err() != nil {
			return Result{}
		}
		r.Diagnostics = s.diagnose()
		shortfall := wantedDraws / r.EffectiveDraws
		if r.Converged = shortfall <= 1 && r.RHat < rHatLimit; r.Converged {
			limit, shortfall = min(limit, longest*done), r.SDError*r.SDError/(wantedSDError*wantedSDError)
			if shortfall <= 1 || done >= limit {
				return r
			}
		}
		// An estimate from a short run is rough, so a round at most trebles it, and half of it may yet do.
		more = int(float64(done) * min(max(1.1*shortfall-1, 0.2), 2))
		needed, budget := max(float64(more), float64(done)*(shortfall/2-1)), s.Budget
		if r.Converged {
			more = min(more, limit-done)
			needed, budget = float64(more), min(budget, smallWork)
		}
		if !(s.work()+(s.work()-warmUpWork)*needed/float64(done) <= budget) {
			return r
		}
	}
}

func (s *sampler) start(ctx context.Context) bool {
	first := tuning{logStep: math.Log(0.5), logStride: math.Log(0.7), centre: s.Theta, root: dense.New(len(s.Theta), len(s.Theta))}
	for i, deviation := range s.Deviations {
		first.root.Set(i, i, deviation)
	}
	for k := range s.chains {
		s.chains[k] = &chain{
			tuning: first, random: rand.New(rand.NewPCG(s.Seed, uint64(k)+1)), target: s.NewTarget(), spare: s.NewTarget(),
			at: newState(s.Dim), trial: newState(s.Dim), theta: s.Theta, momentum: make([]float64, s.Dim), work: make([]float64, s.Dim),
		}
		if !s.chains[k].start(ctx) {
			return false
		}
	}
	return true
}

// run advances every chain, and keeps its draws.
func (s *sampler) run(ctx context.Context, iterations int, adapt bool) {
	const betweenReports = 100
	threads := parallel.Threads(ctx)
	own := parallel.WithThreads(ctx, max(1, threads/chains))
	for from := 0; from < iterations && ctx.Err() == nil; from += betweenReports {
		count := min(betweenReports, iterations-from)
		parallel.For(threads, chains, func(_, k int) {
			for i, c := 0, s.chains[k]; i < count && ctx.Err() == nil; i++ {
				gain := 0.0
				if adapt {
					gain = 3 / math.Pow(float64(s.iterations+i+5), 0.7)
				}
				if c.iterate(own, gain); (s.iterations+i)%s.thinning == 0 {
					s.kept[k] = append(s.kept[k], slices.Concat(c.at.w, c.theta))
				}
			}
		})
		if s.iterations += count; s.Progress != nil {
			s.Progress(chains * s.iterations)
		}
	}
}

// thin drops every other draw until those of so many iterations would fit.
func (s *sampler) thin(iterations int) {
	for ; chains*iterations/s.thinning > MostDraws(s.Dim); s.thinning *= 2 {
		for k, draws := range s.kept {
			s.kept[k] = nil
			for i := 0; i < len(draws); i += 2 {
				s.kept[k] = append(s.kept[k], draws[i])
			}
		}
	}
}

// retune gives every chain the mean step sizes, and the mean and covariance of the θ that they have kept. The earlier
// covariance counts as a few draws for each parameter.
func (s *sampler) retune() {
	draws, p := slices.Concat(s.kept[:]...), len(s.Theta)
	next := tuning{centre: make([]float64, p), root: dense.New(p, p)}
	for _, c := range s.chains {
		next.logStep, next.logStride = next.logStep+c.logStep/chains, next.logStride+c.logStride/chains
	}
	if p > 0 && len(draws) > 0 {
		n, earlier, thetas := float64(len(draws)), s.chains[0].root, dense.New(len(draws), p)
		for _, draw := range draws {
			simd.Axpy(next.centre, 1/n, draw[s.Dim:])
		}
		for i, draw := range draws {
			simd.Sub(thetas.Row(i), draw[s.Dim:], next.centre)
		}
		weight := 5 * float64(p)
		dense.Serial.Syrk(weight/(n+weight), earlier, 0, next.root)
		dense.Serial.Syrk(1/(n+weight), thetas.T(), 1, next.root)
		if !dense.Serial.Cholesky(next.root) {
			next.root = earlier
		}
		next.root.ZeroUpper()
	}
	for _, c := range s.chains {
		c.tuning = next
	}
}

func (s *sampler) work() (total float64) {
	for _, c := range s.chains {
		total += float64(c.gradients+c.moves)*s.GradientWork + float64(c.moves)*s.MoveWork
	}
	return total
}

// diagnose returns the worst figures among the monitored values.
func (s *sampler) diagnose() Diagnostics {
	columns := slices.Clone(s.Monitored)
	for i := range s.Theta {
		columns = append(columns, s.Dim+i)
	}
	worst, series := Diagnostics{EffectiveDraws: math.Inf(1)}, dense.New(chains, len(s.kept[0]))
	for _, j := range columns {
		for k, draws := range s.kept {
			for i, draw := range draws {
				series.Row(k)[i] = draw[j]
			}
		}
		own := Diagnose(series)
		worst = Diagnostics{max(worst.RHat, own.RHat), min(worst.EffectiveDraws, own.EffectiveDraws), max(worst.SDError, own.SDError)}
	}
	return worst
}
