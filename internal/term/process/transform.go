package process

import (
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/kernel"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/internal/warp"
)

// The log prior odds, against leaving things as they are, of each pole of a target's warp, and of warping the inputs.
const poleLogPrior, inputsLogPrior = -2, -1

// warpable lists the columns whose distances nothing pins to the user's units: no period, slope or length-scale that
// was given, no function of the user's, and no passage of time.
func (p pilot) warpable(k *kernel.Kernel) []int {
	pinned := k.PinnedColumns()
	return slices.DeleteFunc(p.Units.Numbers(), func(j int) bool { return slices.Contains(pinned, j) || j == p.time.column })
}

// targetIsWarpable reports whether the noise is Gaussian, and nothing that was given is in the target's units.
func (p pilot) targetIsWarpable(k *kernel.Kernel) bool {
	return p.gaussian() && p.Site.NumFree() > 0 && p.sample.Offset == nil && p.sample.Weighting != rows.Precisions && !k.PinsAmplitude()
}

// withWarps chooses the warps under the best candidate, and fits the plausible candidates to the warped rows. A
// skewed target and its skewed inputs often gain only together, so the target is tried with both kinds of input.
func (c *comparison) withWarps(list []candidate) ([]candidate, error) {
	const hopeless = 15 // nats
	chosen, best, err := c.withTargetWarp(list[0])
	if err != nil {
		return nil, err
	}
	if c.symmetric != nil {
		other := c.comparison(warp.Set{Inputs: c.symmetric})
		rival, err := other.fit(shortened(list[0].setting), list[0])
		if rival.logPrior += inputsLogPrior; err == nil && rival.function != nil {
			other, rival, err = other.withTargetWarp(rival)
		}
		if err != nil {
			return nil, err
		}
		if rival.logPosterior() > best.logPosterior() {
			chosen, best = other, rival
		}
	}
	if chosen.on == c.on {
		return list, nil
	}
	*c = chosen
	warped := []candidate{best}
	for _, other := range list[1:] {
		if other.logPosterior() > list[0].logPosterior()-hopeless {
			other.logPrior += best.logPrior - list[0].logPrior
			if other, err = c.fit(other.setting, other); err != nil {
				return nil, err
			}
			warped = append(warped, other)
		}
	}
	return warped, nil
}

// withTargetWarp takes turns at the target's warp and at the hyperparameters, while the evidence rises.
func (c comparison) withTargetWarp(from candidate) (comparison, candidate, error) {
	const mostRounds, settled = 4, 1 // nats
	if !c.targetIsWarpable(from.kernel) {
		return c, from, nil
	}
	best, targets := from, c.unwarped.Slice(0, c.on.data.Len())
	for range mostRounds {
		w, gain, err := c.bestWarp(best.setting, targets)
		if err != nil || gain <= 0 {
			return c, best, err
		}
		next, like := c.comparison(warp.Set{Target: w, Inputs: c.warps.Inputs}), from
		like.logPrior += warpLogPrior(w)
		rival, err := next.fit(best.setting, like)
		gain = rival.logPosterior() - best.logPosterior()
		if err != nil || gain <= 0 {
			return c, best, err
		}
		if c, best = next, rival; gain < settled {
			break
		}
	}
	return c, best, nil
}

func warpLogPrior(w *warp.Warp) (logPrior float64) {
	if w != nil && w.Left > 0 {
		logPrior += poleLogPrior
	}
	if w != nil && w.Right > 0 {
		logPrior += poleLogPrior
	}
	return logPrior
}

// bestWarp searches the poles, singly and together, for the warp of the targets with the most evidence under the
// correlations of h, and returns its gain over the present one. With C = K + σ²I, and the mean and a common factor of
// C at their best, the log evidence of warped targets z is −(n/2)·log(zᵀC⁻¹z − (1ᵀC⁻¹z)²/1ᵀC⁻¹1) + Σ log dz/dy.
func (c comparison) bestWarp(h setting, targets *rows.Block) (best *warp.Warp, gain float64, err error) {
	const steps, ratio = 12, 1.8
	bound, err := c.on.solve(c.ctx, h)
	if err != nil || math.IsInf(bound, -1) || slices.Min(targets.Y) == slices.Max(targets.Y) {
		return nil, 0, err
	}
	n, sorted := targets.Len(), slices.Sorted(slices.Values(c.sample.Y))
	low, high, weight := sorted[0], sorted[len(sorted)-1], float64(n)
	if targets.Weight != nil {
		weight = simd.Sum(targets.Weight)
	}
	// evidence evaluates several warps at once.
	evidence := func(warps []*warp.Warp) []float64 {
		z, values := dense.New(len(warps)+1, n), make([]float64, len(warps))
		simd.Fill(z.Row(len(warps)), 1)
		for k, w := range warps {
			copy(z.Row(k), targets.Y)
			warp.Set{Target: w}.WarpTargets(z.Row(k))
		}
		products, last := c.on.products(c.ctx, z), len(warps)
		for k, w := range warps {
			values[k] = -weight/2*math.Log(products.At(k, k)-math.Pow(products.At(last, k), 2)/products.At(last, last)) + w.LogJacobian(targets)
		}
		return values
	}
	var steepest, poles [2]float64
	steepest[0], steepest[1] = warp.Steepest(sorted)
	best = c.warps.Target
	if best != nil {
		poles = [2]float64{best.Left, best.Right}
	}
	// The first pole is let in free, since the kernel has yet to adapt to it.
	logPrior := func(w *warp.Warp) float64 { return min(warpLogPrior(w)-poleLogPrior/2, 0) }
	present := evidence([]*warp.Warp{best})[0] + logPrior(best)
	for _, sides := range [][]int{{0}, {1}, {0, 1}, {0}, {1}} {
		var warps []*warp.Warp
		for k := range steps + 1 {
			trial := poles
			for _, side := range sides {
				trial[side] = steepest[side] / math.Pow(ratio, float64(k))
				if k == steps {
					trial[side] = 0
				}
			}
			if trial != [2]float64{} {
				warps = append(warps, warp.New(targets.Y, low, high, trial[0], trial[1]))
			}
		}
		for k, value := range evidence(warps) {
			if own := value + logPrior(warps[k]) - present; own > gain {
				best, gain, poles = warps[k], own, [2]float64{warps[k].Left, warps[k].Right}
			}
		}
	}
	return best, gain, nil
}

// applyWarps has the fit's rows made anew with the warps, and returns the starts in their units.
func (s *search) applyWarps(warps warp.Set, starts []alternative) (err error) {
	if s.Warp == nil {
		return nil
	}
	if s.source, err = s.Warp(warps); err != nil {
		return err
	}
	s.sample, s.balanced, s.Units = warps.Apply(s.sample), warps.Apply(s.balanced), warps.Units(s.Units)
	for k := range starts {
		starts[k].start.kernel = starts[k].start.kernel.In(kernel.Domain{Units: s.Units, Custom: s.Custom})
	}
	return nil
}
