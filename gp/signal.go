package gp

import (
	"math"
	"slices"

	"github.com/vgauss/vgauss/kernel"
	"github.com/vgauss/vgauss/rows"
)

// chanceGain is about the most evidence that the kernel of h could gain from pure noise, by
// choosing the inputs that it uses among all that it has.
func chanceGain(h hyper) float64 {
	var used, offered float64
	for _, i := range h.kernel.Free() {
		if p := h.kernel.Parameters[i]; p.Role == kernel.Lengthscale {
			if offered++; p.Value < p.Typical+math.Log(10) {
				used++
			}
		}
	}
	return used * math.Log(max(offered, 1))
}

// weighAgainstNoise compares best with a constant function, and says whether it is silent: not
// clearly better. If best gains no more than chance would give it, the constant takes its place.
func (s *search) weighAgainstNoise(best optimum) (_ optimum, silent bool, err error) {
	const clear = 2 // nats
	if !slices.ContainsFunc(best.kernel.Parameters, func(p kernel.Parameter) bool { return p.Role == kernel.Amplitude && !p.Fixed }) {
		return best, false, nil
	}
	flat := best.editKernel(func(p kernel.Parameter) float64 {
		if p.Role == kernel.Amplitude {
			return p.Lower
		}
		return p.Typical
	})
	if flat.site, flat.mean = startSite(s.Site, s.sample); !flat.fitMean {
		flat.mean = 0
	}
	// With no amplitude left, one inducing input is as good as all.
	flat.inducing = rows.AsDense(s.sample.X).View(0, 0, 1, len(s.Units.Columns))
	noise, err := s.climbIn(layout{start: flat}, s.solverOn(s.source, nil, true), effort{stage: "noise alone", tolerance: 0.01, iterations: 50})
	if err != nil {
		return best, false, err
	}
	margin := best.bound - noise.bound - chanceGain(best.hyper)
	if margin > 0 || !best.converged && s.MaxIterations > 0 {
		return best, best.converged && margin < clear, nil
	}
	noise.inducing, noise.process = best.inducing, nil
	noise, err = s.settle(noise)
	return noise, true, err
}
