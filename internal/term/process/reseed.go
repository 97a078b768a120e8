package process

import (
	"math"

	"github.com/vgauss/vgauss/internal/kernel"
)

// reseeded returns h with each length-scale that has run away brought back to where the bound
// feels it again.
func reseeded(h setting) setting {
	const away, back = 10, 3 // times the typical length-scale
	return h.editKernel(func(p kernel.Parameter) float64 {
		if p.Role == kernel.Lengthscale && p.Value > p.Typical+math.Log(away) {
			return p.Typical + math.Log(back)
		}
		return p.Value
	})
}

// readmitted is reseeded, for the inputs that were left out too.
func readmitted(h setting) setting { return reseeded(h.withKernel(h.kernel)) }

// revive climbs again if a length-scale that has run away is wanted after all. The slope in log ℓ
// vanishes out there, but that in 1/ℓ² does not, and its ratio to the curvature is a score test.
func (s *search) revive(on solver, best optimum, e effort) (optimum, error) {
	const worthwhile = 0.5 // nats
	for best.converged && best.curvature.Data != nil {
		values, wanted := best.kernel.Values(), false
		for k, group := range best.learned {
			i := group[0]
			p, slope, curvature := best.kernel.Parameters[i], best.slope[k], best.curvature.At(k, k)
			shrinks := p.Role == kernel.Lengthscale && len(group) == 1 && curvature > 0 && slope < -curvature
			if shrinks && slope*slope/(2*curvature) > worthwhile { // take a Newton step in 1/ℓ²
				values[i], wanted = max(p.Value-math.Log1p(-2*slope/curvature)/2, min(p.Value, p.Typical)), true
			}
		}
		if !wanted {
			break
		}
		start, before := best.setting, best.score
		start.kernel = start.kernel.With(values)
		var err error
		if best, err = s.challenge(on, best, start, e); err != nil || best.score < before+worthwhile {
			return best, err
		}
	}
	return best, nil
}
