package process

import (
	"cmp"
	"math"

	"github.com/vgauss/vgauss/internal/kernel"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/warp"
	"github.com/vgauss/vgauss/site"
)

// findStarts returns the structures to fit, the most probable first, each with hyperparameters from which a search on
// all rows is short. From then on the rows are warped.
func (s *search) findStarts() ([]alternative, error) {
	start := setting{fitMean: s.Units.Standardized && outputs(s.Site) == 1}.startedOn(s.Site, s.sample)
	p, k, err := s.newPilot(start)
	if err != nil {
		return nil, err
	}
	start = start.withKernel(k)
	starts, warps := []alternative{{start, 1}}, p.warps
	if len(start.learned) > 0 {
		if starts, warps, err = p.start(start); err != nil {
			return nil, err
		}
	}
	if err := s.takeAllRows(starts[0].start.kernel); err != nil {
		return nil, err
	}
	if warps, err = s.sendScout(starts[0].start, warps); err != nil {
		return nil, err
	}
	return starts, s.applyWarps(warps, starts)
}

// start finds the structures and the warps by regressions.
func (p pilot) start(start setting) ([]alternative, warp.Set, error) {
	p, candidates, warps, err := p.findCandidates(start.kernel)
	if err != nil {
		return nil, warps, err
	}
	starts := p.alternatives(candidates)
	for k := range starts {
		if p.gaussian() {
			starts[k].start.site = p.startScale(starts[k].start.site, candidates[k].optimum)
		} else {
			starts[k].start = p.handOver(candidates[k].optimum, start)
		}
	}
	return starts, warps, nil
}

// startedOn returns h with the likelihood s, a constant mean and the priors' units, all started from the rows of b.
func (h setting) startedOn(s site.Site, b *rows.Block) setting {
	b = tamed(s, b)
	h.site, h.mean = startSite(s, b)
	if !h.fitMean {
		h.mean = 0
	}
	h.units = units{centre: h.mean, spread: 2}
	if s.Traits().Scaled {
		h.spread = deviationAbout(b, h.mean)
	}
	return h
}

// capped returns h with no amplitude free to exceed its typical size by more than a factor. Without a prior, separated
// classes would raise it far past where probabilities saturate.
func (h setting) capped(factor float64) setting {
	h.kernel = h.kernel.With(h.kernel.Values())
	for i := range h.kernel.Parameters {
		if p := &h.kernel.Parameters[i]; p.Role == kernel.Amplitude && !p.Fixed {
			p.Upper = p.Typical + math.Log(factor)
			p.Value = min(p.Value, p.Upper)
		}
	}
	return h
}

// newPilot returns the pilot, and the kernel as it was named or else "se".
func (s *search) newPilot(start setting) (pilot, *kernel.Kernel, error) {
	p := pilot{search: s, unwarped: s.balanced, bare: start, time: axis{column: -1}}
	p.domain = kernel.Domain{Units: s.Units, Custom: s.Custom, Amplitude: start.spread}
	p.standIn()
	text := cmp.Or(s.Kernel, "se")
	k, err := kernel.Parse(text, p.domain)
	if err != nil {
		return p, nil, err
	}
	if s.Warp != nil || s.Kernel == "" {
		p.time = findTime(s.sample, s.rows(), s.Units)
	}
	if s.Warp != nil {
		p.warps.Inputs, p.symmetric = warp.Inputs(s.sample, p.warpable(k))
	}
	p.data = p.warps.Apply(p.unwarped)
	p.domain.Spread = bulkSpreads(p.warps.Apply(s.sample), s.Units)
	k, err = kernel.Parse(text, p.domain)
	return p, k, err
}

// standIn sets the pilot's rows and its Gaussian noise.
func (p *pilot) standIn() {
	p.unwarped, p.repeats = distinctRows(p.unwarped)
	if !p.gaussian() {
		p.unwarped = workingRows(p.unwarped, p.bare.site)
		p.bare = p.bare.standingIn(p.unwarped)
	}
	p.domain.Amplitude = deviationAbout(p.unwarped, p.bare.mean)
	if p.Site.Traits().Classes > 0 { // a stand-in for a rare class hardly varies, but its log odds may
		p.domain.Amplitude = max(p.domain.Amplitude, 2)
	}
}

// standingIn returns h with Gaussian noise in place of its likelihood, for the rows that stand in under that.
func (h setting) standingIn(working *rows.Block) setting {
	labels := h.site.Traits().Target.Discrete()
	h = h.startedOn(site.Gaussian(1).With(site.Parameter{Name: "scale", Value: 1, Learned: true}), working)
	if labels { // they are never free of noise, however neatly they repeat
		scale, _ := h.site.Parameter("scale")
		scale.Lower = scale.Value * 0.7
		h.site = h.site.With(scale)
	}
	return h
}

// handOver returns the start of a fit under a likelihood that is not Gaussian, from its pilot's result.
func (p pilot) handOver(best optimum, start setting) setting {
	from := shortened(best.setting).editKernel(func(q kernel.Parameter) float64 {
		if q.Role == kernel.Amplitude && best.priors == nil {
			return max(q.Value, q.Typical-1)
		}
		return q.Value
	})
	start.kernel, start.learned, start.priors, start.site = from.kernel, from.learned, from.priors, p.startScale(start.site, best)
	if start.site.Traits().Scaled {
		start.mean, start.units, start.noisePrior = from.mean, from.units, from.noisePrior
	}
	switch p.Site.Traits().Target {
	case site.Binary:
		return start.capped(50)
	case site.Categorical: // the pilot saw one class against the rest, and others may depend on other inputs
		return withAllInputs(start).capped(10) // the iterations of each solve grow with the amplitude
	}
	return start
}
