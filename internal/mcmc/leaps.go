package mcmc

import "math"

// leap is a kick by the force that the normal leaves out, and then a rotation.
type leap struct{ kick, sin, cos float64 }

// planLeaps appends the leaps that turn through an angle in so many steps; the last only kicks. They read the same backwards,
// so the trajectory is reversible.
//
// The kicks are a quadrature of the force along the way, and most of the trapezoid rule's error comes from its ends. Shorter steps
// and lighter kicks there, as in Lobatto's rule, take away much of that for nothing.
func planLeaps(plan []leap, angle float64, steps int) []leap {
	const endStep, endKick = 0.85, 0.36 // as shares of an inner step
	if steps == 1 {
		sin, cos := math.Sincos(angle)
		return append(plan, leap{angle / 2, sin, cos}, leap{angle / 2, 0, 1})
	}
	step := angle / (float64(steps-2) + 2*endStep)
	sin, cos := math.Sincos(step)
	endSin, endCos := math.Sincos(endStep * step)
	plan = append(plan, leap{endKick * step, endSin, endCos})
	for range steps - 2 {
		plan = append(plan, leap{step, sin, cos})
	}
	plan = append(plan, leap{step, endSin, endCos}, leap{endKick * step, 0, 1})
	beside := (endStep - endKick - 0.5) * step // so that the kicks add up to the angle
	plan[1].kick += beside
	plan[steps-1].kick += beside
	return plan
}
