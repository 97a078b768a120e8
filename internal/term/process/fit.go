package process

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/vgauss/vgauss/internal/hyper"
	"github.com/vgauss/vgauss/internal/kernel"
	"github.com/vgauss/vgauss/internal/posterior"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/internal/solve"
	"github.com/vgauss/vgauss/site"
)

// search is the state of one fit.
type search struct {
	Options
	ctx      context.Context
	source   rows.Source
	sample   *rows.Block // in random order: all rows, if the fit is exact
	balanced *rows.Block // the sample, with rare classes early
	all      *rows.Block // all rows before any warp, once the recursion has asked for them
	size     int         // the most inducing inputs, or 0 for an exact fit

	whole   *rows.Block // all rows of wholeOf, once neighbours are sought among them
	wholeOf rows.Source
	scouted optimum // without a function unless a scout has run

	inner       inner
	evaluations int
}

// inner steers the solvers that iterate at fixed hyperparameters, and hears how they ended.
type inner struct {
	options      solve.Options
	report       posterior.Report
	passes       int
	isCorrecting bool

	// These are measured under [solve.Options.Check].
	gap        solve.Gap
	dimensions float64 // that the rows inform
}

// Fit learns a Gaussian process from the rows of source. At the iteration limit it returns the
// best state, marked as not converged.
func Fit(ctx context.Context, source rows.Source, options Options) (*posterior.Posterior, error) {
	s, err := newSearch(ctx, source, options)
	if err != nil {
		return nil, err
	}
	starts, err := s.findStarts()
	if err != nil {
		return nil, err
	}
	best, err := s.learnBest(starts[0].start)
	if err != nil {
		return nil, err
	}
	if best.near != nil {
		starts = starts[:1]
	}
	found, err := s.hasSignal(best)
	if err != nil {
		return nil, err
	}
	noisy, err := s.varyNoise(best)
	if err != nil {
		return nil, err
	}
	if best, err = s.settleLearned(noisy.optimum); err != nil {
		return nil, err
	}
	report := s.describeBound(best)
	mixed, err := s.averageCorrected(noisy.optimum, best, starts, &report)
	if err != nil {
		return nil, err
	}
	best = mixed.optimum
	if f, ok := best.function.(*neighbours); ok && !s.ModeOnly { // its checks will ask for every training row
		f.ready().Remember(ctx)
	}
	mode := s.conditional(best)
	if err := mode.prepare(ctx); err != nil {
		return nil, err
	}
	mode.report = s.describe(report, best, found)
	noteOtherKernels(&mode.report, mixed.nodes)
	return posterior.New(noisy.apply(mode, mixed.nodes), mixed.distribution, mixed.nodes), ctx.Err()
}

func newSearch(ctx context.Context, source rows.Source, options Options) (*search, error) {
	n, d := source.Dims()
	if err := options.check(n, d); err != nil {
		return nil, err
	}
	if _, isLocal := source.(*rows.Local); options.Nearest > 0 && !isLocal {
		return nil, errRemoteNeighbours
	}
	s := &search{Options: options, ctx: ctx, source: source}
	var err error
	if s.size, err = options.inducingFor(n); err != nil {
		return nil, err
	}
	if s.size > 0 {
		wanted := max(s.pilotRows(largestPilot), 8*s.size)
		if s.Site.Traits().Classes > 0 { // enough to hold some of a rare one
			wanted = max(wanted, largestSample/16/d)
		}
		n = min(n, wanted)
	}
	if s.sample, err = drawSample(ctx, source, n, s.Seed); err != nil {
		return nil, err
	}
	s.balanced = classesInTurn(s.sample, s.Site)
	// Laplace's method and EP give no bound, so G-KL learns the hyperparameters for them.
	if s.Method.Method == site.LocalBound {
		s.inner.options.Method.Rule = s.Method.Rule
	}
	return s, nil
}

// drawSample returns up to n rows, dense and row-major, leaving out those of weight zero.
func drawSample(ctx context.Context, source rows.Source, n int, seed uint64) (*rows.Block, error) {
	sample, err := source.Sample(ctx, n, seed)
	if err != nil {
		return nil, err
	}
	return weighted(sample)
}

// rows counts those of the source, or of the sample if there is none.
func (s *search) rows() int {
	if s.source == nil {
		return s.sample.Len()
	}
	n, _ := s.source.Dims()
	return n
}

// weight is about the total weight of the rows.
func (s *search) weight() float64 {
	if s.sample.Weight == nil {
		return float64(s.rows())
	}
	return simd.Sum(s.sample.Weight) * float64(s.rows()) / float64(s.sample.Len())
}

func (s *search) iterations(fallback int) int { return cmp.Or(s.MaxIterations, fallback) }

// learnFrom is learn, from smaller amplitudes if rounding swamps the bound at the start. A row far out under a linear
// kernel can do that.
func (s *search) learnFrom(start setting) (best optimum, err error) {
	for range 4 {
		best, err = s.learn(start)
		if !errors.Is(err, errStart) {
			break
		}
		start.kernel = start.kernel.With(start.kernel.Values())
		for _, i := range start.learned {
			if p := &start.kernel.Parameters[i]; p.Role == kernel.Amplitude {
				p.Value += math.Log(1e-4)
				p.Lower = min(p.Lower, p.Value)
			}
		}
	}
	return best, err
}

// learn maximises the bound on all rows.
func (s *search) learn(start setting) (optimum, error) {
	if s.size > 0 {
		return s.learnSparse(start)
	}
	if _, form := exactShape(start, s.rows()); form != nil {
		return s.learnAlong(start, form.Time)
	}
	e := s.exactEffort()
	// Steps on a part of the rows cost a tenth as much, and spare most of those on all.
	if n := int(float64(s.sample.Len()) / 2.2); !s.Optimize && n > s.pilotRows(usualPilot) && s.gaussian() {
		stage := effort{stage: fmt.Sprintf("start on %d rows", n), tolerance: e.tolerance / 10, iterations: min(e.iterations, 20)}
		best, err := s.maximize(newRegression(s.sample.Slice(0, n)), start, stage)
		if err != nil {
			return best, err
		}
		start = best.setting
	}
	return s.maximize(s.solverFor(start), start, e)
}

// exactEffort ends a search when what is left to gain is too little to change a prediction.
func (s *search) exactEffort() effort {
	return s.effortOf(newShape(s.Site, s.rows(), len(s.Units.Columns)))
}

func (s *search) effortOf(size shape) effort {
	const workOfANat = 3e9
	tolerance := 1e-5 * float64(max(size.rows, 200))
	if !s.gaussian() {
		tolerance *= 5
	}
	if !s.Optimize { // a prior's mode is only the centre of an integration, so costly steps may stop sooner
		tolerance = max(tolerance, min(size.evaluation().Work/workOfANat, 0.004*float64(size.rows)))
	}
	return effort{rows: s.rows(), tolerance: tolerance, iterations: s.iterations(300)}
}

// settleLearned is settle for the end of a search, which can then go on as it was.
func (s *search) settleLearned(from optimum) (optimum, error) {
	if s.gaussian() {
		return from, nil
	}
	defer func(searching solve.Options) { s.inner.options = searching }(s.inner.options)
	best, err := s.settle(from)
	best.converged = best.converged && from.converged
	return best, err
}

// settle finds the posterior at the hyperparameters of from by the chosen method, closely, and
// starting from the posterior of from if it has one.
func (s *search) settle(from optimum) (optimum, error) {
	return s.settleOn(s.solverFor(from.setting), from)
}

func (s *search) settleOn(on solver, from optimum) (optimum, error) {
	s.inner.options = solve.Options{Method: solve.Method{Rule: s.Method.Rule}, Control: hyper.Control{MaxIterations: s.MaxIterations}}
	if n, m := s.rows(), float64(from.inducing.Rows*outputs(from.site)); m > 0 && float64(n)*m*m < 1e6 {
		s.inner.options.Tolerance = 1e-14 // to rounding, since it costs next to nothing
	}
	s.inner.options.Check = s.policy() == posterior.Auto
	on.resume(from.function)
	s.evaluations++
	bound, err := on.solve(s.ctx, from.setting)
	if err == nil && math.IsInf(bound, -1) {
		err = errStart
	}
	if err != nil {
		return from, cmp.Or(s.ctx.Err(), err)
	}
	from.bound, from.function, from.converged = bound, on.keep(s.ctx), s.gaussian() || s.inner.report.Converged
	s.Notify(hyper.Progress{Iteration: s.evaluations, Bound: bound})
	return from, s.ctx.Err()
}
