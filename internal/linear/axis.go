package linear

import (
	"math"

	"github.com/vgauss/vgauss/internal/formula"
	"github.com/vgauss/vgauss/internal/solve"
	"github.com/vgauss/vgauss/site"
)

const (
	// wellKnown degrees of freedom lengthen a 95% interval by about 1%.
	wellKnown = 100
	// manyLevels pin a group scale down, even if only to being small.
	manyLevels = 1000
)

// axis is a scale to integrate over.
type axis struct {
	set          func(p *solve.Problem, scale float64)
	start, floor float64
	information  float64 // about the inverse variance of the scale's logarithm

	// The prior is scale^(power−1) times the shape of a half Student-t with 3 degrees of freedom
	// and a scale of 2.5 units. A power of 0 gives the t intervals of least squares; it must be
	// more where the evidence does not vanish with the scale.
	power, unit float64
}

// logPrior is that of the scale's logarithm, up to a constant.
func (a axis) logPrior(scale float64) float64 {
	t := scale / (weakScale * a.unit)
	return a.power*math.Log(scale) - 2*math.Log1p(t*t/3)
}

// compress returns a short Gauss rule for the density of one of so many scales.
func (a axis) compress(density rule, scales int) rule {
	points := 3
	switch {
	case a.information < 40 && scales == 1:
		points = 7
	case a.information < 40 && scales == 2:
		points = 4
	case a.information >= 40 && scales > 1:
		points = 2
	}
	// Where a scale may be near zero its logarithm has a long tail, which matters little.
	to, back := math.Log, math.Exp
	if a.power > 0 {
		to, back = math.Sqrt, func(root float64) float64 { return root * root }
	}
	return density.mapped(to).gauss(points).mapped(back)
}

// uncertainScales returns the learned noise and group scales that have few degrees of freedom.
func uncertainScales(mode *solve.Posterior, l *formula.Layout) []axis {
	noisy := mode.Site.NumFree() > 0 && l.Target.Weight < float64(wellKnown+len(mode.Mean))
	if !noisy && len(l.Groupings) == 0 {
		return nil
	}
	variance, prior := priorTerms(mode, l.Columns)
	// determined is the share of a coefficient's precision that comes from the data.
	determined := func(j int) float64 { return min(max(1-variance[j]*prior.Curvature[j], 0), 1) }
	freedom := l.Target.Weight
	for j := range variance {
		freedom -= determined(j)
	}
	var axes []axis
	unit := predictorUnit(mode.Site, l)
	if a, ok := noiseAxis(mode.Site, max(freedom, 0), unit); ok && freedom < wellKnown {
		axes = append(axes, a)
	}
	for k := firstEffectPrior; k < firstEffectPrior+effects(l); k++ {
		effect, information := mode.Priors[k], 0.0
		for first := 0; first < len(variance); first += l.Columns {
			for _, j := range effect.Coefficients {
				information += 2 * determined(first+j) * determined(first+j)
			}
		}
		if information >= 2*wellKnown || len(effect.Coefficients) >= manyLevels {
			continue
		}
		// The variance is known to 2/√information of itself; start where that is no longer zero.
		best := scaleOf(effect.Site).Value
		start := min(best*math.Sqrt(1+1/math.Sqrt(information)), max(best, unit))
		axes = append(axes, axis{
			set:   func(p *solve.Problem, scale float64) { p.Priors[k].Site = site.Gaussian(scale) },
			start: start, floor: effect.Floor, information: information, power: 1, unit: unit,
		})
	}
	return axes
}

// noiseAxis returns the likelihood's learned scale, or for a shape the relative spread 1/√shape.
func noiseAxis(s site.Site, freedom, unit float64) (a axis, ok bool) {
	const enough = 3 // degrees of freedom for the evidence to rule out a scale of zero
	a = axis{information: 2 * freedom, power: max(1-freedom/enough, 0), unit: unit}
	name, value := "scale", func(scale float64) float64 { return scale }
	parameter, _ := s.Parameter(name)
	a.start, a.floor = parameter.Value, parameter.Lower
	if shape, has := s.Parameter("shape"); has {
		name, parameter, value = "shape", shape, func(scale float64) float64 { return 1 / (scale * scale) }
		a.start, a.floor = 1/math.Sqrt(shape.Value), 1/math.Sqrt(shape.Upper)
	}
	if s.Traits().Target == site.Count { // counts are noisy even without overdispersion
		a.power, a.information = 1, a.information/4
	}
	if a.power > 0 {
		a.start = max(a.start, 0.3*unit)
	}
	a.set = func(p *solve.Problem, scale float64) {
		p.Site = p.Site.With(site.Parameter{Name: name, Value: value(scale)})
	}
	return a, parameter.Learned && a.start > 2*a.floor
}
