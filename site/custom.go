package site

import (
	"fmt"
	"math"
)

// FromFunc makes a site from log φ alone, which need not be differentiable nor
// even continuous, and must be safe for concurrent use. As a prior, φ is the
// density of a coefficient; as a likelihood, that of the error f − y.
//
// G-KL needs support on the whole line, so a logDensity that is −∞ or NaN at any
// of some thousands of points within ±100 is refused. One that is so only
// elsewhere gives expectations of −Inf.
func FromFunc(logDensity func(f float64) float64) (Site, error) {
	if err := checkSupport(logDensity, 1000); err != nil {
		return nil, err
	}
	return newCustom(custom{residual: logDensity, width: bendWidth(logDensity)}), nil
}

// FromLikelihood is FromFunc for log p(y | f) with any link. The target is never
// scaled. Site.Check refuses a y at which a few probes in f find it not finite.
func FromLikelihood(logDensity func(f, y float64) float64) Site {
	return newCustom(custom{joint: logDensity})
}

func newCustom(c custom) Site {
	f := &family{name: "custom", traits: Traits{Link: IdentityLink}, density: func([]Parameter) density { return &c }}
	if c.residual != nil {
		f.start = func(s summary, _ []Parameter) float64 { return s.mean() }
	}
	return f.fixed()
}

// checkSupport probes on a grid that is finest near 0, and at round numbers.
func checkSupport(logDensity func(f float64) float64, points int) error {
	for i := range points + 1 {
		x := 100 * math.Pow(float64(i)/float64(points), 3)
		for _, f := range [...]float64{x, -x, math.Round(x), -math.Round(x)} {
			if value := logDensity(f); math.IsNaN(value) || math.IsInf(value, 0) {
				return fmt.Errorf("the site's log density is %v at %.4g: G-KL needs it finite on the whole line", value, f)
			}
		}
	}
	return nil
}

// bendWidth is the distance from 0 over which logDensity departs from a straight
// line by about 1, so that quadrature suits a function in any units.
func bendWidth(logDensity func(f float64) float64) float64 {
	bend := func(w float64) float64 { return math.Abs(logDensity(w) + logDensity(-w) - 2*logDensity(0)) }
	factor := 2.0
	if bend(1) > 1 {
		factor = 0.5
	}
	for w := 1.0; w > 1e-15 && w < 1e15; w *= factor {
		if bend(w) > 1 == (factor > 1) {
			return w
		}
	}
	return 1 // a straight line, or a step at 0
}

// custom holds one of the two forms of a user's function.
type custom struct {
	residual func(r float64) float64
	width    float64 // of residual
	joint    func(f, y float64) float64
}

func (c *custom) observe(y, _ float64) observation {
	if c.residual != nil {
		return observation{y: y, centre: y, width: c.width}
	}
	return observation{y: y, width: 1}
}

func (c *custom) log(o observation, f float64) float64 {
	if c.joint != nil {
		return c.joint(f, o.y)
	}
	return c.residual(f - o.y)
}

// check probes a likelihood at one row's y.
func (c *custom) check(y float64) error {
	if c.joint == nil {
		return nil
	}
	return checkSupport(func(f float64) float64 { return c.joint(f, y) }, 10)
}
