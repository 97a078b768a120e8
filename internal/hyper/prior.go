package hyper

import (
	"math"
	"slices"

	"github.com/vgauss/vgauss/site"
)

// Prior is the log density of a parameter on its unconstrained scale, up to a constant, with its slope.
type Prior func(x float64) (logDensity, slope float64)

// Product multiplies densities.
func Product(priors ...Prior) Prior {
	return func(x float64) (logDensity, slope float64) {
		for _, prior := range priors {
			value, own := prior(x)
			logDensity, slope = logDensity+value, slope+own
		}
		return logDensity, slope
	}
}

// Normal is N(mean, sd²).
func Normal(mean, sd float64) Prior {
	return func(x float64) (logDensity, slope float64) {
		z := (x - mean) / sd
		return -z * z / 2, -z / sd
	}
}

// Power is the density sᵖ of x = log s.
func Power(p float64) Prior {
	return func(x float64) (logDensity, slope float64) { return p * x, p }
}

// shoulder is the density (1 + (s/scale)^±2)^−strength of x = log s: level on one side of the scale, and a
// power law on the other.
func shoulder(scale, sign, strength float64) Prior {
	return func(x float64) (logDensity, slope float64) {
		ratio := math.Exp(2 * sign * (x - math.Log(scale)))
		return -strength * math.Log1p(ratio), -2 * sign * strength * ratio / (1 + ratio)
	}
}

// HalfStudent is the density of log s, for s half Student-t with df degrees of freedom and the given scale.
func HalfStudent(df, scale float64) Prior {
	return Product(Power(1), shoulder(math.Sqrt(df)*scale, 1, (df+1)/2))
}

// The weak prior of a standard deviation is half Student-t with these degrees of freedom and this scale, in
// units of a large change in the predictor (Gelman 2006).
const weakDF, weakScale = 3, 2.5

// WeakScale is the default prior of the logarithm of a standard deviation.
func WeakScale(unit float64) Prior { return HalfStudent(weakDF, weakScale*unit) }

// noise is the default prior of the logarithm of a noise level: [WeakScale] divided by the noise, which gives
// the t intervals of least squares. With fewer than three rows to spare the evidence no longer rules out a
// noise of zero, so the density then falls as a power of the noise below a tenth of the unit.
func noise(unit, spareRows float64) Prior {
	power := min(max(1-spareRows/3, 0), 1)
	return Product(WeakScale(unit), Power(-1), shoulder(unit/10, -1, power/2))
}

// ofShape turns the prior of log(1/√shape), a relative spread, into that of log shape.
func ofShape(spread Prior) Prior {
	return func(x float64) (logDensity, slope float64) {
		logDensity, slope = spread(-x / 2)
		return logDensity, -slope / 2
	}
}

// OfSite returns the learned parameters of a likelihood with their default priors. The unit is the target's
// spread, and spareRows counts the rows beyond those that the model could fit exactly.
func OfSite(s site.Site, rows, spareRows, unit float64) []Parameter {
	values, lower, upper := s.Free()
	traits, parameters := s.Traits(), make([]Parameter, len(values))
	learned := slices.DeleteFunc(s.Parameters(), func(p site.Parameter) bool { return !p.Learned })
	for i := range parameters {
		_, isFraction := learned[i].Fraction()
		p := Parameter{Value: values[i], Lower: lower[i], Upper: upper[i], Information: max(1, 0.3*rows/float64(len(values)))}
		switch {
		case traits.Target == site.Ordered:
			p.Role = Profiled
		case traits.Scaled:
			p.Prior, p.Information = noise(unit, spareRows), max(1, 2*rows)
		case isFraction:
			p.Prior, p.Influence = uniformFraction, 0.5
		case learned[i].Name == "scale": // of log y
			p.Prior, p.Information = noise(1, spareRows), max(1, rows)
		case learned[i].Name == "dispersion": // whose units follow the target's, as its limits do
			p.Prior, p.Influence = Normal((lower[i]+upper[i])/2, 2*weakScale), 0.5
		case traits.Target.Discrete(): // counts are noisy even without overdispersion, which may then be nil
			p.Prior, p.Influence = ofShape(WeakScale(1)), 0.5
		default:
			p.Prior, p.Influence = ofShape(noise(1, spareRows)), 0.5
		}
		parameters[i] = p
	}
	return parameters
}

// uniformFraction is the prior of the log odds of a uniform variable.
func uniformFraction(x float64) (logDensity, slope float64) {
	return -math.Abs(x) - 2*math.Log1p(math.Exp(-math.Abs(x))), -math.Tanh(x / 2)
}

// SiteReadouts names the parameters that [OfSite] integrates over, the first of which is coordinate first of θ.
func SiteReadouts(s site.Site, first int, targetScale float64) []Readout {
	var readouts []Readout
	for _, p := range s.Parameters() {
		if p.Learned && s.Traits().Target != site.Ordered {
			r := Readout{Name: "likelihood." + p.Name, Transform: Exponential, First: first + len(readouts), Unit: 1}
			if origin, ok := p.Fraction(); ok {
				r.Transform, r.Centre = Logistic, origin
			}
			if p.TargetUnits {
				r.Unit = targetScale
			}
			readouts = append(readouts, r)
		}
	}
	return readouts
}

// Noise is the prior of the logarithm of the noise of a model that could pass through every row, for a target of the
// given spread. It vanishes at zero, but so slowly that precise rows overrule it.
func Noise(spread float64) Prior { return HalfStudent(weakDF, spread/2) }

// NoiseBeside is the prior of the noise beside terms whose scales are learned. As the rows to spare run out, such a term
// can take the place of the noise altogether. The noise is then one more of those scales, and gets their prior.
func NoiseBeside(unit, spareRows float64) Prior {
	share, usual, vanishing := min(max(1-spareRows/3, 0), 1), noise(unit, spareRows), WeakScale(unit)
	return func(x float64) (logDensity, slope float64) {
		a, slopeA := usual(x)
		b, slopeB := vanishing(x)
		return a + share*(b-a), slopeA + share*(slopeB-slopeA)
	}
}

// NoiseOfSmooth is the prior of the noise about a smooth function of many inputs, which passes through few rows all too
// easily. Below a fifth of the spread it falls as the cube of the noise, which a few precise rows still overrule.
func NoiseOfSmooth(spread float64) Prior { return Product(Noise(spread), shoulder(spread/5, -1, 1)) }
