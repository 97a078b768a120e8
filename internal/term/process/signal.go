package process

import (
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/kernel"
	"github.com/vgauss/vgauss/internal/rows"
)

// weighAgainstNoise compares best with a constant function, and says whether it is silent: not
// clearly better. If best gains no more than chance would give it, a faint function takes
// its place.
func (s *search) weighAgainstNoise(best optimum) (_ optimum, silent bool, err error) {
	const slight, decisive = 0.25, 2 // nats
	if !slices.ContainsFunc(best.kernel.Parameters, func(p kernel.Parameter) bool { return p.Role == kernel.Amplitude && !p.Fixed }) {
		return best, false, nil
	}
	flat := best.withKernel(best.kernel).editKernel(func(p kernel.Parameter) float64 {
		if p.Role == kernel.Amplitude {
			return p.Lower
		}
		return p.Typical
	})
	if flat.site, flat.mean = startSite(s.Site, s.sample); !flat.fitMean {
		flat.mean = 0
	}
	// With no amplitude left, one inducing input is as good as all.
	flat.inducing, flat.learned = rows.AsDense(s.sample.X).View(0, 0, 1, len(s.Units.Columns)), nil
	noise, err := s.climb(s.sparseSolver(s.source), flat, effort{stage: "noise alone", tolerance: 0.01, iterations: 50})
	if err != nil {
		return best, false, err
	}
	if best, err = s.simplify(best, best.bound-noise.bound); err != nil {
		return best, false, err
	}
	margin := best.bound - noise.bound - best.price()
	if margin > slight || !best.converged && s.MaxIterations > 0 {
		return best, best.converged && margin < decisive, nil
	}
	noise.inducing, noise.function = best.inducing, nil
	best, err = s.asLargeAsAllowed(noise)
	return best, true, err
}

// asLargeAsAllowed returns the fit of noise alone with the largest amplitudes that cost it no more
// than a nat. The data have not ruled such a function out, and predictions should say so.
func (s *search) asLargeAsAllowed(noise optimum) (optimum, error) {
	const allowance, shrink = 1, 0.6
	n := s.rows()
	on, floor := s.solverFor(noise.setting), noise.bound-allowance
	// An amplitude that is many standard errors of a mean would have been noticed.
	for factor := min(1, 10/math.Sqrt(float64(n))); ; factor *= shrink {
		trial := noise
		trial.setting = noise.withKernel(noise.kernel).editKernel(func(p kernel.Parameter) float64 {
			if p.Role == kernel.Amplitude {
				return p.Typical + math.Log(factor)
			}
			return p.Value
		})
		trial, err := s.settleOn(on, trial)
		if err != nil || trial.bound >= floor || factor < 1e-4 {
			return trial, err
		}
	}
}
